"""A newcomer's game: in a file of its own, with the slips that newcomers make."""

import json
import os
import subprocess
import sys
from pathlib import Path

import card_games
import numpy as np
import pytest
import small_games  # noqa: F401  (it registers its games)
from spellrace import agents, envs, evaluation, training
from spellrace.agents.search import hooks
from spellrace.envs import checking
from spellrace.envs.engine import rulebook
from spellrace.evaluation.advice.adviser import Adviser
from support import ROOT, UNOPTIMISED, forgetting_games

SOURCE = """\
import random
import numpy as np
from spellrace import envs

POINTS = {{0: 1, 1: 2}}


def helper(state):
    {helper}


class TakeAway(envs.PlainGame):
    action_names, open_hands = ("one", "two"), True
    state_fields = {{"made": np.int8, "scores": (np.int8, 2)}}

    def observation_fields(self):
        return [envs.Field("made", 1, "/ 8")]

    @staticmethod
    def play(state, board, actions):
        state.made += 1 + actions[state.seat]
        {play}
        if state.made >= 7:
            state.node = envs.Node.TERMINAL
        else:
            state.seat = 1 - state.seat

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_made] = state.made / 8

    @staticmethod
    def final_return(state, board, seat):
        {pay}

    {member}

{ending}
"""
SOUND = {
    **dict.fromkeys(("helper", "play", "member"), "pass"),
    "pay": "return 1 if seat == state.seat else -1",
    "ending": "",
}
IMAGINE = """@staticmethod
    def imagine(state, board, row):
        state.made = round(row[board.at_made] * 8)
        return 0"""


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Writes the game with some changes. Whatever that registers is forgotten after the test."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(file="take_away.py", encoding="utf-8", **changes):
        (tmp_path / file).write_text(SOURCE.format(**SOUND | changes), encoding)
        return tmp_path / file

    with forgetting_games():
        yield write


@pytest.mark.parametrize(
    ("where", "slip", "words"),
    [
        ("play", "state.made += [0, 1][state.seat]", "makes a list.*\n.*tuple"),
        ("play", "state.made += POINTS[0]", "`POINTS` is a dict.*\n.*tuple"),
        ("play", "state.made += self.goal", "no `self`.*\n.*`board`"),
        ("play", "state.maed += 1", "no field 'maed'.*\nDid you mean 'made'"),
        ("play", "state.made += board.gaol", "`board` has no field 'gaol'"),
        ("play", "state.made += np.zeros(3)[0]", "makes an array"),
        ("play", "state.scores = 3", "Numba cannot compile this: Cannot cast"),
        ("play", "state.scores[state.made] = 1", "index is out of bounds"),
        ("helper", "state.scores[-3] = 1", "index is out of bounds"),
        ("play", "state.scores[state.made / 2] = 1", "index here is a fraction"),
        ("pay", "float(seat)", "no `return`"),
    ],
)
def test_a_mistake_is_told_with_its_rule_place_cause_and_cure(written, where, slip, words):
    file = written(**{"play": "helper(state)", where: slip})
    line = file.read_text().partition(slip)[0].count("\n") + 1
    rule = {"play": "TakeAway.play", "helper": "helper", "pay": "TakeAway.final_return"}[where]
    with pytest.raises(envs.InputError, match=words) as caught:
        envs.random_playouts(file, 4)
    heading, source, *rest = str(caught.value).splitlines()
    assert heading == f"A mistake in {rule}, at {file}, line {line}:"
    assert (source.strip(), len(rest)) == (slip, 2)
    assert isinstance(caught.value, IndexError) == ("bounds" in words)


def test_a_rule_with_self_is_refused_at_once(written):
    with pytest.raises(envs.InputError, match=r"TakeAway.start, .*line 36(.|\n)*@staticmethod"):
        envs.load(written(member="def start(self, state, board): pass"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"play": "state.scores[state.seat] += 60"}, "line 22(.|\n)*int8.* -128 to 127"),
        ({"play": "state.made += np.random.randint(2)"}, "line 22(.|\n)*dice of its own"),
        ({"member": "def weights(state, board, outcome): pass"}, "did you mean 'weight'"),
        ({"member": "def legal(s, b, seat, action): pass"}, "did you mean 'is_legal'"),
        ({"member": IMAGINE.replace("round(", "np.random.randint(1) + round(")}, "dice of its own"),
        ({"member": 'state_fields = {"made": list}'}, "'made' must be a type of number"),
        ({"play": "state.made = 0", "member": "max_length = 9"}, "no game ended"),
        ({"member": "max_lenght = 5"}, "max_lenght is never read. Did you mean 'max_length'"),
        ({"pay": "return 3 - 6 * seat"}, "paid 3, which is outside `return_range`"),
    ],
)
def test_check_game_finds_the_silent_mistakes(written, changes, words):
    with pytest.raises(envs.InputError, match=words) as caught:
        envs.check_game(written(**changes))
    assert len(str(caught.value)) < 700


