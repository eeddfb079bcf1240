"""A trained policy network, played in NumPy."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...envs.engine.game import Game
from ...envs.jit.compiler import kernel
from ..interface import Policy, checked_rows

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


class Normaliser(NamedTuple):
    """Turns each input of a `Network` into `(input - mean) / deviation`, and clips that.

    Attributes:
        mean: (inputs,).
        deviation: (inputs,), all positive.
        clip: (inputs,). The result is kept between `-clip` and `clip`.

    Examples:
        >>> agents.Normaliser(np.zeros(48), np.ones(48), np.full(48, 10)).mean.shape
        (48,)
    """

    mean: Array
    deviation: Array
    clip: Array


class Network(Policy):
    """A feed-forward policy, played in NumPy.

    Args:
        game: The game that it plays.
        layers: From the observation to one logit an action.
        activation: After every layer but the last: relu, tanh, leaky_relu, elu or silu.
        reads_mask: Whether its input is the mask and then the observation.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        normaliser: What is done to the input first.

    Raises:
        InputError: If the layers do not fit each other or the game, or are not finite.

    Examples:
        >>> game = envs.load("wizard_race")
        >>> network = agents.Network(game, [agents.Layer(np.zeros((48, 5)), np.arange(5))])
        >>> network.probabilities(np.zeros((1, 48)), np.array([[0, 1, 1, 0, 0]])).tolist()
        [[0.0, 0.0, 1.0, 0.0, 0.0]]
    """

    _as_loaded: tuple[str | None, dict[str, Any]] | None = None  # its digest and origin then

    def __init__(
        self,
        game: Game,
        layers: Sequence[Layer],
        activation: str = "relu",
        *,
        reads_mask: bool = False,
        sample: bool = False,
        normaliser: Normaliser | None = None,
    ) -> None:
        super().__init__(game)
        self.layers = [Layer(*map(_as_floats, layer)) for layer in layers]
        self.activation, self.reads_mask, self.sample = activation, bool(reads_mask), sample
        self.normaliser = normaliser and Normaliser(*map(_as_floats, normaliser))
        if self.layers:  # they may be filled in later
            self.check()

    def check(self) -> None:
        """Raise unless the parts fit each other and the game, and all their values are finite."""
        self._check_shapes()
        for index, layer in enumerate(self.layers):
            if not all(np.isfinite(part).all() for part in layer):
                raise InputError(f"layer {index} holds values that are not finite")
        if self.normaliser is not None:
            mean, deviation, clip = self.normaliser
            if not (
                np.isfinite(mean) & np.isfinite(deviation) & (deviation > 0) & (clip > 0)
            ).all():
                raise InputError("its normaliser needs finite means and positive deviations")

    def logits(self, observations: Array, masks: Array) -> Array:
        """(n, actions) float32 outputs, with those of illegal actions left in."""
        return self._logits(*checked_rows(self.game, observations, masks))

    def _logits(self, observations: Array, masks: Array) -> Array:
        self._check_shapes()  # `layers` is a plain list, which may have been changed
        inputs = np.hstack([masks, observations]) if self.reads_mask else observations
        if self.normaliser is not None:
            mean, deviation, clip = self.normaliser
            inputs = np.clip((inputs - mean) / deviation, -clip, clip)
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

    def distribution(self, observations: Array, masks: Array) -> Array:
        """All on the likeliest legal action, or with `sample` the softmax of the legal ones."""
        with np.errstate(over="ignore", invalid="ignore"):
            logits = self._logits(observations, masks)
        if not np.isfinite(logits).all():
            raise InputError("the network's output is not finite: its weights or inputs are huge")
        probabilities = np.zeros(masks.shape)
        _fill_probabilities(logits, masks, bool(self.sample), probabilities)
        return probabilities

    def _input_size(self) -> int:
        return self.game.observation_size + self.game.num_actions * self.reads_mask

    def _check_shapes(self) -> None:
        game = self.game
        if self.activation not in ACTIVATIONS:
            raise InputError(f"unknown activation {brief(self.activation)}")
        width = self._input_size()
        if any(part.shape != (width,) for part in self.normaliser or ()):
            raise InputError(f"its normaliser must have {width} values of each kind")
        for index, (weight, bias) in enumerate(self.layers):
            if weight.ndim != 2 or weight.shape[0] != width:
                raise InputError(
                    f"layer {index} has shape {weight.shape}, but for {game.label} with these "
                    f"settings it must take {width} inputs"
                )
            width = weight.shape[1]
            if bias.shape != (width,):
                raise InputError(f"layer {index} has {width} units, but biases of {bias.shape}")
        if width != game.num_actions or not self.layers:
            raise InputError(f"it has {width} outputs, but {game.label} has {game.num_actions}")


def _as_floats(values: Array) -> Array:
    if np.iscomplexobj(values):
        raise InputError("weights must be real numbers")
    with np.errstate(over="ignore"):
        return np.array(values, np.float32, order="C")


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
