import ast
import json
import os
from unittest import mock

import gymnasium
import numpy as np
import pig
import pytest
from small_games import Hands, Whisper
from spellrace import agents, envs, evaluation, training
from spellrace.envs.alfea.game import Alfea
from spellrace.envs.engine import registry, rulebook
from spellrace.envs.traits.registration import REGISTERED
from support import ROOT, played, python, random_network

PIG = ROOT / "examples/pig/pig.py"
COMMAND = "from spellrace.cli.main import main; main()"


@pytest.fixture(autouse=True)
def forget_registrations():
    patch = mock.patch.dict
    with patch(registry.CATALOGUE), patch(REGISTERED), patch(gymnasium.registry):
        yield


def variant(base, **members):
    """Register a subclass under the name `variant`."""
    members = {name: staticmethod(one) if callable(one) else one for name, one in members.items()}
    envs.register("variant", type("Variant", (base,), members))
    return "variant"


def test_pig_is_short_and_uses_public_names_only():
    nodes = list(ast.walk(ast.parse(PIG.read_text())))
    assert len(PIG.read_text().splitlines()) < 120
    assert [ast.unparse(node) for node in nodes if isinstance(node, ast.ImportFrom)] == [
        "from spellrace import envs"
    ]
    used = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "envs"
    }
    assert used < set(envs.__all__)


def test_pig_follows_its_rules():
    state = envs.load("pig", goal=12).new_state()
    assert state.legal_actions() == [pig.ROLL]
    assert played(state, pig.ROLL, 4, pig.HOLD).view() == {"seat": 1, "scores": [5, 0], "pot": 0}
    assert played(state, pig.ROLL, 5, pig.ROLL, 0).view() == {"seat": 0, "scores": [5, 0], "pot": 0}
    assert played(state, pig.ROLL, 2, pig.ROLL, 3).returns() == [1, -1]


def test_a_short_run_learns_pig(tmp_path):
    settings = {"streams": 256, "batch_size": 512, "checkpoint_steps": 60_000}
    run = training.train("pig_short", tmp_path, steps=60_000, evaluation_games=100, **settings)
    assert (
        evaluation.tournament("pig_short", [run, "random"], 4000).standings[0]["agent"] != "random"
    )
    assert evaluation.match("pig_short", ["random", run], 4000).wins[1].low > 0.55


@pytest.fixture
def with_entry_points(tmp_path):
    """The environment of a process in which three packages of games are installed."""
    (installed := tmp_path / "games-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: games\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[spellrace.games]\na = pig\nb = broken\nc = eager")
    (tmp_path / "broken.py").write_text("1 / 0")
    (tmp_path / "eager.py").write_text(
        "import pig\nfrom spellrace.agents import Scorer\npig.envs.register('eager', pig.Pig)"
    )
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(PIG.parent)])}


@pytest.mark.slow
def test_workers_find_a_game_by_its_entry_point(with_entry_points):
    arguments = ["tournament", "pig", "steady", "random", "--games=600", "--json", "--workers=2"]
    here = evaluation.tournament("pig", ["steady", "random"], 600).summary
    assert json.loads(python(COMMAND, *arguments, **with_entry_points)) == here


def test_an_entry_point_is_enough_and_a_broken_one_spoils_no_other(with_entry_points):
    code = """
from spellrace import agents, envs
print(envs.load("eager").name)
try:
    envs.load("missing")
except envs.InputError as error:
    print(error)
"""
    printed = python(code, **with_entry_points)
    assert printed.startswith("eager")
    assert "'broken' failed to load: ZeroDivisionError" in printed


@pytest.mark.slow
def test_a_game_that_a_script_defines_plays_on_workers():
    code = f"""{PIG.read_text()}
from spellrace import evaluation
alone, shared = (evaluation.tournament("pig", ["steady", "random"], 40, workers=n) for n in (1, 2))
print(alone.summary == shared.summary)
"""
    assert python(code).split() == ["True"]


def test_games_with_the_same_fields_keep_their_own_rules_and_an_edit_is_noticed():
    def first_return(name):
        return played(envs.load(name).new_state(), [1, 0]).returns()[0]

    for prize in (0.25, 0.5):
        name = variant(Hands, final_return=lambda state, board, seat: prize)  # noqa: B023
        assert (first_return(name), first_return("hands")) == (prize, 1)