def test_returns_outside_their_range_are_refused_where_they_would_clip_an_interval():
    game = type("Rich", (card_games.Kuhn,), {"return_range": (-1.0, 1.0)})({})
    with pytest.raises(envs.InputError, match=r"outside `return_range`, -1 to 1\. Set"):
        evaluation.match(game, "random", 100)


def peeking(state, board, seat, row):
    if state.dealt > seat:
        row[board.at_card + state.cards[0]] = 1


def test_a_secret_that_shows_only_after_the_next_draw_is_found():
    from spellrace.envs.checking import _secrets

    with pytest.raises(Exception, match="seat 1 can tell whether chance gave"):
        _secrets(type("Kuhn", (card_games.Kuhn,), {"observe": staticmethod(peeking)})({}), 5, 0)


def test_a_hidden_draw_with_no_witness_is_refused():
    forgot = type("Kuhn", (card_games.Kuhn,), {"witness": staticmethod(envs.PlainGame.witness)})
    with pytest.raises(agents.NoExactAnswerError, match=r"does not declare.*`witness`"):
        evaluation.exploit(forgot({}), "random")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"play": "state.scores[state.seat] += 60"}, "int8.* -128 to 127"),
        ({"play": "state.made += np.random.randint(2)"}, "dice of its own"),
        ({"member": "def facedown(state, board, a, b, c): pass"}, "did you mean 'face_down'"),
    ],
)
def test_a_silent_mistake_gets_no_exact_answer(written, changes, words):
    with pytest.raises(envs.InputError, match=words):
        evaluation.exploit(written(**changes), "random")


def test_a_hook_of_a_plain_game_has_its_indices_checked(written):
    game = envs.load(written(member=IMAGINE + " + 0"))

    @rulebook.implements(hooks.quick_action, game.state_type)
    def quick_action(state, board, seat):
        return state.scores[state.made]

    with pytest.raises(envs.InputError, match="index is out of bounds"):
        agents.load("search", game).act([[0.25]], [[True, True]], np.random.default_rng(0))


def test_checking_a_copy_leaves_the_game_in_a_file_as_it_was():
    with forgetting_games():
        game = envs.load(pig := ROOT / "examples/pig/pig.py", goal=5)
        checking._batches(game, 1, 0)
        assert envs.load(pig, goal=5) == game


def test_two_files_of_one_name_are_two_games(written, tmp_path):
    (tmp_path / "other").mkdir()
    first = envs.load(written())
    second = envs.load(written("other/take_away.py", play="state.made += 1"))
    assert first.identity() == second.identity()
    assert first != second == envs.load(second, players=2)
    with pytest.raises(envs.InputError, match="now belongs to other rules"):
        envs.openspiel_game(first)


def forgetful(state, board, row):
    state.cards[1], state.dealt, state.node = 1, 2, envs.Node.TURN
    return 0


IMAGINE_KUHN = card_games.Kuhn.imagine


def unimaginative(state, board, row):
    seat = IMAGINE_KUHN(state, board, row)
    state.cards[1 - seat] = (state.cards[seat] + 1) % 3
    return seat


@pytest.mark.parametrize(
    ("rule", "words"),
    [(forgetful, "`imagine` was shown (card|moves) = "), (unimaginative, "always makes the same")],
)
def test_check_game_tests_imagine(rule, words):
    from spellrace.envs.checking import _imagining

    with pytest.raises(Exception, match=words):
        _imagining(type("Kuhn", (card_games.Kuhn,), {"imagine": staticmethod(rule)})({}), 5, 0)


