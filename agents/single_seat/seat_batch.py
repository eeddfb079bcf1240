"""A batch of games seen from one seat each, with the other seats played inside."""

import copy
from collections.abc import Sequence

import numpy as np

from ...common.arrays import Array
from ...common.errors import whole_number
from ...common.reseeding import ReseedOnCopy
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from ..player import LabelledAgent
from .cast import OtherSeats
from .waiting import find_moving


class SeatBatch:
    """After each call, every game waits for its own seat or is over.

    `OtherSeats` explains how `others` are seated.
    With `skip_forced`, the own seat is not asked where it has no choice.
    """

    def __init__(
        self,
        game: Game,
        num_games: int,
        others: Sequence[LabelledAgent],
        *,
        seat: int | None = None,
        seed: int | None = 0,
        draw: str | None = None,
        skip_forced: bool = False,
        observe_all: bool = False,
        record: bool = False,
    ) -> None:
        self.game, self._skip_forced = game, bool(skip_forced)
        self._seat = None if seat is None else whole_number("seat", seat, 0, game.num_players - 1)
        self.batch = BatchEnv(
            game,
            num_games,
            seed,
            autoreset=False,
            observe_all=observe_all,
            record=record,
            skip_forced=skip_forced,
        )
        self._reseeding = ReseedOnCopy(seeded=seed is not None)
        self.other_seats = OtherSeats(game, num_games, draw)
        self.slots = np.arange(num_games)
        self.seats = np.zeros(num_games, np.int64)
        self.returns = np.zeros((num_games, game.num_players), np.float32)  # of finished games
        self.own_rows = self.slots * game.num_players  # among all seats of all games
        self._actions = np.zeros(self.returns.shape, np.int64)
        self.notes_choices = False
        self.first_choices = np.full(self.returns.shape, -1)  # by seat, since the last `step` began
        self.shown: Step
        self.set_others(others)
        self.seed_others(seed)

    def set_others(self, others: Sequence[LabelledAgent]) -> None:
        """These play from each slot's next game on."""
        self.other_seats.set_others(others)
        # An agent with memory must see the forced moves too.
        self.batch.skip_forced = self._skip_forced and not self.other_seats.remembers

    def seed_others(self, seed: int | None) -> None:
        if seed is not None:
            self._reseeding = ReseedOnCopy(seeded=True)
        self._rng = np.random.default_rng(derive_seed(seed_key(seed), "others"))

    @property
    def observations(self) -> Array:
        return self._own(self.shown.observations)

    @property
    def masks(self) -> Array:
        return self._own(self.shown.masks)

    @property
    def terminated(self) -> Array:
        return self.shown.terminated.copy()

    @property
    def truncated(self) -> Array:
        return self.shown.truncated.copy()

    @property
    def over(self) -> Array:
        return np.asarray(self.shown.terminated | self.shown.truncated)

    def reset(
        self,
        where: Array | None = None,
        game_ids: Array | None = None,
        seeds: Sequence[int | None] | None = None,
        staying: Array | None = None,
    ) -> None:
        """Start new games. One may be over before its own seat has acted.

        In the slots that are `staying`, a series goes on, and all keep their seats.
        """
        self.shown = self.batch.reset(where, game_ids, seeds)
        if self._reseeding.needs_fresh_dice():
            self.seed_others(None)
        fresh = self.slots if where is None else np.flatnonzero(where)
        self.returns[fresh] = self.shown.rewards[fresh]
        if staying is not None:
            self.other_seats.stay(fresh[staying[fresh]])
            fresh = fresh[~staying[fresh]]
        self._take_seats(fresh)
        self._play_others()

    def step(self, actions: Array, where: Array | None = None) -> None:
        self.move(actions, self.ask_others(where))

    def ask_others(self, where: Array | None = None) -> Array:
        """The first half of a step: those who act with the own seat choose. Returns `moving`."""
        moving = ~self.over if where is None else where & ~self.over
        self.other_seats.choose(self.shown, moving, self._actions, self._rng)
        return moving

    def move(self, actions: Array, moving: Array | None = None) -> None:
        """The second half: play the own seat's actions with theirs, and on to its next choice."""
        self._actions.put(self.own_rows, actions)
        self.first_choices.fill(-1)
        self._play(moving)
        self._play_others()

    def branch(self, slots: Array, deals: Array, seed: int) -> "SeatBatch":
        """Between the halves of a step: copies, as from `BatchEnv.branch`, that are to `move`."""
        twin = copy.copy(self)
        twin.batch, twin.notes_choices = self.batch.branch(slots, deals, seed), False
        twin.other_seats = self.other_seats.branch(slots)
        twin.seed_others(seed)
        for name in ("seats", "returns", "_actions", "first_choices"):
            setattr(twin, name, getattr(self, name)[slots])
        twin.slots = np.arange(len(slots))
        twin.own_rows = twin.slots * self.game.num_players + twin.seats
        return twin

    def _own(self, by_seat: Array) -> Array:
        return np.asarray(by_seat.reshape(-1, by_seat.shape[2]).take(self.own_rows, axis=0))

    def _take_seats(self, fresh: Array) -> None:
        seats = self.game.num_players
        own = self.batch.draw_lots("seat", seats)[fresh] if self._seat is None else self._seat
        self.seats[fresh], self.own_rows[fresh] = own, fresh * seats + own
        self.other_seats.deal(fresh, np.arange(seats) == self.seats[fresh, None], self._rng)

    def _play_others(self) -> None:
        moving, shown = np.empty(len(self.slots), np.bool_), self.shown
        own = self.seats, self._skip_forced
        while find_moving(shown.acting, shown.masks, *own, moving, self._actions):
            self.other_seats.choose(shown, moving, self._actions, self._rng)
            self._play(moving)
            shown = self.shown

    def _play(self, moving: Array | None) -> None:
        """One node of these games, whose actions are filled in."""
        if self.notes_choices and moving is not None:
            real = self.game.simultaneous | (self.shown.masks.sum(axis=2) > 1)
            first = real & self.shown.acting & moving[:, None] & (self.first_choices < 0)
            self.first_choices[first] = self._actions[first]
        self.shown = self.batch.step(self._actions, moving)
        self.returns += self.shown.rewards
