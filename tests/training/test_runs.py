import json
from unittest import mock

import numpy as np
import own_agents
import pytest
import torch
from PIL import Image
from spellrace import envs, evaluation, training
from spellrace.agents.specs import parse_agent
from spellrace.cli.main import main
from spellrace.common.tensor_files import read_tensors
from spellrace.training.algorithms.imitation import imitate
from support import TINY, decisions, tiny_run, weights_of
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


@pytest.mark.parametrize("name", ["alfea", "spellbook"])
def test_a_short_run_beats_random_from_every_seat(tmp_path, name):
    game = envs.load(name, **{"fountain": 17} if name == "alfea" else {})
    settings = {"streams": 256, "batch_size": 512, "hidden": [64], "evaluation_games": 100}
    run = training.train(game, tmp_path, steps=100_000, checkpoint_steps=100_000, **settings)
    chance = evaluation.match(game, "random", 4000, seed=1)
    for seat in range(game.num_players):
        line_up = [run if place == seat else "random" for place in range(game.num_players)]
        assert (
            evaluation.match(game, line_up, 4000, seed=1).returns[seat].low
            > chance.returns[seat].high
        )


@pytest.mark.parametrize(
    ("name", "players", "options"),
    [
        ("alfea", 6, {}),
        ("alfea", 2, {"others": ["polite", own_agents.Alternating()]}),
        ("alfea", 3, {"mode": "pool"}),
        ("wizard_race", 5, {"others": "greedy", "shaping": 1}),
        ("spellbook", 4, {"mode": "pool"}),
    ],
)
@pytest.mark.renders
def test_every_mode_fills_a_run_folder(tmp_path, name, players, options):
    game = envs.load(name, players=players)
    run = tiny_run(game, tmp_path, seed=5, **options)
    described = json.loads((tmp_path / "run.json").read_text())
    assert (described["settings"]["players"], described["training"]["seed"]) == (players, 5)
    assert described["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    assert json.loads((tmp_path / "evaluations.json").read_text())["checkpoints"] == run.history
    assert run.best["score"] == max(checkpoint["score"] for checkpoint in run.history)
    assert (
        read_tensors(tmp_path / "best.safetensors", "spellrace-weights", 1)[0]["origin"]["steps"]
        == run.best["steps"]
    )
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("evaluation/win_rate/greedy")] == [384, 768]
    assert Image.open(tmp_path / "learning_curve.png").size == (900, 504)
    assert evaluation.match(game, run, 10).games == 10


def test_the_curve_starts_with_the_untrained_network(tmp_path):
    with mock.patch("matplotlib.axes.Axes.fill_between") as band:
        first, second = tiny_run("alfea", tmp_path).history
    assert "before" not in second
    steps, lows, _ = band.call_args.args
    assert steps == [0, first["steps"], second["steps"]]
    assert lows[0] == [*first["before"]["with"].values()][-1]["win_rate"]["low"]


def test_the_seed_alone_decides_the_weights_and_the_callers_generators_are_left_alone(tmp_path):
    np.random.seed(1), torch.manual_seed(1)
    expected = np.random.random(), torch.rand(1)
    np.random.seed(1), torch.manual_seed(1)
    tiny_run("spellbook", tmp_path / "one", seed=1)
    assert (np.random.random(), torch.rand(1)) == expected
    training.train_seeds("spellbook", tmp_path, [1, 2], steps=768, workers=2, **TINY)
    assert weights_of(tmp_path / "one") == weights_of(tmp_path / "seed-1")
    layers = [
        read_tensors(tmp_path / f"seed-{s}/last.safetensors", "spellrace-weights", 1)[1]
        for s in (1, 2)
    ]
    assert (layers[0]["layers.0.weight"] != layers[1]["layers.0.weight"]).all()


