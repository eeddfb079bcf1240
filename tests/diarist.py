"""An agent whose memory says what it was shown."""

import numpy as np


class Diarist:
    """It holds its mark, how many choices and endings it has seen, and the last ending."""

    def __init__(self, game, mark=1):
        self.mark, self.memory_size = mark, 3 + game.observation_size

    def act_with_memory(self, observations, masks, rng, memory):
        memory = memory.copy()
        memory[:, 0] = self.mark
        memory[:, 1] += 1
        return masks.argmax(axis=1), memory

    def see_ending(self, observations, masks, rng, memory):
        assert masks.all()
        return np.hstack([memory[:, :2], memory[:, 2:3] + 1, observations])
