"""Carrying out a benchmark's jobs, or finding them done in its folder."""

import functools
from collections.abc import Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from ...agents.answers import counting_answers, total
from ...agents.specs import AgentSpec, parse_agent
from ...agents.text import TextAgent
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..agent_cache import AgentCache
from ..exact.exploitability import exploit
from ..exact.grading import grade
from ..results import Payoff
from ..statistics import Z95, Estimate, Statistic
from ..workforce import Workforce
from .among import payoffs_in_series, results_among
from .jobs import AtTable, Bounds, Exact, Found, Gain, InSeries, Job, OnBoard, OnPuzzles
from .puzzle_sets import cost_and_best_share
from .store import ResultStore


def carry_out(
    payoff: Payoff,
    cache: AgentCache,
    jobs: Mapping[Any, Job],
    store: ResultStore | None,
    workforce: Workforce,
) -> tuple[dict[Any, Found], int]:
    """What each job found, and how many of the jobs the store already held."""
    found = {key: kept for key, job in jobs.items() if store and (kept := store.kept(job))}
    missing, reused = [pair for pair in jobs.items() if pair[0] not in found], len(found)
    working = workforce.run(functools.partial(_measure, payoff, cache), missing)
    with workforce.bar("scoring", len(jobs)) as report, working as finished:
        for (key, job), measured in finished:
            found[key] = measured
            if store:
                store.keep(job, measured)
            report(len(found))
    return {key: found[key] for key in jobs}, reused


def _measure(payoff: Payoff, cache: AgentCache, keyed: tuple[Any, Job]) -> Found:
    game, job = payoff.game, keyed[1]
    agent = cache.labelled(job.agent)
    reads = isinstance(agent.agent, TextAgent)  # made anew for a board, it would load its model
    on_any_board = parse_agent(agent) if reads else job.agent
    stats, drawn, cut_off = [], 0.0, 0.0
    # Sums may be ordered by the number of threads.
    with threadpool_limits(1), counting_answers() as answers:
        for cell in job.cells:
            if isinstance(cell, Exact):
                stats += [Statistic(exploit(game, agent, progress=False).best_response_wins)]
            elif isinstance(cell, Gain):
                stats += [Statistic(exploit(game, agent, progress=False).exploitability)]
            elif isinstance(cell, Bounds):
                bounds = exploit(game, agent, bounds=True, seed=cell.seed, progress=False)
                stats += [
                    _stat(bounds.legal_wins),
                    Statistic(bounds.best_response_wins_at_most),
                ]
            elif isinstance(cell, OnBoard):
                stats += [_on_board(on_any_board, cell)]
            elif isinstance(cell, OnPuzzles):
                stats += cost_and_best_share(on_any_board.on_board(cell.board), cell)
            elif isinstance(cell, InSeries):
                stats += payoffs_in_series(payoff, agent, cache.labelled(cell.co_players), cell)
            else:
                if isinstance(cell, AtTable):
                    results = _at_table(game, on_any_board, cell)
                else:
                    results = results_among(game, agent, cache.labelled(cell.co_players), *cell[1:])
                stats += [results[payoff.figure]]
                drawn += results["drawn"].value / len(job.cells)
                cut_off += results["cut_off"].value / len(job.cells)
    return Found(stats, drawn, cut_off, total(answers.values()))


def _at_table(game: Game, spec: AgentSpec, cell: AtTable) -> dict[str, Statistic]:
    board = registry.load(game, players=cell.players)
    agent, co_players = spec.on_board(board), cell.co_players.on_board(board)
    return results_among(board, agent, co_players, 1, cell.games, cell.seed)


def _on_board(spec: AgentSpec, cell: OnBoard) -> Statistic:
    board, agent = cell.board, spec.on_board(cell.board)
    if cell.graded:
        return _stat(grade(board, agent, cell.games, cell.seed, progress=False).loss)
    return results_among(board, agent, agent, board.num_players, cell.games, cell.seed)["wins"]


def _stat(estimate: Estimate) -> Statistic:
    return Statistic(estimate.value, ((estimate.value - estimate.low) / Z95) ** 2)