def test_imagine_is_all_that_search_and_hints_need():
    assert "imagining" in envs.check_game("kuhn")
    assert evaluation.match("kuhn", ["search", "random"], 4000).returns[0].high > 0.5  # the most
    state = envs.load("kuhn").new_state()
    for move in (2, 0, card_games.BET):  # a jack faces a bet
        state.apply(move)
    advice = Adviser(state.game).advise(state, 1)
    assert (advice.agent, advice.action) == ("search", card_games.PASS)
    assert [one.value for one in advice.chances.values()] == [-1, -2]
    with pytest.raises(envs.InputError, match="needs the rule `imagine`"):
        agents.load("search", "whisper")


def test_search_expects_the_other_seat_to_play_well(written):
    game = envs.load(written(member=IMAGINE))
    seen = np.array([[0], [2], [3]], np.float32) / 8
    actions = agents.load("search", game).act(seen, np.ones((3, 2), bool), np.random.default_rng(0))
    assert actions.tolist() == [0, 1, 0]  # to leave a multiple of three


def test_the_default_screen_names_flags():
    state = envs.load("kuhn").new_state()
    for move in (2, 0, card_games.BET):
        state.apply(move)
    assert state.render("ansi", 0).splitlines()[-2:] == ["card: king", "moves: position 1"]


def test_a_learned_response_finds_what_an_imitation_never_tries():
    found = training.learn_best_response(
        "goofspiel", "matcher", steps=40_000, games=400, evaluation_games=50
    )
    assert (found.from_scratch, found.imitated) == (True, False)
    assert found.wins.value > 0.8


@pytest.mark.parametrize("file", ["take_away.py", "my game.v2.PY", "random.py"])
def test_a_file_is_a_game_whatever_it_is_called_and_an_edit_is_seen(written, file):
    path = written(file, "utf-8-sig")
    assert envs.load(path).name == "take_away"
    assert type(envs.load(str(path))) is type(envs.load(path))
    written(file, member="max_length = 3")
    assert envs.load(path).max_length == 3
    assert hasattr(sys.modules["random"], "randint")


def test_a_file_is_its_own_game_and_not_that_of_a_neighbour_which_it_imports(written, tmp_path):
    written("first_form.py", ending='envs.register("first_form", TakeAway)')
    variant = "from first_form import TakeAway\nclass Shorter(TakeAway):\n    max_length = 3"
    (tmp_path / "variant.py").write_text(variant)
    assert envs.load(tmp_path / "variant.py").max_length == 3


def test_one_of_a_files_games_is_named_after_a_colon(written):
    path = written(ending='envs.register("ab", TakeAway)\nenvs.register("cd", TakeAway)')
    assert envs.load(f"{path}:cd").name == "cd"
    with pytest.raises(envs.InputError, match="has the games ab, cd: name one"):
        envs.load(path)
    with pytest.raises(envs.InputError, match="has no game 'ef'"):
        envs.load(f"{path}:ef")


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("1 / 0", "line 38: ZeroDivisionError"),
        ("def", "line 38: SyntaxError"),
        ("raise SystemExit", "line 38: SystemExit"),
        ("del TakeAway", "registers no game, and has 0 subclasses"),
    ],
)
def test_a_file_that_fails_is_told_in_a_line(written, ending, words):
    with pytest.raises(envs.InputError, match=words):
        envs.load(written(ending=ending))


def test_no_stored_file_gets_a_games_file_run(written, tmp_path):
    path = written(ending=f"open({str(tmp_path / 'ran')!r}, 'w')")
    (board := tmp_path / "board.toml").write_text(f"game = {json.dumps(str(path))}")
    with pytest.raises(envs.InputError, match="--game-file"):
        envs.load(board)
    assert not (tmp_path / "ran").exists()


def test_commands_and_their_workers_take_the_file(tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | UNOPTIMISED}

    def spellrace(*words):
        command = [sys.executable, "-m", "spellrace", *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        return done.stdout + done.stderr

    file = str(Path(card_games.__file__))
    played = spellrace(
        *f"tournament {file}:kuhn random again=random --games 64".split(),
        *["--workers=2", "--out=results", "--json"],
    )
    assert played.startswith("{"), played
    assert json.loads(played)["game"] == "kuhn"
    assert "--game-file" in spellrace("replay", "results", "--row=0")
    assert "chooses" in spellrace("replay", "results", "--row=0", "--game-file", file)
    assert "-0.458" in spellrace("benchmark", file, "random")
