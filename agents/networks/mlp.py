"""A trained feed-forward network, played in NumPy."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...envs.engine.game import Game
from . import layers as dense
from .base import FeedForward, encoder_for, own_layers
from .layers import Layer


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


class Network(FeedForward):
    """A feed-forward policy, played in NumPy.

    Args:
        game: The game that it plays.
        layers: From the observation to one logit an action.
        activation: After every layer but the last: relu, tanh, leaky_relu, elu or silu.
        reads_mask: Whether its input is the mask and then the observation.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        normaliser: What is done to the input first.
        critic: Layers with the same activation, from the observation as it is to one value.
        encoded: Whether the layers read the features of `game.encoder`, and give its outputs; or
            the name of another of `game.encoders`.

    Raises:
        InputError: If the layers do not fit each other or the game, or are not finite.

    Examples:
        >>> game = envs.load("wizard_race")
        >>> network = agents.Network(game, [agents.Layer(np.zeros((48, 5)), np.arange(5))])
        >>> network.probabilities(np.zeros((1, 48)), np.array([[0, 1, 1, 0, 0]])).tolist()
        [[0.0, 0.0, 1.0, 0.0, 0.0]]
    """

    architecture = "mlp"

    def __init__(
        self,
        game: Game,
        layers: Sequence[Layer],
        activation: str = "relu",
        *,
        reads_mask: bool = False,
        sample: bool = False,
        normaliser: Normaliser | None = None,
        critic: Sequence[Layer] = (),
        encoded: bool | str = False,
    ) -> None:
        super().__init__(game)
        self.encoder = encoder_for(self.game, encoded)
        self.layers, self.critic = own_layers(layers), own_layers(critic)
        self.activation, self.reads_mask, self.sample = activation, bool(reads_mask), sample
        self.normaliser = normaliser and Normaliser(*map(dense.as_floats, normaliser))
        if self.layers:  # they may be filled in later
            self.check()

    def check(self) -> None:
        """Raise unless the parts fit each other and the game, and all their values are finite."""
        self._check_shapes()
        dense.check_finite(self.layers)
        self.critic_seats = dense.seats_read_by(self.encoder, self.critic)
        if self.normaliser is not None:
            mean, deviation, clip = self.normaliser
            if not (
                np.isfinite(mean) & np.isfinite(deviation) & (deviation > 0) & (clip > 0)
            ).all():
                raise InputError("its normaliser needs finite means and positive deviations")

    def tensors(self) -> dict[str, Array]:
        """All its numbers, by the names that its file gives them."""
        scaling = {} if self.normaliser is None else self.normaliser._asdict()
        return {
            **dense.layer_tensors(self.layers, "layers"),
            **{f"input.{name}": part for name, part in scaling.items()},
            **dense.layer_tensors(self.critic, "critic"),
        }

    def options(self) -> dict[str, Any]:
        """What its file must say beside those."""
        return {"activation": self.activation, "reads_mask": self.reads_mask, **super().options()}

    def _actor(self, observations: Array, masks: Array, memory: None) -> tuple[Array, None]:
        self._check_shapes()  # `layers` is a plain list, which may have been changed
        inputs = np.hstack([masks, observations]) if self.reads_mask else observations
        if self.normaliser is not None:
            mean, deviation, clip = self.normaliser
            inputs = np.clip((inputs - mean) / deviation, -clip, clip)
        return dense.run_layers(self.layers, self.activation, inputs), None

    def _critic(self, observations: Array, masks: Array, memory: None) -> Array:
        return dense.run_layers(self.critic, self.activation, observations)[:, 0]

    def _check_shapes(self) -> None:
        encoder = self.encoder
        if self.activation not in dense.ACTIVATIONS:
            raise InputError(f"unknown activation {brief(self.activation)}")
        width = encoder.size + encoder.num_actions * self.reads_mask
        if any(part.shape != (width,) for part in self.normaliser or ()):
            raise InputError(f"its normaliser must have {width} values of each kind")
        dense.check_shapes(self.game, self.layers, width, encoder.num_actions)
