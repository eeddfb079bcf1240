"""Each stream's episode so far, told as Stable-Baselines3's `Monitor` tells it."""

import time
from typing import Any

import numpy as np

from ...common.arrays import Array


class Episodes:
    def __init__(self, streams: int) -> None:
        self.lengths, self._rewards = np.zeros(streams, np.int64), np.zeros(streams)
        self._began = time.time()

    def add(self, rewards: Array) -> None:
        self._rewards += rewards
        self.lengths += 1

    def close(self, streams: Array) -> list[dict[str, Any]]:
        """The statistics of these streams' episodes, which then start again."""
        seconds = round(time.time() - self._began, 6)
        ended = zip(self._rewards[streams].tolist(), self.lengths[streams].tolist(), strict=True)
        self._rewards[streams] = self.lengths[streams] = 0
        return [{"r": reward, "l": length, "t": seconds} for reward, length in ended]
