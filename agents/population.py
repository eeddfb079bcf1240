"""Several agents that stand as one."""

import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, brief
from .asked_rows import AskedRows
from .interface import Agent, can_act, has_memory
from .series import OneOfMany, after_ending, wiped

_HEAVIEST = 1e30  # so that the sum of many is finite


class Population(OneOfMany):
    """An agent that is one of its members, drawn afresh for each seat and game, or series.

    A folder from `train --seeds` loads as one. Where partners are drawn one kind a game, all the
    other seats get the same member.

    Args:
        members: The agents, or `{agent: weight}`.
        weights: How often each is drawn, in any unit. By default all are drawn alike.

    Attributes:
        weights: Those that were given, scaled to sum to 1, or None.

    Raises:
        InputError: If there are no members, or one is no agent. If the weights are not one for
            each member, or one is negative or not finite, or all are zero.

    Examples:
        >>> bots = [agents.load(name, "alfea") for name in ("greedy", "polite")]
        >>> evaluation.match("alfea", agents.Population(bots), games=100).labels[0]
        'Population'
        >>> agents.Population(bots, weights=[3, 1]).weights
        [0.75, 0.25]
    """

    def __init__(self, members: Iterable[Any], weights: Iterable[float] | None = None) -> None:
        self.members = list(members)
        if isinstance(members, Mapping) and weights is None:
            weights = members.values()
        if not self.members or not all(map(can_act, self.members)):
            raise InputError(
                "a population needs at least one member, and each must be an agent. "
                "`agents.load` makes one from a name"
            )
        self.weights = None if weights is None else checked_weights(weights, len(self.members))
        sizes = [one.memory_size for one in self.members if has_memory(one)]
        self.memory_size = 1 + max(sizes, default=0)

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        """The memory holds the member's number, counted from 1, and then that member's own."""
        memory, actions = self._with_members(memory, rng), np.zeros(len(masks), np.int64)
        for member, rows, own in self._playing(memory):
            with AskedRows(rows):
                if has_memory(member):
                    actions[rows], memory[own] = member.act_with_memory(
                        observations[rows], masks[rows], rng, memory[own]
                    )
                else:
                    actions[rows] = member.act(observations[rows], masks[rows], rng)
        return actions, memory

    def see_ending(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> Array:
        """The memory after a game of a series. Only members that have one are shown the ending."""
        memory = self._with_members(memory, rng)
        for member, rows, own in self._playing(memory):
            if has_memory(member):
                memory[own] = after_ending(
                    member, observations[rows], masks[rows], rng, memory[own]
                )
        return memory

    def wiped(self, memory: Array) -> Array:
        """The memory of the same members at the start of a game."""
        memory = memory.copy()
        for member, _, own in self._playing(memory):
            memory[own] = wiped(member, memory[own])
        return memory

    def _with_members(self, memory: Array, rng: np.random.Generator) -> Array:
        memory, fresh = memory.copy(), memory[:, 0] == 0
        memory[fresh, 0] = 1 + rng.choice(len(self.members), fresh.sum(), p=self.weights)
        return memory

    def _playing(self, memory: Array) -> Iterator[tuple[Any, Array, tuple[Array, slice]]]:
        """Each member that has rows, those rows, and the place of its own memory."""
        for number, member in enumerate(self.members, start=1):
            if len(rows := np.flatnonzero(memory[:, 0] == number)):
                size = member.memory_size if has_memory(member) else 0
                yield member, rows, (rows, slice(1, 1 + size))


def checked_weights(weights: Any, members: int) -> list[float]:
    """Scaled to sum to 1."""
    try:
        listed = None if isinstance(weights, str | Mapping) else list(weights)
    except TypeError:
        listed = None
    if listed is None or len(listed) != members:
        raise InputError(
            f"weights must list one number for each of the {members} members, not {brief(weights)}"
        )
    for weight in listed:
        if not (is_weight(weight) and 0 <= weight <= _HEAVIEST):
            raise InputError(
                f"each weight must be a number from 0 to 1e30, such as 0.75, not {brief(weight)}"
            )
    if not (total := math.fsum(listed)):
        raise InputError("at least one weight must be above 0")
    return [float(weight) / total for weight in listed]


def is_weight(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_one(members: Sequence[Any]) -> Any:
    """The reverse of `members_of`."""
    return members[0] if len(members) == 1 else Population(members)


def members_of(agent: object) -> list[Any]:
    """Those of a population, or else the agent itself."""
    return agent.members if isinstance(agent, Population) else [agent]


def shares_of(agent: object) -> list[float] | None:
    """Of `members_of(agent)`, if it has any."""
    return agent.weights if isinstance(agent, Population) else None


def is_weighted(agent: object) -> bool:
    """Whether it is a population with weights, or holds one."""
    return isinstance(agent, Population) and bool(
        agent.weights or any(map(is_weighted, agent.members))
    )


def chances_of(agent: Agent) -> list[tuple[Agent, float]]:
    """Each single agent that it may turn out to be, through populations within, and how often."""
    if not isinstance(agent, Population):
        return [(agent, 1.0)]
    weights = agent.weights or [1 / len(agent.members)] * len(agent.members)
    return [
        (single, weight * chance)
        for member, weight in zip(agent.members, weights, strict=True)
        for single, chance in (chances_of(member) if weight else ())
    ]
