"""A trained network with memory, played in NumPy."""

from collections.abc import Sequence

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..interface import only_actions
from . import layers as dense
from .base import Recurrent, encoder_for, own_layers
from .layers import ROWS_AT_ONCE, Layer

_GATES = 3  # reset, update and new, in torch's order


class RecurrentNetwork(Recurrent):
    """A GRU that reads each observation, and ReLU layers that read both it and the GRU's state.

    A move that leaves no choice does not change the memory, as training may skip such moves.

    Args:
        game: The game that it plays.
        cell: The GRU's two layers, from the observation and from the memory to its three gates,
            which are in the order of `torch.nn.GRUCell`.
        layers: From the observation, with the new memory after it, to one logit an action.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        critic: From the same inputs as `layers` to one value.
        encoded: Whether the layers read the features of `game.encoder`, and give its outputs; or
            the name of another of `game.encoders`.

    Raises:
        InputError: If the layers do not fit each other or the game, or are not finite.

    Examples:
        >>> blank = lambda inputs, size: agents.Layer(np.zeros((inputs, size)), np.zeros(size))
        >>> cell, layers = [blank(48, 3 * 8), blank(8, 3 * 8)], [blank(48 + 8, 5)]
        >>> agents.RecurrentNetwork(envs.load("wizard_race"), cell, layers).memory_size
        8
    """

    architecture = "gru"

    def __init__(
        self,
        game: Game,
        cell: Sequence[Layer],
        layers: Sequence[Layer],
        *,
        sample: bool = False,
        critic: Sequence[Layer] = (),
        encoded: bool | str = False,
    ) -> None:
        self.game, self.sample = registry.load(game), sample
        self.encoder = encoder_for(self.game, encoded)
        self.cell, self._layers, self.critic = map(own_layers, (cell, layers, critic))
        self.memory_size = self.cell[-1].bias.size // _GATES if self.cell else 0
        self.check()

    @property
    def layers(self) -> list[Layer]:
        """Those after the GRU."""
        return self._layers

    def check(self) -> None:
        """Raise unless the parts fit each other and the game, and all their values are finite."""
        self._check_cell()
        self._check_shapes()
        dense.check_finite(self.layers)
        self.critic_seats = dense.seats_read_by(self.encoder, self.critic, self.memory_size)

    def tensors(self) -> dict[str, Array]:
        """All its numbers, by the names that its file gives them."""
        return {
            **dense.layer_tensors(self.layers, "layers"),
            **dense.layer_tensors(self.cell, "cell"),
            **dense.layer_tensors(self.critic, "critic"),
        }

    def _actor(self, observations: Array, masks: Array, memory: Array) -> tuple[Array, Array]:
        self._check_shapes()  # `layers` is a plain list, which may have been changed
        memory = self._remember(observations, masks, memory)
        return dense.run_layers(self.layers, "relu", np.hstack([observations, memory])), memory

    def _critic(self, observations: Array, masks: Array, memory: Array) -> Array:
        own, others = np.hsplit(observations, [self.encoder.size])
        inputs = np.hstack([own, self._remember(own, masks, memory), others])
        return dense.run_layers(self.critic, "relu", inputs)[:, 0]

    def _remember(self, observations: Array, masks: Array, memory: Array) -> Array:
        memory, (_, open_rows) = memory.copy(), only_actions(masks)
        for first in range(0, len(open_rows), ROWS_AT_ONCE):
            rows = open_rows[first : first + ROWS_AT_ONCE]
            memory[rows] = self._advance(observations.take(rows, 0), memory.take(rows, 0))
        return memory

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
        wanted = [[(inputs, gates), (gates,)] for inputs in (self.encoder.size, self.memory_size)]
        if (found := [[part.shape for part in layer] for layer in self.cell]) != wanted:
            raise InputError(f"its GRU has the shapes {found}, but here it needs {wanted}")
        if not all(np.isfinite(part).all() for layer in self.cell for part in layer):
            raise InputError("its GRU holds values that are not finite")

    def _check_shapes(self) -> None:
        inputs = self.encoder.size + self.memory_size
        dense.check_shapes(self.game, self.layers, inputs, self.encoder.num_actions)
