"""Drawing positions where the choice matters, each with the exact cost of every move."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...agents.exact import NoExactAnswerError
from ...agents.population import is_weight
from ...agents.solving import MEMORY_LIMIT_GB, solve, walks_its_tree
from ...agents.text.prompts import Prompter
from ...agents.trees.responder import view_key
from ...agents.trees.values import MoveCosts
from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...common.progress import progress_bar
from ...envs.boards import Boards, BoardsLike, held_out_as
from ...envs.engine import registry
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed, derive_seed

FORMAT, VERSION = "spellrace-puzzle", 1
LEAST_COST = 0.01

Row = dict[str, Any]
Costs = Callable[[Array, Array], Array]  # of each action, from observations and masks

_ROUND_GAMES, _BARREN_ROUNDS = 256, 8
_FEWEST_BOARDS, _MOST_PER_BOARD, _DRAWN_BOARD_GB, _BARREN_BOARDS = 10, 100, 0.05, 200
_ROW_BYTES, _BYTES_A_NUMBER = 6000, 32


class Position(NamedTuple):
    observation: Array
    mask: Array
    costs: Array  # (actions,), with NaN for the illegal ones


def puzzles(
    game: registry.GameLike,
    count: int,
    seed: int = 0,
    *,
    boards: BoardsLike | None = None,
    per_board: int | None = None,
    least_cost: float = LEAST_COST,
    memory_limit_gb: float | None = None,
    progress: bool = True,
    **settings: Any,
) -> list[Row]:
    """Positions from random play where the choice matters, with the exact cost of each move.

    No two have the same prompt, and none is from a board that a benchmark task holds out.

    Args:
        game: One that `agents.solve` takes, or a small game whose seats take turns in the open.
        count: How many to draw.
        seed: The same arguments give the same puzzles.
        boards: A list of boards, which share the puzzles equally, or a generator's name such as
            `"varied"`.
        per_board: The most that one of a generator's boards gives. Each must be solved, so more is
            quicker. By default it is a tenth of `count`, and at most 100.
        least_cost: What the worst move of a puzzle must at least cost.
        memory_limit_gb: A board whose value tables need more is refused, or if a generator drew it,
            passed over. By default it is 2, or 0.05 for a generator.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change. A generator keeps them fixed.

    Returns:
        [A dict for each](../file_formats.md#puzzles), with the `prompt` that a `TextAgent` would
        get, the names of the legal `moves`, their `costs` and the `observation`. A cost is the
        chance of winning that the move gives away against perfect play, as a share of 1.

    Raises:
        InputError: If an argument is wrong, a board is held out, or it has too few such positions.
        NoExactAnswerError: If the game's moves have no exact costs.

    Examples:
        >>> (puzzle,) = evaluation.puzzles("wizard_race", 1)
        >>> len(puzzle["moves"]), min(puzzle["costs"]), max(puzzle["costs"]) >= 0.01
        (2, 0.0, True)
    """
    game, count = registry.load(game, **settings), limits.PUZZLES.check("count", count)
    if not (is_weight(least_cost) and 0 < least_cost <= 1):
        raise InputError(f"least_cost must be above 0 and at most 1, not {brief(least_cost)}")
    needed = count * (_ROW_BYTES + _BYTES_A_NUMBER * game.observation_size)
    limits.check_memory(f"{count:,} puzzles", needed, "Lower count")
    rng = np.random.default_rng(derive_seed(checked_seed(seed), "puzzles"))
    source, found = Boards(game, [game] if boards is None else boards), dict[str, Row]()
    for board in source.listed:
        if marks := held_out_as(board):
            raise InputError(
                f"{board.in_words()} is held out as {min(marks)}, so it gives no puzzles"
            )
    if per_board is None:
        per_board = min(-(-count // _FEWEST_BOARDS), _MOST_PER_BOARD)
    elif not source.generator:
        raise InputError("per_board is for a generator of `boards`")
    per_board = limits.PUZZLES.check("per_board", per_board)
    if memory_limit_gb is None:
        memory_limit_gb = _DRAWN_BOARD_GB if source.generator else MEMORY_LIMIT_GB

    def add(board: Game, wanted: int) -> int:
        # A cached solution passes any limit, so the cache would decide which drawn boards are used.
        costs = costs_in(board, memory_limit_gb, not source.generator, progress)
        rows = rows_of(board, positions_on(board, costs, least_cost, rng))
        before = len(found)
        for row in itertools.islice((one for one in rows if one["prompt"] not in found), wanted):
            found[row["prompt"]] = row
            report(len(found))
        return len(found) - before

    too_few = f"new positions where a move costs {least_cost:g} or more"
    with progress_bar("drawing puzzles", count, progress) as report:
        for at, board in enumerate(source.listed[:count]):
            wanted = len(range(at, count, len(source.listed)))
            if (added := add(board, wanted)) < wanted:
                raise InputError(
                    f"random play in {board.in_words()} found only {added:,} {too_few}, and "
                    f"{wanted:,} are wanted. Lower count or least_cost, or draw from more boards"
                )
        barren = 0
        while len(found) < count:
            try:
                added = add(source.draw(rng), min(count - len(found), per_board))
                refusal = InputError(f"after {len(found):,} puzzles, its boards have no {too_few}")
            except NoExactAnswerError as error:
                added, refusal = 0, error
            if (barren := 0 if added else barren + 1) == _BARREN_BOARDS:
                raise type(refusal)(f"{source.generator!r} drew {barren} boards in vain: {refusal}")
    rows = list(found.values())
    return [rows[at] for at in rng.permutation(count)]


def costs_in(game: Game, memory_limit_gb: float, cache: bool, progress: bool) -> Costs:
    if walks_its_tree(game):
        return MoveCosts(game)
    if not game.open_hands:
        cure = ". Use --set open_hands=true" * ("open_hands" in game.settings.plain())
        raise NoExactAnswerError(f"{game.label} has hidden hands, so no cost is exact{cure}")
    solution = solve(game, cache=cache, memory_limit_gb=memory_limit_gb, progress=progress)

    def costs(observations: Array, masks: Array) -> Array:
        values = solution.action_values(observations, masks)
        return np.asarray(np.fmax.reduce(values, axis=1, keepdims=True) - values)

    return costs


def positions_on(
    board: Game, costs_of: Costs, least_cost: float, rng: np.random.Generator
) -> Iterator[Position]:
    """Each once, for as long as random games keep reaching new ones."""
    seen, barren = set[bytes](), 0
    while barren < _BARREN_ROUNDS:
        observations, masks = _choices_in_random_games(board, int(rng.integers(2**62)))
        costs, barren = costs_of(observations, masks), barren + 1
        for row in rng.permutation(np.flatnonzero((costs >= least_cost).any(axis=1))):
            if (key := view_key(observations[row], masks[row])) not in seen:
                seen.add(key)
                barren = 0
                yield Position(observations[row], masks[row], costs[row])


def rows_of(board: Game, positions: Iterable[Position]) -> Iterator[Row]:
    """The settings are text, so that rows of any boards and games fit one table."""
    prompter, names, identity = Prompter(board), list(board.action_names), board.identity()
    about = {"game": identity["game"], "settings": json.dumps(identity["settings"])}
    for observation, mask, costs in positions:
        yield {
            "format": FORMAT,
            "version": VERSION,
            "prompt": prompter(observation, mask),
            "moves": [*itertools.compress(names, mask)],
            "costs": costs[mask].tolist(),
            "observation": observation.tolist(),
            "mask": mask.tolist(),
            "action_names": names.copy(),
            **about,
        }


def _choices_in_random_games(board: Game, seed: int) -> tuple[Array, Array]:
    batch, observations, masks = BatchEnv(board, _ROUND_GAMES, seed, autoreset=False), [], []
    step = batch.reset()
    while True:
        choosing = step.acting & (step.masks.sum(axis=2) > 1)
        observations.append(step.observations[choosing])
        masks.append(step.masks[choosing])
        if not step.acting.any():
            return np.concatenate(observations), np.concatenate(masks)
        step = batch.step(batch.random_actions())
