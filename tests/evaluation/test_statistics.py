"""Simulations that show the intervals to cover, with dice shared between seatings."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, softmax
from spellrace import envs, evaluation
from spellrace.evaluation.ratings import ratings
from spellrace.evaluation.statistics import Moments
from spellrace.evaluation.tournaments.schedule import families, seatings
from spellrace.evaluation.tournaments.strata import Shares, StratifiedMoments
from support import SMALL_BOARD


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize(
    ("rate", "deals"), [(0.5, 20), (0.5, 400), (0.04, 100), (0.002, 300), (0, 50)]
)
def test_a_proportion_is_covered(rate, deals):
    samples = np.random.default_rng(0).random((3000, deals)) < rate
    estimates = Moments((0, 1)).add(samples).estimates()
    assert np.mean([covers(estimate, rate) for estimate in estimates]) >= 0.94
    assert all(estimate.high > estimate.low for estimate in estimates)


def simulated(groups, strengths, deals, rng):
    """Wins by Luce's model, where the seatings of a group share most of their luck."""
    agents = len(strengths)
    wins, duel = StratifiedMoments(agents, (0, 1), joint=True), Shares(1)
    for group in groups:
        luck = rng.random(deals)
        for seating in group:
            draw = np.where(rng.random(deals) < 0.8, luck, rng.random(deals))
            winner = softmax(strengths[list(seating)]).cumsum().searchsorted(draw)
            for seat, agent in enumerate(seating):
                wins.add_to(agent, winner == seat)
            if {0, 1} <= set(seating):
                won = (np.take(seating, winner) == agent for agent in (0, 1))
                duel.add_duel(0, *(one / seating.count(at) for at, one in enumerate(won)))
        wins.close_stratum(), duel.close_stratum()
    return wins, duel


@pytest.mark.parametrize(
    ("seats", "pooled", "deals", "most"),
    [(2, False, 150, 0.99), (2, True, 100, 0.99), (3, True, 20, 0.99), (3, True, 1, 1)],
)
def test_every_figure_is_covered_when_seatings_share_their_luck(seats, pooled, deals, most):
    strengths, rng = np.array([0.5, 0.0, -0.5]), np.random.default_rng(0)
    seated = [one for one in itertools.product(range(3), repeat=seats) if len(set(one)) > 1]
    chances = softmax(strengths[np.array(seated)], axis=1)
    true_wins = np.bincount(np.ravel(seated), chances.ravel()) / np.bincount(np.ravel(seated))
    hits = []
    for _ in range(150):
        wins, duel = simulated(families(seated) if pooled else [seated], strengths, deals, rng)
        rates = wins.estimates()
        elo = ratings(seated, deals, rates, wins.covariance())
        hits.append(
            [
                np.mean(list(map(covers, rates, true_wins))),
                np.mean(
                    list(map(covers, map(wins.difference, (0, 1), (1, 2)), -np.diff(true_wins)))
                ),
                covers(duel.estimates()[0], expit(strengths[0] - strengths[1])),
                np.mean(list(map(covers, elo, 1500 + 400 / np.log(10) * strengths))),
            ]
        )
    assert np.mean(hits, axis=0).min() > 0.92
    # Intervals that ignored the shared luck would be wider, and cover nearly always.
    assert np.mean(hits) <= most


def test_gaps_between_strata_are_no_noise():
    means, rng = StratifiedMoments(1, (0, 1)), np.random.default_rng(0)
    for level in (0.1, 0.5, 0.9):
        means.add_to(0, level + 0.01 * rng.standard_normal(10_000))
        means.close_stratum()
    assert means.covariance()[0] == pytest.approx(0.01**2 / 30_000, rel=0.03)


