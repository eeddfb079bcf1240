import pickle

import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability
from spellrace import agents, envs, evaluation
from support import EVERY_TABLE, SMALL_BOARD


@pytest.mark.parametrize(("name", "players"), EVERY_TABLE)
def test_random_simulations_pass(name, players):
    game = envs.openspiel_game(name, players=players)
    assert game.num_players() == players
    pyspiel.random_sim_test(game, num_sims=1, serialize=players == 2, verbose=False)


@pytest.mark.parametrize(
    "game",
    [
        envs.load("spellbook", **SMALL_BOARD),
        envs.load("wizard_race", events=[], laps=2),
        envs.load("alfea_mini"),
    ],
)
def test_settings_survive_game_strings_and_pickles(game):
    spiel = envs.openspiel_game(game)
    assert pyspiel.load_game(str(spiel)).rules == pickle.loads(pickle.dumps(spiel)).rules == game


def test_bad_actions_and_player_counts_are_refused():
    state = envs.openspiel_game("wizard_race").new_initial_state()
    with pytest.raises(ValueError, match="legal"):
        state.apply_action(3)
    with pytest.raises(ValueError, match="players"):
        pyspiel.load_game("spellrace_alfea(players=9)")


def test_a_learner_is_not_handed_a_blank_information_state_tensor():
    game = envs.openspiel_game("alfea_mini")
    for one in (game, pyspiel.convert_to_turn_based(game)):
        state = one.new_initial_state()
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        assert "seat 0" in state.information_state_string(0)
        with pytest.raises(envs.InputError, match="no information-state tensor"):
            state.information_state_tensor(0)


class AsPolicy(policy.Policy):
    def __init__(self, game, agent):
        super().__init__(game, [0, 1])
        self.agent = agent

    def action_probabilities(self, state, player_id=None):
        seat, node = state.current_player(), state.simultaneous_game_state().node
        shares = self.agent.probabilities(
            node.observation(seat)[None], node.action_mask(seat)[None]
        )
        return {action: shares[0, action] for action in node.legal_actions(seat)}


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_its_nash_conv_agrees_with_ours(name):
    game = pyspiel.convert_to_turn_based(envs.openspiel_game("alfea_mini"))
    theirs = exploitability.nash_conv(game, AsPolicy(game, agents.load(name, "alfea_mini")))
    assert theirs == pytest.approx(evaluation.exploit("alfea_mini", name).nash_conv, abs=1e-12)
