import csv
import io

import numpy as np
import pytest
import small_games  # noqa: F401  (it registers them)
from scipy.optimize import linprog
from spellrace import evaluation
from spellrace.evaluation.nash_averaging import max_entropy_equilibrium, nash_averages

CYCLE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, observations, masks, rng):
        return np.full(len(masks), self.action)


def with_outsider(results):
    return np.block([[CYCLE * 0, -np.array([results]).T], [np.array([[*results, 0]])]])


@pytest.mark.parametrize(
    ("payoffs", "weights"),
    [
        (np.zeros((4, 4)), [1 / 4] * 4),
        (np.sign(np.subtract.outer(range(4), range(4))), [0, 0, 0, 1]),
        (CYCLE * 1e-6, [1 / 3] * 3),
        (CYCLE[[0, 1, 2, 2]][:, [0, 1, 2, 2]], [1 / 3, 1 / 3, 1 / 6, 1 / 6]),
        (np.array([[0, -1, 2], [1, 0, -3], [-2, 3, 0]]), [3 / 6, 2 / 6, 1 / 6]),
        # The even mixture of the first three would lose to the fourth, which thus bends it.
        (with_outsider([3, -1, -1]), [1 / 4, 3 / 8, 3 / 8, 0]),
    ],
)
def test_known_equilibria(payoffs, weights):
    assert max_entropy_equilibrium(payoffs) == pytest.approx(weights, abs=1e-6)


def test_in_games_full_of_ties_no_equilibrium_has_more_entropy():
    rng = np.random.default_rng(0)
    for agents in rng.integers(2, 12, 60):
        upper = np.triu(rng.choice([-1, 0, 0, 0, 0, 1, 2], (agents, agents)), 1)
        weights = max_entropy_equilibrium(payoffs := upper - upper.T)
        assert (payoffs @ weights).max() < 1e-7
        slope = np.log(np.maximum(weights, 1e-300))  # of the negative entropy, which is convex
        best = linprog(slope, payoffs, np.zeros(agents), np.ones((1, agents)), [1])
        assert best.fun > slope @ weights - 1e-4


def test_near_ties_and_copies_still_give_an_equilibrium():
    rng = np.random.default_rng(1)
    for agents in rng.integers(2, 40, 40):
        scales = rng.choice([1, 1e-3, 0], (agents, agents))
        upper, entered = np.triu(rng.normal(0, scales), 1), rng.integers(agents, size=agents + 20)
        payoffs = (upper - upper.T)[entered][:, entered]
        assert (payoffs @ max_entropy_equilibrium(payoffs)).max() < 1e-5


def test_a_copy_moves_elo_and_leaves_nash_averages_alone(tmp_path):
    players = {
        "rock": Always(0),
        "rock again": Always(0),
        "paper": Always(1),
        "scissors": Always(2),
    }
    result = evaluation.tournament("hands", players, 120, out=tmp_path)
    rows = {row["agent"]: row for row in result.standings}
    assert rows["paper"]["elo"]["value"] > rows["scissors"]["elo"]["value"] + 100
    weights = [rows[name]["nash_weight"] for name in players]
    assert weights == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 3])
    assert [row["nash_average"]["value"] for row in rows.values()] == pytest.approx([0.5] * 4)
    stored = list(csv.DictReader(io.StringIO((tmp_path / "summary.csv").read_text())))
    assert [float(row["nash_weight"]) for row in stored] == [
        row["nash_weight"] for row in result.standings
    ]
    assert float(stored[0]["nash_average_low"]) == result.standings[0]["nash_average"]["low"]
    assert [row["nash_average"]["high"] for row in rows.values()] == pytest.approx([0.5] * 4)
    assert "Nash average" in str(result)
    assert "Nash weight</th>" in (tmp_path / "report.html").read_text()


def test_an_average_is_in_doubt_where_the_weights_are():
    ahead, behind = (evaluation.Estimate(one, one - 0.04, one + 0.04) for one in (0.51, 0.49))
    weights, averages = nash_averages([None, ahead, behind, None], 0.5, (0, 1))
    assert weights == [1, 0]
    assert averages == [pytest.approx((0.5, 0.47, 0.55)), pytest.approx(behind)]


def test_against_one_best_agent_the_average_is_the_head_to_head_figure():
    result = evaluation.tournament("spellbook", ["tactician", "greedy", "random"], 1200)
    assert [row["nash_weight"] for row in result.standings] == [1, 0, 0]
    for row in result.standings[1:]:
        cell = result.summary["head_to_head"][row["agent"]]["tactician"]
        assert row["nash_average"] == pytest.approx(cell)
    assert "Nash" not in str(evaluation.tournament("alfea", ["greedy"], 10))
