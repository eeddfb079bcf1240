"""The reward that a learner is trained on. Games and reported scores never use it."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..envs.alfea.observation import MAGIC_SCALE
from ..envs.engine.game import Game
from ..evaluation.playing import wins


class Reward(NamedTuple):
    game: Game
    shaping: float = 0.0
    team_reward: bool = False

    def outcome(self, returns: Array) -> Array:
        """What (games, seats) returns are worth to each seat."""
        if self.team_reward and self.game.team_game:
            return wins(self.game, returns).astype(np.float32)
        return returns.copy()

    def progress(self, observations: Array) -> Array:
        """The shaping reward earned so far in the game of each observation."""
        layout = self.game.layout
        if not self.shaping:
            return np.zeros(len(observations), np.float32)
        if self.game.team_game:
            earned = layout.by_seat(observations, "magic").sum(axis=(1, 2)) / MAGIC_SCALE
        else:
            laps = layout.by_seat(observations, "position")[..., 0] * self.game.settings.laps
            earned = laps[:, 0] - laps[:, 1:].max(axis=1)
        return np.asarray(self.shaping * earned, np.float32)
