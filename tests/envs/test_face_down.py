"""Face-down moves are respected everywhere, and a secret that is not declared is refused."""

import collections

import numpy as np
import own_agents
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability
from secret_games import EDGE, HEADS, TAILS, BlindBids, Pennies
from serving import Site
from spellrace import agents, envs, evaluation
from spellrace.envs import checking
from spellrace.envs.display.narrator import Story
from spellrace.envs.display.scenes import ONLOOKER
from spellrace.envs.engine import secrecy
from spellrace.evaluation.table.session import Session
from support import forgetting_games, played

THREE = {"players": 3, "tossed": True}


@pytest.fixture(scope="module", autouse=True)
def registered():
    with forgetting_games():
        envs.register("pennies", Pennies)
        envs.register("blind_bids", BlindBids)
        yield


def spiel_nash_conv(spiel):
    return pyspiel.nash_conv(spiel, pyspiel.UniformRandomPolicy(spiel))


@pytest.mark.parametrize(
    ("settings", "nash_conv"),
    [
        ({}, 0),
        ({"waits": 3}, 0),
        ({"tossed": True}, 0),
        ({"tossed": True, "hidden_from": 0b11, "shown_to": 0}, 0),
        ({**THREE, "hidden_from": 0b100, "shown_to": 0b011}, 0),
        ({**THREE, "hidden_from": 0b010, "shown_to": 0b101}, 1),
        ({"waits": 3, "glimpsed_at": 2, "revealed_at": 2}, 1),  # turned up, and then forgotten
        ({"in_mask": True, "revealed_at": 1}, 4 / 3),
        ({"hidden_from": 0, "shown_to": 0b11}, 1),
        ({"hidden_from": 0, "waits": 3, "glimpsed_at": 1}, 1),  # public, and forgotten
        ({"hidden_from": 0, "matters": False}, 1),  # public, and not worth showing
    ],
    ids=str,
)
def test_an_honest_game_has_its_true_nash_conv_here_and_in_openspiel(settings, nash_conv):
    game = envs.load("pennies", **settings)
    assert evaluation.exploit(game, "random").nash_conv == pytest.approx(nash_conv, abs=1e-12)
    assert spiel_nash_conv(envs.openspiel_game(game)) == pytest.approx(nash_conv, abs=1e-12)


def test_a_response_in_pennies_exploits_a_habit_and_nothing_else():
    assert "secrets" in envs.check_game("pennies")
    assert evaluation.exploit("pennies", own_agents.Lowest()).best_response_returns == [1, 1]
    found = evaluation.exact_match("pennies", ["random", "responder:to=random"])
    assert found["mean_returns"] == [0, 0]


def test_blind_bids_are_openspiels_goofspiel_with_imperfect_information():
    game = envs.load("blind_bids")
    theirs = pyspiel.load_game_as_turn_based("goofspiel(num_cards=4,imp_info=True)")
    found = evaluation.exploit(game, "random")
    assert found.nash_conv == pytest.approx(spiel_nash_conv(theirs), abs=1e-12)
    ours = pyspiel.convert_to_turn_based(envs.openspiel_game(game, cards=3))
    theirs = pyspiel.load_game_as_turn_based("goofspiel(num_cards=3,imp_info=True)")
    tables = policy.TabularPolicy(ours), policy.TabularPolicy(theirs)
    assert len(tables[0].states) == len(tables[1].states)
    assert exploitability.nash_conv(ours, tables[0]) == pytest.approx(spiel_nash_conv(theirs))


UNDECLARED, SHOWN = "does not declare(.|\n)*`face_down`", "shows a secret(.|\n)*`reveals`"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"hidden_from": 0}, "Seat 1 .* whether seat 0 chose .*`face_down`"),
        ({"hidden_from": 0, "tossed": True}, "whether chance gave .*`witness`"),
        ({"hidden_from": 0, "waits": 100}, UNDECLARED),
        ({"hidden_from": 0, "tossed": True, "shown_to": 0}, UNDECLARED),
        ({**THREE, "hidden_from": 0, "shown_to": 0b011}, UNDECLARED),
        ({**THREE, "hidden_from": 0b010, "shown_to": 0b001}, UNDECLARED),
        ({"tossed": True, "hidden_from": 0b01}, SHOWN),  # the wrong witness
        ({"shown_to": 0b11}, SHOWN),
        ({"in_mask": True}, SHOWN),
        ({"waits": 5, "glimpsed_at": 4}, SHOWN),
        ({"waits": 5, "glimpsed_at": 4, "revealed_at": 5}, SHOWN),
    ],
    ids=str,
)
def test_observations_that_hide_more_or_less_than_is_declared_are_refused(settings, words):
    game = envs.load("pennies", **settings)
    with pytest.raises(agents.NoExactAnswerError, match=words):
        evaluation.exploit(game, "random")
    for use in (
        envs.check_game,
        envs.openspiel_game,
        lambda game: agents.load("responder:to=random", game),
        lambda game: agents.load("search", game),
        lambda game: game.new_state().information_state(1),
        lambda game: game.new_state().resample_from_infostate(1),
        lambda game: game.new_state().render(seat=1),
        lambda game: envs.Replay(game, [HEADS]).tell(1),
    ):
        with pytest.raises(envs.InputError, match=words):
            use(game)
    assert envs.Replay(game, [HEADS]).tell()  # the referee sees all
    assert len(evaluation.exact_match(game, "random")["mean_returns"]) == game.num_players


