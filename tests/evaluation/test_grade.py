"""`grade`."""

import json
from statistics import median

import own_agents
import pytest
from spellrace import agents, envs, evaluation
from spellrace.cli.main import main
from support import SMALL_BOARD

GAME = envs.load("spellbook_open", hand_limit=1, **SMALL_BOARD)


def exact_loss(agent):
    first = evaluation.exact_match(GAME, [agent, "optimal"])["win_rates"][0]
    return 0.5 - (first + evaluation.exact_match(GAME, ["optimal", agent])["win_rates"][1]) / 2


@pytest.mark.parametrize("agent", ["random", "tactician"])
def test_its_intervals_cover_what_the_agent_exactly_loses_to_perfect_play(agent):
    truth = exact_loss(agent)
    found = [evaluation.grade(GAME, agent, 200, seed).loss for seed in range(40)]
    assert sum(low <= truth <= high for _, low, high in found) >= 35
    by_wins = evaluation.match(GAME, [agent, "optimal"], 200).wins[0]
    assert median(high - low for _, low, high in found) < (by_wins.high - by_wins.low) / 2


def test_perfect_play_gives_nothing_away():
    found = evaluation.grade(GAME, "optimal", 101)
    assert found.loss.value == pytest.approx(0, abs=1e-6)
    assert (found.games, found.mistakes, found.mistakes_a_game) == (102, [], 0)
    assert found.choices_a_game > 1


def test_it_takes_an_agent_with_memory_and_lists_the_costliest_kind_of_mistake_first():
    found = evaluation.grade(GAME, own_agents.Alternating(), 400)
    costs = [one.points * one.times_a_game / 100 for one in found.mistakes]
    assert costs == sorted(costs, reverse=True)
    assert 0 < sum(costs) < found.loss.value
    assert found.mistakes[0].words in str(found)


def test_the_command_prints_the_same_as_json(capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["grade", "wizard_race", "random", "--games=50", "--seed=3", "--set=laps=1", "--json"])
    wanted = evaluation.grade("wizard_race", "random", 50, 3, laps=1)
    assert json.loads(capsys.readouterr().out) == wanted.to_dict()


@pytest.mark.parametrize("game", ["spellbook", "alfea", "alfea_mini", "pig"])
def test_a_game_that_cannot_be_solved_is_refused(game):
    with pytest.raises(agents.NoExactAnswerError):
        evaluation.grade(game, "random")
