"""Means with 95% intervals, where each group of seatings has played deals of its own.

A stratum is some seatings on some deals. Its games on one deal are averaged first. It then weighs
in a figure by the games that it gave that figure, and only the spread within it counts as noise.
"""

from collections import Counter

import numpy as np

from ...common.arrays import Array
from ..statistics import (
    Bounds,
    Estimate,
    change_within,
    clipped,
    estimate_of,
    span_of,
    within,
)


class Means:
    """Running sums of `size` figures, with `bounds`, `joint` and `adjusted` as in `Moments`."""

    def __init__(
        self, size: int, bounds: Bounds, joint: bool = False, adjusted: bool = False
    ) -> None:
        self.bounds, self._joint, self._adjusted = bounds, joint, adjusted
        self._open: dict[int, Array] = {}
        self._open_games: Counter[int] = Counter()
        self.games, self._sums, self._squared_weights = np.zeros((3, size))
        self._scatter = np.zeros((size, size) if joint else size)
        self._lowest, self._highest = np.full(size, np.inf), np.full(size, -np.inf)
        self._deals = self._centred = 0

    def add(self, figure: int, values: Array) -> None:
        """Count one game of each deal of the open stratum towards a figure."""
        self._open[figure] = self._open.get(figure, 0.0) + values.astype(np.float64)
        self._open_games[figure] += 1

    def add_rows(self, rows: Array) -> None:
        for figure, values in enumerate(rows):
            self.add(figure, values)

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
        self._deals, self._centred = self._deals + deals, self._centred + (deals > 1)
        self._open, self._open_games = {}, Counter()

    @property
    def values(self) -> Array:
        return np.asarray(self._sums / np.maximum(self.games, 1))

    @property
    def counts(self) -> Array:
        """How many deals of equal weight each figure is worth (Kish's effective size)."""
        return np.asarray(self.games**2 / np.maximum(self._squared_weights, 1))

    def covariance(self) -> Array:
        """Of the means; only its diagonal unless they are `joint`."""
        games = np.maximum(self.games, 1)
        freedom = 1 - max(self._centred - 1, 0) / self._deals  # each further centre uses some up
        scale = np.outer(games, games) if self._joint else games**2
        return np.asarray(self._scatter / freedom / scale)

    def cells(self) -> list[Estimate | None]:
        """None for a figure towards which no game counted."""
        variances = self.covariance().diagonal() if self._joint else self.covariance()
        return [
            self._estimate(value, variance, count, self._span(at, count), self.bounds)
            if count
            else None
            for at, (value, variance, count) in enumerate(
                zip(self.values, variances, self.counts, strict=True)
            )
        ]

    def estimates(self) -> list[Estimate]:
        """Of figures that all have games."""
        return [cell for cell in self.cells() if cell]

    def leads(self, pairs: list[tuple[int, int]]) -> list[Estimate]:
        """One figure minus another, paired by deal. Needs `joint`.

        No lead is less sure than the intervals of its two figures make it.
        """
        own, covariance, counts, found = self.estimates(), self.covariance(), self.counts, []
        for first, second in pairs:
            one, other = own[first], own[second]
            variance = covariance[first, first] + covariance[second, second]
            (low, high), (other_low, other_high) = (
                self._span(at, counts[at]) for at in (first, second)
            )
            paired = self._estimate(
                one.value - other.value,
                variance - 2 * covariance[first, second],
                min(counts[first], counts[second]),
                (low - other_high, high - other_low),
                change_within(self.bounds),
            )
            found.append(within((one.low - other.high, one.high - other.low), *paired))
        return found

    def _span(self, at: int, count: float) -> Bounds:
        return span_of(self._lowest[at], self._highest[at], count, self.bounds, self._adjusted)

    def _estimate(
        self, value: float, variance: float, count: float, span: Bounds, bounds: Bounds
    ) -> Estimate:
        squares = count * (value**2 + count * max(variance, 0))
        found = estimate_of(count, count * value, squares, *span, bounds)
        return clipped(found, bounds) if self._adjusted else found


class Shares(Means):
    """Figures of the form wins / (wins + losses), where both vary from deal to deal."""

    def __init__(self, size: int, adjusted: bool = False) -> None:
        super().__init__(3 * size, (0, 1), adjusted=adjusted)

    def add_duel(self, figure: int, wins: Array, losses: Array) -> None:
        for part, values in enumerate((wins, losses, wins + losses)):
            self.add(3 * figure + part, values)

    def cells(self) -> list[Estimate | None]:
        """By the delta method; None where there were neither wins nor losses."""
        values, variances, counts = self.values, self.covariance(), self.counts

        def cell(at: int) -> Estimate:
            scale, count = values[at + 2], counts[at]
            share, (wins, losses, totals) = values[at] / scale, variances[at : at + 3]
            variance = (1 - share) * wins + share * losses - share * (1 - share) * totals
            seen = self._lowest[at] / scale, self._highest[at] / scale
            span = span_of(*seen, count, self.bounds, True) if self._adjusted else self.bounds
            return self._estimate(share, variance / scale**2, count, span, self.bounds)

        return [cell(at) if values[at + 2] > 0 else None for at in range(0, len(values), 3)]
