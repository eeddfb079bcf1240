"""Ratings on the Elo scale, by maximum likelihood.

The model is Luce's, which for two seats is Bradley and Terry's: a seat wins with a chance in
proportion to its agent's strength. One imagined drawn game between each pair of agents keeps the
rating of an agent that never loses finite. Intervals use the sandwich estimator over deals, so
they respect shared dice and hold even where the model does not.
"""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from ..common.arrays import Array
from .statistics import Z95, Estimate, Moments

MEAN_RATING = 1500.0
_ELO = 400 / math.log(10)


def ratings(seatings: list[tuple[int, ...]], win_rates: Moments) -> list[Estimate]:
    """`win_rates` holds each agent's wins per seat taken, jointly, with one sample a deal."""
    agents, deals = len(win_rates.sums), win_rates.count
    seated = np.eye(agents)[np.array(seatings)]  # (seatings, seats, agents)
    seats_taken = seated.sum(axis=(0, 1))
    wins = np.maximum(win_rates.sums * seats_taken, 0)  # with luck removed a sum can fall below 0
    wins *= deals * len(seatings) / wins.sum()

    def loss(strengths: Array) -> tuple[float, Array]:
        gaps = strengths[:, None] - strengths
        value = deals * logsumexp(seated @ strengths, axis=1).sum() - wins @ strengths
        expected = np.einsum("ls,lsa->a", softmax(seated @ strengths, axis=1), seated)
        slope = deals * expected - wins + (expit(gaps) - 0.5).sum(axis=1)
        # The last term only pins the mean strength at zero.
        value += np.logaddexp(0, gaps).sum() / 2 + strengths.sum() ** 2 / 2
        return float(value), slope + strengths.sum()

    def curvature(strengths: Array) -> Array:
        shares = np.einsum("ls,lsa->la", softmax(seated @ strengths, axis=1), seated)
        drawn = expit(strengths[:, None] - strengths) * expit(strengths - strengths[:, None])
        games = deals * (np.diag(shares.sum(axis=0)) - shares.T @ shares)
        return np.asarray(games + np.diag(drawn.sum(axis=1)) - drawn + 1)

    strengths = minimize(loss, np.zeros(agents), jac=True, hess=curvature, method="trust-exact").x
    # As in `statistics`, a few imagined extreme deals keep the spread from vanishing.
    reach = max(high - low for low, high in map(win_rates.span, range(agents)))
    padding = reach**2 * (agents * np.eye(agents) - 1)
    spread = win_rates.scatter() * np.outer(seats_taken, seats_taken) + padding
    inverse = np.linalg.inv(curvature(strengths))
    margins = Z95 * _ELO * np.sqrt(np.maximum(np.diag(inverse @ spread @ inverse), 0))
    values = MEAN_RATING + _ELO * (strengths - strengths.mean())
    return [
        Estimate(float(value), float(value - margin), float(value + margin))
        for value, margin in zip(values, margins, strict=True)
    ]
