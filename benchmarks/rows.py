"""A line of a benchmark's table, and how its figures are taken."""

import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

ROUNDS = 5

Probe = Callable[..., Any]


class Row(NamedTuple):
    what: str
    measured: str
    beside: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[str]:
        if self.at_least is not None:
            goal = f">= {self.at_least:g}", self.ratio >= self.at_least
        elif self.at_most is not None:
            goal = f"<= {self.at_most:g}", self.ratio <= self.at_most
        else:
            return [*self[:3], f"{self.ratio:.2f}", ""]
        return [*self[:3], f"{self.ratio:.2f}", f"{goal[0]} {'met' if goal[1] else 'MISSED'}"]


def by_turns(rounds: int = ROUNDS, **probes: Callable[[], float]) -> dict[str, float]:
    """Each probe's median. They take turns, so that a busy spell on the machine hits all."""
    taken = [{name: run() for name, run in probes.items()} for _ in range(rounds)]
    return {name: statistics.median(one[name] for one in taken) for name in probes}


def per_second(value: float) -> str:
    return f"{value / 1e6:.1f}M/s" if value >= 1e6 else f"{value:,.0f}/s"
