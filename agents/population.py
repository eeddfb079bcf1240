"""Several agents that stand as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from .interface import can_act, has_memory


class Population:
    """An agent that is one of its members, drawn afresh for each seat and game.

    A folder from `train --seeds` loads as one. Where partners are drawn one kind a game, all the
    other seats get the same member.

    Args:
        members: The agents.

    Raises:
        InputError: If there are none, or one is no agent.

    Examples:
        >>> bots = [agents.load(name, "alfea") for name in ("greedy", "polite")]
        >>> evaluation.match("alfea", agents.Population(bots), games=100).labels[0]
        'Population'
    """

    def __init__(self, members: Sequence[Any]) -> None:
        self.members = list(members)
        if not self.members or not all(map(can_act, self.members)):
            raise InputError("a population needs at least one member, and each must be an agent")
        sizes = [one.memory_size for one in self.members if has_memory(one)]
        self.memory_size = 1 + max(sizes, default=0)

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        """The memory holds the member's number, counted from 1, and then that member's own."""
        memory, actions = memory.copy(), np.zeros(len(masks), np.int64)
        fresh = memory[:, 0] == 0
        memory[fresh, 0] = 1 + rng.integers(len(self.members), size=fresh.sum())
        for number, member in enumerate(self.members, start=1):
            if not len(rows := np.flatnonzero(memory[:, 0] == number)):
                continue
            if has_memory(member):
                own = rows, slice(1, 1 + member.memory_size)
                actions[rows], memory[own] = member.act_with_memory(
                    observations[rows], masks[rows], rng, memory[own]
                )
            else:
                actions[rows] = member.act(observations[rows], masks[rows], rng)
        return actions, memory


def as_one(members: Sequence[Any]) -> Any:
    """The reverse of `members_of`."""
    return members[0] if len(members) == 1 else Population(members)


def members_of(agent: Any) -> list[Any]:
    """Those of a population, or else the agent itself."""
    return agent.members if isinstance(agent, Population) else [agent]