def test_a_second_version_stands_beside_the_first(tmp_path):
    def observe(state, board, seat, row):
        row[board.at_pot] = 0.5

    envs.register("pig", type("Pig1", (pig.Pig,), {"observe": staticmethod(observe)}), version=1)
    first, second = envs.load("pig"), envs.load("pig-v1")
    assert (first.version, second.version, envs.load("pig-v0")) == (0, 1, first)
    for version, pot in ((0, 0), (1, 0.5)):
        seen, _ = gymnasium.make(f"spellrace/Pig-v{version}", seat=0).reset(seed=0)
        assert seen["observation"][1] == pot
    agents.save_weights(tmp_path / "w.safetensors", random_network(second))
    with pytest.raises(envs.InputError, match="observation version 1, but pig is at version 0"):
        agents.load(tmp_path / "w.safetensors", first)
    result = evaluation.tournament(second, [tmp_path / "w.safetensors", "random"], 4, out=tmp_path)
    assert result.replay(0).game == second != first


def test_so_does_a_second_version_of_a_built_in_game():
    class Blind(Alfea):
        state_type = rulebook.state_record("blind", Alfea.state_type)

    @rulebook.implements(rulebook.observe, Blind.state_type)
    def observe(state, board, seats, rows):
        rows[:] = 0

    envs.register("alfea", Blind, version=1, scoring=envs.Cooperative())
    old, new = (played(envs.load(name).new_state(), 2) for name in ("alfea", "alfea-v1"))
    assert old.view() == new.view()
    assert (old.observation(0).any(), new.observation(0).any()) == (True, False)


class Crowd(envs.Settings):
    players: int = 8


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"action_names": tuple("a" * 32)}, "32 actions, and the engine's limit is 1 to 31"),
        ({"outcome_names": tuple("a" * 300)}, "300 outcomes"),
        ({"play": envs.PlainGame.play}, "Variant lacks play"),
        ({"state_fields": {"seat": np.int8}}, "cannot have a state field 'seat'"),
    ],
)
def test_a_game_that_the_engine_cannot_take_is_refused(members, message):
    with pytest.raises(envs.InputError, match=message):
        envs.load(variant(Hands, **members))


def test_so_are_too_many_seats_and_names_that_are_taken_or_malformed():
    envs.register("crowd", type("Crowded", (Hands,), {"settings_type": Crowd}))
    with pytest.raises(envs.InputError, match="8 seats, and the engine's limit is 2 to 7"):
        envs.load("crowd")
    for name, message in (("alfea_mini", "is taken"), ("My Game", "no name"), ("a_v1", "no name")):
        with pytest.raises(envs.InputError, match=message):
            envs.register(name, Hands)


def write_too_far(state, board, seat, row):
    row[5] = 1


def leak(state, board, seat, row):
    row[0] = state.coin


def seat_nobody(state, board, outcome):
    state.node, state.seat = envs.Node.TURN, 5


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"observe": write_too_far}, "write_too_far(.|\n)*index is out of bounds"),
        ({"observe": leak}, "secrets: .*seat 1 can tell whether chance gave"),
        ({"resolve": seat_nobody}, "`state.seat` past the last seat"),
        ({"is_legal": lambda state, board, seat, action: False}, "no legal action"),
        ({"weight": lambda state, board, outcome: 0.5}, "must be a whole number"),
        ({"final_return": lambda state, board, seat: 1.0}, "do not sum to 0"),
    ],
)
def test_the_checks_catch_faulty_rules(members, message):
    zero_sum = {"final_return": lambda state, board, seat: 0.0}
    with pytest.raises(envs.InputError, match=message):
        envs.check_game(variant(Whisper, **zero_sum | members))


def test_a_game_that_goes_on_too_long_is_truncated():
    played_out = envs.random_playouts(variant(pig.Pig, max_length=3), 20)
    assert (played_out.decisions == 3).all()
    assert played_out.truncated.all()
    assert not played_out.returns.any()
