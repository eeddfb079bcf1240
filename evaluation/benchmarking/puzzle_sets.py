"""A task's fixed puzzles, which are stored with their costs so that scoring solves nothing."""

import functools
from typing import Any

import numpy as np

from ...agents.exact import ExactPolicy
from ...agents.interface import has_memory
from ...agents.player import LabelledAgent, Player
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.boards import read_shipped
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ..exact.puzzles import Position, Row, rows_of
from ..statistics import ENOUGH_DEALS, Moments, Statistic
from .jobs import OnPuzzles
from .tasks import set_up

FORMAT, VERSION = "spellrace-puzzle-set", 1


def task_puzzles(task: str, validation: bool = False, games: int | None = None) -> list[Row]:
    """The fixed puzzles of a benchmark task, for a harness of your own. Do not train on them.

    Args:
        task: Its name, such as `"spellbook_puzzles-v1"`.
        validation: Whether to give the set that is for tuning, not the test set.
        games: How many to take of each board, if not all, as in `benchmark`.

    Returns:
        Rows like those of `puzzles`, each also with the name of its `board`.

    Raises:
        InputError: If the task is unknown, or has no puzzles or not so many.

    Examples:
        >>> len(evaluation.task_puzzles("spellbook_puzzles-v1"))
        500
    """
    setup = set_up(task, games, validation, False, {})
    if not setup.task.puzzles:
        raise InputError(f"{setup.name} is no task of puzzles")
    return [
        row | {"board": name}
        for name, one in setup.boards.items()
        for row in rows_of(one.board, _positions(one.board, setup.task.puzzles, name, setup.games))
    ]


def cost_and_best_share(agent: LabelledAgent, cell: OnPuzzles) -> list[Statistic]:
    positions = _positions(cell.board, cell.file, cell.name, cell.games)
    observations, masks, costs = map(np.array, zip(*positions, strict=True))
    chances = _chances(agent, cell.board, observations, masks, cell.seed)
    samples = np.array([(chances * one).sum(axis=1) for one in (np.nan_to_num(costs), costs == 0)])
    samples = samples.clip(0, 1)  # rounding may pass 1
    if cell.games < ENOUGH_DEALS:
        tops = zip(samples, (np.nanmax(costs), 1), strict=True)
        return [Moments((0, top)).add(one[None]).statistics()[0] for one, top in tops]
    # Imagined samples at the ends of the range would outweigh a good agent's few small costs.
    return [Statistic(float(one.mean()), float(one.var(ddof=1)) / len(one)) for one in samples]


def _chances(agent: LabelledAgent, board: Game, seen: Array, masks: Array, seed: int) -> Array:
    """Its probabilities if it has any, and else one choice, made with a blank memory."""
    count = len(masks)
    player, numbers = Player(*agent, board, count), np.arange(count)  # which checks that it fits
    if hasattr(agent.agent, "probabilities") and not has_memory(agent.agent):
        return ExactPolicy(*agent)(seen, masks)
    acting, over = np.ones((count, board.num_players), np.bool_), np.zeros(count, np.bool_)
    by_seat = (np.repeat(one[:, None], board.num_players, axis=1) for one in (seen, masks))
    step = Step(next(by_seat), next(by_seat), acting, 0.0 * acting, over, over, numbers)
    chosen = player.choose(step, numbers, 0, np.random.default_rng(seed))
    return np.asarray(np.eye(board.num_actions)[chosen])


def _positions(board: Game, file: str, name: str, count: int) -> list[Position]:
    found = []
    for stored in _stored(file)[name][:count]:
        costs = np.full(board.num_actions, np.nan)
        costs[stored["actions"]] = stored["costs"]
        found.append(Position(np.array(stored["observation"], np.float32), ~np.isnan(costs), costs))
    return found


@functools.cache
def _stored(file: str) -> Any:
    return read_shipped(file, FORMAT, VERSION)["boards"]
