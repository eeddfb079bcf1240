"""Self-play in both seats of a zero-sum game of turns."""

import numpy as np

from ...agents.rewards import Reward
from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.game import Game
from .base import BatchVecEnv
from .seat import tries_for_a_choice


class TurnsVecEnv(BatchVecEnv):
    """One stream a game, which follows whichever seat has the next real choice.

    A reward is that of the seat that has just moved, so a learner must heed `signs`.
    """

    def __init__(self, game: Game, num_games: int, all_seats: bool) -> None:
        super().__init__(game, num_games, 0, Reward(game), all_seats)

    def _legal(self) -> Array:
        masks = self._batch.shown.masks
        return np.asarray(masks.reshape(-1, masks.shape[2]).take(self._rows, axis=0))

    def _first_stream(self) -> tuple[BatchEnv, int]:
        return self._batch, int(self._rows[0])

    def _begin(self, seed: int | None) -> None:
        options = {"autoreset": False, "skip_forced": True, "observe_all": self.all_seats}
        self._batch = BatchEnv(self.game, self.num_envs, seed, threads=1, **options)

    def _start_games(self, streams: Array, staying: Array) -> Array:
        for _ in tries_for_a_choice(self.game):
            step = self._batch.reset(streams)
            if not (streams := streams & (step.terminated | step.truncated)).any():
                break
        self._rows = _choosers(step)
        return self._observed(step.observations, self._rows)

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        moved, joint = self._rows, actions[:, None].repeat(2, axis=1)
        if self.dice_sets:
            step, own = (trials := self._trials()).played(self._batch, joint, moved)
            self._note_tried(trials, step, step.rewards, own, _choosers(step))
        step = self._batch.step(joint)
        self._rows = _choosers(step)
        self.signs = np.where(self._rows == moved, 1.0, -1.0)
        return (
            self._observed(step.observations, self._rows),
            step.rewards.take(moved),
            step.terminated | step.truncated,
            step.truncated.copy(),
        )


def _choosers(step: Step) -> Array:
    """Their places among all seats of all games."""
    return np.asarray(2 * np.arange(len(step.acting)) + step.acting[:, 1])
