"""Past a limit, a clear refusal at once. Below it, memory and work in proportion."""

import itertools
import os
import re
import subprocess
import sys
import tracemalloc
from unittest import mock

import gymnasium
import loky
import numpy as np
import own_agents
import pyarrow.parquet as pq
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.common.errors import differences
from support import python

SLOW_BOARD = {
    "tiles": 60,
    "events": [{"tile": t, "event": "ill_wind", "to": 1} for t in range(2, 60) if t % 6],
}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
import gymnasium
from spellrace import agents, envs, evaluation, training
for call in sys.argv[1:]:
    try:
        eval(call)
    except envs.InputError as error:
        print("limit" in str(error) or " to " in str(error))
"""
TOO_MUCH = [
    "evaluation.match('alfea', 'random', 10**12)",
    "evaluation.tournament('alfea', ['random'], 10**12)",
    "envs.batch_env('alfea', 10**9)",
    "envs.batch_env('alfea', 10**7)",
    "envs.random_playouts('alfea', 10**12)",
    "envs.random_playouts('alfea', 10**9)",
    "gymnasium.make_vec('spellrace/Alfea-v0', 10**9)",
    "gymnasium.make_vec('spellrace/Alfea-v0', 2 * 10**6)",
    "training.vec_env('alfea', 10**9)",
    "training.train('alfea', 'run', streams=131072, rollout=4096)",
    "training.train('alfea', 'run', streams=131072, rollout=128)",
    "training.train('alfea', 'run', hidden=[4096] * 8, batch_size=2**20, streams=65536)",
    "training.train_seeds('alfea', 'run', range(10**12))",
    "training.learn_best_response('alfea', 'random', games=10**12)",
    "agents.solve('spellbook_open', hand_limit=4, memory_limit_gb=1e6)",
    "evaluation.exploit(envs.load('spellbook_open', laps=4), 'greedy', memory_limit_gb=1e6)",
]


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_too_much_is_refused_under_a_cap_of_four_gigabytes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert python(CAPPED, *TOO_MUCH).split() == ["True"] * len(TOO_MUCH)
    assert not list(tmp_path.iterdir())


class Hoarder(own_agents.Alternating):
    memory_size = 10**12


@pytest.mark.parametrize(
    "call",
    [
        lambda: evaluation.match("alfea", Hoarder(), 1),
        lambda: evaluation.match("alfea", "random", 1, seed=10**5000),
        lambda: envs.load("alfea", players=10**5000),
        lambda: envs.load("alfea").new_state().apply(10**5000),
        lambda: envs.load("a" * 5000),
        lambda: agents.load("a=" * 50_000 + "greedy", "alfea"),
        lambda: agents.load("search:simulations=" + "9" * 5000, "alfea"),
        lambda: evaluation.tournament("alfea", itertools.islice(itertools.cycle("ab"), 10**6)),
        lambda: evaluation.tournament(
            envs.load("wizard_race", **SLOW_BOARD, max_turns=10**6), ["greedy", "random"], 10**6
        ),
    ],
)
def test_other_sizes_are_refused_in_a_short_message(call):
    with pytest.raises(envs.InputError) as error:
        call()
    assert len(str(error.value)) < 300


@pytest.mark.parametrize(
    "text",
    ["a" + ".a" * 5000 + " = 1", "[a" + ".a" * 5000 + "]", "x = " + "[" * 400, "x = " + "9" * 5000],
    ids=["key", "table", "brackets", "digits"],
)
def test_toml_that_would_cost_too_much_is_refused(tmp_path, text):
    (path := tmp_path / "board.toml").write_text(f'game = "alfea"\n{text}')
    with pytest.raises(envs.InputError, match=r"board\.toml: .*(limit of 32|Invalid number)"):
        envs.load(path)


def test_dots_and_brackets_in_comments_and_strings_are_not_nesting(tmp_path):
    (path := tmp_path / "board.toml").write_text(f'# {"[." * 99}\ngame = "{"[." * 99}"')
    with pytest.raises(envs.InputError, match="unknown game"):
        envs.load(path)


def test_long_games_take_memory_in_proportion_to_their_moves(tmp_path):
    game = envs.load("wizard_race", **SLOW_BOARD, max_turns=1000)
    evaluation.tournament(game, ["greedy", "random"], 2, out=tmp_path / "warm")
    tracemalloc.start()
    evaluation.tournament(game, ["greedy", "random"], 8192, out=tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    unit = pq.read_metadata(tmp_path / "games.parquet").row_group(0).total_byte_size
    assert 3e7 < unit < peak < 2.2 * unit


def test_a_deep_tiny_game_is_walked_exactly():
    settings = {"players": 2, "colours": 2, "chips_per_colour": 1, "hand_size": 1, "rounds": 9}
    game = envs.load("alfea", course=[0, 1] * 20, fountain=1, **settings)
    result = evaluation.exploit(game, "greedy")
    assert (result.team_wins, result.nash_conv) == (0, 0)


@pytest.mark.parametrize("kind", ["aec", "gymnasium", "state"])
def test_a_picture_of_a_long_game_replays_no_more_moves_than_one_of_a_short_game(kind):
    game = envs.load("wizard_race", **SLOW_BOARD)
    if kind == "gymnasium":
        env = gymnasium.make("spellrace/WizardRace-v0", render_mode="ansi", **SLOW_BOARD)
    else:
        env = envs.aec_env(game, render_mode="ansi")
    env.reset(seed=0)
    for _ in range(400):
        seen = env.last()[0]["action_mask"] if kind != "gymnasium" else env.unwrapped.action_masks()
        env.step(seen.argmax())
    shown = env.game_state() if kind == "state" else env
    first = shown.render()
    with mock.patch.object(envs.State, "apply", autospec=True, side_effect=envs.State.apply) as spy:
        assert shown.render() == first
    assert spy.call_count <= 128


def test_no_more_workers_start_than_there_are_jobs():
    with (
        mock.patch("loky.ProcessPoolExecutor", side_effect=KeyboardInterrupt) as pool,
        pytest.raises(KeyboardInterrupt),
    ):
        evaluation.tournament("wizard_race", ["greedy", "random"], 10, workers=500)
    assert pool.call_args.args[0] == 2


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="confines the process")
def test_by_default_seeds_get_only_the_cores_that_the_process_may_use(tmp_path):
    allowed = os.sched_getaffinity(0)
    small = {"steps": 1, "streams": 8, "evaluation_games": 2, "hidden": [4]}
    with (
        mock.patch("os.cpu_count", return_value=64),
        mock.patch.object(loky, "ProcessPoolExecutor", side_effect=AssertionError("a pool")),
    ):
        os.sched_setaffinity(0, [min(allowed)])
        try:
            assert len(training.train_seeds("wizard_race", tmp_path, [0, 1], **small)) == 2
        finally:
            os.sched_setaffinity(0, allowed)


def test_a_worker_ends_with_its_parent_where_getppid_never_changes():
    code = """
