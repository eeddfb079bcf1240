"""The units of a benchmark's work, and how each is measured."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from threadpoolctl import threadpool_limits

from ..exact.exploitability import exploit
from ..results import SHARE, Payoff
from ..roster import Roster
from ..statistics import Z95, Reading
from ..workforce import Workforce
from .among import results_among
from .methods import TrainedAgent

if TYPE_CHECKING:
    from .store import Store

_BEST_RESPONSE = (0.5, 1.0)  # it wins at least the half that a copy would


class Among(NamedTuple):
    """What an agent gets with `seats` of the seats, and `co_players` in the rest."""

    co_players: TrainedAgent
    seats: int
    games: int
    seed: int


class Exact(NamedTuple):
    """How often the exact best response to an agent wins."""


class Bounds(NamedTuple):
    """Two readings: how often a legal response wins, and how often any can at most."""

    seed: int


Cell = Among | Exact | Bounds


class Job(NamedTuple):
    agent: TrainedAgent
    cells: tuple[Cell, ...]


class Found(NamedTuple):
    readings: list[Reading]
    drawn: float = 0.0  # these two are shares of the games that were played
    cut_off: float = 0.0


def carry_out(
    payoff: Payoff,
    roster: Roster,
    jobs: Mapping[Any, Job],
    store: "Store | None",
    workforce: Workforce,
) -> tuple[dict[Any, Found], int]:
    """What each job found, and how many of the jobs the store already held."""
    found = {key: kept for key, job in jobs.items() if store and (kept := store.kept(job))}
    missing, reused = [pair for pair in jobs.items() if pair[0] not in found], len(found)
    working = workforce.run(functools.partial(_measure, payoff, roster), missing)
    with workforce.bar("scoring", len(jobs)) as report, working as finished:
        for (key, job), measured in finished:
            found[key] = measured
            if store:
                store.keep(job, measured)
            report(len(found))
    return {key: found[key] for key in jobs}, reused


def _measure(payoff: Payoff, roster: Roster, keyed: tuple[Any, Job]) -> Found:
    game, job = payoff.game, keyed[1]
    agent = roster.entrant(*job.agent)
    readings, drawn, cut_off = [], 0.0, 0.0
    with threadpool_limits(1):  # sums may be ordered by the number of threads
        for cell in job.cells:
            if isinstance(cell, Exact):
                readings += [Reading(exploit(game, agent, progress=False).best_response_wins)]
            elif isinstance(cell, Bounds):
                bounds = exploit(game, agent, bounds=True, seed=cell.seed, progress=False)
                value, low, _ = bounds.legal_wins
                readings += [Reading(value, ((value - low) / Z95) ** 2)]
                readings += [Reading(bounds.best_response_wins_at_most)]
            else:
                results = results_among(game, agent, roster.entrant(*cell.co_players), *cell[1:])
                readings += [results[payoff.figure]]
                drawn += results["drawn"].value / len(job.cells)
                cut_off += results["cut_off"].value / len(job.cells)
    return Found(readings, drawn, cut_off)


def ranges_of(payoff: Payoff, cells: Iterable[Cell]) -> list[tuple[float, float]]:
    """That of each reading that these cells give."""
    by_kind = {Among: [payoff.bounds], Exact: [_BEST_RESPONSE], Bounds: [SHARE, _BEST_RESPONSE]}
    return [bounds for cell in cells for bounds in by_kind[type(cell)]]
