import json
import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import minari
import numpy as np
import own_agents
import pytest
from spellrace import agents, envs, evaluation
from spellrace.cli.main import main
from spellrace.evaluation.recording import rows
from support import ROOT, SMALL_BOARD


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


@pytest.mark.parametrize(
    ("game", "line_up"),
    [
        (envs.load("alfea", players=3), ["polite", "random", "greedy"]),
        (envs.load("spellbook", max_turns=36), ["tactician", "random"]),
    ],
)
def test_the_rows_are_the_games_of_a_match_and_replay_in_another_env(tmp_path, game, line_up):
    result = evaluation.record(game, line_up, 300, seed=3, out=tmp_path / "games.npz")
    data = dict(np.load(result.path, allow_pickle=False))
    assert json.loads(data.pop("header").item())["agents"] == line_up
    assert {len(column) for column in data.values()} == {result.decisions}
    played = evaluation.match(game, line_up, 300, seed=3)
    totals = np.bincount(data["seats"], data["rewards"]) / 300
    assert totals == pytest.approx(played.mean_returns)
    assert data["truncated"].sum() == played.truncated * game.num_players
    env = envs.aec_env(game, illegal_action="raise")
    for number in range(20):
        env.reset(seed=None if number else 3)
        for row in np.flatnonzero(data["games"] == number):
            assert env.agent_selection == f"player_{data['seats'][row]}"
            seen = env.last()[0]
            assert np.array_equal(seen["observation"], data["observations"][row])
            assert np.array_equal(seen["action_mask"], data["masks"][row])
            env.step(data["actions"][row])
        last = (data["games"] == number) & (data["terminated"] | data["truncated"])
        paid = dict(zip(data["seats"][last].tolist(), data["rewards"][last], strict=True))
        assert paid == pytest.approx(dict(enumerate(env.rewards.values())))


def test_minari_loads_an_episode_for_each_seat_of_each_game(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "UNIT_GAMES", 4)
    options = {"out": tmp_path / "same.npz", "minari": "race/greedy-v0"}
    result = evaluation.record("spellbook", "greedy", 10, **options)
    dataset, data = minari.load_dataset("race/greedy-v0"), np.load(result.path)
    assert (dataset.total_episodes, dataset.total_steps) == (20, result.decisions)
    assert list(minari.list_local_datasets()) == ["race/greedy-v0"]
    episode, own = dataset[19], (data["games"] == 9) & (data["seats"] == 1)
    assert np.array_equal(episode.observations["observation"][:-1], data["observations"][own])
    assert np.array_equal(episode.actions, data["actions"][own])
    assert episode.terminations.tolist() == [False] * (own.sum() - 1) + [True]
    assert {
        key: part[-1] for key, part in episode.observations.items()
    } in dataset.observation_space
    with pytest.raises(envs.InputError, match="--overwrite"):
        evaluation.record("spellbook", "greedy", 1, minari="race/greedy-v0")
    evaluation.record("spellbook", "greedy", 1, minari="race/greedy-v0", overwrite=True)
    assert minari.load_dataset("race/greedy-v0").total_episodes == 2


def test_minari_puts_no_other_agent_in_the_place_of_an_object():
    evaluation.record("wizard_race", agents.load("greedy", "wizard_race"), 1, minari="own-v0")
    dataset = minari.load_dataset("own-v0")
    with pytest.raises(envs.InputError, match="give recover_environment `others`"):
        dataset.recover_environment()
    assert dataset.recover_environment(others="greedy").reset(seed=0)


@pytest.mark.parametrize("observation", ["dict", "flat"])
def test_minari_recovers_an_env_that_repeats_the_recorded_game(observation):
    game, line_up = envs.load("spellbook", **SMALL_BOARD), ["random", "tactician"]
    flat = {"observation": "flat"} if observation == "flat" else {}
    evaluation.record(game, line_up, 1, seed=5, minari="one-v0", **flat)
    dataset = minari.load_dataset("one-v0")
    env, episode = dataset.recover_environment(seat=0), dataset[0]
    assert (env.unwrapped.game, env.unwrapped.others) == (game, line_up)
    assert env.observation_space == dataset.observation_space
    assert env.spec.max_episode_steps > game.max_length
    seen, info = env.reset(seed=5)
    if flat:
        assert np.array_equal(seen, episode.observations[0])
        assert np.array_equal(info["action_mask"], episode.infos["action_mask"][0])
    rewards = [env.step(action)[1] for action in episode.actions]
    assert rewards == episode.rewards.tolist()


