"""Compiled code checks no bounds, so whatever it is handed is checked first."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spellrace import agents, envs
from spellrace.agents.exact import ExactPolicy
from spellrace.agents.interface import Scorer
from spellrace.agents.networks.layers import Layer
from spellrace.agents.networks.mlp import Network
from spellrace.agents.wizard_race.solver.response import Contest
from support import SMALL_BOARD, any_game, arranged, decisions, random_network, random_walk

OPEN = envs.load("spellbook_open", **SMALL_BOARD)
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("game", "name"),
    [
        *[("alfea", name) for name in ("greedy", "polite", "counter", "champion")],
        *[("spellbook", name) for name in ("greedy", "tactician", "champion:sample=true")],
    ],
)
def test_agents_refuse_observations_that_are_not_finite(game, name, value):
    observations, masks = decisions(game)
    observations[5] = value
    with pytest.raises(envs.InputError, match="row 5 holds NaN or infinity"):
        agents.load(name, game).act(observations, masks, RNG)


def test_a_network_whose_output_overflows_says_so():
    layers = [Layer(1e30 * weight, bias) for weight, bias in random_network(OPEN).layers]
    with pytest.raises(envs.InputError, match="output is not finite"):
        Network(OPEN, layers, sample=True).act(*decisions(OPEN), RNG)


def test_minus_infinity_rules_out_a_legal_action_as_it_does_for_a_torch_agent(monkeypatch):
    network = Network(OPEN, random_network(OPEN).layers, sample=True)
    observations, masks = decisions(OPEN)
    only_the_last = np.eye(OPEN.num_actions)[masks.cumsum(axis=1).argmax(axis=1)]
    logits = np.where(only_the_last, 0, -np.inf).astype(np.float32)
    monkeypatch.setattr(network, "_actor", lambda *inputs: (logits, None))
    assert masks.sum(axis=1).max() > 1
    np.testing.assert_array_equal(network.distribution(observations, masks), only_the_last)


@pytest.mark.parametrize("biases", [3, 17])
def test_a_network_needs_one_bias_a_unit(biases):
    network = random_network(OPEN)
    wrong = Layer(network.layers[0].weight, np.zeros(biases, np.float32))
    with pytest.raises(envs.InputError, match="16 units"):
        Network(OPEN, [wrong, network.layers[1]])
    network.layers[0] = wrong
    with pytest.raises(envs.InputError, match="16 units"):
        network.act(*decisions(OPEN), RNG)


class Scoring(Scorer):
    def __init__(self, scores):
        super().__init__(OPEN)
        self._scores = scores

    def scores(self, observations, masks):
        return self._scores(masks)


def test_scores_of_any_kind_give_a_legal_action_or_an_error():
    observations, masks = decisions(OPEN)
    hopeless = Scoring(lambda masks: np.full(masks.shape, -np.inf))
    assert masks[np.arange(len(masks)), hopeless.act(observations, masks, RNG)].all()
    with pytest.raises(envs.InputError, match="all NaN"):
        Scoring(lambda masks: np.full(masks.shape, np.nan)).act(observations, masks, RNG)
    with pytest.raises(envs.InputError, match="shape"):
        Scoring(lambda masks: np.zeros((len(masks), 2))).act(observations, masks, RNG)


def test_solvers_refuse_a_hand_that_no_wizard_could_hold():
    observations, masks = decisions(OPEN, steps=1)
    observations[:, OPEN.layout["hand[1]"]], observations[:, OPEN.layout["cards[1]"]] = 2, 1
    contest = Contest(OPEN, None, ExactPolicy("random", agents.load("random", OPEN)), False)
    for values in (agents.solve(OPEN).action_values, contest.scores, contest.villains_values):
        with pytest.raises(envs.InputError, match="row 0 is not what an acting seat sees"):
            values(observations, masks)


@pytest.mark.parametrize(
    ("game", "fields"),
    [
        ("spellbook", {"positions": [60_000, 0]}),
        ("spellbook", {"seat": 7}),
        ("spellbook", {"phase": 200}),
        ("spellbook", {"hands": [[3, 0, 0, 0, 0]], "held": [3]}),
        ("alfea", {"pile_size": 3000}),
        ("alfea", {"drawing": 0}),
    ],
)
def test_a_snapshot_that_is_no_state_is_refused(game, fields):
    with pytest.raises(envs.InputError, match="no state"):
        arranged(envs.load(game), **fields)


def test_a_snapshot_of_another_game_or_of_none_is_refused():
    for snapshot in (envs.load("alfea").new_state().record, OPEN.new_state().record[:0], [1]):
        with pytest.raises(envs.InputError, match="record"):
            envs.State(OPEN, snapshot)


@given(any_game, st.integers(0, 1000))
def test_every_real_state_is_taken_as_a_snapshot(game, seed):
    for state in random_walk(game, seed, limit=200):
        assert envs.State(game, state.record).view() == state.view()


def test_a_landing_needs_a_real_seat_and_colour():
    game = envs.load("alfea")
    for seat, colour in ((9, 0), (0, 40)):
        with pytest.raises(envs.InputError):
            game.landing(game.new_state().view(), seat, colour)
