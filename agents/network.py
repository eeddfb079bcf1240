"""A trained policy network, played in NumPy."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..envs.compiler import Array, kernel
from ..envs.game import Game
from .interface import Policy

# Each works in place. ReLU, which we train with, has a kernel of its own.
_OTHER_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": lambda x: np.tanh(x, out=x),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x, out=x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0)), out=x),
    "silu": lambda x: np.multiply(x, 0.5 + 0.5 * np.tanh(x / 2), out=x),
}
ACTIVATIONS = ("relu", *_OTHER_ACTIVATIONS)
_ROWS_AT_ONCE = 1024  # so that the hidden layers stay in the processor's cache


class Layer(NamedTuple):
    weight: Array  # (inputs, outputs)
    bias: Array


class Network(Policy):
    """Plays its most likely legal action, or with `sample` draws one.

    With `reads_mask` its input is the mask and then the observation.
    """

    def __init__(
        self,
        game: Game,
        layers: Sequence[Layer],
        activation: str = "relu",
        *,
        reads_mask: bool = False,
        sample: bool = False,
    ) -> None:
        super().__init__(game)
        self.layers = [
            Layer(*(np.array(part, np.float32, order="C") for part in layer)) for layer in layers
        ]
        self.activation, self.reads_mask, self.sample = activation, reads_mask, sample

    def logits(self, observations: Array, masks: Array) -> Array:
        inputs = np.hstack([masks, observations]) if self.reads_mask else observations
        logits = np.empty(masks.shape, np.float32)
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            values = inputs[first : first + _ROWS_AT_ONCE]
            for weight, bias in self.layers[:-1]:
                values = values @ weight
                if self.activation == "relu":
                    _add_and_rectify(values, bias)
                else:
                    _OTHER_ACTIVATIONS[self.activation](np.add(values, bias, out=values))
            np.matmul(values, self.layers[-1].weight, out=logits[first : first + _ROWS_AT_ONCE])
        logits += self.layers[-1].bias
        return logits

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        probabilities = np.zeros(masks.shape)
        _fill_probabilities(self.logits(observations, masks), masks, self.sample, probabilities)
        return probabilities


@kernel
def _add_and_rectify(values: Array, bias: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            values[row, unit] = max(values[row, unit] + bias[unit], np.float32(0))


@kernel
def _fill_probabilities(logits: Array, masks: Array, sample: bool, out: Array) -> None:
    for row in range(len(masks)):
        best = -1
        for action in range(masks.shape[1]):
            if masks[row, action] and (best < 0 or logits[row, action] > logits[row, best]):
                best = action
        if not sample:
            out[row, best] = best >= 0
            continue
        total = 0.0
        for action in range(masks.shape[1]):
            if masks[row, action]:
                out[row, action] = np.exp(logits[row, action] - logits[row, best])
                total += out[row, action]
        for action in range(masks.shape[1]):
            out[row, action] /= total
