"""Many games stepped at once, in compiled code."""

import copy
from collections.abc import Callable, Sequence
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, whole_number
from ...common.reseeding import ReseedOnCopy
from ..jit.compiler import aligned_zeros, bind, kernel, records
from ..jit.intrinsics import bit_indices
from . import batch_loops as loops
from . import rulebook
from .game import Game
from .randomness import branch_key, derive_seed, seed_key, stream_of
from .registry import GameLike, load
from .retrace import Trace
from .state import State
from .threads import Crew

_INT64 = np.dtype(np.int64)
_MAX_GAME_ID = 2**62
_BYTES_A_SEAT = 48  # of flags, rewards, actions and numbers


class Step(NamedTuple):
    """What a batch's games show. The arrays are reused, so they are valid until its next call.

    Attributes:
        observations: (games, seats, size) float32; unspecified for a seat that does not act.
        masks: (games, seats, actions) bool. A seat that does not act has one, ignored, action.
        acting: (games, seats) bool.
        rewards: (games, seats) float32; zero except on the step that ends a game.
        terminated: (games,) bool.
        truncated: (games,) bool.
        game_ids: (games,) int64, the number of the game that each slot now shows.

    Examples:
        >>> envs.batch_env("alfea", 8).reset().observations.shape
        (8, 4, 97)
    """

    observations: Array
    masks: Array
    acting: Array
    rewards: Array
    terminated: Array
    truncated: Array
    game_ids: Array