def test_arguments_override_the_file_which_overrides_the_tuned_defaults(tmp_path):
    (config := tmp_path / "train.toml").write_bytes(
        'Epochs = 1\r\n"gae-lambda" = 0.5'.encode("utf-16")
    )
    settings = tiny_run("alfea", tmp_path / "run", steps=1, config=config, gae_lambda=0.9).settings
    assert (settings.epochs, settings.gae_lambda, settings.team_reward) == (1, 0.9, True)
    config.write_text('algorithm = "lookahead"\ntemperature = 0.1\nmode = "fixed"')
    run = tiny_run("alfea", tmp_path / "ahead", steps=1, config=config, others="greedy")
    assert run.settings.temperature == 0.1
    config.write_text("epoch = 1")
    with pytest.raises(
        envs.InputError, match=r"train\.toml: unknown setting 'epoch'; did you mean 'epochs'"
    ):
        tiny_run("alfea", tmp_path / "other", config=config)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps cannot be 0"),
        ({"device": "abacus"}, "device 'abacus' cannot be used"),
        ({"others": "gredy"}, "did you mean 'greedy'"),
        ({"mode": "fixed"}, "needs others"),
        ({"start_from": "greedy"}, "must be a ReLU network"),
    ],
)
def test_a_mistake_leaves_no_folder_behind(tmp_path, options, message):
    with pytest.raises(envs.InputError, match=message):
        tiny_run("wizard_race", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_learned_response_gains_and_is_labelled_a_lower_bound():
    settings = {"streams": 256, "batch_size": 512, "hidden": [64], "checkpoint_steps": 60_000}
    game = envs.load("spellbook", players=3)
    result = training.learn_best_response(
        game, "random", steps=60_000, games=6000, evaluation_games=30, **settings
    )
    assert result.to_dict()["lower_bound"]
    assert result.gain.low > 0.1
    assert result.agents_returns.low < 0 < result.agents_returns.high


def test_a_response_to_a_network_starts_as_its_copy():
    options = {"streams": 48, "evaluation_games": 12, "learning_rate": 0}
    result = training.learn_best_response("spellbook", "champion", steps=1, games=400, **options)
    assert result.gain.value == result.trained_gain.value == 0
    assert not (result.found or result.imitated)


def test_a_response_to_a_bot_starts_as_its_imitation():
    game = envs.load("spellbook")
    tactician = parse_agent("tactician").labelled(game)
    copy = imitate(game, tactician, [64, 64], 30_000, 0, lambda share: None)
    seen = decisions(game, seed=1)
    seen = [part[seen[1].sum(axis=1) > 1] for part in seen]
    assert (copy.probabilities(*seen) * (tactician.agent.probabilities(*seen) > 0)).sum(
        1
    ).mean() > 0.75


def test_a_response_that_loses_is_reported_as_no_finding(capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["exploit", "spellbook", "tactician", "--learn", "--steps=1", "--games=4000"])
    assert "Nothing was found" in capsys.readouterr().out
    options = {"streams": 48, "evaluation_games": 12}
    result = training.learn_best_response("spellbook", "tactician", steps=1, games=4000, **options)
    assert result.trained_gain.high < 0 == result.gain.value
    assert (result.imitated, result.found, result.returns) == (True, False, result.agents_returns)


@pytest.mark.parametrize("game", ["alfea", envs.load("spellbook", max_turns=20)], ids=str)
def test_two_threads_repeat_their_weights_and_leave_the_callers_number_alone(tmp_path, game):
    before, sizes = torch.get_num_threads(), {"streams": 512, "hidden": [64, 64], "threads": 2}
    sizes |= {"steps": 4 * 4096, "checkpoint_steps": 4 * 4096, "batch_size": 4096, "epochs": 1}
    first, second = (tiny_run(game, tmp_path / name, **sizes) for name in "ab")
    assert weights_of(first.folder) == weights_of(second.folder)
    assert torch.get_num_threads() == before
    tensors = read_tensors(first.folder / "checkpoint.safetensors", "spellrace-checkpoint", 1)[1]
    assert tensors["optimiser.0.step"] == 4  # no rollout is left unlearned
