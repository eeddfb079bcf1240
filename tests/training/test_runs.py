import json
import signal
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import own_agents
import pytest
import torch
from PIL import Image
from sb3_contrib import MaskablePPO
from spellrace import agents, envs, evaluation, training
from spellrace.agents.specs import Entrant
from spellrace.cli.main import main
from spellrace.common.tensor_files import read_tensors
from spellrace.training.algorithms.imitation import imitate
from spellrace.training.runs.learner import Learner
from spellrace.training.runs.settings import LEARNERS, tuned_settings
from support import decisions, slow
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

TINY = {
    "streams": 48,
    "rollout": 8,
    "hidden": [16],
    "evaluation_games": 12,
    "checkpoint_steps": 384,
}


def tiny(game, out, steps=768, **settings):
    return training.train(game, out, steps=steps, **TINY | settings)


def weights(folder, name="last"):
    return (folder / f"{name}.safetensors").read_bytes()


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
def test_every_mode_fills_a_run_folder(tmp_path, name, players, options):
    game = envs.load(name, players=players)
    run = tiny(game, tmp_path, seed=5, **options)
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
        first, second = tiny("alfea", tmp_path).history
    assert "before" not in second
    steps, lows, _ = band.call_args.args
    assert steps == [0, first["steps"], second["steps"]]
    assert lows[0] == [*first["before"]["with"].values()][-1]["win_rate"]["low"]


def test_the_seed_alone_decides_the_weights_and_the_callers_generators_are_left_alone(tmp_path):
    np.random.seed(1), torch.manual_seed(1)
    expected = np.random.random(), torch.rand(1)
    np.random.seed(1), torch.manual_seed(1)
    tiny("spellbook", tmp_path / "one", seed=1)
    assert (np.random.random(), torch.rand(1)) == expected
    training.train_seeds("spellbook", tmp_path, [1, 2], steps=768, workers=2, **TINY)
    assert weights(tmp_path / "one") == weights(tmp_path / "seed-1")
    layers = [
        read_tensors(tmp_path / f"seed-{s}/last.safetensors", "spellrace-weights", 1)[1]
        for s in (1, 2)
    ]
    assert (layers[0]["layers.0.weight"] != layers[1]["layers.0.weight"]).all()


@pytest.mark.parametrize("stop", [slow(signal.SIGINT), signal.SIGKILL])
def test_a_stopped_run_resumes_with_its_optimiser_and_pool_to_the_same_weights(tmp_path, stop):
    settings = TINY | {"steps": 384 * 8, "mode": "pool", "pool_size": 2}
    settings |= {"optimiser": "muon", "hidden": [32]}  # so both its kinds of state are kept
    flags = [f"--option={name}={value}" for name, value in settings.items()]
    # In a background job the child would inherit an ignored SIGINT.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code += "from spellrace.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", "spellbook", f"--out={tmp_path}/cut", *flags]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (tmp_path / "cut/learning_curve.png").exists():
        time.sleep(0.01)
    process.send_signal(stop)
    assert ("--resume" in process.communicate()[1]) == (stop == signal.SIGINT)
    assert process.returncode != 0
    training.train("spellbook", tmp_path / "cut", resume=True)
    training.train("spellbook", tmp_path / "whole", **settings)
    for name in ("last", "best"):
        assert weights(tmp_path / "cut", name) == weights(tmp_path / "whole", name)


def test_a_run_is_never_overwritten_but_may_be_extended(tmp_path):
    tiny("wizard_race", tmp_path)
    before = weights(tmp_path)
    for game, options, message in (
        ("wizard_race", {}, "already holds a run"),
        ("wizard_race", {"resume": True, "seed": 9}, "seed is 0 there and 9 here"),
        (envs.load("wizard_race", laps=2), {"resume": True}, "laps is 1 there and 2 here"),
        ("alfea", {"resume": True}, "a run of wizard_race"),
    ):
        with pytest.raises(envs.InputError, match=message):
            training.train(game, tmp_path, **options)
    assert weights(tmp_path) == before
    longer = training.train("wizard_race", tmp_path, resume=True, steps=1152)
    assert [checkpoint["steps"] for checkpoint in longer.history] == [384, 768, 1152]
    (tmp_path / "checkpoint.safetensors").write_bytes(b"damaged")
    with pytest.raises(envs.InputError, match=r"checkpoint\.safetensors: damaged"):
        training.train("wizard_race", tmp_path, resume=True)


