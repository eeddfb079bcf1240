import itertools
import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability, generate_playthrough, ismcts, mcts
from open_spiel.python.bots import uniform_random
from spellrace import agents, envs, evaluation
from support import EVERY_TABLE, SMALL_BOARD, decisions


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
        state = at_first_choice(one)
        tensor = state.information_state_tensor(0)
        assert (len(tensor), sum(tensor) > 2) == (one.information_state_tensor_size(), True)
    race = envs.openspiel_game("spellbook").new_initial_state()
    assert "seat 0" in race.information_state_string(0)
    with pytest.raises(envs.InputError, match="no information-state tensor"):
        race.information_state_tensor(0)


def at_first_choice(game):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[len(state.history()) % 2])
    return state


def test_joint_actions_are_numbered_as_openspiel_numbers_them():
    state = at_first_choice(envs.openspiel_game("alfea", players=3))
    options = [state.legal_actions(seat) for seat in range(3)]
    joint = [actions[::-1] for actions in itertools.product(*options[::-1])]
    assert state.legal_actions() == list(range(8))
    assert [state.child(flat).node.history[-1] for flat in range(8)] == joint
    assert state.action_to_string(1) == "[orange, red, red]"
    with pytest.raises(ValueError, match="joint action"):
        state.apply_action(8)


@pytest.mark.parametrize(
    "name", ["alfea_mini", "wizard_race(tiles=10,events=none)", "spellbook(tiles=10,events=none)"]
)
def test_its_playthrough_tool_repeats_a_game(name):
    envs.openspiel_game("alfea")
    text = generate_playthrough.playthrough(f"spellrace_{name}", None, seed=1)
    assert "IsTerminal() = True" in text
    assert "InformationStateString(1)" in text
    assert ("InformationStateTensor(0)" in text) == (name == "alfea_mini")
    assert generate_playthrough.playthrough(f"spellrace_{name}", None, seed=1) == text


def test_a_resampled_state_has_its_history():
    state = at_first_choice(envs.openspiel_game("alfea"))
    state.apply_actions([state.legal_actions(seat)[0] for seat in range(4)])
    twin = state.resample_from_infostate(1, pyspiel.UniformProbabilitySampler(3, 0.0, 1.0))
    assert twin.information_state_string(1) == state.information_state_string(1)
    assert len(twin.history()) == len(state.history())
    assert twin.history() != state.history()


def test_its_policies_and_bots_can_be_entered():
    uniform = policy.UniformRandomPolicy(envs.openspiel_game("alfea_mini"))
    assert evaluation.exploit("alfea_mini", uniform).nash_conv == pytest.approx(14 / 45)
    game = envs.load("spellbook", tiles=10, events=[])
    evaluator = mcts.RandomRolloutEvaluator(1, np.random.RandomState(0))
    searching = ismcts.ISMCTSBot(envs.openspiel_game(game), evaluator, 1.0, 5)
    result = evaluation.tournament(game, [searching, "random"], games=8)
    assert {row["agent"] for row in result.standings} == {"ISMCTSBot", "random"}


@pytest.mark.parametrize("name", ["spellbook", "alfea"])
@pytest.mark.parametrize("number", [0, 1])
def test_a_bot_that_was_made_for_one_player_plays_any_seat(name, number):
    in_python = uniform_random.UniformRandomBot(number, np.random.RandomState(0))
    for bot in (in_python, pyspiel.make_uniform_random_bot(number, 1)):
        assert evaluation.match(envs.load(name, players=3), bot, games=2).games == 2


class Noting(pyspiel.Bot):
    """Player 1. It plays each game out from what it is shown, and notes what it sees."""

    def __init__(self):
        super().__init__()
        self.seen, self.returns = [], []

    def step(self, state):
        self.seen.append(state.observation_tensor(1))
        end, rng = state.clone(), np.random.default_rng(0)
        while not end.is_terminal():
            end.apply_action(rng.choice(end.legal_actions()))
        seats = [end.node.observation(seat).tolist() for seat in range(3)]
        self.returns.append(
            (end.returns()[1], end.node.returns()[seats.index(end.observation_tensor(1))])
        )
        return state.legal_actions(1)[0]


@pytest.mark.parametrize(
    "game",
    [envs.load("spellbook", players=3, **SMALL_BOARD), envs.load("alfea", players=3, glory=1)],
)
def test_such_a_bot_is_shown_its_own_observation_and_return(game):
    agent = agents.load(bot := Noting(), game)
    observations, masks = decisions(game, count=2, steps=8)
    choosing = masks.sum(axis=1) > 1
    bot.seen.clear()
    agent.act(observations, masks, np.random.default_rng(0))
    assert np.allclose(bot.seen, observations[choosing])
    told, true = zip(*bot.returns, strict=True)
    assert told == true


def test_a_bot_that_would_crash_is_refused():
    with pytest.raises(envs.InputError, match=r"player of OpenSpiel's .* from 0 to 1, not 2"):
        agents.load(uniform_random.UniformRandomBot(2, np.random.RandomState(0)), "spellbook")
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    in_cpp = pyspiel.MCTSBot(envs.openspiel_game("spellbook"), evaluator, 1, 5, 10, False, 0, False)
    with pytest.raises(envs.InputError, match=r"C\+\+ MCTSBot"):
        agents.load(in_cpp, "spellbook")
    stateful = pyspiel.make_stateful_random_bot(envs.openspiel_game("spellbook"), 1, 1)
    with pytest.raises(envs.InputError, match="does not show which player"):
        agents.load(stateful, "spellbook")


def test_bots_and_policies_of_the_turn_based_form_play_a_simultaneous_game():
    game = envs.load("alfea_mini")
    spiel, rng = pyspiel.convert_to_turn_based(envs.openspiel_game(game)), np.random.RandomState(0)
    searching = mcts.MCTSBot(spiel, 1, 4, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
    assert evaluation.match(game, searching, games=8).games == 8
    theirs = AsPolicy(spiel, agents.load("greedy", game))
    assert (
        evaluation.exploit(game, theirs).nash_conv == evaluation.exploit(game, "greedy").nash_conv
    )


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
