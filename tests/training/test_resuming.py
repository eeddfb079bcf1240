"""A run that is stopped and resumed ends with the very weights of an unbroken one."""

import json
import signal
import subprocess
import sys
import time

import own_models
import pytest
from spellrace import agents, envs, training
from spellrace.training.runs.folder import RunFolder
from support import RACES, SMALL_BOARD, TEAMS, TINY, slow, tiny_run, weights_of

AHEAD = {"algorithm": "lookahead"}
MAGNET = {"magnet": 2, "magnet_rate": 0.1, "proximal": 1}
POPULATION = {"population": 2, "population_steps": 384}
PARTNERS = {"others": ["polite", "generalist"], "own_seats": [1, 2]}
ENCODED = {"model": own_models.Encoded, "encoder": True}
RECURRENT = {"model": own_models.Remembering, "loss": own_models.next_seats_action}
SHORT_RACE = envs.load("spellbook", **SMALL_BOARD)  # a checkpoint's games are soon over


def in_words(case):
    return " ".join(case) if isinstance(case, dict) else getattr(case, "name", case)


@pytest.mark.filterwarnings("ignore:Remembering has dropout")
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("alfea", {"memory": 4, "central_critic": True, "own_seats": [1, 2], **POPULATION}),
        ("alfea", {"learner": "stock", "central_critic": True, **POPULATION, "population": 1}),
        ("alfea", AHEAD),
        ("alfea", {**AHEAD, "memory": 8, "others": ["greedy", "teammate"], "own_seats": [1, 2]}),
        ("alfea", {**AHEAD, "mode": "pool", "central_critic": True, "players": 3}),
        ("alfea", AHEAD | ENCODED),
        ("alfea", {**AHEAD, "memory": 8, "series": 2, "others": "eccentrics:kinds=4"}),
        (SHORT_RACE, {"memory": 4, "central_critic": True, "mode": "pool", "threads": 2}),
        (SHORT_RACE, {"memory": 4, **MAGNET}),
        (SHORT_RACE, {"model": own_models.Remembering, **MAGNET}),
        ("spellbook", AHEAD),
        (SHORT_RACE, {**AHEAD, "memory": 8, "players": 3}),
        (SHORT_RACE, AHEAD | RECURRENT),
        (SHORT_RACE, {**AHEAD, "model": own_models.Plain}),
        ("wizard_race", {**AHEAD, "others": "greedy", "shaping": 0.5}),
        ("pig", AHEAD),
    ],
    ids=in_words,
)
def test_in_every_mode(game, settings, tmp_path, monkeypatch):
    whole, write = tiny_run(game, tmp_path / "whole", **settings), RunFolder.write_checkpoint

    def die(*arguments):
        write(*arguments)  # and none of the files that follow from it
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "write_checkpoint", die)
        tiny_run(game, tmp_path / "cut", **settings)
    resumed = training.train(whole.game, tmp_path / "cut", resume=True)
    assert [weights_of(resumed, name) == weights_of(whole, name) for name in ("last", "best")] == [
        True
    ] * 2
    assert [entry | {"seconds": 0} for entry in resumed.history] == [
        entry | {"seconds": 0} for entry in whole.history
    ]
    assert (whole.history[-1].get("branched_steps", 0) > 768) == ("algorithm" in settings)
    assert ("population" in resumed.best["with"]) == ("population" in settings)
    assert "memory" not in settings or agents.load(resumed, whole.game).memory_size


def seats_that_exist(model, batch):
    present = batch.others_observations.any(dim=2)
    assert set(present.sum(dim=1).tolist()) == {1, 4}
    assert (batch.others_actions[~present] == -1).all()
    return batch.logits.square().mean()


