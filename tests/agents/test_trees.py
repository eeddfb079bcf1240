"""Exact answers from a game's whole tree, held against OpenSpiel's on its own games."""

import card_games  # noqa: F401  (it registers its games)
import numpy as np
import own_agents
import pyspiel
import pytest
import small_games  # noqa: F401
from open_spiel.python import policy
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability
from spellrace import agents, envs, evaluation
from spellrace.agents.trees import nodes
from spellrace.common.errors import InputError

THEIRS = [
    (envs.load("kuhn"), "kuhn_poker"),
    (envs.load("leduc"), "leduc_poker"),
    (envs.load("goofspiel"), "turn_based_simultaneous_game(game=goofspiel(num_cards=4))"),
    (
        envs.load("goofspiel", players=3, cards=3),
        "turn_based_simultaneous_game(game=goofspiel(num_cards=3,players=3))",
    ),
]


@pytest.mark.parametrize(("game", "name"), THEIRS, ids=lambda one: str(one)[:30])
def test_nash_conv_and_returns_are_openspiels_on_its_own_game(game, name):
    spiel, seats = pyspiel.load_game(name), game.num_players
    uniform = pyspiel.nash_conv(spiel, pyspiel.UniformRandomPolicy(spiel))
    assert evaluation.exploit(game, "random").nash_conv == pytest.approx(uniform, abs=1e-12)
    skewed = policy.TabularPolicy(spiel).copy_with_noise(1.0, 1.0, np.random.RandomState(0))
    theirs = exploitability.nash_conv(spiel, skewed, return_only_nash_conv=False, use_cpp_br=True)
    returns = expected_game_score.policy_value(spiel.new_initial_state(), [skewed] * seats)
    found = evaluation.exploit(game, skewed)
    assert found.returns == pytest.approx(returns, abs=1e-12)
    gains = np.subtract(found.best_response_returns, found.returns)
    assert gains == pytest.approx(theirs.player_improvements, abs=1e-12)


def test_the_trees_are_as_large_as_they_are_known_to_be():
    assert [len(nodes.all_nodes(envs.load(name)).kinds) for name in ("kuhn", "leduc")] == [58, 9457]


@pytest.mark.parametrize("solver", [cfr.CFRPlusSolver, pyspiel.CFRPlusSolver])
def test_a_policy_from_cfr_is_an_agent(solver):
    solving = solver(spiel := envs.openspiel_game("kuhn"))
    for _ in range(30):
        solving.evaluate_and_update_policy()
    found = evaluation.exploit("kuhn", average := solving.average_policy())
    assert found.nash_conv == pytest.approx(exploitability.nash_conv(spiel, average), abs=1e-9)
    assert found.returns[0] == pytest.approx(-1 / 18, abs=0.005)
    assert evaluation.match("kuhn", [average, "random"], 4000).returns[0].low > 0


def test_so_is_one_for_a_simultaneous_game_or_for_its_turn_based_form():
    spiel = envs.openspiel_game("alfea_mini")
    for form in (spiel, pyspiel.convert_to_turn_based(spiel)):
        found = evaluation.exploit("alfea_mini", policy.TabularPolicy(form))
        assert found.nash_conv == pytest.approx(14 / 45)


def test_a_policy_is_refused_if_observations_hide_what_it_goes_by_or_it_is_for_another_game():
    solving = cfr.CFRSolver(pyspiel.convert_to_turn_based(envs.openspiel_game("hands")))
    (table := solving.average_policy()).action_probability_array[0] = 1, 0, 0
    with pytest.raises(InputError, match=r"of player 0 and .* of player 1, which have the same"):
        agents.load(table, "hands")
    with pytest.raises(InputError, match=r"made for leduc_poker.*goes on differently"):
        agents.load(policy.TabularPolicy(pyspiel.load_game("leduc_poker")), "kuhn")
    with pytest.raises(InputError, match="too large"):
        agents.load(table, "goofspiel", cards=8)


@pytest.mark.parametrize("name", ["kuhn", "leduc", "goofspiel", "whisper", "hands"])
def test_the_response_is_an_agent_that_gets_what_was_found_and_play_agrees(name):
    agent = own_agents.Alternating()
    found = evaluation.exploit(name, agent)
    for seat, line_up in enumerate(([found.response, agent], [agent, found.response])):
        exact = evaluation.exact_match(name, line_up)
        assert exact["mean_returns"][seat] == pytest.approx(found.best_response_returns[seat])
    played = evaluation.match(name, ["random", agent], 20_000).results[0]
    exact = evaluation.exact_match(name, ["random", agent])
    for figure, key in (("wins", "win_rates"), ("win_share", "win_shares")):
        assert played[figure].value == pytest.approx(exact[key][0], abs=0.012)


def test_a_population_is_a_mixture_whose_member_the_response_cannot_see():
    rock, scissors = own_agents.Lowest(), own_agents.Highest()
    found = evaluation.exploit("hands", agents.Population([rock, scissors], weights=[3, 1]))
    assert found.best_response_returns == pytest.approx([0.5, 0.5])  # paper: 3/4 - 1/4


def test_the_limit_is_exact(monkeypatch):
    monkeypatch.setattr(nodes, "MAX_NODES", 9457)
    assert evaluation.exploit("leduc", "random").nash_conv > 4
    monkeypatch.setattr(nodes, "MAX_NODES", 9456)
    with pytest.raises(agents.NoExactAnswerError, match=r"at most 9,456.*--learn"):
        evaluation.exact_match("leduc", "random")


def test_a_task_scores_a_small_game_by_what_its_best_responses_gain():
    (row,) = evaluation.benchmark("kuhn-v1", "random").methods
    assert row["score"]["value"] == pytest.approx(-11 / 24)
