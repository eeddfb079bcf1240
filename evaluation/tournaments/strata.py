"""Means with 95% intervals, where each group of seatings has played deals of its own.

A stratum is some seatings on some deals. Its games on one deal are averaged first. It then weighs
in a figure by the games that it gave that figure, and only the spread within it counts as noise.
"""

from collections import Counter

import numpy as np

from ...common.arrays import Array
from ..statistics import Bounds, Estimate, Moments, Totals, span_of, within


class StratifiedMoments(Moments):
    """Of `size` figures, which need not all have games in every stratum."""

    def __init__(
        self, size: int, bounds: Bounds, joint: bool = False, adjusted: bool = False
    ) -> None:
        super().__init__(bounds, joint, adjusted)
        self._open: dict[int, Array] = {}
        self._open_games: Counter[int] = Counter()
        self.games, self._sums, self._squared_weights = np.zeros((3, size))
        self._scatter = np.zeros((size, size) if joint else size)
        self._lowest, self._highest = np.full(size, np.inf), np.full(size, -np.inf)
        self._centred = 0

    def add_to(self, figure: int, values: Array) -> None:
        """Count one game of each deal of the open stratum towards a figure."""
        self._open[figure] = self._open.get(figure, 0.0) + values.astype(np.float64)
        self._open_games[figure] += 1

    def add(self, samples: Array) -> "StratifiedMoments":
        for figure, values in enumerate(samples):
            self.add_to(figure, values)
        return self

    def close_stratum(self) -> None:
        if not self._open:
            return
        at, totals = np.array(list(self._open)), np.stack(list(self._open.values()))
        weights, deals = np.array(list(self._open_games.values())), totals.shape[1]
        samples = totals / weights[:, None]
        centres = samples.mean(axis=1)
        if deals == 1:  # it has no spread of its own, so its gap to the earlier strata stands in
            centres = np.where(self.games[at] > 0, self.values[at], centres)
        gaps = totals - (weights * centres)[:, None]
        # einsum adds in one order on any number of threads; a matrix product need not.
        if self._joint:
            self._scatter[np.ix_(at, at)] += np.einsum("ad,bd->ab", gaps, gaps)
        else:
            self._scatter[at] += np.einsum("ad,ad->a", gaps, gaps)
        self.games[at] += weights * deals
        self._sums[at] += totals.sum(axis=1)
        self._squared_weights[at] += weights**2 * deals
        self._lowest[at] = np.minimum(self._lowest[at], samples.min(axis=1))
        self._highest[at] = np.maximum(self._highest[at], samples.max(axis=1))
        self.count, self._centred = self.count + deals, self._centred + (deals > 1)
        self._open, self._open_games = {}, Counter()

    @property
    def values(self) -> Array:
        return np.asarray(self._sums / np.maximum(self.games, 1))

    def covariance(self) -> Array:
        """Of the means; only its diagonal unless they are `joint`."""
        games = np.maximum(self.games, 1)
        scale = np.outer(games, games) if self._joint else games**2
        return np.asarray(self._unbiased(self._scatter) / scale)

    def cells(self) -> list[Estimate | None]:
        """None for a figure towards which no game counted."""
        return [self._estimate_at(at) if games else None for at, games in enumerate(self.games)]

    def estimates(self) -> list[Estimate]:
        """Of the figures that have games."""
        return [cell for cell in self.cells() if cell]

    def difference(self, first: int, second: int) -> Estimate:
        """It is no less sure than the intervals of its two figures make it."""
        one, other = self._estimate_at(first), self._estimate_at(second)
        widest = one.low - other.high, one.high - other.low
        return within(widest, *super().difference(first, second))

    def _unbiased(self, scatter: Array) -> Array:
        """Each centre after the first uses up a degree of freedom."""
        return scatter / (1 - max(self._centred - 1, 0) / self.count)

    def _effective_deals(self, at: int) -> float:
        """How many of equal weight a figure is worth (Kish's effective size)."""
        return float(self.games[at] ** 2 / self._squared_weights[at])

    def _totals(self, at: int) -> Totals:
        games, scatter = self.games[at], self._scatter[(at, at) if self._joint else at]
        variance = float(self._unbiased(scatter) / games**2)
        return _totals_of(self._effective_deals(at), self._sums[at] / games, variance)

    def _paired_totals(self, first: int, second: int) -> Totals:
        pair = self.covariance()[np.ix_([first, second], [first, second])]
        lead = self._estimate_at(first).value - self._estimate_at(second).value
        deals = min(map(self._effective_deals, (first, second)))
        return _totals_of(deals, lead, pair.trace() - 2 * pair[0, 1])


def _totals_of(deals: float, mean: float, variance: float) -> Totals:
    """Those of so many independent deals, whose mean has this variance."""
    return deals, deals * mean, deals * (mean**2 + deals * max(variance, 0))


class Shares(StratifiedMoments):
    """Figures of the form wins / (wins + losses), where both vary from deal to deal."""

    def __init__(self, size: int, adjusted: bool = False) -> None:
        super().__init__(3 * size, (0, 1), adjusted=adjusted)

    def add_duel(self, figure: int, wins: Array, losses: Array) -> None:
        for part, values in enumerate((wins, losses, wins + losses)):
            self.add_to(3 * figure + part, values)

    def cells(self) -> list[Estimate | None]:
        """By the delta method; None where there were neither wins nor losses."""
        values, variances = self.values, self.covariance()

        def cell(at: int) -> Estimate:
            scale, count = values[at + 2], self._effective_deals(at)
            share, (wins, losses, totals) = values[at] / scale, variances[at : at + 3]
            variance = (1 - share) * wins + share * losses - share * (1 - share) * totals
            seen = self._lowest[at] / scale, self._highest[at] / scale
            span = span_of(*seen, count, self.bounds, True) if self._adjusted else (0, 1)
            return self._estimate(_totals_of(count, share, variance / scale**2), span, self.bounds)

        return [cell(at) if values[at + 2] > 0 else None for at in range(0, len(values), 3)]
