"""A batch of games seen from one seat each, with the other seats played inside."""

from collections.abc import Sequence

import numpy as np

from ...common.arrays import Array
from ...common.errors import whole_number
from ...common.lineage import Lineage
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from ..interface import has_memory
from ..player import Player
from ..specs import Entrant, load
from .waiting import find_moving, list_seats


class SeatBatch:
    """After each call, every game waits for its own seat or is over.

    Each other seat gets one of `others`: drawn each game with `shuffle`, else in seat order.
    With `skip_forced`, the own seat is not asked where it has no choice.
    """

    def __init__(
        self,
        game: Game,
        num_games: int,
        others: Sequence[Entrant],
        *,
        seat: int | None = None,
        seed: int | None = 0,
        shuffle: bool = False,
        skip_forced: bool = False,
        record: bool = False,
    ) -> None:
        self.game, self._shuffle, self._skip_forced = game, shuffle, bool(skip_forced)
        self._seat = None if seat is None else whole_number("seat", seat, 0, game.num_players - 1)
        self.batch = BatchEnv(
            game, num_games, seed, autoreset=False, record=record, skip_forced=skip_forced
        )
        self._lineage = Lineage(seeded=seed is not None)
        self._players: dict[int, Player] = {}  # by number; some may only be finishing their games
        self._company = np.zeros(0, np.int64)  # the numbers of those who get the next games
        self.slots = np.arange(num_games)
        self.seats = np.zeros(num_games, np.int64)
        self.returns = np.zeros((num_games, game.num_players), np.float32)  # of finished games
        self._casting = np.full((num_games, game.num_players), -1)  # -1 for the own seat
        self._own_rows = self.slots * game.num_players  # among all seats of all games
        self._actions = np.zeros(self._casting.shape, np.int64)
        self._listed = np.zeros((2, self._casting.size + 1), np.int64)
        self._shown: Step
        self.set_others(others)
        self.seed_others(seed)

    def set_others(self, others: Sequence[Entrant]) -> None:
        """These play from each slot's next game on."""
        count, first = len(self.slots), max(self._players, default=-1) + 1
        fresh = [Player(one.label, load(one, self.game), self.game, count) for one in others]
        playing = {number: one for number, one in self._players.items() if number in self._casting}
        self._players = playing | dict(enumerate(fresh, start=first))
        self._company = np.arange(first, first + len(fresh))
        # An agent with memory must see the forced moves too.
        remembering = any(has_memory(player.agent) for player in self._players.values())
        self.batch.skip_forced = self._skip_forced and not remembering

    def seed_others(self, seed: int | None) -> None:
        if seed is not None:
            self._lineage = Lineage(seeded=True)
        self._rng = np.random.default_rng(derive_seed(seed_key(seed), "others"))

    @property
    def observations(self) -> Array:
        return self._own(self._shown.observations)

    @property
    def masks(self) -> Array:
        return self._own(self._shown.masks)

    @property
    def terminated(self) -> Array:
        return self._shown.terminated.copy()

    @property
    def truncated(self) -> Array:
        return self._shown.truncated.copy()

    @property
    def over(self) -> Array:
        return np.asarray(self._shown.terminated | self._shown.truncated)

    def reset(
        self,
        where: Array | None = None,
        game_ids: Array | None = None,
        seeds: Sequence[int | None] | None = None,
    ) -> None:
        """Start new games. One may be over before its own seat has acted."""
        self._shown = self.batch.reset(where, game_ids, seeds)
        if self._lineage.needs_fresh_dice():
            self.seed_others(None)
        fresh = self.slots if where is None else np.flatnonzero(where)
        self.returns[fresh] = self._shown.rewards[fresh]
        self._cast(fresh)
        self._play_others()

    def step(self, actions: Array, where: Array | None = None) -> None:
        moving = ~self.over if where is None else where & ~self.over
        self._actions.put(self._own_rows, actions)
        self._play(moving)
        self._play_others()

    def _own(self, by_seat: Array) -> Array:
        return np.asarray(by_seat.reshape(-1, by_seat.shape[2]).take(self._own_rows, axis=0))

    def _cast(self, fresh: Array) -> None:
        seats, kinds = self.game.num_players, len(self._company)
        own = self.batch.draw_lots("seat", seats)[fresh] if self._seat is None else self._seat
        self.seats[fresh], self._own_rows[fresh] = own, fresh * seats + own
        if self._shuffle:
            self._casting[fresh] = self._rng.integers(kinds, size=(len(fresh), seats))
        elif kinds == seats:
            self._casting[fresh] = np.arange(seats)
        else:
            self._casting[fresh] = np.arange(seats) - (np.arange(seats) > self.seats[fresh, None])
            self._casting[fresh] %= kinds
        self._casting[fresh] = self._company[self._casting[fresh]]
        self._casting[fresh, own] = -1
        for player in self._players.values():
            player.forget(fresh)

    def _play_others(self) -> None:
        moving, shown = np.empty(len(self.slots), np.bool_), self._shown
        own = self.seats, self._skip_forced
        while find_moving(shown.acting, shown.masks, *own, moving, self._actions):
            self._play(moving)
            shown = self._shown

    def _play(self, moving: Array) -> None:
        """One node of these games. The own seat's actions are already filled in."""
        for number, player in self._players.items():
            if count := list_seats(
                self._shown.acting, moving, self._casting, number, *self._listed
            ):
                slots, seats = self._listed[:, :count]
                self._actions[slots, seats] = player.choose(self._shown, slots, seats, self._rng)
        self._shown = self.batch.step(self._actions, moving)
        self.returns += self._shown.rewards
