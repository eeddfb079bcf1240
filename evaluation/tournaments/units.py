"""Playing one unit of a tournament, in whichever process, into rows of the results table."""

import functools

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from ...agents.answers import Answers, counting_answers
from ...agents.player import AgentError, Player, Side, Watcher
from ...common.arrays import Array
from ...envs.engine.randomness import derive_seed
from ..exact.luck import LuckMeter
from ..playing import play_sides
from .move_log import Chronicle, Script, chronicle, read_moves
from .plan import Plan, Unit


def play(plan: Plan, unit: Unit) -> tuple[pa.Table, dict[str, Answers]]:
    """One row a game. The result depends on the plan and the unit, and on nothing else."""
    meter = None
    if plan.remove_luck:
        meter = LuckMeter(plan.cache.solution(), unit.games, plan.game)
    with counting_answers() as answers:
        story = chronicle(plan.game, plan.seed, plan.deals_in(unit), play_with(plan, unit, meter))
    luck = None if meter is None else (story.returns[:, 0] + 1) / 2 - meter.skill
    return _table(plan, unit, story, luck), answers


def play_with(plan: Plan, unit: Unit, watcher: Watcher | None) -> list[Array]:
    """The actions of the acting seats at each step."""
    game, sides, deals = plan.game, _sides(plan, unit), plan.deals_in(unit)
    sees_all = plan.remove_luck and not game.open_hands
    try:
        with _thread_pools().limit(limits=1):  # sums may be ordered by the number of threads
            return play_sides(
                game, sides, plan.seed, deals, watcher, keep_steps=True, observe_all=sees_all
            ).steps
    except AgentError as error:
        seated = [plan.labels[agent] for agent in plan.seated_in(unit)[error.slot]]
        error.args = (f"{error} of seed {plan.seed}, seated as {seated}",)
        raise


def _sides(plan: Plan, unit: Unit) -> list[Side]:
    """One for each seat or, where seatings are pooled, for each agent in all its seats."""

    def side(agent: int, seats: int | Array, *key: object) -> Side:
        label, loaded = plan.cache.labelled(plan.agents[agent])
        rng = np.random.default_rng(derive_seed(int(plan.seed), *key))
        return Side(Player(label, loaded, plan.game, unit.games), rng, seats)

    first = plan.seatings[unit.seatings.start]
    if not plan.pooled:
        return [side(one, seat, first, unit.rounds.start, seat) for seat, one in enumerate(first)]
    seated = plan.seated_in(unit)
    return [side(one, seated == one, "pooled", first, one) for one in np.unique(seated).tolist()]


def script_of(plan: Plan, unit: Unit, table: pa.Table) -> Script | None:
    """The actions in stored rows, or None unless the rules make just these rows of them."""
    read = read_moves(plan.game, plan.seed, plan.deals_in(unit), *bytes_in(table["moves"]))
    luck = table["luck_0"].to_numpy() if plan.remove_luck else None
    # Nor is a table with NaN in it equal to any.
    return read[1] if read and _table(plan, unit, read[0], luck).equals(table) else None


def schema(plan: Plan) -> pa.Schema:
    no_games = Unit(range(1), range(0))
    story = chronicle(plan.game, plan.seed, no_games.rounds, [])
    return _table(plan, no_games, story, np.zeros(0) if plan.remove_luck else None).schema


def bytes_in(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """A column of byte strings as all its bytes in a row, and where each string ends in them."""
    strings = column.combine_chunks()
    _, offsets, data = strings.buffers()
    ends = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    return np.frombuffer(data, np.uint8), ends


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _table(plan: Plan, unit: Unit, story: Chronicle, luck: Array | None) -> pa.Table:
    game, count, rounds = plan.game, unit.games, len(unit.rounds)
    first_row = unit.rounds.start * len(plan.seatings) + unit.seatings.start * rounds
    columns = {
        "row": np.arange(first_row, first_row + count),
        "seating": np.array(unit.seatings, np.int32).repeat(rounds),
        "deal": plan.deals_in(unit),
    }
    for seat, agents in enumerate(plan.seated_in(unit).T):
        columns[f"agent_{seat}"] = pa.array(plan.labels).take(agents)
    for seat in range(game.num_players):
        columns[f"return_{seat}"] = story.returns[:, seat]
    for name, values in game.scoring.outcome_columns(story.returns).items():
        columns[name] = pa.array(values)
    columns["truncated"] = story.truncated
    if luck is not None:
        columns["luck_0"] = luck
    names = game.counts.names
    columns |= {name: story.counts[:, at].astype(np.int32) for at, name in enumerate(names)}
    spread = story.counts[:, len(names) :]
    if prize := game.counts.prize_column:
        columns[prize] = pa.FixedSizeListArray.from_arrays(spread.ravel(), game.num_players)
    elif landings := game.counts.landings:  # as bytes, since Parquet writes lists far more slowly
        places = np.tile(np.arange(1, spread.shape[1] + 1, dtype=np.uint8), count)
        times = spread.astype(np.int64)
        ends = np.concatenate([[0], times.sum(axis=1).cumsum()])
        columns[landings.name] = _byte_strings(places.repeat(times.ravel()), ends)
    columns["moves"] = _byte_strings(story.moves, story.ends)
    return pa.table(columns)


def _byte_strings(data: Array, ends: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(ends) - 1, buffers)
