"""The NumPy side of the JAX adapter: pure functions from games' states to their next ones."""

import functools
import threading
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ..engine import batch_loops as loops
from ..engine.batch import BatchEnv, Step
from ..engine.game import Game
from .actions import ActionChecker


class Shown(NamedTuple):
    """Each has a row for every game. Those by agent are of the caller's own seats."""

    record: Array  # the engine's state, as int32
    company: Array  # int32: who sits where, and the others' dice and memories
    legal: Array  # by agent, as bit sets, which are empty for one who waits
    observations: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array


class Seating:
    """Which seats are the caller's, and who plays the others. Here there are no others."""

    def __init__(self, game: Game) -> None:
        self.own_seats, self.company_width = game.num_players, 0

    def __str__(self) -> str:
        return "copies of itself"

    def deal(self, numbers: Array) -> Array:
        """The `company` with which the games of these numbers begin."""
        return np.zeros((len(numbers), self.company_width), np.int32)

    def seats(self, company: Array) -> Array:
        """(games, own_seats): the seat of each of the caller's agents."""
        return np.broadcast_to(np.arange(self.own_seats), (len(company), self.own_seats))

    def choose(self, company: Array, shown: Step, moving: Array, actions: Array) -> None:
        """Write the others' choices into (games, seats) `actions`, and update `company`."""


class Host:
    """Nothing lasts from one call to the next, as JAX may drop, repeat or reorder them."""

    def __init__(self, game: Game, seating: Seating, illegal_action: str) -> None:
        self.game, self.seating, self._checker = game, seating, ActionChecker(illegal_action)

    def reset(self, keys: Array) -> Shown:
        numbers = game_numbers(keys)
        games, company = self._games(len(keys)), self.seating.deal(numbers)
        games.words[:] = 0  # a game need not clear what the last one left
        self._play_others(games, company, games.reset(game_ids=numbers))
        nothing = np.zeros((len(keys), self.seating.own_seats), np.bool_)
        rewards, ended = nothing.astype(np.float32), nothing[:, 0]
        return self._shown(games, company, rewards, ended, ended, nothing)

    def step(self, restart: bool, *given: Array) -> Shown:
        """With `restart`, a game that ends is followed by that of its key."""
        record, company, legal, done, actions, keys = given
        games, numbers = self._games(len(keys)), game_numbers(keys)
        plain = restart and not self.seating.company_width and not done.any()
        if plain and (step := games.step_from(record, legal, actions, numbers)):
            outcome = step.rewards, step.terminated, step.truncated, games.no_faults
            return Shown(games.words, company, games.legal, step.observations, *outcome)
        step, company = games.show(record), company.copy()
        own = self._own(company)
        checked, illegal = self._checker.check_all(
            lambda row: f"agent_{row % actions.shape[1]}",
            actions.ravel(),
            step.masks[own].reshape(actions.size, -1),
            step.acting[own].ravel(),
        )
        joint = np.zeros(step.acting.shape, np.int64)
        joint[own] = checked.reshape(actions.shape)
        returns = step.rewards * (done == 0)  # it may have ended before an own seat could act
        self.seating.choose(company, step, ~(step.terminated | step.truncated), joint)
        returns += self._play_others(games, company, step := games.step(joint))
        ended = step.terminated.copy(), step.truncated.copy()
        if restart and (over := ended[0] | ended[1]).any():
            company[over] = self.seating.deal(numbers[over])
            self._play_others(games, company, games.reset(over, numbers))
        return self._shown(games, company, returns[own], *ended, illegal.reshape(actions.shape))

    def _own(self, company: Array) -> tuple[Array, Array]:
        """The index of the caller's seats in a (games, seats) array."""
        return np.arange(len(company))[:, None], self.seating.seats(company)

    def _games(self, count: int) -> "_LentBatch":
        return _lent_batch(self.game, count, threading.get_ident())

    def _play_others(self, games: "_LentBatch", company: Array, step: Step) -> Array:
        """Until each game waits for an own seat, or is over. Returns the rewards from `step` on."""
        own = self._own(company)
        returns, joint = step.rewards.copy(), np.zeros(step.acting.shape, np.int64)
        while (moving := ~(step.terminated | step.truncated | step.acting[own].any(axis=1))).any():
            self.seating.choose(company, step, moving, joint)
            returns += games.step(joint, moving).rewards
        return returns

    def _shown(self, games: "_LentBatch", company: Array, *outcome: Array) -> Shown:
        own = self._own(company)
        return Shown(
            games.words, company, games.legal[own], games.shown.observations[own], *outcome
        )


def game_numbers(keys: Array) -> Array:
    """Of (games, 2) words: their last 62 bits, so `jax.random.key(n)` is game n."""
    high, low = keys.view(np.uint32).T.astype(np.int64)
    return np.asarray((high & 2**30 - 1) << 32 | low)


class _LentBatch(BatchEnv):
    """Slots for games whose records the caller keeps."""

    def __init__(self, game: Game, count: int) -> None:
        super().__init__(game, count, autoreset=False, observe_all=True)
        self.words = np.asarray(self.records).view(np.int32).reshape(count, -1)
        self.legal, self.no_faults = self._legal, np.zeros(self._shape, np.bool_)
        self._moves, self._started = np.zeros(self._shape, np.int64), True

    def show(self, words: Array) -> Step:
        """A finished game shows its rewards again."""
        self.words[:] = words
        return self._run(loops.RESETTING | loops.GOING_ON)

    def step_from(self, words: Array, legal: Array, actions: Array, numbers: Array) -> Step | None:
        """`show`, `step` and `reset` in one pass, or None if an action needs a closer look."""
        self._moves[:], self.legal[:] = actions, legal
        fault = self._first_illegal(0, self.num_games, self._moves, self._everywhere, self.legal)
        if fault != loops.ALL_LEGAL or self._moves.view(np.uint64).max() >= self.game.num_actions:
            return None
        self.words[:], self._next_ids[:] = words, numbers
        return self._run(loops.AUTORESET)

    def _run(self, flags: int) -> Step:
        flags |= self._flags
        self._advance(0, self.num_games, flags, self._moves, self._everywhere, *self._arrays)
        return self._step


@functools.lru_cache(maxsize=16)
def _lent_batch(game: Game, count: int, thread: int) -> _LentBatch:
    """JAX copies what a callback returns before that thread calls again."""
    return _LentBatch(game, count)
