"""Self-play in every seat of a game of turns."""

import numpy as np

from ...agents.rewards import Reward
from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.game import Game
from .base import BatchVecEnv
from .seat import tries_for_a_choice
from .trials import Afterstates


class TurnsVecEnv(BatchVecEnv):
    """One stream a game, which follows whichever seat has the next real choice.

    A reward is that of the seat that has just moved, so a learner must heed `signs`: what the next
    decision's value counts for the mover. That is 1 if it is her own. Another seat's counts -1 if
    the two are `opposed`. Otherwise it counts 0, and her move is valued by its afterstate.
    """

    def __init__(
        self, game: Game, num_games: int, reward: Reward, all_seats: bool, opposed: bool
    ) -> None:
        super().__init__(game, num_games, 0, reward, all_seats)
        self._opposed, self._firsts = opposed, game.num_players * np.arange(num_games)
        seats = num_games * game.num_players * (not opposed)
        self._waiting = np.zeros((seats, *(self.observation_space.shape or ())), np.float32)
        self._is_waiting = np.zeros((num_games, game.num_players), np.bool_)

    def _legal(self) -> Array:
        masks = self._batch.shown.masks
        return np.asarray(masks.reshape(-1, masks.shape[2]).take(self._rows, axis=0))

    def _first_stream(self) -> tuple[BatchEnv, int]:
        return self._batch, int(self._rows[0])

    def _begin(self, seed: int | None) -> None:
        sees_all = self.all_seats or not self._opposed
        options = {"autoreset": False, "skip_forced": True, "observe_all": sees_all}
        self._batch = BatchEnv(self.game, self.num_envs, seed, threads=1, **options)

    def _start_games(self, streams: Array, staying: Array) -> Array:
        self._is_waiting[streams] = False  # a game may have been broken off
        for _ in tries_for_a_choice(self.game):
            step = self._batch.reset(streams)
            if not (streams := streams & (step.terminated | step.truncated)).any():
                break
        self._rows = _choosers(step)
        return self._observed(step.observations, self._rows)

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        moved, joint = self._rows, actions[:, None].repeat(self.game.num_players, axis=1)
        if self.dice_sets:
            step, own = (trials := self._trials()).played(self._batch, joint, moved)
            judged = _choosers(step) if self._opposed else own
            self._note_tried(trials, step, step.rewards, own, judged)
        step = self._batch.step(joint)
        self._rows, over = _choosers(step), step.terminated | step.truncated
        self.signs = np.where(self._rows == moved, 1.0, -1.0 * self._opposed)
        outcomes = self.reward.outcome(step.rewards)
        if not self._opposed:
            self._waiting[moved] = self._taken(step.observations, moved)
            self._is_waiting.put(moved, self._rows != moved)
            self.afterstates = self._resolved(moved, over, outcomes)
        observations = self._observed(step.observations, self._rows)
        return observations, outcomes.take(moved), over, step.truncated.copy()

    def _resolved(self, moved: Array, over: Array, outcomes: Array) -> Afterstates:
        """That of the seat that is now to choose.

        When a game ends, those of all the other seats do. One is drawn, and counts for them all.
        """
        seats = self.game.num_players
        other = self._firsts + (moved + self._dice.integers(1, seats, len(moved))) % seats
        rows = np.where(over, other, self._rows)
        weights = self._is_waiting.take(rows) * np.where(over, seats - 1, 1).astype(np.float32)
        self._is_waiting.put(rows, False)
        self._is_waiting[over] = False
        return Afterstates(self._waiting[rows], weights, outcomes.take(rows), ~over)


def _choosers(step: Step) -> Array:
    """Their places among all seats of all games."""
    games, seats = step.acting.shape
    return np.asarray(seats * np.arange(games) + step.acting @ np.arange(seats))
