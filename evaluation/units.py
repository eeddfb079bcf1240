"""Playing one unit of a tournament, in whichever process, into rows of the results table."""

import functools
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from ..agents.player import AgentError
from ..agents.specs import load
from ..agents.wizard_race.solution import Optimal, Solution
from ..envs.compiler import Array
from .chronicle import chronicle
from .counting import counts_of
from .luck import LuckMeter
from .plan import Plan, Unit
from .playing import Played, play_unit, wins

_loaded: dict[str, dict[Any, Any]] = {}  # this process's agents, for the latest plan only


def play(plan: Plan, unit: Unit) -> pa.Table:
    """One row a game. The result depends on the plan and the unit, and on nothing else."""
    seating = plan.seatings[unit.seating]
    line_up = [(plan.labels[agent], _agent(plan, plan.agents[agent].source)) for agent in seating]
    meter = LuckMeter(_solution(plan), len(unit.deals)) if plan.remove_luck else None
    try:
        with _thread_pools().limit(limits=1):  # sums may be ordered by the number of threads
            played = play_unit(plan.game, line_up, plan.seed, unit.deals, seating, meter)
    except AgentError as error:
        error.args = (f"{error} of seed {plan.seed}, seated as {[label for label, _ in line_up]}",)
        raise
    return _table(plan, unit, played, meter)


def forget_agents() -> None:
    _loaded.clear()


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _agent(plan: Plan, source: Any) -> Any:
    if not isinstance(source, str):
        return source
    if plan.token not in _loaded:
        _loaded.clear()
    agents = _loaded.setdefault(plan.token, {})
    if source not in agents:
        agents[source] = load(source, plan.game)
    return agents[source]


def _solution(plan: Plan) -> Solution:
    optimal: Optimal = _agent(plan, "optimal")
    return optimal.solution


def _table(plan: Plan, unit: Unit, played: Played, meter: LuckMeter | None) -> pa.Table:
    game, count = plan.game, len(unit.deals)
    story, won = chronicle(game, plan.seed, played), wins(game, played.returns)
    deals = np.arange(unit.deals.start, unit.deals.stop)
    first_row = unit.deals.start * len(plan.seatings) + unit.seating * count
    columns = {
        "row": np.arange(first_row, first_row + count),
        "seating": np.full(count, unit.seating, np.int32),
        "deal": deals,
    }
    for seat, agent in enumerate(plan.seatings[unit.seating]):
        columns[f"agent_{seat}"] = pa.repeat(plan.labels[agent], count)
    for seat in range(game.num_players):
        columns[f"return_{seat}"] = played.returns[:, seat]
    if game.team_game:
        columns["team_won"] = won[:, 0]
    else:
        columns["winner"] = pa.array(won.argmax(axis=1).astype(np.int8), mask=played.truncated)
    columns["truncated"] = played.truncated
    if meter is not None:
        columns["luck_0"] = (played.returns[:, 0] + 1) / 2 - meter.skill
    names = [name for name, _ in counts_of(game)]
    columns |= {name: story.counts[:, at].astype(np.int32) for at, name in enumerate(names)}
    spread = story.counts[:, len(names) :]
    if game.team_game:
        columns["titles"] = pa.FixedSizeListArray.from_arrays(spread.ravel(), game.num_players)
    else:  # as bytes, since Parquet writes a list of numbers many times more slowly
        tiles = np.tile(np.arange(1, spread.shape[1] + 1, dtype=np.uint8), count)
        times = spread.astype(np.int64)
        ends = np.concatenate([[0], times.sum(axis=1).cumsum()])
        columns["landings"] = _byte_strings(tiles.repeat(times.ravel()), ends)
    columns["moves"] = _byte_strings(story.moves, story.ends)
    return pa.table(columns)


def _byte_strings(data: Array, ends: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(ends) - 1, buffers)