class BatchEnv:
    """Many games side by side in compiled code: the fastest way to play.

    Slot j's k-th game is number `j + k * num_games` of the seed.

    A copy is exact: it has the real game's secrets and future dice, so trying actions on one is
    cheating. To look ahead, use `branch` or `envs.imagine`.

    Args:
        game: A name, a preset, a board file or a `Game`.
        num_games: How many slots there are.
        seed: Fixes every game's dice. With None they are drawn afresh.
        autoreset: If true, the step that ends a game carries its rewards and flags, and the next
            game's observations and number. If false, a finished game stays until it is reset.
        observe_all: Whether seats that do not act get observations too.
        record: Whether to keep the moves, for `replay` and the history of `state`. It is slow.
        skip_forced: Whether to play every move that leaves no choice, for training. A game may
            then be over as soon as it is reset, so this excludes `autoreset` and `record`.
        threads: How many share each step. It changes the speed and nothing else.
        **settings: Game settings to change.

    Attributes:
        records: The engine's own state of each slot, secrets and dice too. Do not write to it.
        observers: In imagined games and their branches, the seat whose observation made each slot.

    Raises:
        InputError: If an argument is wrong, or the batch is too large.

    Examples:
        >>> batch = envs.batch_env("spellbook", num_games=64)
        >>> step = batch.reset()
        >>> batch.step(batch.random_actions()).masks.shape
        (64, 2, 15)
    """

    observers: Array | None = None
    _step: Step
    _arrays: tuple[Any, ...]
    _unshown: bool

    def __init__(
        self,
        game: GameLike,
        num_games: int = 1024,
        seed: int | None = 0,
        *,
        autoreset: bool = True,
        observe_all: bool = False,
        record: bool = False,
        skip_forced: bool = False,
        threads: int = 1,
        **settings: Any,
    ) -> None:
        self.game = game = load(game, **settings)
        count = checked_batch_size("num_games", num_games, game)
        self._flags = loops.AUTORESET * bool(autoreset) | loops.OBSERVE_ALL * bool(observe_all)
        self._record, self.skip_forced = bool(record), skip_forced
        self._make_slots(count, limits.THREADS.check("threads", threads))
        self._reseeding = ReseedOnCopy(seeded=seed is not None)
        self._take_dice(seed_key(seed))
        self._started = False
        self._bind_kernels()

    @property
    def shown(self) -> Step:
        """What the games show now: the last `Step`, or for a new branch its first."""
        self._require_start()
        if self._unshown:
            self._unshown, idle = False, np.empty(self._shape, np.int64)
            self._crew.run(self._advance, self._flags, idle, ~self._everywhere, *self._arrays)
            _observe_all(self.records, self.game.board, self._step.observations)
            if not self._flags & loops.OBSERVE_ALL and not self.game.simultaneous:
                self._step.observations[~self._step.acting] = 0
        return self._step

    @property
    def autoreset(self) -> bool:
        """Fixed when the batch is made."""
        return bool(self._flags & loops.AUTORESET)

    @property
    def skip_forced(self) -> bool:
        """A change holds from the next step on."""
        return bool(self._flags & loops.SKIP_FORCED)

    @skip_forced.setter
    def skip_forced(self, wanted: bool) -> None:
        if wanted and (self.autoreset or self._record):
            raise InputError("skip_forced needs autoreset=False and record=False")
        self._flags = self._flags & ~loops.SKIP_FORCED | loops.SKIP_FORCED * bool(wanted)

    def reset(
        self,
        where: ArrayLike | None = None,
        game_ids: ArrayLike | None = None,
        seeds: Sequence[int | None] | None = None,
    ) -> Step:
        """Start the next game in every slot, or in some.

        Args:
            where: (games,) bool, the slots to reset.
            game_ids: (games,) integers, the number of the game to start in each.
            seeds: A seed for each slot, or None to keep the slot's own.
        """
        chosen = self._everywhere if where is None else self._checked_where(where)
        if not self._started and not chosen.all():
            raise InputError("reset every game once before resetting only some")
        ids = self._next_ids if game_ids is None else self._checked_ids(game_ids, chosen)
        keys = {} if seeds is None else self._checked_keys(seeds, chosen)
        if self._reseeding.needs_fresh_dice():
            self._take_dice(seed_key(None))
        if where is None and game_ids is None and seeds is None:
            self._reseeding.begins(int(ids[0]), "reset(seeds=...)")
        np.copyto(self._next_ids, ids, where=chosen)
        if keys:
            self._keys[list(keys)], self._seeded[list(keys)] = list(keys.values()), True
            if self._seeded.all():
                self._reseeding = ReseedOnCopy(seeded=True)
        unused = np.empty(self._shape, np.int64)
        self._show_any_that_stay(chosen)
        self._crew.run(self._advance, self._flags | loops.RESETTING, unused, chosen, *self._arrays)
        self._started = True
        self._open_traces(chosen)
        return self._step

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> Step:
        """Play one decision node in every game, or in some.

        Args:
            actions: (games, seats) integers.
            where: (games,) bool. The other games stay as they are.

        Raises:
            InputError: If an array is misshapen or an action is illegal. Nothing changes then.
        """
        self._require_start()
        moves = self._checked_actions(actions)
        chosen = self._everywhere if where is None else self._checked_where(where)
        for fault in self._crew.run_light(self._first_illegal, moves, chosen, self._legal):
            if fault != loops.ALL_LEGAL:
                slot, seat = divmod(fault, self._shape[1])
                raise InputError(
                    f"action {moves[slot, seat]} is illegal for seat {seat} in slot {slot}; "
                    f"legal: {bit_indices(self._legal[slot, seat])}"
                )
        if self._flags & loops.SKIP_FORCED:
            moves = moves.copy()  # the kernel writes the forced moves here
        if self._record:
            for slot in np.flatnonzero(chosen & self._legal.any(axis=1)).tolist():
                self._traces[slot].decisions.append(moves[slot].tolist())
        if self._unshown:
            self._show_any_that_stay(chosen & ~(self._step.terminated | self._step.truncated))
        self._crew.run(self._advance, self._flags, moves, chosen, *self._arrays)
        if self._record and self.autoreset:
            self._open_traces(self._step.terminated | self._step.truncated)
        return self._step

    def branch(
        self, slots: ArrayLike, deals: ArrayLike | None = None, seed: int | None = None
    ) -> "BatchEnv":
        """A new batch with copies of these slots' games, which go on with new dice.

        The copies are the true states, hidden hands and all, so they are for a trainer or a
        referee. An agent looks ahead with `envs.imagine`. No seed gives the real games' dice.
        The new batch does not reset itself or keep its moves, and its `shown` is its first step.

        Args:
            slots: (n,) integers. A slot may come any number of times.
            deals: (n,) integers. Copies with equal deals share their dice, so that their actions
                can be compared with little luck. By default each has its own.
            seed: Fixes each deal's dice. With None they are drawn afresh. A branch of a branch
                needs another seed, or it has the first one's dice again.

        Raises:
            InputError: If an array is misshapen or out of range, or the branch is too large.

        Examples:
            >>> batch = envs.batch_env("wizard_race", 8)
            >>> _ = batch.reset()
            >>> twins = batch.branch([5, 5], deals=[0, 0])
            >>> first, second = twins.step(twins.random_actions()).observations
            >>> bool((first == second).all())
            True
        """
        self._require_start()
        shape = (checked_batch_size("the number of slots", length_hint(slots, 1), self.game),)
        slots = _checked_array("slots", slots, "iu", "integers", shape, np.int64)
        if slots.min() < 0 or slots.max() >= self.num_games:
            raise InputError(f"slots must lie from 0 to {self.num_games - 1}")
        if deals is not None:
            deals = _checked_array("deals", deals, "iu", "integers", shape, np.int64)
        made = object.__new__(BatchEnv)  # with this one's kernels, which are slow to look up
        vars(made).update(vars(self))
        made._flags, made._record = self._flags & ~loops.AUTORESET, False
        made._make_slots(len(slots), self._crew.threads)
        made._reseeding = ReseedOnCopy(seeded=seed is not None)
        made._take_dice(key := branch_key(seed))
        step, made._unshown = made._step, True
        if self.observers is not None:
            made.observers = self.observers[slots]
        if deals is not None:
            step.game_ids[:] = deals
        copies = made.records, made._legal, step.terminated, step.truncated
        loops.copy_games(self.records, self._legal, slots, key, step.game_ids, *copies)
        return made

    def random_actions(self) -> Array:
        """(games, seats) uniform legal actions, from a stream apart from the games' dice."""
        self._require_start()
        actions = np.empty(self._shape, np.int64)
        idle, key, calls = self.game.idle_action, self._choice_key, self._choices_made
        self._crew.run_light(self._choose_randomly, actions, self._legal, idle, key, calls)
        self._choices_made += 1
        return actions

    def all_observations(self) -> Array:
        """(games, seats, size), in a fresh array: what every seat sees now, acting or not."""
        self._require_start()
        rows = np.empty_like(self._step.observations)
        _observe_all(self.records, self.game.board, rows)
        return rows

    def draw_lots(self, purpose: str, count: int) -> Array:
        """For each slot an integer below `count`, fixed by `purpose`, seed and game number."""
        keys, ids = self._keys ^ derive_seed(purpose), self._next_ids - self.num_games
        return np.asarray(stream_of(keys, ids) % np.uint64(count), np.int64)  # type: ignore[arg-type]

    def state(self, index: int) -> State:
        """A copy of the game in one slot. Its history starts here unless `record` is on."""
        return self.live_state(index).clone()

    def live_state(self, index: int) -> State:
        """`state` with no copy of a long history, for looking at only."""
        self._require_start()
        slot = whole_number("index", index, 0, self.num_games - 1)
        if self._record:
            return self._traces[slot].state()
        return State(self.game, self.records[slot : slot + 1])

    def replay(self, index: int) -> Any:
        """The moves of the game in one slot, as a `Replay`. Needs `record`."""
        return self.state(index).replay()

    def _make_slots(self, count: int, threads: int) -> None:
        game, self.num_games, self._crew = self.game, count, Crew(count, threads)
        self._shape = shape = (count, game.num_players)
        self._keys = np.zeros(count, np.int64)
        self._seeded = np.zeros(count, np.bool_)  # the slots that `reset` has given a seed
        self._next_ids = np.arange(count)
        self.records = records(game.state_type, count)
        self._legal = np.zeros(shape, np.int32)
        self._everywhere = np.ones(count, np.bool_)
        self._traces: dict[int, Trace] = {}  # by slot, with `record`
        self._unshown = False  # a branch is mostly stepped at once, so it is shown only on demand
        self._step = Step(
            aligned_zeros((*shape, game.observation_size), np.float32),
            np.zeros((*shape, game.num_actions), np.bool_),
            np.zeros(shape, np.bool_),
            np.zeros(shape, np.float32),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
            np.arange(count),
        )
        self._gather_arrays()

    def _gather_arrays(self) -> None:
        hidden = self.records, self._keys, self._next_ids, self._legal
        self._arrays = self.game.board, self.game.idle_action, *hidden, *self._step

    def _show_any_that_stay(self, moving: Array) -> None:
        if self._unshown and not moving.all():
            _ = self.shown
        self._unshown = False

    def _bind_kernels(self) -> None:
        actions, where, legal = np.empty(self._shape, np.int64), self._everywhere, self._legal
        self._advance: Callable[..., None] = bind(
            loops.advance, 0, 0, 0, actions, where, *self._arrays
        )
        self._first_illegal = bind(loops.first_illegal, 0, 0, actions, where, legal)
        self._choose_randomly = bind(loops.choose_randomly, 0, 0, actions, legal, 0, 0, 0)

    def __getstate__(self) -> dict[str, Any]:
        bound = ("_arrays", "_advance", "_first_illegal", "_choose_randomly")
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(saved))  # the arrays may be shared or read-only
        self._gather_arrays()
        self._bind_kernels()

    def _take_dice(self, key: int) -> None:
        np.copyto(self._keys, key, where=~self._seeded)
        self._choice_key, self._choices_made = derive_seed(key, "random actions"), 0

    def _open_traces(self, slots: Array) -> None:
        for slot in np.flatnonzero(slots).tolist() if self._record else ():
            game_id = int(self._next_ids[slot]) - self.num_games
            self._traces[slot] = Trace(self.game, int(self._keys[slot]), game_id)

    def _require_start(self) -> None:
        if not self._started:
            raise InputError("call reset() first")

    def _checked_actions(self, actions: Any) -> Array:
        ready = type(actions) is np.ndarray and actions.dtype is _INT64 and actions.flags.carray
        if ready and actions.shape == self._shape:
            return actions  # type: ignore[no-any-return]
        return _checked_array("actions", actions, "iu", "integers", self._shape, np.int64)

    def _checked_where(self, where: ArrayLike) -> Array:
        return _checked_array("where", where, "b", "booleans", (self.num_games,), np.bool_)

    def _checked_ids(self, game_ids: ArrayLike, chosen: Array) -> Array:
        ids = _checked_array("game_ids", game_ids, "iu", "integers", (self.num_games,), np.int64)
        if ((ids < 0) | (ids > _MAX_GAME_ID))[chosen].any():
            raise InputError(f"game_ids must lie from 0 to {_MAX_GAME_ID}")
        return ids

    def _checked_keys(self, seeds: Sequence[int | None], chosen: Array) -> dict[int, int]:
        if np.ndim(np.asarray(seeds, object)) != 1 or len(seeds) != self.num_games:
            raise InputError(f"seeds must list one seed for each of {self.num_games} games")
        keys = {slot: seed_key(seed) for slot, seed in enumerate(seeds) if seed is not None}
        return {slot: key for slot, key in keys.items() if chosen[slot]}


@kernel
def _observe_all(states: Array, boards: Array, rows: Array) -> None:
    for slot in range(len(states)):
        rulebook.observe(states[slot], boards[0], (1 << rows.shape[1]) - 1, rows[slot])


def checked_batch_size(name: str, num_games: object, game: Game, copies: int = 1) -> int:
    """`num_games` as an int, if that many games fit, with `copies` of what each shows."""
    count = limits.BATCH.check(name, num_games)
    shown = game.num_players * (4 * game.observation_size + game.num_actions + _BYTES_A_SEAT)
    needed = count * (copies * shown + game.state_type.itemsize)
    limits.check_memory(f"{count:,} games of {game.label} side by side", needed, f"Lower {name}")
    return count


def _checked_array(
    name: str, value: ArrayLike, kinds: str, noun: str, shape: tuple[int, ...], dtype: Any
) -> Array:
    """A contiguous copy of `value`, which may well be one of the step's own arrays."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be {noun} of shape {shape}, not ragged") from None
    if array.dtype.kind not in kinds or array.shape != shape:
        raise InputError(
            f"{name} must be {noun} of shape {shape}, not {array.dtype} of shape {array.shape}"
        )
    return np.array(array, dtype, order="C")