def test_the_server_refuses_a_table_with_an_undeclared_secret(tmp_path):
    with Site(tmp_path, [envs.load("pennies", hidden_from=0)]) as site:
        assert "does not declare" in site.begin(0, "here", "random", status=400)


def test_at_a_shared_screen_a_face_down_action_is_secret_even_if_it_is_the_only_one(monkeypatch):
    session = Session(envs.Replay("pennies", []), {}, 0, False)
    monkeypatch.setattr(session, "offers", lambda seat: [HEADS])
    assert session.must_look_alone(0)


def test_a_secret_that_random_games_miss_is_found_in_the_whole_tree(monkeypatch):
    monkeypatch.setattr(secrecy, "check_secrets", lambda *arguments: None)
    with pytest.raises(agents.NoExactAnswerError, match=r"Seat 1 gets 1 if .* and 0 from"):
        evaluation.exploit("pennies", "random", hidden_from=0)


def test_a_face_down_move_is_told_to_those_who_see_it_and_to_no_other():
    def story(game, moves, viewer):
        telling = Story(game.new_state(), viewer)
        return [telling.apply(move) for move in moves][-1]

    pennies, bids = envs.load("pennies"), envs.load("blind_bids")
    for viewer, words in ((None, "tails"), (0, "tails"), (1, "in secret"), (ONLOOKER, "in secret")):
        assert story(pennies, [TAILS], viewer) == [f"Player 0 chooses {words}."]
    assert story(bids, [0, (1, 2)], 1) == ["Player 0 chooses in secret.", "Player 1 chooses 3."]
    assert story(bids, [0, (1, 2)], ONLOOKER)[1] == "Player 1 chooses in secret."
    heads, tails = (played(pennies.new_state(), side) for side in (HEADS, TAILS))
    for seat, hidden in ((0, False), (1, True)):
        assert (heads.information_state(seat) == tails.information_state(seat)) == hidden
        assert np.array_equal(*(one.render("rgb_array", seat) for one in (heads, tails))) == hidden


def test_a_narration_that_tells_a_face_down_move_is_found():
    class Gossip:
        @staticmethod
        def tell(game, beat):
            yield f"It is {beat.move}."

    envs.register("gossip", Pennies, narration=Gossip)
    with pytest.raises(envs.InputError, match=r"seat 1 is told of a move.*`beat.seen`"):
        envs.check_game("gossip")


def test_resampling_draws_a_face_down_action_anew_until_it_is_revealed():
    def bids_of_seat_0(*moves):
        state, rng = played(envs.load("blind_bids").new_state(), *moves), np.random.default_rng(0)
        twins = [state.resample_from_infostate(1, rng) for _ in range(100)]
        assert {one.information_state(1) for one in twins} == {state.information_state(1)}
        return collections.Counter(one.history[1][0] for one in twins)

    beaten = bids_of_seat_0(0, (3, 1))
    assert beaten.keys() == {2, 3}
    assert 35 < beaten[2] < 65
    assert bids_of_seat_0(0, (1, 1)) == {1: 100}
    game = envs.load("pennies", waits=3, glimpsed_at=2, revealed_at=2)
    for waited, sides in ((0, {HEADS, TAILS}), (3, {TAILS})):
        state = played(game.new_state(), TAILS, *[EDGE] * waited)
        assert {state.resample_from_infostate(1, seed).history[0] for seed in range(12)} == sides


def test_search_does_not_take_its_face_down_action_for_seen():
    # If the guesser could answer it, both sides would lose every game, and the tie would go lowest.
    game, rng = envs.load("pennies"), np.random.default_rng(0)
    seen, masks = np.zeros((40, 4), np.float32), np.tile([True, True, False], (40, 1))
    assert 10 < agents.load("search", game).act(seen, masks, rng).sum() < 30


def test_an_imagined_secret_must_be_possible():
    with pytest.raises(Exception, match=r"no real game .* 'penny': 2"):
        checking._imagining(envs.load("pennies", imagined_sides=3), 5, 0)
