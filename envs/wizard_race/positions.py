"""The race's encoder: the observation, and where each wizard stands as one-hot features.

A tile's worth hardly follows from its neighbour's, so each gets weights of its own.
"""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ..traits.encoding import Encoder
from .observation import LEAD_SCALE

_FARTHEST = 64  # from the Hat; all positions before that share a feature
_LARGEST_LEAD = 9  # a roll and a Tailwind reach 8 tiles


class Positions(Encoder):
    """Its size goes by the number of wizards and the length of the course."""

    name = "race-positions-v1"

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._distances, self._leads = min(game.settings.hat, _FARTHEST), 2 * _LARGEST_LEAD + 1
        seats = np.arange(game.num_players)
        self._distances_at = self.size + seats * self._distances
        self._leads_at = self._distances_at[-1] + self._distances + seats[:-1] * self._leads
        self.size = int(self._leads_at[-1] + self._leads)

    def encode(self, observations: Array) -> tuple[Array, None]:
        observations = self.checked(observations)
        game, rows = self.game, np.arange(len(observations))[:, None]
        features = np.zeros((len(observations), self.size), np.float32)
        features[:, : game.observation_size] = observations
        distances = (1 - game.layout.by_seat(observations, "position")[..., 0]) * game.settings.hat
        leads = game.layout.by_seat(observations, "lead")[:, 1:, 0] / LEAD_SCALE
        features[rows, self._distances_at + _bins(distances - 1, self._distances)] = 1
        features[rows, self._leads_at + _bins(leads + _LARGEST_LEAD, self._leads)] = 1
        return features, None


def _bins(numbers: Array, count: int) -> Array:
    return np.asarray(np.rint(numbers).clip(0, count - 1), np.int64)
