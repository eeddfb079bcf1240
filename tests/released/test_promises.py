"""Programs written against a release keep working, and what it stored opens and resumes."""

import contextlib
import csv
import io
import json
import re
import shutil
import sqlite3
from pathlib import Path

import gymnasium
import numpy as np
import offered
import onnx
import pinned_method
import pyarrow.parquet as pq
import pytest
import seeded
import torch
from safetensors.numpy import load_file
from sb3_contrib import MaskablePPO
from serving import Site
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.evaluation.benchmarking.tasks import set_up
from spellrace.web.studies.design import read_study

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/digests.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# What a release's docs showed, and is gone or has another default. Each has its upgrade step.
BREAKS = {
    "spellrace.evaluation.ray_cluster.private_ray": "import it from spellrace.evaluation",
    "spellrace.common.ray_cluster.private_ray": "import it from spellrace.evaluation",
    "spellrace.agents.load_weights(sample)": "pass False to ignore how the stored network played",
    "spellrace.evaluation.tournament(workers)": "pass 1 for one job at a time on Ray",
    "spellrace.evaluation.benchmark(workers)": "pass 1 for one job at a time on Ray",
}
# Defaults that are now None, and come to the old value in every call that a release took.
DEPENDING_ON_NEW_ARGUMENTS = {
    "spellrace.training.RunWriter(skips_forced)",  # on `series`
    "spellrace.agents.TextAgent(threads)",  # on an async `ask`
}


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


def lost_calls(name, pinned):
    """The name, if it is gone. Else `name(argument)` for each that old calls no longer fit."""
    try:
        now = offered.arguments(offered.resolve(name))
    except (ImportError, AttributeError):
        return {name}
    by_name = {one[0]: one for one in now}
    lost = {one[0] for one in now[len(pinned) :] if len(one) == 2 and "VAR" not in one[1]}
    lost -= {one[0] for one in pinned}
    for place, (argument, kind, *default) in enumerate(pinned):
        if kind.startswith("VAR"):
            found = next((one for one in now if one[1] == kind), None)
        elif kind in POSITIONAL:
            found = now[place] if place < len(now) and now[place][1] in POSITIONAL else None
            if kind != "POSITIONAL_ONLY" and found and found[:2] != [argument, kind]:
                found = None
        else:
            found = by_name.get(argument)
        if not found or (default and (len(found) == 2 or default not in (["..."], found[2:]))):
            lost.add(argument)
    return {f"{name}({argument})" for argument in lost}


def learned_weights(run):
    """Those of a run's last checkpoint, by name."""
    tensors = load_file(run / "last.safetensors")
    if "graph" not in tensors:
        return tensors
    stored = onnx.load_from_string(tensors["graph"].tobytes()).graph.initializer
    return {one.name: onnx.numpy_helper.to_array(one) for one in stored}


