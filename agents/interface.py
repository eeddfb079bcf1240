"""What an agent is, and the base of those that can say their probabilities."""

import os
from abc import ABC, abstractmethod
from typing import Protocol, TypeGuard

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..envs.jit.compiler import kernel

_PENALTIES = np.array([-np.inf, 0.0])  # for an illegal action, and a legal one


class Agent(Protocol):
    """Any object with `act` is an agent. It needs no base class.

    It may also have `probabilities(observations, masks)`, which exact evaluation uses. An agent
    with memory has `memory_size` and `act_with_memory(observations, masks, rng, memory)` in place
    of `act`: `memory` is (n, memory_size) float32, zero at the start of a game, and the method
    returns the actions and the new memory. In a [series](../series.md) the memory goes on, and the
    method is also called with each game's last observation, unless the agent has `see_ending`.

    Examples:
        >>> class Lowest:
        ...     def act(self, observations, masks, rng):
        ...         return masks.argmax(axis=1)
        >>> evaluation.match("wizard_race", [Lowest(), "random"], games=100).games
        100
    """

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        """Choose in many games at once.

        Args:
            observations: (n, size) float32, one row for each seat that is to choose.
            masks: (n, actions) bool, true for the legal actions.
            rng: The only randomness to use, if results are to be repeatable.

        Returns:
            (n,) integers, each a legal action.
        """


class AgentWithMemory(Protocol):
    memory_size: int

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]: ...


def has_memory(agent: object) -> TypeGuard[AgentWithMemory]:
    return hasattr(agent, "act_with_memory")


def can_act(agent: object) -> bool:
    return hasattr(agent, "act") or has_memory(agent)


