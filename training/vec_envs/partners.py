"""Several seats of each game, among other agents."""

from collections.abc import Sequence

import numpy as np

from ...agents.player import LabelledAgent
from ...agents.rewards import Reward
from ...agents.single_seat.cast import OtherSeats, check_own_seats
from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from .accompanied import AccompaniedVecEnv


class PartnersVecEnv(AccompaniedVecEnv):
    """Where all act at once: a stream for each of the learner's seats, which are drawn each game.

    The slots take their numbers of such seats from `own_seats` in turn.
    """

    def __init__(
        self,
        game: Game,
        num_games: int,
        own_seats: Sequence[int],
        others: Sequence[LabelledAgent],
        seed: int | None,
        reward: Reward,
        draw: str,
        all_seats: bool,
    ) -> None:
        check_own_seats(game, own_seats)
        self._counts = np.resize(own_seats, num_games)
        self._slots = np.arange(num_games).repeat(self._counts)
        self._own = np.zeros((num_games, game.num_players), np.bool_)
        super().__init__(game, len(self._slots), others, seed, reward, draw, all_seats)

    def _legal(self) -> Array:
        return np.asarray(self._step.masks.reshape(self._own.size, -1).take(self._rows, axis=0))

    def _seat_others(self, others: Sequence[LabelledAgent]) -> None:
        self._other_seats.set_others(others)

    @property
    def co_player_numbers(self) -> Array:
        return np.asarray(self._other_seats.co_player_numbers[self._slots])

    def _first_stream(self) -> tuple[BatchEnv, int]:
        return self._batch, int(self._rows[0])

    def _begin(self, seed: int | None) -> None:
        self._batch = BatchEnv(self.game, len(self._own), seed, autoreset=False)
        self._other_seats = OtherSeats(self.game, len(self._own), self.draw)
        self._other_seats.set_others(self.others)
        self._rng = np.random.default_rng(derive_seed(seed_key(seed), "others"))

    def _start_games(self, streams: Array, staying: Array) -> Array:
        where = np.zeros(len(self._own), np.bool_)
        where[self._slots[streams]] = True
        self._step = self._batch.reset(where)
        self._other_seats.stay(np.unique(self._slots[staying]))
        fresh = np.unique(self._slots[streams & ~staying])
        lots = self._rng.random(self._own[fresh].shape).argsort(axis=1)
        self._own[fresh] = lots < self._counts[fresh, None]
        self._rows = np.flatnonzero(self._own)
        self._other_seats.deal(fresh, self._own[fresh], self._rng)
        return self._observed(self._step.observations, self._rows)

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        joint = np.zeros(self._own.shape, np.int64)
        joint.put(self._rows, actions)
        self._other_seats.choose(self._step, np.ones(len(joint), np.bool_), joint, self._rng)
        self._note_actions(joint, self._rows)
        self._try_together(self._batch, joint, self._rows)
        step = self._batch.step(joint)
        return (
            self._observed(step.observations, self._rows),
            self.reward.outcome(step.rewards).take(self._rows),
            (step.terminated | step.truncated)[self._slots],
            step.truncated[self._slots],
        )