@pytest.mark.filterwarnings("ignore:Remembering has dropout")
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("alfea", {**AHEAD, "boards": "varied", "steps": 1920}),
        ("alfea", {"boards": TEAMS, "memory": 8, **PARTNERS}),
        ("alfea", {"boards": TEAMS, "loss": seats_that_exist, **ENCODED}),
        ("spellbook", {**AHEAD, "boards": "varied"}),
        ("spellbook", {"boards": RACES, "mode": "pool"}),
        slow("spellbook", {"boards": RACES, "model": own_models.Plain}),
        ("alfea", {**RECURRENT, **POPULATION, "population": 1, "own_seats": [1, 2]}),
        slow(SHORT_RACE, {**RECURRENT, "mode": "pool", "central_critic": True, "threads": 2}),
    ],
    ids=in_words,
)
def test_after_its_callback_stops_it(game, settings, tmp_path):
    whole = tiny_run(game, tmp_path / "whole", callback=(seen := []).append, **settings)
    assert [entry["steps"] for entry in seen] == [entry["steps"] for entry in whole.history]
    assert (seen[0]["seed"], seen[0]["folder"]) == (0, whole.folder)
    cut = tiny_run(game, tmp_path / "cut", callback=lambda _: False, **settings)
    assert len(cut.history) == 1 < len(whole.history)
    assert weights_of(tiny_run(game, cut.folder, resume=True, **settings)) == weights_of(whole)
    if settings.get("model") is own_models.Remembering:
        assert agents.load(whole, game).memory_size == 6


@pytest.mark.parametrize("stop", [slow(signal.SIGINT), signal.SIGKILL])
def test_after_a_signal(tmp_path, stop):
    board = {"tiles": 16, "events": "scaled"}
    settings = TINY | {"steps": 384 * 12, "mode": "pool", "pool_size": 2, "hidden": [32]}
    flags = [f"--option={name}={value}" for name, value in settings.items()]
    flags += [f"--set={name}={value}" for name, value in board.items()]
    # In a background job the child would inherit an ignored SIGINT.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code += "from spellrace.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", "spellbook", f"--out={tmp_path}/cut", *flags]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (tmp_path / "cut/evaluations.json").exists():
        time.sleep(0.01)
    process.send_signal(stop)
    assert ("--resume" in process.communicate()[1]) == (stop == signal.SIGINT)
    assert process.returncode != 0
    training.train("spellbook", tmp_path / "cut", resume=True, **board)
    training.train("spellbook", tmp_path / "whole", **settings, **board)
    for name in ("last", "best"):
        assert weights_of(tmp_path / "cut", name) == weights_of(tmp_path / "whole", name)


def test_a_run_is_never_overwritten_but_may_be_extended(tmp_path):
    tiny_run("wizard_race", tmp_path)
    before = weights_of(tmp_path)
    for game, options, message in (
        ("wizard_race", {}, "already holds a run"),
        ("wizard_race", {"resume": True, "seed": 9}, "seed is 0 there and 9 here"),
        (envs.load("wizard_race", laps=2), {"resume": True}, "laps is 1 there and 2 here"),
        ("alfea", {"resume": True}, "a run of wizard_race"),
    ):
        with pytest.raises(envs.InputError, match=message):
            training.train(game, tmp_path, **options)
    assert weights_of(tmp_path) == before
    longer = training.train("wizard_race", tmp_path, resume=True, steps=1152)
    assert [checkpoint["steps"] for checkpoint in longer.history] == [384, 768, 1152]
    (tmp_path / "checkpoint.safetensors").write_bytes(b"damaged")
    with pytest.raises(envs.InputError, match=r"checkpoint\.safetensors: damaged"):
        training.train("wizard_race", tmp_path, resume=True)


def test_a_run_that_names_no_learner_resumes_with_the_stock_one_unless_told_otherwise(tmp_path):
    whole = tiny_run("spellbook", tmp_path / "whole", learner="stock", anneal=False)
    for name, changes in (("same", {}), ("fast", {"learner": "fast", "threads": 2})):
        folder = tiny_run("spellbook", tmp_path / name, 384, learner="stock", anneal=False).folder
        stored = json.loads((folder / "run.json").read_text())
        for newer in ("learner", "optimiser", "critic", "threads"):
            del stored["training"][newer]
        (folder / "run.json").write_text(json.dumps(stored))
        run = training.train("spellbook", folder, resume=True, steps=768, **changes)
        assert run.settings.plain() == whole.settings.plain() | changes
        assert (weights_of(folder) == weights_of(whole.folder)) == (not changes)
