"""What becomes of an agent's memory between two games of a series."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..common.arrays import Array


def after_ending(
    agent: Any, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
) -> Any:
    """Its memory once it has seen these last observations. The masks allow every action."""
    if hasattr(agent, "see_ending"):
        return agent.see_ending(observations, masks, rng, memory)
    return agent.act_with_memory(observations, masks, rng, memory)[1]


def wiped(agent: Any, memory: Array) -> Array:
    """(n, size) memory with nothing left of a game. One who was drawn stays who she is."""
    return (
        np.asarray(agent.wiped(memory)) if isinstance(agent, OneOfMany) else np.zeros_like(memory)
    )


class OneOfMany(ABC):
    """An agent that is one of many. Its memory begins with her number, counted from 1."""

    memory_size: int

    @abstractmethod
    def wiped(self, memory: Array) -> Array: ...


class Crowd(OneOfMany):
    """Thousands of `kinds` that play in one call, where a population would need one for each."""

    memory_size, kinds = 1, 1
    guide: Any = None  # a network that they all follow, whose past is then theirs

    @abstractmethod
    def act_as(
        self, kinds: Array, observations: Array, masks: Array, rng: np.random.Generator
    ) -> Array: ...

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        memory, fresh = memory.copy(), memory[:, 0] == 0
        memory[fresh, 0] = 1 + rng.integers(self.kinds, size=fresh.sum())
        kinds = memory[:, 0].astype(np.int64).clip(1, self.kinds) - 1
        return self.act_as(kinds, observations, masks, rng), memory

    def see_ending(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> Array:
        return memory

    def wiped(self, memory: Array) -> Array:
        return memory
