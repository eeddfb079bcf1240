"""The reward that a learner is trained on. Games and reported scores never use it."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..envs.engine.game import Game


class Reward(NamedTuple):
    game: Game
    shaping: float = 0.0
    team_reward: bool = False

    def outcome(self, returns: Array) -> Array:
        """What (games, seats) returns are worth to each seat."""
        return self.game.scoring.shared_reward(returns) if self.team_reward else returns.copy()

    def progress(self, observations: Array) -> Array:
        """The shaping reward earned so far in the game of each observation."""
        if not self.shaping:
            return np.zeros(len(observations), np.float32)
        earned = self.game.registration.needed_part("progress", "shaping")(self.game, observations)
        return np.asarray(self.shaping * earned, np.float32)
