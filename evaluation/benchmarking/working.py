"""Carrying out a benchmark's jobs, or finding them done in its folder."""

import functools
from collections.abc import Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from ..exact.exploitability import exploit
from ..results import Payoff
from ..roster import Roster
from ..statistics import Z95, Reading
from ..workforce import Workforce
from .among import results_among
from .jobs import Bounds, Exact, Found, Job
from .store import Store


def carry_out(
    payoff: Payoff,
    roster: Roster,
    jobs: Mapping[Any, Job],
    store: Store | None,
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