import os, sys, time
from spellrace.common.workers.jobs import _follow_parent
os.getppid = lambda: int(sys.argv[1])  # as on Windows
_follow_parent(int(sys.argv[1]))
print(flush=True)
time.sleep(20)
"""
    parent = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    worker = subprocess.Popen([sys.executable, "-c", code, str(parent.pid)], stdout=subprocess.PIPE)
    worker.stdout.readline()
    assert worker.poll() is None
    parent.kill(), parent.wait()
    assert worker.wait() == 1


def test_numpy_sizes_are_sizes_too():
    assert envs.batch_env("alfea", np.int16(3)).num_games == 3


@pytest.mark.parametrize(
    ("there", "here", "words"),
    [
        ([0] * 20, [0] * 19 + [1], "item 20 of x is 0 there and 1 here"),
        ([0] * 20, [0] * 21, "x has 20 items there and 21 here"),
        ([{"a": [0] * 20, "b": 2}], [{"a": [0] * 20, "b": 3}], "in item 1 of x, b is 2 there"),
        ("a" * 99 + "3" + "b" * 99, "a" * 99 + "1" + "b" * 99, "a3b.* there and .*a1b"),
    ],
)
def test_a_difference_between_long_values_is_not_cut_away(there, here, words):
    assert re.search(words, *differences({"x": there}, {"x": here}))