def test_the_reordering_in_the_docs_gives_whole_episodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/libraries.md").read_text(), {}
    exec(re.search(r"```python\n([^`]*lexsort[^`]*)```", page)[1], names)
    ordered = names["rows"]
    owners = ordered["games"] * 4 + ordered["seats"]
    changes = np.diff(owners, append=-1) != 0
    assert np.array_equal(changes, ordered["terminated"] | ordered["truncated"])
    assert changes.sum() == len(set(owners))


def recorded_apart(preparation, *arguments):
    """`spellrace record` in a process of its own, over a data set of two episodes."""
    evaluation.record("spellbook", "greedy", 1, minari="kept/old-v0")
    code = f"{preparation}\nfrom spellrace.cli.main import main\nmain()"
    command = [sys.executable, "-c", code, "record", "spellbook", "greedy", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def hidden_files():
    return list(Path(os.environ["MINARI_DATASETS_PATH"]).rglob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_running_out_of_room_gives_one_error_and_keeps_the_old_data_set():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1_024_000,) * 2)"
    done = recorded_apart(limit, "--games=100", "--minari=kept/old-v0", "--overwrite")
    assert (done.returncode > 0, "Traceback" in done.stderr) == (True, False)
    assert done.stderr.count("File too large") == 1
    assert (minari.load_dataset("kept/old-v0").total_episodes, hidden_files()) == (2, [])


def test_a_kill_while_overwriting_loses_nothing_and_is_swept_by_the_next_run():
    dying = (
        "import os, pathlib; rename = pathlib.Path.rename\n"
        "pathlib.Path.rename = lambda a, b: os._exit(9) if a.suffix == '.partial' else rename(a, b)"
    )
    done = recorded_apart(dying, "--games=2", "--minari=kept/old-v0", "--overwrite")
    assert (done.returncode, bool(hidden_files())) == (9, True)
    with pytest.raises(envs.InputError, match="--overwrite"):
        evaluation.record("spellbook", "greedy", 3, minari="kept/old-v0")
    evaluation.record("spellbook", "greedy", 1, minari="another-v0")
    assert (minari.load_dataset("kept/old-v0").total_episodes, hidden_files()) == (2, [])


def test_memory_does_not_grow_with_the_games(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "UNIT_GAMES", 50)
    evaluation.record("alfea", "random", 1, out=tmp_path / "first.npz")  # loads the kernels
    tracemalloc.start()
    result = evaluation.record("alfea", "random", 2000, out=tmp_path / "many.npz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < result.path.stat().st_size / 3


def test_long_games_are_held_a_few_at_a_time():
    assert rows.unit_size(envs.load("alfea")) == rows.unit_size(envs.load("spellbook")) == 4096
    assert rows.unit_size(envs.load("spellbook", players=5, laps=10)) < 300


def test_a_fault_or_a_refusal_leaves_what_was_there(tmp_path, capsys):
    file = tmp_path / "kept/games.npz"
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["record", "alfea", "greedy", "--games=5", f"--out={file}", "--json"])
    assert json.loads(capsys.readouterr().out)["decisions"] == len(np.load(file)["actions"])
    before, failing = file.read_bytes(), own_agents.FailsLate(calls=0)
    with pytest.raises(agents.AgentError):
        evaluation.record("alfea", failing, out=file, minari="lost-v0", overwrite=True)
    for options, words in (
        ({"out": file}, "--overwrite"),
        ({}, "say where"),
        ({"out": tmp_path / "games.csv"}, "end in .npz"),
        ({"minari": "../elsewhere-v0"}, "no Minari id"),
    ):
        with pytest.raises(envs.InputError, match=words):
            evaluation.record("alfea", "greedy", **options)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])
    assert not list((tmp_path / "minari").iterdir())
