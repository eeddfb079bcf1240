"""Programs written against a release keep working, and what it stored opens and resumes."""

import importlib
import inspect
import json
import shutil
from pathlib import Path

import offered
import pyarrow.parquet as pq
import pytest
import seeded
from spellrace import agents, envs, evaluation, training
from spellrace.agents.tensor_files import read_tensors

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
            for name, pinned in read(release / file).get(section, read(release / file)).items()
        ],
    )


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def game_of(stored):
    return envs.load(stored["game"], **stored["settings"])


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


def assert_holds(now, pinned):
    """`now` has all that `pinned` has. Intervals may be corrected, and keys may be added."""
    if isinstance(pinned, dict):
        for key in pinned.keys() - {"low", "high", "tied_with_next"}:
            assert_holds(now[key], pinned[key])
    elif isinstance(pinned, list):
        for pair in zip(now, pinned, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(pinned, abs=1e-6) if isinstance(pinned, float) else pinned)


def test_the_first_release_is_pinned():
    assert "c1fdbc9" in [release.name for release in RELEASES]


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
    assert seeded.digest(seeded.cases()[name]()) == pinned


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
def test_a_run_plays_and_resumes(release, name, pinned, tmp_path):
    folder = shutil.copytree(release / name, tmp_path / name)
    stored, history = read(folder / "run.json"), read(folder / "evaluations.json")["checkpoints"]
    game, steps = game_of(stored), stored["training"]["steps"]
    layers = agents.load(folder, game).layers
    assert seeded.digest(part for layer in layers for part in layer) == pinned
    assert (history[-1]["steps"] < steps) == name.startswith("unfinished")

    def last_weights():
        return read_tensors(folder / "last.safetensors", "spellrace-weights", 1)[1]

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
