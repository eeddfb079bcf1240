"""Self-play in every seat."""

import numpy as np

from ...agents.rewards import Reward
from ...agents.specs import AgentsLike
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from .base import BatchVecEnv


class TeamVecEnv(BatchVecEnv):
    """Self-play where all act at once: one stream for every seat of every game."""

    def __init__(
        self,
        game: Game,
        num_games: int,
        seed: int | None = 0,
        reward: Reward | None = None,
        *,
        all_seats: bool = False,
    ) -> None:
        self._rows = np.arange(num_games * game.num_players)
        super().__init__(game, len(self._rows), seed, reward, all_seats)

    @property
    def others(self) -> None:
        """The learner plays every seat."""

    @others.setter
    def others(self, others: AgentsLike | None) -> None:
        if others is not None:
            raise InputError(
                "this vec_env is self-play in every seat: make a new one with `others`"
            )

    def _legal(self) -> Array:
        return self._step.masks.reshape(self.num_envs, -1).copy()

    def _first_stream(self) -> tuple[BatchEnv, int]:
        return self._batch, 0

    def _begin(self, seed: int | None) -> None:
        games = self.num_envs // self.game.num_players
        self._batch = BatchEnv(self.game, games, seed, autoreset=False)

    def _start_games(self, streams: Array, staying: Array) -> Array:
        self._step = self._batch.reset(streams[:: self.game.num_players])
        return self._observed(self._step.observations, self._rows)

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        seats = self.game.num_players
        self._note_actions(actions, self._rows)
        self._try_together(self._batch, joint := actions.reshape(-1, seats), self._rows)
        step = self._batch.step(joint)
        return (
            self._observed(step.observations, self._rows),
            self.reward.outcome(step.rewards).ravel(),
            (step.terminated | step.truncated).repeat(seats),
            step.truncated.repeat(seats),
        )