def rows(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def stored_rows(store):
    """All that a store holds of its games and its people, by table."""
    with contextlib.closing(sqlite3.connect(store / "store.sqlite")) as database:
        database.row_factory = sqlite3.Row
        return {
            table: [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
            for table in ("tables", "screens", "decisions", "hints", "participants", "answers")
        }


def run_command(*words):
    with pytest.raises(SystemExit, match=r"^0$"):
        main([*map(str, words)])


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
    assert {"c1fdbc9", "5866481", "30e369c"} <= {release.name for release in RELEASES}


def test_a_release_made_now_would_offer_what_its_docs_show_and_nothing_else():
    names = offered.names(Path(__file__).parents[2])
    assert {"spellrace.evaluation.benchmark", "spellrace.envs.State.apply"} <= set(names)
    assert "spellrace.cli.main.main" not in names


def test_every_name_that_the_docs_showed_takes_the_calls_that_it_took():
    pinned = [entry for release in RELEASES for entry in read(release / "names.json").items()]
    lost = set().union(*(lost_calls(*entry) for entry in pinned))
    assert lost == {*BREAKS, *DEPENDING_ON_NEW_ARGUMENTS}


@pytest.mark.parametrize(
    ("today", "lost"),
    [
        (lambda game, seed=0, more=1, *, out=None, also=None: 0, ""),
        (lambda game, more=1, seed=0, *, out=None: 0, "seed"),
        (lambda game, seed=1, *, out=None: 0, "seed"),
        (lambda game, seed=0, *, out: 0, "out"),
        (lambda game, seed=0, *, out=None, more: 0, "more"),
        (lambda name, seed=0: 0, "game out"),
    ],
)
def test_a_changed_argument_is_noticed(today, lost, monkeypatch):
    pinned = offered.arguments(lambda game, seed=0, *, out=None: 0)
    monkeypatch.setattr(offered, "resolve", lambda name: today)
    assert lost_calls("f", pinned) == {f"f({argument})" for argument in lost.split()}


def test_every_command_keeps_its_flags():
    now = offered.flags()
    for release in RELEASES:
        for name, pinned in read(release / "commands.json").items():
            assert set(now[name]["flags"]) >= set(pinned["flags"]), name
            assert now[name]["positional"] >= pinned["positional"], name


@each("digests.json")
def test_seeds_keep_their_games_and_shipped_agents_their_weights(release, name, pinned):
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
def test_a_run_plays_and_resumes(release, name, pinned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where none of the files that it was trained among are
    folder = shutil.copytree(release / name, tmp_path / name)
    stored, history = read(folder / "run.json"), read(folder / "evaluations.json")["checkpoints"]
    game, steps = game_of(stored), stored["training"]["steps"]
    assert seeded.digest_of_run(folder) == pinned
    assert (history[-1]["steps"] < steps) == name.startswith("unfinished")

    if fixed := stored.get("fixed"):  # a generator of boards varies all that is not given
        game = envs.load(stored["game"], **{key: stored["settings"][key] for key in fixed})
    # The release stored no importable name for a `partial` with a tuple among its options.
    again = pinned_method.WITH_TUPLES if name == "unfinished_own_model_run" else {}
    before = learned_weights(folder)
    run = training.train(game, folder, resume=True, **again)
    assert run.history[: len(history)] == history
    assert run.history[-1]["steps"] == steps
    # A few small updates from the checkpoint, where fresh weights would lie far away.
    after = learned_weights(folder)
    moved = max(abs(after[part] - before[part]).max() for part in before)
    assert (0 < moved < 0.05) if name.startswith("unfinished") else moved == 0
    assert_holds(run.settings.plain(), stored["training"])


@each_release_with("own_trainer")
def test_an_own_trainer_adds_to_its_folder(release, tmp_path):
    folder = shutil.copytree(release / "own_trainer", tmp_path / "run")
    writer = training.RunWriter(folder, "wizard_race", resume=True, **seeded.OWN_TRAINER)
    assert_holds(writer.history, read(release / "expected.json")["own_trainer"])
    layer = agents.Layer(np.zeros((48, 5), np.float32), np.zeros(5, np.float32))
    writer.checkpoint(agents.Network(writer.game, [layer]), 2000)
    (method,) = evaluation.benchmark("wizard_race-v1", folder, out=tmp_path / "out").methods
    champions_steps = 8_011_776
    assert [point["steps"] - champions_steps for point in method["curve"]] == [0, 1000, 2000]


@each_release_with("fast_ppo.zip")
def test_a_zip_of_fast_ppo_is_imported_and_learns_on(release, tmp_path):
    game, imported = envs.load("alfea_mini"), tmp_path / "imported.safetensors"
    training.import_sb3(release / "fast_ppo.zip", game, imported)
    pinned = read(release / "expected.json")["weights"]["imported.safetensors"]
    assert seeded.first_probabilities(imported, game) == pytest.approx(np.array(pinned), abs=1e-5)
    env = training.vec_env(game, 8, others="polite")
    model = training.FastPPO.load(release / "fast_ppo.zip", env)
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128 + 64
    after = torch.nn.utils.parameters_to_vector(model.policy.parameters())
    assert 0 < (after - before).abs().max() < 0.05


@each_release_with("muon.zip")
def test_a_zip_finds_the_modules_that_it_names(release):
    model = MaskablePPO.load(release / "muon.zip", gymnasium.make("CartPole-v1"))
    assert type(model.policy.optimizer) is training.Muon
    assert model.learn(8, use_masking=False, reset_num_timesteps=False).num_timesteps == 16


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


@each("expected.json", "benchmarks")
def test_every_measure_reuses_its_results(release, name, pinned, tmp_path, monkeypatch):
    folder = shutil.copytree(release / name, tmp_path / name)
    stored = len(list(folder.glob("results/*.json")))
    monkeypatch.chdir(release)
    result = evaluation.benchmark(pinned["task"], pinned["agents"], out=folder, **pinned["options"])
    assert result.reused >= stored > 0
    assert_holds(result.summary, pinned["summary"])


@each("expected.json", "tasks")
def test_a_task_keeps_its_games_and_anchors(release, name, pinned):
    summary, (row,) = pinned["summary"], pinned["summary"]["methods"]
    if name == "spellbook_open-v1":  # test_exploit.py works out this slow score, and compares it
        setup = set_up(name, None, False, False, {})
        assert (setup.game, setup.task.steps) == (game_of(summary), summary["budget"])
        return
    found = evaluation.benchmark(
        summary["task"], pinned["agent"], **pinned.get("options", {})
    ).summary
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
    run_command("play", file, "--seed=1")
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


@each_release_with("shipped")
def test_anchors_and_held_out_boards_stay_as_they_were_shipped(release):
    for file in (release / "shipped").iterdir():
        folder, name = file.name.split("-", 1)
        (today,) = Path(envs.__file__).parents[1].glob(f"[ae]*/**/{folder}/{name}")
        assert_holds(read(today), read(file))


@each_release_with("transcript.jsonl")
def test_a_transcript_is_added_to_in_the_same_form(release, tmp_path):
    file = Path(shutil.copy(release / "transcript.jsonl", tmp_path))
    pinned = file.read_bytes()
    evaluation.match(**seeded.talking_match(file))
    assert file.read_bytes().startswith(pinned)
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    count = len(pinned.splitlines())
    for now, then in zip(lines[count:], lines[:count], strict=True):
        assert_holds(now, {key: then[key] for key in then.keys() - {"version", "prompt"}})


@each_release_with("tables")
def test_the_tables_of_a_store_go_on(release, tmp_path):
    pinned = read(release / "expected.json")["tables"]
    store = shutil.copytree(release / "tables", tmp_path / "tables")
    before = stored_rows(store)
    with Site(store) as site:
        assert_holds(stored_rows(store), before)
        assert site.fetch("table", pinned["finished"])["over"]
        assert site.fetch("table", pinned["begun"])["ask"]["node"] == pinned["ask"]["node"]
        assert site.play_out(pinned["begun"])["over"]
        friend = site.send("invitations", invitation=pinned["invitation"], nonce="n" * 16)
        assert site.fetch("table", friend["token"])["seats"] == [1]
    run_command("replay", store, "--row=2", "--save", tmp_path / "game.json")
    begun = json.loads(before["tables"][1]["replay"])["moves"]
    assert read(tmp_path / "game.json")["moves"][: len(begun)] == begun


@each_release_with("study_store")
def test_a_study_goes_on(release, tmp_path, monkeypatch):
    pinned, by_hand = read(release / "expected.json")["people"], {"by_hand": True}
    store = shutil.copytree(release / "study_store", tmp_path / "store")
    before, bo = stored_rows(store), pinned["tokens"]["bo"]
    monkeypatch.chdir(release)  # where one of its partners is
    with Site(store, study=read_study(release / "study.toml")) as site:
        site.client.headers["User-Agent"] = "Mozilla/5.0"
        assert_holds(stored_rows(store), before)
        assert site.fetch("study", pinned["tokens"]["ann"])["code"] == "C0DE"
        page = site.fetch("study", bo)
        assert page["table"] == pinned["table"]
        assert site.fetch("table", page["table"])["ask"]["node"] == pinned["ask"]["node"]
        while page["kind"] != "done":
            if page["kind"] == "game":
                site.play_out(page["table"], **by_hand)
            given = [seeded.ANSWERS[question["text"]] for question in page.get("questions", [])]
            page = site.send("study/steps", bo, step=page["step"], answers=given, **by_hand)
    assert page["code"] == "C0DE"
    assert len(stored_rows(store)["answers"]) == 10


@each_release_with("study_results")
def test_a_study_gives_its_data_again_in_the_folder_of_its_results(release, tmp_path):
    store = shutil.copytree(release / "study_store", tmp_path / "store")
    out = shutil.copytree(release / "study_results", tmp_path / "results")
    run_command("study", store, "--out", out, "--workers=1")
    for name in ("participants", "answers", "games", "decisions"):
        pinned = rows(release / f"study_results/{name}.csv")
        facts = [{key: row[key] for key in row if not key.startswith("cost")} for row in pinned]
        assert_holds(rows(out / f"{name}.csv"), facts)
    with np.load(release / "study_results/trajectories.npz") as pinned:
        now = np.load(out / "trajectories.npz")
        for name in set(pinned) - {"header"}:
            np.testing.assert_array_equal(now[name], pinned[name], strict=True)
