"""Programs written against a release keep working, and what it stored opens and resumes."""

import functools
import importlib
import inspect
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import offered
import pyarrow.parquet as pq
import pytest
import seeded
from safetensors.numpy import load_file
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.evaluation.benchmarking.tasks import set_up

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/digests.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def read(path):
    return json.loads(path.read_text())


def each(file, section=None):
    """Run a test on every entry that a file of any release has."""
    return pytest.mark.parametrize(
        ("release", "name", "pinned"),
        [
            pytest.param(release, name, pinned, id=f"{release.name} {name}")
            for release in RELEASES
            for entries in [read(release / file)]
            for name, pinned in (entries.get(section, {}) if section else entries).items()
        ],
    )


def each_release_with(path):
    releases = [release for release in RELEASES if (release / path).exists()]
    return pytest.mark.parametrize("release", releases, ids=lambda release: release.name)


each_release = each_release_with("expected.json")


def game_of(stored):
    return envs.load(stored["game"], **stored["settings"])


@functools.cache
def digest_today(case):
    return seeded.digest(seeded.cases()[case]())


def assert_takes(function, pinned):
    """Every call that the pinned arguments allowed is still allowed, and means the same."""
    now = offered.arguments(function)
    by_name = {name: rest for name, *rest in now}
    for place, (name, kind, *default) in enumerate(pinned):
        if kind.startswith("VAR"):
            assert kind in [one[1] for one in now]
            continue
        if kind in POSITIONAL:
            assert now[place][1] in POSITIONAL
            assert kind == "POSITIONAL_ONLY" or now[place][:2] == [name, kind]
            name = now[place][0]
        assert not default or by_name[name][1:] == default
        assert name in by_name
    for name, parameter in list(inspect.signature(function).parameters.items())[len(pinned) :]:
        optional = parameter.default is not parameter.empty or parameter.kind.name.startswith("VAR")
        assert optional or name in [one[0] for one in pinned]


def assert_holds(now, pinned, within=1e-6):
    """`now` has all that `pinned` has. Intervals may be corrected, and keys may be added."""
    if isinstance(pinned, dict):
        for key in pinned.keys() - {"low", "high", "tied_with_next"}:
            assert_holds(now[key], pinned[key], within)
    elif isinstance(pinned, list):
        for pair in zip(now, pinned, strict=True):
            assert_holds(*pair, within)
    else:
        assert now == (pytest.approx(pinned, abs=within) if isinstance(pinned, float) else pinned)


def test_every_release_is_pinned():
    assert {"c1fdbc9", "5866481"} <= {release.name for release in RELEASES}


def test_a_release_made_now_would_offer_the_reference_and_no_name_that_only_tests_import():
    names = offered.names(Path(__file__).parents[2])
    assert {"spellrace.evaluation:benchmark", "spellrace.training:train"} <= set(names)
    assert "spellrace.evaluation.ratings:ratings" not in names


@each_release
def test_every_module_still_imports(release):
    for module in (release / "modules.txt").read_text().split():
        assert importlib.import_module(module).__name__.startswith("spellrace")


@each("names.json")
def test_every_name_keeps_its_arguments_and_members(release, name, pinned):
    value = offered.resolve(name)
    if pinned.get("arguments"):
        assert_takes(value, pinned["arguments"])
    for member, arguments in pinned.get("members", {}).items():
        assert hasattr(value, member)
        if arguments:
            assert_takes(getattr(value, member), arguments)


@each("commands.json")
def test_every_command_keeps_its_flags(release, name, pinned):
    now = offered.flags()[name]
    assert set(now["flags"]) >= set(pinned["flags"])
    assert now["positional"] >= pinned["positional"]


@each("digests.json")
def test_seeds_keep_their_games_and_champions_their_weights(release, name, pinned):
    assert digest_today(name) == pinned


@each_release
def test_a_board_a_replay_and_training_settings_open(release, tmp_path):
    expected = read(release / "expected.json")
    assert_holds(envs.load(release / "board.toml").identity(), expected["board"])
    state = envs.Replay.load(release / "replay.json").state()
    assert_holds({"view": state.view(), "returns": state.returns()}, expected["replay"])
    small = {"steps": 1, "streams": 8, "evaluation_games": 2}
    settings = training.train(
        "spellbook", tmp_path, config=release / "training.toml", **small
    ).settings
    assert (settings.epochs, settings.hidden, settings.others) == (3, (8,), ("greedy",))


@each_release
def test_a_cache_of_solutions_gives_the_right_value(release, tmp_path, monkeypatch):
    monkeypatch.setenv("SPELLRACE_CACHE", str(shutil.copytree(release / "cache", tmp_path / "c")))
    value = agents.solve("wizard_race", tiles=16, events=seeded.OWN_EVENTS).first_player_wins
    assert value == pytest.approx(read(release / "expected.json")["solution"], abs=1e-12)


