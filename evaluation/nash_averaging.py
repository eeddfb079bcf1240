"""Nash averaging (Balduzzi and others, 2018): each agent's result against an equilibrium of all.

The table of results is a symmetric zero-sum game, in which each side picks an agent. Of its
equilibria the one of most entropy is unique, and shares a weight evenly among copies of an agent.
So neither a copy nor an agent that the equilibrium beats changes anyone's figure, as both do Elo.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import entr

from ..common.arrays import Array
from .statistics import Bounds, Estimate, within

# As shares of the largest payoff. The solver sometimes fails with the least slack.
_TIED, _GAIN_ALLOWED, _SLACKS = 1e-9, 1e-6, (1e-10, 1e-8, 1e-6)


def nash_averages(
    cells: Sequence[Estimate | None], even: float, bounds: Bounds
) -> tuple[list[float], list[Estimate]]:
    """The equilibrium's weights and each agent's average, from a head-to-head table row by row.

    An empty cell counts as `even`. An interval spans every mixture that may be the equilibrium
    for all that the cells' intervals show, and any correlation between the cells.
    """
    agents = round(len(cells) ** 0.5)
    table = np.reshape([cell or [even] * 3 for cell in cells], (agents, agents, 3))
    values, lows, highs = np.moveaxis(table, -1, 0)
    weights = max_entropy_equilibrium(values - values.T)
    surely_gained = lows - highs.T
    allowed = np.maximum(surely_gained @ weights, 0)

    def least(row: Array) -> float:
        mixture = linprog(row, surely_gained, allowed, np.ones((1, agents)), [1]).x
        return float(row @ (weights if mixture is None else mixture))

    ends = zip(values @ weights, map(least, lows), map(least, -highs), strict=True)
    return weights.tolist(), [within(bounds, value, low, -high) for value, low, high in ends]


def max_entropy_equilibrium(payoffs: Array) -> Array:
    """Of the game with these antisymmetric payoffs: weights against which no row gains."""
    payoffs = payoffs / (np.abs(payoffs).max() or 1)
    weights = _widest_equilibrium(payoffs)
    used = weights > -payoffs @ weights
    # Every equilibrium is level with each agent that any of them uses, and uses no other.
    level = np.vstack([payoffs[used][:, used], np.ones(used.sum())])
    evenest = weights * used
    if (directions := null_space(level, _TIED)).size:
        evenest[used] = _most_even(weights[used], directions, payoffs[~used][:, used])
    if (payoffs @ evenest).max() < _GAIN_ALLOWED:  # near ties can mislead the search
        weights = evenest
    return np.asarray(weights.clip(0) / weights.clip(0).sum())


def _widest_equilibrium(payoffs: Array) -> Array:
    """One in which every agent has weight or else loses, by the widest margin.

    There always is one (Tucker's theorem), and it uses every agent that any equilibrium does.
    """
    agents = len(payoffs)
    ones = np.ones((agents, 1))
    for slack in _SLACKS:
        found = linprog(
            c=[0] * agents + [-1],  # the weights, and then the margin
            A_ub=np.block([[payoffs, 0 * ones], [payoffs - np.eye(agents), ones]]),
            b_ub=[slack] * agents + [0] * agents,
            A_eq=[[1] * agents + [0]],
            b_eq=[1],
            options={"primal_feasibility_tolerance": slack, "dual_feasibility_tolerance": slack},
        )
        if found.success:
            return np.array(found.x)[:agents]
    raise ArithmeticError(f"no equilibrium of the head-to-head table was found: {found.message}")


def _most_even(start: Array, directions: Array, outsiders: Array) -> Array:
    """The weights of most entropy along `directions`, against which no outsider gains."""

    def negative_entropy(move: Array) -> tuple[float, Array]:
        weights = np.maximum(start + directions @ move, 1e-300)
        return -entr(weights).sum(), np.log(weights) @ directions

    limits = np.vstack([outsiders, -np.eye(len(start))])
    found = minimize(
        negative_entropy,
        np.zeros(directions.shape[1]),
        jac=True,
        method="SLSQP",
        constraints=LinearConstraint(limits @ directions, ub=-limits @ start),
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    return np.asarray(start + directions @ found.x)
