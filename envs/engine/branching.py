"""Batches that begin in the middle of games, and dice that are spread evenly over their faces."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ..jit.compiler import kernel, record_type, records
from . import batch_loops, rulebook
from .batch import BatchEnv, checked_batch_size
from .game import Game
from .randomness import branch_key, derive_seed, draw_below, stream_of
from .registry import GameLike, load

_FACES, _SPREAD_DRAWS = 6, 3
_CELLS = _FACES**_SPREAD_DRAWS  # the ways in which a deal's first draws can fall
_DEALS_A_CELL = 8
_FAR_APART = np.array([0, 3, 1, 4, 2, 5])  # so that even two deals have a low die and a high one
_DICE = record_type(stream=np.uint64)


class Continuations(BatchEnv):
    """Games that go on from any records that the rules can go on from, each with its deal's dice.

    They are played up to their next decisions at once, and `shown` has those.
    """

    def __init__(self, game: Game, states: Array, key: int, deals: Array) -> None:
        super().__init__(game, len(states), autoreset=False, observe_all=True)
        self._take_dice(key)
        self.records[:], self._step.game_ids[:] = states, deals
        self.records["stream"] = _streams(key, deals)
        flags = self._flags | batch_loops.RESETTING | batch_loops.GOING_ON
        idle = np.empty(self._shape, np.int64)
        self._crew.run(self._advance, flags, idle, self._everywhere, *self._arrays)
        self._started = True


def imagine(
    game: GameLike,
    observations: ArrayLike,
    each: int = 1,
    seed: int | None = None,
    **settings: Any,
) -> Continuations:
    """A batch of games that fit what some seats see, with all that is hidden drawn anew.

    It goes by the observations alone, so an agent may use it. Hidden things are drawn as the rules
    deal them, with no guess from earlier play. The batch does not reset itself, and its `shown` is
    its first step. Its `observers` is each slot's seat that had the observation: the race's
    observations do not tell the seat, so there the table is turned to make it seat 0.

    Args:
        game: A name, a preset, a board file or a `Game`.
        observations: (n, size), each of a seat that is to act.
        each: How many games to make of each. Those of row r are the slots from `r * each` on.
        seed: Fixes what is drawn, and the dice. With None they are drawn afresh.
        **settings: Game settings to change.

    Raises:
        InputError: If a row is not what an acting seat sees, or the game implements no `imagine`.

    Examples:
        >>> seen = envs.batch_env("alfea", 2).reset().observations[:, 1]
        >>> worlds = envs.imagine("alfea", seen, each=3)
        >>> worlds.observers.tolist()
        [1, 1, 1, 1, 1, 1]
    """
    game, each = load(game, **settings), limits.BATCH.check("each", each)
    seen = checked_observations(game, observations)
    count, key = checked_batch_size("rows times each", len(seen) * each, game), branch_key(seed)
    states, observers = imagined_records(game, seen, each, key)
    worlds = Continuations(game, states, key, np.arange(count))
    worlds.observers = observers
    return worlds


def imagined_records(game: Game, seen: Array, each: int, key: int) -> tuple[Array, Array]:
    """`each` states for every row, and the seat that observes in each. Nothing is checked."""
    count = len(seen) * each
    states, observers = records(game.state_type, count), np.empty(count, np.int64)
    # Apart from the dice of any deal, also in a branch with the same seed.
    states["stream"] = _streams(derive_seed(key, "hidden"), np.arange(count))
    _imagine(states, game.board, seen, observers)
    return states, observers


def can_imagine(game: Game) -> bool:
    return rulebook.own_implementation(rulebook.imagine, game.state_type) is not None


def checked_observations(game: Game, observations: ArrayLike, masks: Array | None = None) -> Array:
    """As kernels take them, if each is what an acting seat could see, and allows its mask."""
    if not can_imagine(game):
        raise InputError(
            f"{game.label} cannot be imagined from observations, as it does not implement `imagine`"
        )
    try:
        seen = np.require(observations, np.float32, ("C", "A", "W"))
    except (TypeError, ValueError):
        raise InputError("observations must be an array of numbers") from None
    if seen.shape[1:] != (size := game.observation_size,):
        raise InputError(
            f"{game.in_words()} needs observations of shape (n, {size}), not {seen.shape}. Those "
            "of a batch with other settings need its `game`"
        )
    fits = np.asarray(((seen >= game.layout.low) & (seen <= game.layout.high)).all(axis=1))
    if fits.all():
        masks = np.zeros((len(seen), 0), np.bool_) if masks is None else masks
        rows = np.empty((game.num_players, size), np.float32)
        _round_trip(records(game.state_type), game.board, seen, masks, rows, fits)
    if not fits.all():
        raise InputError(
            f"row {fits.argmin()} is not what an acting seat sees in {game.in_words()}"
            + ", or its mask allows too much" * bool(masks is not None and masks.size)
        )
    return seen


def spread_deals(rows: int, each: int, seed: int) -> Array:
    """(rows, each) deals for a `branch` with this seed: stratified samples of its dice.

    Within a row, any 6 deals in a run have each face for their first draw, 36 each pair for the
    first two, and 216 each triple. Every single deal is still fair.
    """
    by_cell = np.empty((_CELLS, _DEALS_A_CELL), np.int64)
    _sort_deals(records(_DICE), branch_key(seed), np.zeros(_CELLS, np.int64), by_cell)
    rng, places = np.random.default_rng(seed), _FACES ** np.arange(_SPREAD_DRAWS)
    turns = np.cumsum(np.arange(each) // places[:, None], axis=0)
    faces = _FAR_APART[turns % _FACES][:, None] + rng.integers(_FACES, size=(len(places), rows, 1))
    cells = np.tensordot(places, faces % _FACES, 1)
    picks = rng.integers(_DEALS_A_CELL, size=(rows, 1)) + np.arange(each) // _CELLS
    return np.asarray(by_cell[cells, picks % _DEALS_A_CELL])


def _streams(key: int, deals: Array) -> Array:
    return np.asarray(stream_of(key, deals))  # type: ignore[arg-type]


@kernel
def _imagine(states: Array, boards: Array, observations: Array, observers: Array) -> None:
    each = len(states) // len(observations)
    for slot in range(len(states)):
        observers[slot] = rulebook.imagine(states[slot], boards[0], observations[slot // each])


@kernel
def _round_trip(
    states: Array, boards: Array, observations: Array, masks: Array, rows: Array, fits: Array
) -> None:
    state, board = states[0], boards[0]
    for row in range(len(observations)):
        seat = rulebook.imagine(state, board, observations[row])
        if not rulebook.is_sound(state, board):
            fits[row] = False
            return
        rulebook.observe(state, board, 1 << seat, rows)
        legal = rulebook.legal_actions(state, board, seat)
        for index in range(observations.shape[1]):
            fits[row] &= abs(rows[seat, index] - observations[row, index]) < 1e-4
        for action in range(masks.shape[1]):
            fits[row] &= masks[row, action] <= legal >> action & 1


@kernel
def _sort_deals(dice: Array, key: int, counts: Array, by_cell: Array) -> None:
    """Fill each cell with the first deals whose draws fall in it."""
    deal, missing = 0, by_cell.size
    while missing:
        dice[0].stream, cell = stream_of(key, deal), 0
        for _ in range(_SPREAD_DRAWS):
            cell = cell // _FACES + draw_below(dice[0], _FACES) * (_CELLS // _FACES)
        if counts[cell] < by_cell.shape[1]:
            by_cell[cell, counts[cell]] = deal
            counts[cell] += 1
            missing -= 1
        deal += 1
