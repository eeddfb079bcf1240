"""Agents as users would write them, importable by workers too."""

import numpy as np


class Lowest:
    def __init__(self, game=None):
        pass

    def act(self, observations, masks, rng):
        return masks.argmax(axis=1)


class Highest(Lowest):
    def act(self, observations, masks, rng):
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


class Dicey(Lowest):
    def __init__(self, game=None, share=1.0):
        self.share = share

    def act(self, observations, masks, rng):
        drawn = (masks * rng.random(masks.shape)).argmax(axis=1)
        return np.where(rng.random(len(masks)) < self.share, drawn, masks.argmax(axis=1))


class Alternating:
    """Counts its calls, and plays low and high by turns."""

    memory_size = 1

    def __init__(self, game=None):
        self.counts = []

    def act_with_memory(self, observations, masks, rng, memory):
        self.counts.append(memory[:, 0].copy())
        low, high = (agent.act(observations, masks, rng) for agent in (Lowest(), Highest()))
        return np.where(memory[:, 0] % 2, high, low), memory + 1


class FailsLate(Lowest):
    """Raises once it has been called often enough."""

    def __init__(self, game=None, calls=10**9):
        self.calls = calls

    def act(self, observations, masks, rng):
        self.calls -= 1
        if self.calls < 0:
            raise RuntimeError("out of ideas")
        return super().act(observations, masks, rng)


class Talkative(Lowest):
    def act(self, observations, masks, rng):
        print("thinking")
        return super().act(observations, masks, rng)