@pytest.mark.parametrize("remove_luck", [False, True])
@pytest.mark.slow
def test_real_tournaments_cover_the_exact_value_without_bias(remove_luck):
    game, names = envs.load("spellbook_open", **SMALL_BOARD, hand_limit=1), ["greedy", "random"]
    first, second = (
        evaluation.exact_match(game, line_up)["win_rates"] for line_up in (names, names[::-1])
    )
    truth, found = (first[0] + second[1]) / 2, []
    for seed in range(120):
        standings = evaluation.tournament(game, names, 300, seed, remove_luck=remove_luck).standings
        found += [
            evaluation.Estimate(**row["win_rate"]) for row in standings if row["agent"] == "greedy"
        ]
    values = [estimate.value for estimate in found]
    assert np.mean([covers(estimate, truth) for estimate in found]) >= 0.9
    assert abs(np.mean(values) - truth) < 3 * np.std(values) / np.sqrt(len(values))


@pytest.mark.parametrize("games", [6, 10, 20, 80])
@pytest.mark.slow
def test_small_tournaments_with_luck_removed_cover_the_exact_value(games):
    names = ["greedy", "random"]
    first, second = (
        evaluation.exact_match("wizard_race", line_up)["win_rates"]
        for line_up in (names, names[::-1])
    )
    truth, hits = (first[0] + second[1]) / 2, []
    for seed in range(1000, 1040):
        summary = evaluation.tournament("wizard_race", names, games, seed, remove_luck=True).summary
        (row,) = (row for row in summary["standings"] if row["agent"] == "greedy")
        figures = [
            (row["win_rate"], truth),
            (row["mean_return"], 2 * truth - 1),
            (row["elo"], 1500 + 200 * np.log10(truth / (1 - truth))),
            (summary["head_to_head"]["greedy"]["random"], truth),
            (summary["by_seat"][0], (first[0] + second[0]) / 2),
        ]
        hits.append([one["low"] <= true <= one["high"] for one, true in figures])
    assert (np.mean(hits, axis=0) >= 0.95).all()


def test_counts_from_a_few_games_are_covered():
    samples = np.random.default_rng(0).poisson(0.3, (3000, 3))
    assert np.mean([covers(one, 0.3) for one in Moments().add(samples).estimates()]) >= 0.95


def test_an_interval_is_never_printed_as_a_point():
    assert evaluation.Estimate(0.5, 0.4999, 0.5002).percent() == "50.00% (49.99 to 50.02)"


def test_an_agent_that_never_loses_has_a_finite_rating_and_a_wide_interval():
    rates = Moments((0, 1)).add([[1] * 500, [0] * 500]).estimates()
    winner, loser = ratings([(0, 1), (1, 0)], 500, rates, np.zeros((2, 2)))
    assert winner.value - loser.value == pytest.approx(400 * np.log10(1000.5 / 0.5), abs=0.1)
    assert loser.high < winner.low < winner.value - 100


@pytest.mark.parametrize(
    ("name", "players", "agents", "count"),
    [
        ("wizard_race", 2, 3, 6),
        ("wizard_race", 4, 2, 14),
        ("alfea", 4, 3, 81),
        ("spellbook", 5, 9, None),
        ("spellbook", 3, 40, None),
        ("spellbook", 5, 4, None),
        ("alfea", 6, 5, None),
    ],
)
def test_schedules_are_balanced(name, players, agents, count):
    game = envs.load(name, players=players)
    seated = seatings(game, agents, seed=0)
    assert len(seated) == count if count else 360 <= len(seated) < 2000
    assert {seating[1:] + seating[:1] for seating in seated} == set(seated)
    assert len({tuple(np.bincount(seat)) for seat in np.array(seated).T}) == 1
    assert len(set(np.bincount(np.ravel(seated)))) == 1
    met = {pair for seating in seated for pair in itertools.permutations(set(seating), 2)}
    assert len(met) == agents * (agents - 1)
    if game.team_game:
        pairs = itertools.product(range(agents), repeat=2)
        assert all((guest,) + (host,) * (players - 1) in seated for guest, host in pairs)
