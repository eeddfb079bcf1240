"""Figures over a method's seeds, with 95% intervals.

An interval allows for the spread between seeds by Student's t, which covers with as few as two,
where a bootstrap does not. All seeds play the same games, so the luck of those does not average
out over seeds, and is added whole.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ..statistics import UNBOUNDED, Z95, Bounds, Estimate, Statistic, within

FEWEST_FOR_PAIRS = 3  # seeds


def mean(stats: Sequence[Statistic], bounds: Bounds = UNBOUNDED) -> Estimate:
    return _trimmed_mean(stats, 0, bounds)


def interquartile_mean(stats: Sequence[Statistic], bounds: Bounds = UNBOUNDED) -> Estimate:
    """Without the lowest and highest quarter of the seeds, rounded down. The interval is Yuen's."""
    return _trimmed_mean(stats, len(stats) // 4, bounds)


def mean_of_pairs(pairs: dict[tuple[int, int], Statistic], bounds: Bounds = UNBOUNDED) -> Estimate:
    """Of figures that each belong to two seeds, by the jackknife: each seed is left out in turn."""
    values, variances = np.array(list(pairs.values())).T
    seeds = np.unique(list(pairs))
    if len(seeds) < FEWEST_FOR_PAIRS:  # one pair says nothing of how pairs differ
        return within(bounds, values.mean(), *bounds)
    left = np.array([values[[seed not in pair for pair in pairs]].mean() for seed in seeds])
    spread = (len(seeds) - 1) * left.var()
    return _estimate(values.mean(), spread, len(seeds), variances.mean(), bounds)


def chance_of_beating(first: Sequence[Statistic], second: Sequence[Statistic]) -> float:
    """That a seed of the first is truly better than a seed of the second; a tie counts half."""
    (ours, our_noise), (theirs, their_noise) = (np.array(side).T for side in (first, second))
    leads, noise = ours[:, None] - theirs, np.sqrt(our_noise[:, None] + their_noise)
    chances = special.ndtr(leads / np.where(noise, noise, 1))
    return float(np.where(noise > 0, chances, np.heaviside(leads, 0.5)).mean())


def average(stats: Sequence[Statistic]) -> Statistic:
    """Of figures that come from different games."""
    values, variances = np.array(stats).T
    return Statistic(float(values.mean()), float(variances.mean() / len(stats)))


def _trimmed_mean(stats: Sequence[Statistic], cut: int, bounds: Bounds) -> Estimate:
    values, variances = np.array(stats).T
    kept = np.sort(values)[cut : len(values) - cut]
    winsorised = values.clip(kept[0], kept[-1])
    spread = len(values) * winsorised.var() / max(len(kept) * (len(kept) - 1), 1)
    return _estimate(kept.mean(), spread, len(kept), variances.mean(), bounds)


def _estimate(
    value: float, over_seeds: float, count: int, over_games: float, bounds: Bounds
) -> Estimate:
    student = special.stdtrit(count - 1, 0.975) if count > 1 else 0
    margin = float(np.sqrt(student**2 * over_seeds + Z95**2 * over_games))
    return within(bounds, value, value - margin, value + margin)
