"""Memory, the central critic, populations and kept checkpoints."""

import json
import shutil

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.run_files import kept_checkpoints, weight_files
from spellrace.agents.rewards import Reward
from spellrace.agents.specs import parse_agent
from spellrace.training.vec_envs import EnvMaker
from spellrace.training.vec_envs.team import TeamVecEnv
from support import TINY, decisions, tiny_run


def test_a_stream_is_followed_by_the_seats_after_it():
    game = envs.load("alfea")
    greedy = [parse_agent("greedy")]
    for games, others, own_seats in ((4, None, [1]), (16, greedy, [1]), (8, greedy, [1, 3])):
        maker = EnvMaker(Reward(game), others, own_seats, "seat", encoder=False, all_seats=True)
        env = maker.env(games, 0, None)
        env.reset()
        shown = env.step(env.action_masks().argmax(axis=1))[0].reshape(16, 4, 97)
        seats = shown[..., game.layout["seat"]].argmax(axis=2)
        assert (seats == (seats[:, :1] + np.arange(4)) % 4).all()
        positions = game.layout.by_seat(shown, "position")[..., 0]
        assert (positions[:, 0] == positions[:, :, 0]).all()


def test_memory_starts_unread_from_a_network_that_has_none(tmp_path):
    run = tiny_run("alfea", tmp_path, 1, memory=4, hidden=[128, 128], start_from="champion")
    started, champion = (agents.load(spec, "alfea") for spec in (f"{run.folder}@0", "champion"))
    seen = decisions("alfea")
    shares, _ = started.probabilities_with_memory(*seen, np.ones((len(seen[0]), 4)))
    assert (shares == champion.probabilities(*seen)).mean() > 0.9999


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    options = TINY | {"steps": 2000, "checkpoint_steps": 500, "workers": 1}
    training.train_seeds("alfea", folder, [2, 10], **options)
    return folder


def test_checkpoints_are_named_by_their_steps(study):
    run = study / "seed-2"
    assert list(kept_checkpoints(run)) == [0, 768, 1152, 1536, 2304]
    for tag, steps in (("0", 0), ("500", 768), ("1_000", 1152), ("1536", 1536), ("2000", 2304)):
        assert weight_files(f"{run}@{tag}") == [run / f"checkpoints/{steps}.safetensors"]
    last, named = (agents.load(f"a={run}@{tag}:sample=true", "alfea") for tag in ("last", 2000))
    assert named.sample
    assert np.array_equal(last.layers[0].weight, named.layers[0].weight)
    for steps in (100, 9999):
        with pytest.raises(envs.InputError, match=f"no checkpoint at step {steps}.* 768, 1152"):
            agents.load(f"{run}@{steps}", "alfea")


def test_checkpoints_need_not_be_kept(tmp_path):
    run = tiny_run("alfea", tmp_path, 1, keep_checkpoints=False)
    with pytest.raises(envs.InputError, match="keep_checkpoints=true"):
        agents.load(f"{run.folder}@0", "alfea")


def test_a_folder_of_seeds_is_a_population_that_a_run_keeps_a_copy_of(study, tmp_path):
    assert [file.parent.name for file in weight_files(study)] == ["seed-2", "seed-10"]
    sizes = [len(agents.load(f"{study}{tag}", "alfea").members) for tag in ("", "@500", "@stages")]
    assert sizes == [2, 2, 6]
    shutil.copytree(study, tmp_path / "partners")
    options = {"others": tmp_path / "partners", "draw": "game", "anneal": False}
    whole, cut = (
        tiny_run("alfea", tmp_path / n, steps, **options) for n, steps in (("a", 768), ("b", 384))
    )
    shutil.rmtree(tmp_path / "partners")
    cut = training.train("alfea", cut.folder, resume=True, steps=768)
    assert cut.history[-1]["with"] == whole.history[-1]["with"]
    assert json.loads((cut.folder / "run.json").read_text())["company"]["others"][0]["members"] == 2
    assert evaluation.tournament("alfea", [study, "greedy"], games=64).summary["games"] == 64


def test_likes_pay_for_actions_and_for_fields():
    game = envs.load("alfea")
    env = TeamVecEnv(game, 8, reward=Reward(game, likes={"red": 2.0, "position[0]": -1.0}))
    env.reset()
    seen, rewards, _, _ = env.step(actions := env.action_masks().argmax(axis=1))
    wanted = 2 * (actions == 0) - seen[:, game.layout["position[0]"].start]
    np.testing.assert_allclose(rewards, wanted, atol=1e-6)
    assert len(set(rewards.tolist())) > 2


@pytest.mark.parametrize(
    ("game", "settings", "words"),
    [
        ("alfea", {"memory": 4, "learner": "stock"}, "needs learner=fast"),
        ("alfea", {"own_seats": 2}, "needs `others` or `population`"),
        ("alfea", {"own_seats": 5, "others": "greedy"}, "there are 4 seats"),
        ("spellbook", {"own_seats": 2, "others": "greedy"}, "take turns"),
        ("alfea", {"likes": {"rde": 1}}, "did you mean 'red'"),
        ("alfea", {"draw": "round", "others": "greedy"}, "unknown draw"),
        ("alfea", {"population": 2, "mode": "self"}, "takes no others"),
    ],
)
def test_settings_that_do_not_fit_are_refused_before_anything_is_written(
    tmp_path, game, settings, words
):
    with pytest.raises(envs.InputError, match=words):
        tiny_run(game, tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