@each("expected.json", "runs")
def test_a_run_plays_and_resumes(release, name, pinned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where none of the files that it was trained among are
    folder = shutil.copytree(release / name, tmp_path / name)
    stored, history = read(folder / "run.json"), read(folder / "evaluations.json")["checkpoints"]
    game, steps = game_of(stored), stored["training"]["steps"]
    layers = agents.load(folder, game).layers
    assert seeded.digest(part for layer in layers for part in layer) == pinned
    assert (history[-1]["steps"] < steps) == name.startswith("unfinished")

    def last_weights():
        return load_file(folder / "last.safetensors")

    before = last_weights()
    run = training.train(game, folder, resume=True)
    assert run.history[: len(history)] == history
    assert run.history[-1]["steps"] == steps
    assert_holds(run.settings.plain(), stored["training"])
    # A few small updates from the checkpoint, where fresh weights would lie far away.
    moved = max(abs(last_weights()[part] - before[part]).max() for part in before)
    assert (0 < moved < 0.05) if name.startswith("unfinished") else moved == 0


@each("expected.json", "tournaments")
def test_a_tournament_opens_and_resumes(release, name, pinned, tmp_path):
    folder, summary = shutil.copytree(release / name, tmp_path / name), pinned["summary"]
    stored = sorted(folder.rglob("*.parquet"))
    assert (stored[0].name == "games.parquet") == name.startswith("finished")
    stored_games = sum(pq.read_metadata(file).num_rows for file in stored)
    first_game = evaluation.stored_replay(stored[0], 0)
    assert first_game.state().kind == "terminal"
    result = evaluation.tournament(
        game_of(summary),
        pinned["agents"],
        summary["games"],
        summary["seed"],
        out=folder,
        remove_luck=summary["remove_luck"],
    )
    assert_holds(result.summary, summary)
    assert result.reused == stored_games
    assert result.replay(0).moves == first_game.moves


@each("expected.json", "weights")
def test_weights_of_every_format_play_as_they_did(release, name, pinned):
    found = seeded.first_probabilities(release / name, envs.load("alfea_mini"))
    assert found == pytest.approx(np.array(pinned), abs=1e-5)


@each_release_with("seeds")
def test_a_folder_of_seeds_resumes(release, tmp_path):
    folder = shutil.copytree(release / "seeds", tmp_path / "seeds")
    before = [read(folder / f"seed-{seed}/evaluations.json")["checkpoints"] for seed in (0, 1)]
    runs = training.train_seeds("alfea", folder, [0, 1], resume=True, workers=1)
    assert [len(history) for history in before] == [2, 1]
    assert [run.history[-1]["steps"] for run in runs] == [768, 768]
    assert [runs[0].history, runs[1].history[:1]] == before


@each_release_with("unfinished_benchmark")
@pytest.mark.parametrize("name", ["unfinished_benchmark", "finished_benchmark"])
def test_a_benchmark_resumes(release, name, tmp_path, monkeypatch):
    pinned, folder = read(release / "expected.json")["study"], tmp_path / name
    stored = len(list(shutil.copytree(release / name, folder).glob("results/*.json")))
    monkeypatch.chdir(release)
    result = evaluation.benchmark("alfea_team-v1", pinned["agents"], out=folder, games=64)
    assert_holds(result.summary, pinned["summary"])
    assert result.reused >= stored > 0  # equal weights share a result


@each("expected.json", "tasks")
def test_a_task_keeps_its_games_and_anchors(release, name, pinned):
    summary, (row,) = pinned["summary"], pinned["summary"]["methods"]
    if name == "spellbook_open-v1":  # test_exploit.py works out this slow score, and compares it
        setup = set_up(name, None, False, False, {})
        assert (setup.game, setup.task.steps) == (game_of(summary), summary["budget"])
        return
    found = evaluation.benchmark(name, pinned["agent"]).summary
    assert_holds(found, {key: summary[key] for key in ("settings", "games", "budget", "standard")})
    # Another processor's rounding may tip a few choices of the networks that play.
    for key in ("score", "columns", "by_company"):
        assert_holds(found["methods"][0][key], row[key], within=2e-3 if summary["games"] else 1e-9)


@each_release_with("saved_game.json")
def test_a_saved_game_goes_on_with_its_seats(release, tmp_path, monkeypatch, capsys):
    pinned = read(release / "expected.json")["saved_game"]
    file = shutil.copy(release / "saved_game.json", tmp_path)
    begun = envs.Replay.load(file)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n" * 4))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["play", file, "--seed=1"])
    saved, printed = envs.Replay.load(file), capsys.readouterr().out
    assert list(begun.cast.names) == pinned["names"]
    assert list(saved.moves[: pinned["moves"]]) == list(begun.moves) != list(saved.moves)
    asked = set(re.findall(r"(\w+)\)?, your choice", printed))
    assert asked == set(pinned["people"])


@each_release_with("recording.npz")
def test_a_seed_gives_the_recording_that_it_gave(release, tmp_path):
    evaluation.record("alfea_mini", ["greedy", "random"], 12, 5, out=tmp_path / "now.npz")
    with np.load(release / "recording.npz") as pinned, np.load(tmp_path / "now.npz") as now:
        assert_holds(*(json.loads(str(file["header"])) for file in (now, pinned)))
        for name in set(pinned) - {"header"}:
            np.testing.assert_array_equal(now[name], pinned[name], strict=True)


@each_release_with("balance")
def test_a_balance_is_found_again_in_its_folder(release, tmp_path):
    folder = shutil.copytree(release / "balance", tmp_path / "balance")
    pinned = read(folder / "balance.json")
    evaluation.balance(*(game_of(pinned), *map(pinned.get, ("agent", "games", "seed"))), out=folder)
    assert_holds(read(folder / "balance.json"), pinned)
