"""Training on a GPU. These are skipped where there is none."""

import own_models
import pytest
import torch
from spellrace import agents, evaluation, training
from support import TINY

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

THREE_ROLLOUTS = TINY | {"steps": 3 * 384}
AHEAD = {"algorithm": "lookahead"}


@pytest.mark.parametrize("then", ["cuda", "cpu"])
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("alfea", {}),
        ("alfea", {"learner": "stock"}),
        ("alfea", {"memory": 8, "central_critic": True, "others": "teammate"}),
        ("alfea", {**AHEAD, "boards": "varied", "start_from": "generalist"}),
        ("alfea", {**AHEAD, "memory": 8, "others": "polite", "own_seats": [1, 2]}),
        ("spellbook", AHEAD),
        ("spellbook", {"mode": "pool", "threads": 2}),
        ("spellbook", {"magnet": 0.2, "magnet_rate": 0.1, "proximal": 0.5}),
        ("spellbook", {"model": own_models.Remembering, "loss": own_models.next_seats_action}),
    ],
)
def test_a_run_from_a_gpu_resumes_anywhere_and_plays_without_one(game, settings, then, tmp_path):
    torch.cuda.reset_peak_memory_stats()
    held = torch.cuda.memory_allocated()
    training.train(
        game, tmp_path, device="cuda", callback=lambda *_: False, **THREE_ROLLOUTS | settings
    )
    assert torch.cuda.max_memory_allocated() > held
    run = training.train(game, tmp_path, device=then, resume=True, **THREE_ROLLOUTS | settings)
    assert run.history[-1]["steps"] >= THREE_ROLLOUTS["steps"]
    assert evaluation.match(game, agents.load(tmp_path, game), games=8).games == 8


@pytest.mark.parametrize(("settings", "least"), [({}, 0.4), (AHEAD, 0.6)])
def test_a_team_learns_on_a_gpu(settings, least, tmp_path):
    run = training.train("alfea", tmp_path, steps=1_000_000, device="cuda", **settings)
    assert evaluation.match("alfea", run, games=2000).wins[0].value > least
