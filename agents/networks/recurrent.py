"""A trained policy network with memory, played in NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..interface import checked_rows, only_actions
from .mlp import Layer, Network

_GATES = 3  # reset, update and new, in torch's order
_ROWS_AT_ONCE = 1024  # so that the gates stay in the processor's cache


class RecurrentNetwork:
    """A GRU that reads each observation, and ReLU layers that read both it and the GRU's state.

    A move that leaves no choice does not change the memory, as training may skip such moves.

    Args:
        game: The game that it plays.
        cell: The GRU's two layers, from the observation and from the memory to its three gates,
            which are in the order of `torch.nn.GRUCell`.
        layers: From the observation, with the new memory after it, to one logit an action.
        sample: Whether it draws its action. By default it plays the likeliest legal one.

    Raises:
        InputError: If the layers do not fit each other or the game, or are not finite.

    Examples:
        >>> blank = lambda inputs, size: agents.Layer(np.zeros((inputs, size)), np.zeros(size))
        >>> cell, layers = [blank(48, 3 * 8), blank(8, 3 * 8)], [blank(48 + 8, 5)]
        >>> agents.RecurrentNetwork(envs.load("wizard_race"), cell, layers).memory_size
        8
    """

    _as_loaded: tuple[str | None, dict[str, Any]] | None = None  # its digest and origin then

    def __init__(
        self, game: Game, cell: Sequence[Layer], layers: Sequence[Layer], *, sample: bool = False
    ) -> None:
        self.game, self.sample = registry.load(game), sample
        self.cell = [
            Layer(*(np.array(part, np.float32, order="C") for part in one)) for one in cell
        ]
        self.memory_size = self.cell[-1].bias.size // _GATES if self.cell else 0
        self._check_cell()
        self._head = _Head(game, layers, self.memory_size)

    @property
    def layers(self) -> list[Layer]:
        """Those after the GRU."""
        return self._head.layers

    def check(self) -> None:
        """Raise unless the parts fit each other and the game, and all their values are finite."""
        self._check_cell()
        self._head.check()

    def probabilities_with_memory(
        self, observations: Array, masks: Array, memory: Array
    ) -> tuple[Array, Array]:
        """(n, actions) probabilities, and the memory that it would have after any of them."""
        inputs, masks, memory = self._read(observations, masks, memory)
        return self._head.distribution(inputs, masks), memory

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        """(n,) actions, and the new (n, memory_size) memory."""
        inputs, masks, memory = self._read(observations, masks, memory)
        return self._head._choose(inputs, masks, rng) if len(masks) else np.zeros(0, int), memory

    def _read(self, observations: Array, masks: Array, memory: Array) -> tuple[Array, Array, Array]:
        """What the head takes, the checked masks, and the new memory."""
        observations, masks = checked_rows(self.game, observations, masks)
        if np.shape(memory) != (wanted := (len(masks), self.memory_size)):
            raise InputError(f"memory must have the shape {wanted}, not {np.shape(memory)}")
        memory, (_, open_rows) = np.array(memory, np.float32), only_actions(masks)
        for first in range(0, len(open_rows), _ROWS_AT_ONCE):
            rows = open_rows[first : first + _ROWS_AT_ONCE]
            memory[rows] = self._advance(observations.take(rows, 0), memory.take(rows, 0))
        self._head.sample = self.sample
        return np.hstack([observations, memory]), masks, memory

    def _advance(self, observations: Array, memory: Array) -> Array:
        seen, kept = (
            values @ weight + bias
            for values, (weight, bias) in zip((observations, memory), self.cell, strict=True)
        )
        size = self.memory_size
        gates = 0.5 + 0.5 * np.tanh(0.5 * (seen[:, : 2 * size] + kept[:, : 2 * size]))  # sigmoid
        new = np.tanh(seen[:, 2 * size :] + gates[:, :size] * kept[:, 2 * size :])
        return np.asarray(new + gates[:, size:] * (memory - new))

    def _check_cell(self) -> None:
        gates = _GATES * self.memory_size
        wanted = [
            [(inputs, gates), (gates,)] for inputs in (self.game.observation_size, self.memory_size)
        ]
        if (found := [[part.shape for part in layer] for layer in self.cell]) != wanted:
            raise InputError(f"its GRU has the shapes {found}, but here it needs {wanted}")
        if not all(np.isfinite(part).all() for layer in self.cell for part in layer):
            raise InputError("its GRU holds values that are not finite")


class _Head(Network):
    """A network whose input is longer than an observation."""

    def __init__(self, game: Game, layers: Sequence[Layer], memory_size: int) -> None:
        self._memory_size = memory_size
        super().__init__(game, layers)
        self.check()

    def _input_size(self) -> int:
        return self.game.observation_size + self._memory_size


AnyNetwork = Network | RecurrentNetwork
