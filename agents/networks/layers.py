"""Stacks of dense layers, run in NumPy."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, errors_in
from ...envs.engine.game import Game
from ...envs.jit.compiler import kernel
from ...envs.traits.encoding import Encoder

# Each works in place. ReLU, which we train with, has a kernel of its own.
_OTHER_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": lambda x: np.tanh(x, out=x),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x, out=x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0)), out=x),
    "silu": lambda x: np.multiply(x, 0.5 + 0.5 * np.tanh(x / 2), out=x),
}
ACTIVATIONS = ("relu", *_OTHER_ACTIVATIONS)
ROWS_AT_ONCE = 1024  # so that the hidden layers stay in the processor's cache


class Layer(NamedTuple):
    """One dense layer of a `Network`.

    Attributes:
        weight: (inputs, outputs), the transpose of torch's.
        bias: (outputs,).

    Examples:
        >>> agents.load("champion", "alfea").layers[0].weight.shape
        (97, 128)
    """

    weight: Array
    bias: Array


def run_layers(layers: Sequence[Layer], activation: str, inputs: Array) -> Array:
    outputs = np.empty((len(inputs), len(layers[-1].bias)), np.float32)
    for first in range(0, len(inputs), ROWS_AT_ONCE):
        values = inputs[first : first + ROWS_AT_ONCE]
        for weight, bias in layers[:-1]:
            values = values @ weight
            if activation == "relu":
                _add_and_rectify(values, bias)
            else:
                _OTHER_ACTIVATIONS[activation](np.add(values, bias, out=values))
        np.matmul(values, layers[-1].weight, out=outputs[first : first + ROWS_AT_ONCE])
    outputs += layers[-1].bias
    return outputs


def check_shapes(game: Game, layers: Sequence[Layer], inputs: int, outputs: int) -> None:
    width = inputs
    for index, (weight, bias) in enumerate(layers):
        if weight.ndim != 2 or weight.shape[0] != width:
            raise InputError(
                f"layer {index} has shape {weight.shape}, but for {game.label} with these "
                f"settings it must take {width} inputs"
            )
        width = weight.shape[1]
        if bias.shape != (width,):
            raise InputError(f"layer {index} has {width} units, but biases of {bias.shape}")
    if width != outputs or not layers:
        raise InputError(f"it has {width} outputs, but {game.label} has {outputs}")


def check_finite(layers: Sequence[Layer]) -> None:
    for index, layer in enumerate(layers):
        if not all(np.isfinite(part).all() for part in layer):
            raise InputError(f"layer {index} holds values that are not finite")


def seats_read_by(encoder: Encoder, critic: Sequence[Layer], memory_size: int = 0) -> int:
    """Check a critic, and say how many seats' observations it reads: none, its own or all."""
    if not critic:
        return 0
    game = encoder.game
    widest = game.num_players * encoder.size + memory_size
    seats = game.num_players if critic[0].weight.shape[:1] == (widest,) else 1
    with errors_in("its critic, which must give one value"):
        check_shapes(game, critic, seats * encoder.size + memory_size, 1)
        check_finite(critic)
    return seats


def as_layers(layers: Sequence[Layer]) -> list[Layer]:
    return [Layer(*map(as_floats, layer)) for layer in layers]


def as_floats(values: Array) -> Array:
    if np.iscomplexobj(values):
        raise InputError("weights must be real numbers")
    with np.errstate(over="ignore"):
        return np.array(values, np.float32, order="C")


def layer_tensors(layers: Sequence[Layer], prefix: str) -> dict[str, Array]:
    return {
        f"{prefix}.{index}.{part}": tensor
        for index, layer in enumerate(layers)
        for part, tensor in layer._asdict().items()
    }


def layers_in(tensors: Mapping[str, Array], prefix: str) -> list[Layer]:
    count = sum(name.startswith(f"{prefix}.") for name in tensors) // len(Layer._fields)
    return [
        Layer(*(tensors[f"{prefix}.{index}.{part}"] for part in Layer._fields))
        for index in range(count)
    ]


@kernel
def _add_and_rectify(values: Array, bias: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            values[row, unit] = max(values[row, unit] + bias[unit], np.float32(0))
