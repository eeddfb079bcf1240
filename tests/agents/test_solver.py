import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spellrace import agents, envs, evaluation
from spellrace.agents.wizard_race.solver import iteration
from support import SMALL_BOARD, arranged, decks, played, race_boards, race_numbers, random_walk


@pytest.fixture(autouse=True)
def solutions(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "spellrace.agents.wizard_race.solver.solution.cache_folder", lambda: tmp_path
    )
    return tmp_path / "solutions"


def test_the_race_has_its_known_value():
    solution = agents.solve("wizard_race")
    assert solution.first_player_wins == pytest.approx(0.527817861173, abs=1e-12)
    assert solution.error_bound < 1e-12


@pytest.mark.slow
def test_spellbook_open_has_its_known_value():
    solution = agents.solve("spellbook_open", cache=False)
    assert solution.first_player_wins == pytest.approx(0.53528, abs=2e-5)
    assert solution.positions == 4_321_800


def values_at(solution, state):
    seat = state.seat
    return solution.action_values(state.observation(seat)[None], state.action_mask(seat)[None])[0]


@functools.cache
def first_strike_wins(points, strengths):
    """By iterating over the hit points of the attacker and the defender, apart from the solver."""
    harms, wins = (
        np.maximum(np.subtract.outer(strengths, strengths), 0),
        np.zeros((points + 1,) * 2),
    )
    left = np.maximum(np.arange(points + 1)[:, None] - harms.ravel(), 0)
    for _ in range(400):
        wins[1:] = (1 - wins[left].mean(axis=1).T)[1:]
    return wins[points, points]


def after_fight(state, winner):
    """Side `winner` hits as hard as it can, and the other as softly."""
    strengths, state = state.game.settings.strengths, state.clone()
    hard, soft = int(np.argmax(strengths)), int(np.argmin(strengths))
    while fight := state.view()["fight"]:
        played(state, *((hard, soft) if fight["attacker"] == winner else (soft, hard)))
    return state


def seat_0_wins(solution, state):
    """By the engine's own tree, down to the next decisions."""
    if state.kind == "terminal":
        return (state.returns()[0] + 1) / 2
    if state.kind == "turn":
        best = np.nanmax(values_at(solution, state))
        return best if state.seat == 0 else 1 - best
    if fight := state.view()["fight"]:  # it has no end to walk to, so weigh a win for either side
        first, second = (after_fight(state, fight["attacker"] ^ side) for side in (0, 1))
        odds = first_strike_wins(state.game.settings.hit_points, state.game.settings.strengths)
        return odds * seat_0_wins(solution, first) + (1 - odds) * seat_0_wins(solution, second)
    outcomes = state.chance_outcomes()
    return sum(p * seat_0_wins(solution, played(state.clone(), move)) for move, p in outcomes)


@settings(max_examples=14)
@given(race_boards(most_tiles=14), st.sampled_from([0, 1, 2, 2]), decks, st.integers(0, 1))
def test_values_satisfy_the_engines_bellman_equation(board, hand_limit, deck, first_player):
    cards = {"hand_limit": hand_limit, "deck": deck} if hand_limit else {}
    name = "spellbook_open" if hand_limit else "wizard_race"
    game = envs.load(name, **board, **cards, first_player=first_player, max_turns=10**6)
    solution = agents.solve(game, cache=False)
    for state in (state for seed in range(3) for state in random_walk(game, seed, limit=60)):
        if state.kind == "turn":
            for action in state.legal_actions():
                wins = seat_0_wins(solution, played(state.clone(), action))
                stated = values_at(solution, state)[action]
                assert stated == pytest.approx(1 - wins if state.seat else wins, abs=1e-5)


@settings(max_examples=8)
@given(race_numbers, decks)
def test_exact_results_are_what_the_batch_plays_whatever_the_numbers(numbers, deck):
    game = envs.load("spellbook_open", **SMALL_BOARD, **numbers, deck=deck, hand_limit=1)
    exact = evaluation.exact_match(game, ["tactician", "random"])["win_rates"][0]
    found = evaluation.match(game, ["tactician", "random"], 20_000).win_rates[0]
    assert found == pytest.approx(exact, abs=4 * 0.5 / 20_000**0.5)


def test_hands_that_the_deck_cannot_deal_are_not_solved_or_answered():
    game = envs.load("spellbook_open", tiles=12, events=[], hand_limit=2, deck=[0, 1, 0, 2, 1])
    solution = agents.solve(game, cache=False)
    assert solution.positions == 2 * (12 * 10) ** 2
    assert solution.first_player_wins == pytest.approx(0.664422, abs=2e-6)
    for hands, held in (([[1], [0]], [1, 0]), ([[0], [1]], [0, 1])):
        with pytest.raises(envs.InputError, match=r"the deck of .* lacks"):
            values_at(solution, arranged(game, hands=hands, held=held))


def test_the_error_bound_holds_when_the_solver_stops_early(monkeypatch):
    game = envs.load("wizard_race", **SMALL_BOARD)
    truth, exact = agents.solve(game, cache=False), evaluation.exploit(game, "random")
    monkeypatch.setattr(iteration, "tolerance_for", lambda game: 0.01)
    rough, response = agents.solve(game, cache=False), evaluation.exploit(game, "random")
    assert 1e-6 < np.abs(rough._values - truth._values).max() <= rough.error_bound <= 0.01
    assert 0 < response.best_response_wins - exact.best_response_wins <= response.error_bound


def test_solutions_are_cached_by_settings_and_rebuilt_if_damaged(solutions):
    game = envs.load("wizard_race", **SMALL_BOARD)
    first = agents.solve(game)
    assert (first.cached, agents.solve(game, first_player=1, max_turns=5000).cached) == (
        False,
        True,
    )
    (file,) = solutions.glob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-1] + b"\x55")
    rebuilt = agents.solve(game)
    assert (rebuilt.cached, rebuilt.first_player_wins) == (False, first.first_player_wins)
    assert (agents.solve(game).cached, agents.solve(game, laps=2).cached) == (True, False)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("alfea", {}, r"no optimal play.*exploit.*nodes"),
        ("spellbook", {}, r"4,321,800 positions and hidden hands.*spellbook_open"),
        ("wizard_race", {"players": 3}, r"1,372,000 positions and 3 players.*--learn"),
        ("spellbook_open", {"hand_limit": 4}, r"positions, which is too large.* GB"),
        ("wizard_race", {"max_turns": 60}, r"ignore max_turns.*Raise max_turns"),
    ],
)
def test_what_cannot_be_solved_is_refused_with_its_size_and_the_alternative(name, changes, message):
    with pytest.raises(agents.NoExactAnswerError, match=message):
        agents.solve(name, **changes)


@pytest.mark.parametrize(
    "game", [envs.load("wizard_race"), envs.load("spellbook_open", **SMALL_BOARD)]
)
def test_optimal_is_unexploitable(game):
    result = evaluation.exploit(game, "optimal")
    assert result.exploitability <= 2 * result.error_bound
    assert result.mistakes == []