class Policy(ABC):
    """The base of an agent that draws its action from probabilities. Override `distribution`.

    Args:
        game: The game that it plays.

    Examples:
        >>> class Uniform(agents.Policy):
        ...     def distribution(self, observations, masks):
        ...         return masks / masks.sum(axis=1, keepdims=True)
        >>> round(evaluation.exploit("alfea_mini", Uniform(envs.load("alfea_mini"))).nash_conv, 4)
        0.3111
    """

    def __init__(self, game: registry.GameLike) -> None:
        self.game = registry.load(game) if isinstance(game, str | os.PathLike) else game

    def probabilities(self, observations: Array, masks: Array) -> Array:
        """(n, actions) float64 probabilities: zero for illegal actions, and summing to 1.

        Raises:
            InputError: If an array is misshapen, an observation is not finite or a mask is empty.
        """
        observations, masks = checked_rows(self.game, observations, masks)
        only_actions(masks)  # refuses an empty mask
        return self.distribution(observations, masks)

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        """(n,) actions, drawn from `probabilities` with `rng`."""
        observations, masks = checked_rows(self.game, observations, masks)
        actions, open_rows = only_actions(masks)
        if len(open_rows):
            if len(open_rows) < len(masks):
                observations, masks = observations.take(open_rows, 0), masks.take(open_rows, 0)
            actions[open_rows] = self._choose(observations, masks, rng)
        return actions

    @abstractmethod
    def distribution(self, observations: Array, masks: Array) -> Array:
        """Override this: (n, actions) probabilities, for rows that have been checked."""

    def _choose(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        return sample_actions(self.distribution(observations, masks), masks, rng)


class Scorer(Policy):
    """The base of an agent that plays its best-scoring legal action. Override `scores`.

    Ties are broken uniformly, so it has exact probabilities too.

    Args:
        game: The game that it plays.

    Examples:
        >>> class Highest(agents.Scorer):
        ...     def scores(self, observations, masks):
        ...         return np.broadcast_to(np.arange(masks.shape[1]), masks.shape)
        >>> game = envs.load("wizard_race")
        >>> evaluation.match(game, [Highest(game), "greedy"], games=100).labels
        ['Highest', 'greedy']
    """

    @abstractmethod
    def scores(self, observations: Array, masks: Array) -> Array:
        """Override this: (n, actions) scores. Those of illegal actions are ignored."""

    def distribution(self, observations: Array, masks: Array) -> Array:
        """Equal shares for the legal actions that score best."""
        shares = _checked_table("scores", self.scores(observations, masks), masks, copy=True)
        if (row := _share_among_best(shares, masks)) >= 0:
            raise InputError(f"the scores of the legal actions in row {row} are all NaN")
        return shares


class Random(Scorer):
    """Uniform over the legal actions."""

    def scores(self, observations: Array, masks: Array) -> Array:
        return np.zeros(masks.shape)


def checked_rows(game: Game, observations: Array, masks: Array) -> tuple[Array, Array]:
    """Contiguous float32 observations and bool masks, of the shapes that `game` has."""
    observations = np.require(observations, np.float32, ("C", "A", "W"))
    masks = np.require(masks, np.bool_, ("C", "A", "W"))
    rows = len(masks) if masks.ndim else 0
    wanted = (rows, game.observation_size), (rows, game.num_actions)
    if (observations.shape, masks.shape) != wanted:
        raise InputError(
            f"{game.label} needs observations of shape (n, {game.observation_size}) and masks of "
            f"shape (n, {game.num_actions}), not {observations.shape} and {masks.shape}"
        )
    if not np.isfinite(observations).all():
        row = np.isfinite(observations).all(axis=1).argmin()
        raise InputError(f"the observation in row {row} holds NaN or infinity")
    return observations, masks


def sample_actions(probabilities: Array, masks: Array, rng: np.random.Generator) -> Array:
    """With one random number a row."""
    actions, shares = (
        np.empty(len(masks), np.int64),
        _checked_table("probabilities", probabilities, masks),
    )
    _sample(shares, masks, rng.random(len(masks)), actions)
    if (actions < 0).any():
        raise InputError(f"the probabilities of row {actions.argmin()} allow no legal action")
    return actions


def _checked_table(what: str, values: Array, masks: Array, copy: bool | None = None) -> Array:
    table = np.array(values, np.float64, order="C", copy=copy)
    if table.shape != masks.shape:
        raise InputError(f"{what} must have the masks' shape {masks.shape}, not {table.shape}")
    return table


def only_actions(masks: Array) -> tuple[Array, Array]:
    """The action of each row that has just one, and the indices of the other rows."""
    actions, counts = np.empty((2, len(masks)), np.int64)
    _count_choices(masks, actions, counts)
    if not counts.all():
        raise InputError(f"the mask in row {counts.argmin()} allows no action")
    return actions, np.flatnonzero(counts > 1)


@kernel
def _count_choices(masks: Array, actions: Array, counts: Array) -> None:
    for row in range(len(masks)):
        count = total = 0
        for action in range(masks.shape[1]):
            count += masks[row, action]
            total += masks[row, action] * action
        actions[row], counts[row] = total, count


@kernel
def _share_among_best(scores: Array, masks: Array) -> int:
    """Returns the first row with no best action, or -1."""
    for row in range(len(masks)):
        best, ties = -np.inf, 0
        for action in range(masks.shape[1]):
            # Sums and comparisons, as branches on a mask would be guessed wrong.
            scores[row, action] = score = scores[row, action] + _PENALTIES[masks[row, action] & 1]
            best = score if score > best else best
        for action in range(masks.shape[1]):
            ties += (scores[row, action] == best) & masks[row, action]
        if not ties:
            return row
        share = 1.0 / ties
        for action in range(masks.shape[1]):
            scores[row, action] = share * ((scores[row, action] == best) & masks[row, action])
    return -1


@kernel
def _sample(probabilities: Array, masks: Array, uniforms: Array, actions: Array) -> None:
    for row in range(len(actions)):
        left, chosen = uniforms[row], -1
        for action in range(probabilities.shape[1]):
            # The last possible action takes whatever rounding leaves over.
            possible = (probabilities[row, action] > 0) & masks[row, action]
            chosen = action if (left >= 0) & possible else chosen
            left -= probabilities[row, action]
        actions[row] = chosen