def test_arguments_override_the_file_which_overrides_the_tuned_defaults(tmp_path):
    (config := tmp_path / "train.toml").write_bytes(
        'Epochs = 1\r\n"gae-lambda" = 0.5'.encode("utf-16")
    )
    settings = tiny("alfea", tmp_path / "run", steps=1, config=config, gae_lambda=0.9).settings
    assert (settings.epochs, settings.gae_lambda, settings.team_reward) == (1, 0.9, True)
    config.write_text('algorithm = "lookahead"\ntemperature = 0.1\nmode = "fixed"')
    run = tiny("alfea", tmp_path / "ahead", steps=1, config=config, others="greedy")
    assert run.settings.temperature == 0.1
    config.write_text("epoch = 1")
    with pytest.raises(
        envs.InputError, match=r"train\.toml: unknown setting 'epoch'; did you mean 'epochs'"
    ):
        tiny("alfea", tmp_path / "other", config=config)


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
        tiny("wizard_race", tmp_path / "run", **options)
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
    tactician = Entrant("tactician", agents.load("tactician", game))
    copy = imitate(game, tactician, [64, 64], 30_000, 0, lambda share: None)
    seen = decisions(game, seed=1)
    seen = [part[seen[1].sum(axis=1) > 1] for part in seen]
    assert (copy.probabilities(*seen) * (tactician.source.probabilities(*seen) > 0)).sum(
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


def test_the_stock_learner_is_plain_maskable_ppo_with_defaults_of_its_own(tmp_path):
    game = envs.load("alfea")
    fast, stock = (
        Learner(game, tuned_settings(game, {"learner": name}), []).model for name in LEARNERS
    )
    assert (type(fast), type(fast.policy.optimizer)) == (training.FastPPO, training.Muon)
    assert (type(stock), type(stock.policy.optimizer)) == (MaskablePPO, torch.optim.Adam)
    assert (stock.n_steps, stock.batch_size, stock.n_epochs) == (16, 2048, 2)
    assert stock.policy.value_net.in_features == 128
    assert tuned_settings(game, {"learner": "stock", "epochs": 5}).epochs == 5


@pytest.mark.parametrize(
    ("given", "updates"),
    [
        ({"steps": 2_000_000}, ("muon", 1, 4096)),
        ({"steps": 1_999_999}, ("adam", 2, 2048)),
        ({"start_from": "champion", "epochs": 3}, ("adam", 3, 2048)),
    ],
)
def test_short_runs_and_fine_tuning_make_small_updates(given, updates):
    settings = tuned_settings(envs.load("alfea"), given)
    assert (settings.optimiser, settings.epochs, settings.batch_size) == updates


def test_a_run_that_names_no_learner_resumes_with_the_stock_one_unless_told_otherwise(tmp_path):
    whole = tiny("spellbook", tmp_path / "whole", learner="stock", anneal=False)
    for name, changes in (("same", {}), ("fast", {"learner": "fast", "threads": 2})):
        folder = tiny("spellbook", tmp_path / name, 384, learner="stock", anneal=False).folder
        stored = json.loads((folder / "run.json").read_text())
        for newer in ("learner", "optimiser", "critic", "threads"):
            del stored["training"][newer]
        (folder / "run.json").write_text(json.dumps(stored))
        run = training.train("spellbook", folder, resume=True, steps=768, **changes)
        assert run.settings.plain() == whole.settings.plain() | changes
        assert (weights(folder) == weights(whole.folder)) == (not changes)


@pytest.mark.parametrize("game", ["alfea", envs.load("spellbook", max_turns=20)], ids=str)
def test_two_threads_repeat_their_weights_and_leave_the_callers_number_alone(tmp_path, game):
    before, sizes = torch.get_num_threads(), {"streams": 512, "hidden": [64, 64], "threads": 2}
    sizes |= {"steps": 4 * 4096, "checkpoint_steps": 4 * 4096, "batch_size": 4096, "epochs": 1}
    first, second = (tiny(game, tmp_path / name, **sizes) for name in "ab")
    assert weights(first.folder) == weights(second.folder)
    assert torch.get_num_threads() == before
    tensors = read_tensors(first.folder / "checkpoint.safetensors", "spellrace-checkpoint", 1)[1]
    assert tensors["optimiser.0.step"] == 4  # no rollout is left unlearned
