"""Ratings on the Elo scale, by maximum likelihood.

The model is Luce's, which for two seats is Bradley and Terry's: a seat wins with a chance in
proportion to its agent's strength. One imagined drawn game between each pair of agents keeps the
rating of an agent that never loses finite. Intervals use the sandwich estimator over deals, so
they respect shared dice and hold even where the model does not. Each is widened to the ratings that
the ends of the agent's interval of wins would give, so a rating is never surer than the wins are.
"""

import math

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, logsumexp, softmax

from ..common.arrays import Array
from .statistics import Z95, Estimate

MEAN_RATING = 1500.0
_ELO = 400 / math.log(10)
_FAR = 50  # a change of strength beyond any that games can show


def ratings(
    seatings: list[tuple[int, ...]], deals: int, win_rates: list[Estimate], covariance: Array
) -> list[Estimate]:
    """From each agent's wins per seat taken, where each seating has played `deals` games."""
    agents, rates = len(win_rates), np.array(win_rates)
    seated = np.eye(agents)[np.array(seatings)]  # (seatings, seats, agents)
    seats_taken = deals * seated.sum(axis=(0, 1))
    wins = rates[:, 0] * seats_taken
    wins *= deals * len(seatings) / wins.sum()

    def chances(strengths: Array) -> Array:
        return np.asarray(np.einsum("ls,lsa->la", softmax(seated @ strengths, axis=1), seated))

    def loss(strengths: Array) -> tuple[float, Array]:
        gaps = strengths[:, None] - strengths
        value = deals * logsumexp(seated @ strengths, axis=1).sum() - wins @ strengths
        slope = deals * chances(strengths).sum(axis=0) - wins + (expit(gaps) - 0.5).sum(axis=1)
        # The last term only pins the mean strength at zero.
        value += np.logaddexp(0, gaps).sum() / 2 + strengths.sum() ** 2 / 2
        return float(value), slope + strengths.sum()

    def curvature(strengths: Array) -> Array:
        shares = chances(strengths)
        drawn = expit(strengths[:, None] - strengths) * expit(strengths - strengths[:, None])
        games = deals * (np.diag(shares.sum(axis=0)) - shares.T @ shares)
        return np.asarray(games + np.diag(drawn.sum(axis=1)) - drawn + 1)

    strengths = minimize(loss, np.zeros(agents), jac=True, hess=curvature, method="trust-exact").x
    spread = covariance * np.outer(seats_taken, seats_taken)
    inverse, odds = np.linalg.inv(curvature(strengths)), logit(chances(strengths))
    margins = Z95 * np.sqrt(np.maximum(np.diag(inverse @ spread @ inverse), 0))

    def change(agent: int, rate: float) -> float:
        """Of its strength over the mean, if it won at this rate and the others kept theirs."""
        gaps = np.delete(strengths[agent] - strengths, agent)
        more = (rate - rates[agent, 0]) * seats_taken[agent]
        most = deals * np.count_nonzero(seated[..., agent].any(axis=1))
        wanted = np.clip(wins[agent] + more, 0, most) + len(gaps) / 2

        def surplus(by: float) -> float:
            return float(deals * expit(odds[:, agent] + by).sum() + expit(gaps + by).sum() - wanted)

        return float(brentq(surplus, -_FAR, _FAR)) * (agents - 1) / agents

    found = []
    for agent, (rate, margin) in enumerate(zip(win_rates, margins, strict=True)):
        ends = min(change(agent, rate.low), -margin), max(change(agent, rate.high), margin)
        rating = MEAN_RATING + _ELO * (strengths[agent] - strengths.mean() + np.array([0, *ends]))
        found.append(Estimate(*rating.tolist()))
    return found
