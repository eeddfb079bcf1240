from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from spellrace import agents, envs, evaluation
from spellrace.agents.wizard_race.fights import attacker_wins
from support import any_game, arranged, decisions

TEAM_RATES = {  # from an independent implementation, for 2 to 6 fairies
    "random": [0.020, 0.036, 0.040, 0.033, 0.022],
    "greedy": [0.341, 0.220, 0.146, 0.067, 0.021],
    "polite": [0.341, 0.428, 0.334, 0.247, 0.170],
}


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize("name", TEAM_RATES)
def test_alfea_teams_have_the_known_rates(name, players):
    known, games = TEAM_RATES[name][players - 2], 16_384
    rate = evaluation.match(envs.load("alfea", players=players), name, games).win_rates[0]
    assert rate == pytest.approx(known, abs=0.003 + 3 * np.sqrt(known * (1 - known) / games))


@pytest.mark.parametrize(("name", "known"), [("random", 0.5266), ("greedy", 0.5278)])
def test_the_race_has_the_known_rates(name, known):
    rate = evaluation.match("wizard_race", name, 400_000).win_rates[0]
    assert rate == pytest.approx(known, abs=4 * 0.5 / np.sqrt(400_000))


def test_four_counters_beat_four_greedy_fairies():
    counter, greedy = (
        evaluation.match("alfea", name, 2048).wins[0] for name in ("counter", "greedy")
    )
    assert counter.low > greedy.high + 0.2


@pytest.mark.parametrize(
    ("name", "games", "floor"), [("tactician", 20_000, 0.6), ("search:simulations=150", 3000, 0.56)]
)
def test_lookahead_beats_greedy_in_spellbook(name, games, floor):
    best = evaluation.tournament("spellbook", [name, "greedy"], games).standings[0]
    assert best["agent"] == name
    assert best["win_rate"]["low"] > floor


def test_a_searching_team_beats_a_random_one():
    assert evaluation.match("alfea", "search:simulations=40", 200).wins[0].low > 0.08


@settings(max_examples=25)
@given(any_game)
def test_every_bot_plays_legally_on_any_board(game):
    observations, masks = decisions(game, count=4, steps=12)
    names = ["polite", "counter"] if game.team_game else ["tactician"]
    for name in ["random", "greedy", *names, "search:simulations=8"]:
        agent = agents.load(name, game)
        actions = agent.act(observations, masks, np.random.default_rng(0))
        assert masks[np.arange(len(masks)), actions].all()
        assert len(agent.act(observations[:0], masks[:0], np.random.default_rng(0))) == 0
        if not name.startswith("search"):
            probabilities = agent.probabilities(observations, masks)
            assert probabilities.sum(axis=1) == pytest.approx(1)
            assert not probabilities[~masks].any()
            assert probabilities[np.arange(len(masks)), actions].all()


def choice(name, state):
    seat, agent = state.seat, agents.load(name, state.game)
    rows = state.observation(seat)[None], state.action_mask(seat)[None]
    return state.game.action_names[agent.act(*rows, np.random.default_rng(0))[0]]


@pytest.mark.parametrize(
    ("hand", "wanted"),
    [
        ([1, 1, 1, 1, 0], "cast Foresight"),
        ([1, 1, 1, 0, 0], "cast Entangle on seat +2"),
        ([1, 1, 0, 0, 0], "cast Gust on seat +2"),
        ([1, 0, 0, 0, 1], "cast Tailwind on self"),
        ([0, 0, 0, 0, 1], "roll"),
    ],
)
def test_greedy_casts_in_its_fixed_order(hand, wanted):
    game = envs.load("spellbook", players=3, hand_limit=4)
    state = arranged(game, positions=[30, 10, 20], hands=[hand], held=[sum(hand)])
    assert choice("greedy", state) == wanted


@pytest.mark.parametrize("name", ["tactician", "search"])
def test_lookahead_blows_an_opponent_into_the_ill_wind(name):
    state = arranged(envs.load("spellbook"), positions=[30, 33], hands=[[1, 0, 0, 0, 0]], held=[1])
    assert choice(name, state) == "cast Tailwind on seat +1"


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_rows_of_the_wrong_shape_or_with_no_action_are_refused(name):
    agent, rng = agents.load(name, "spellbook"), np.random.default_rng(0)
    observations, masks = decisions("spellbook", steps=1)
    with pytest.raises(ValueError, match="shape"):
        agent.act(observations[:, 1:], masks, rng)
    with pytest.raises(ValueError, match="allows no action"):
        agent.act(observations, 0 * masks, rng)


def test_the_first_strike_has_its_known_odds():
    assert attacker_wins() == Fraction(855001177956, 1570688684903)
