"""Means with 95% intervals, from independent deals.

A deal is one seed's dice. Games that share a deal are not independent, so they are averaged
first and the deal is the unit. Intervals add two imagined deals at each end of a figure's range
(as Agresti and Coull do for a proportion), so they still cover when samples are few or all alike.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array

Bounds = tuple[float, float]  # the ends of a figure's range
Totals = tuple[float, float, float]  # how many samples, their sum and their sum of squares

UNBOUNDED, COUNT = (-np.inf, np.inf), (0.0, np.inf)
Z95 = 1.959963984540054
PADDING = 2  # imagined deals at each end
ENOUGH_DEALS = 30
_ALIKE = 1e-9
_MOST_EXTRA_DIGITS = 4


class Estimate(NamedTuple):
    """A measured figure with its 95% interval.

    Attributes:
        value: The mean.
        low: The interval's lower end.
        high: Its upper end.

    Examples:
        >>> evaluation.Estimate(0.64, 0.638, 0.642).percent()
        '64.0% (63.8 to 64.2)'
    """

    value: float
    low: float
    high: float

    def to_dict(self) -> dict[str, float]:
        """As JSON has it: `value`, `low` and `high`."""
        return {name: float(number) for name, number in self._asdict().items()}

    def percent(self) -> str:
        """As text, in percent."""
        value, low, high = Estimate(*(100 * number for number in self))._texts(1)
        return f"{value}% ({low} to {high})"

    def plain(self, digits: int = 3) -> str:
        """As text, with at least this many decimals."""
        value, low, high = self._texts(digits)
        return f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return self.plain()

    def _texts(self, digits: int) -> list[str]:
        """With more digits, where the interval would otherwise seem to have no width."""
        for shown in range(digits, digits + _MOST_EXTRA_DIGITS + 1):
            if self.low == self.high or round(self.low, shown) != round(self.high, shown):
                break
        return [f"{number:z.{shown}f}" for number in self]


class Statistic(NamedTuple):
    """A measured figure, and the variance that the luck of its games gives it."""

    value: float
    variance: float = 0.0


def within(bounds: Bounds | None, value: float, low: float, high: float) -> Estimate:
    """Every interval is made here, so that it holds its value and stays inside its range."""
    floor, ceiling = bounds or UNBOUNDED
    low, high = min(max(low, floor), value), max(min(high, ceiling), value)
    return Estimate(float(value), float(low), float(high))


def change_within(bounds: Bounds | None) -> Bounds:
    """The range of the difference between two figures."""
    low, high = bounds or UNBOUNDED
    return low - high, high - low


class Moments:
    """Running sums of several figures over deals, so that memory does not grow with games.

    Args:
        bounds: The ends of the figures' range, where it is known.
        joint: Whether to keep what `difference` needs.
        adjusted: Whether samples may lie outside that range though their mean does not, as when
            their luck is taken out.

    Examples:
        >>> evaluation.Moments((0, 1)).add(np.array([[1, 0, 1, 1]])).estimates()[0].value
        0.75
    """

    def __init__(
        self, bounds: Bounds | None = None, joint: bool = False, adjusted: bool = False
    ) -> None:
        self.bounds, self._joint, self._adjusted, self.count = bounds, joint, adjusted, 0
        self._sums: Array = np.zeros(())
        self._products: Array = np.zeros(())
        self._lowest: Array = np.array(np.inf)
        self._highest: Array = np.array(-np.inf)

    def add(self, samples: Array) -> "Moments":
        """Take in (figures, deals) samples."""
        samples = np.asarray(samples, np.float64)
        self.count += samples.shape[1]
        self._sums = self._sums + samples.sum(axis=1)
        # einsum adds in one order on any number of threads; a matrix product need not.
        products = np.einsum("ad,bd->ab" if self._joint else "ad,ad->a", samples, samples)
        self._products = self._products + products
        self._lowest = np.minimum(self._lowest, samples.min(axis=1))
        self._highest = np.maximum(self._highest, samples.max(axis=1))
        return self

    def estimates(self) -> list[Estimate]:
        """Each figure's mean, with its 95% interval."""
        return [self._estimate_at(at) for at in range(len(self._sums))]

    def statistics(self) -> list[Statistic]:
        """For figures that go on into others."""
        found = []
        for at in range(len(self._sums)):
            count, total, _ = totals = self._totals(at)
            _, variance = _spread(totals, self._span(at), PADDING)
            found.append(Statistic(float(total / count), variance / count))
        return found

    def difference(self, first: int, second: int) -> Estimate:
        """One figure minus another, paired by deal. Needs `joint`."""
        (low, high), (other_low, other_high) = self._span(first), self._span(second)
        span = low - other_high, high - other_low
        return self._estimate(self._paired_totals(first, second), span, change_within(self.bounds))

    def _totals(self, at: int) -> Totals:
        return self.count, self._sums[at], self._products[(at, at) if self._joint else at]

    def _paired_totals(self, first: int, second: int) -> Totals:
        products = self._products
        squares = products[first, first] + products[second, second] - 2 * products[first, second]
        return self.count, self._sums[first] - self._sums[second], squares

    def _span(self, at: int) -> Bounds:
        """How low and how high its interval supposes that a sample may lie."""
        seen = float(self._lowest[at]), float(self._highest[at])
        return span_of(*seen, self._totals(at)[0], self.bounds, self._adjusted)

    def _estimate_at(self, at: int) -> Estimate:
        return self._estimate(self._totals(at), self._span(at), self.bounds)

    def _estimate(self, totals: Totals, span: Bounds, bounds: Bounds | None) -> Estimate:
        (count, total, _), ends = totals, []
        for extra in (0, PADDING):  # the padding may widen an interval, but not pull one end in
            centre, variance = _spread(totals, span, extra)
            margin = Z95 * np.sqrt(variance / (count + 2 * extra))
            ends += [centre - margin, centre + margin]
        found = within(bounds, total / count, min(ends), max(ends))
        if self._adjusted:  # the mean of a few may stray out of the range that the truth is in
            return Estimate(*np.clip(found, *bounds or UNBOUNDED).tolist())
        return found


def span_of(low: float, high: float, count: float, bounds: Bounds | None, adjusted: bool) -> Bounds:
    """Where the imagined deals lie: at the ends of what was seen, if enough was."""
    if bounds is not None and adjusted:
        return _widened(low, high, count, bounds)
    if count >= ENOUGH_DEALS and high - low > _ALIKE:
        return low, high
    reach = max(high - low, abs(high) / count, 1)
    floor, ceiling = bounds or UNBOUNDED
    if np.isfinite(ceiling - floor):
        return floor, ceiling
    return max(low - reach, floor), min(high + reach, ceiling)


def _widened(low: float, high: float, count: float, bounds: Bounds) -> Bounds:
    """The span of adjusted samples. Most are alike and a few far off, so one that was not seen
    may lie anywhere in the range at first, and the doubt shrinks only as they grow in number.
    """
    doubt = 1 if high - low <= _ALIKE else min(ENOUGH_DEALS / count, 1)
    return low - doubt * max(low - bounds[0], 0), high + doubt * max(bounds[1] - high, 0)


def _spread(totals: Totals, span: Bounds, extra: int) -> tuple[float, float]:
    """The mean and variance of the samples, with `extra` imagined ones at each end of `span`."""
    (count, total, squares), (low, high) = totals, span
    size = count + 2 * extra
    centre = (total + extra * (low + high)) / size
    variance = (squares + extra * (low**2 + high**2)) / size - centre**2
    return float(centre), max(float(variance), 0.0)
