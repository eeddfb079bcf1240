"""What a network reads and writes in place of a game's own observations and actions."""

from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError


class Encoded(NamedTuple):
    features: Array  # (n, size) float32
    outputs: Array | None  # (n, the game's actions): the output that stands for each

    def for_game(self, by_output: Array) -> Array:
        """(n, outputs) values, such as logits, in the order of the game's actions."""
        if self.outputs is None:
            return by_output
        return np.asarray(by_output.take(self._places(by_output.shape[1])))

    def for_network(self, by_action: Array, width: int) -> Array:
        """The reverse, as for masks. An output that stands for no action gets zero."""
        if self.outputs is None:
            return by_action
        by_output = np.zeros((len(by_action), width), by_action.dtype)
        by_output.put(self._places(width), by_action)
        return by_output

    def _places(self, width: int) -> Array:
        """Of the outputs in a flattened (n, width) array, which is quicker to index."""
        assert self.outputs is not None
        return self.outputs + width * np.arange(len(self.outputs))[:, None]


class Encoder:
    """Turns observations into features that are easier to learn from. This base changes nothing.

    A game registers a subclass as its `encoder`, and `game.encoder` is one for its settings. A
    network that was trained on features carries its encoder, so it takes and gives what any agent
    does.

    Args:
        game: The game, with its settings.

    Attributes:
        name: What weight files call it, so a subclass must set it. Any change to the features
            needs a new name.
        size: How many features there are. Set it in `__init__` if it is not the observation's.
        num_actions: How many outputs a network has, likewise.
        portable: Set it if a network that reads these features can play other boards. Training on
            many boards then uses them by default.

    Examples:
        >>> encoder = envs.load("alfea").encoder
        >>> seen = envs.batch_env("alfea", 3).reset().observations[:, 0]
        >>> features, outputs = encoder.encode(seen)
        >>> features.shape, outputs.shape, encoder.num_actions
        ((3, 172), (3, 7), 9)
    """

    name = ""
    portable = False

    def __init__(self, game: Any) -> None:
        self.game = game
        self.size: int = game.observation_size
        self.num_actions: int = game.num_actions

    def encode(self, observations: Array) -> tuple[Array, Array | None]:
        """Override this. It is given any finite (n, observation size) float32 numbers.

        Returns:
            The (n, size) float32 features; and (n, game's actions) integers, the network's output
            that stands for each action, or None if they are the game's own.
        """
        return observations, None

    def outputs_for(self, observations: Array) -> Array | None:
        """The second part of `encode` alone. Override it if that is quicker to work out."""
        return self.encode(self.checked(observations))[1]

    def for_board(self, board: Any) -> "Encoder":
        """Its like for other settings of its game, or an `InputError` if that has other sizes."""
        other: Encoder = board.encoders[self.name] if self.name else Encoder(board)
        if (other.size, other.num_actions) != (self.size, self.num_actions):
            raise InputError(
                f"a network for {self.game.in_words()} cannot play {board.in_words()}: it has "
                f"{self.size} inputs and {self.num_actions} outputs, not {other.size} and "
                f"{other.num_actions}. {cure_for_sizes(self.game, board)}"
            )
        return other

    def checked(self, observations: Array) -> Array:
        """The observations as kernels take them, or an `InputError` if they are misshapen."""
        seen = np.require(observations, np.float32, ("C", "A", "W"))
        if seen.shape[1:] != (size := self.game.observation_size,):
            raise InputError(f"observations must have the shape (n, {size}), not {seen.shape}")
        return seen

    def encoded(self, observations: Array) -> Encoded:
        """`encode`, for rows that may hold several seats' observations. The first seat acts."""
        seats = observations.shape[1] // self.game.observation_size
        rows = np.require(observations, np.float32, ("C", "A", "W"))
        features, outputs = self.encode(rows.reshape(-1, self.game.observation_size))
        features = features.reshape(len(observations), seats * self.size)
        return Encoded(features, None if outputs is None else outputs[::seats])

    def check(self, observations: Array) -> None:
        """Raise an `InputError` unless `encode` keeps to its terms for these observations."""
        who, rows = type(self).__name__, len(observations)
        found: Any = self.encode(self.checked(observations))
        if not (isinstance(found, tuple) and len(found) == 2):
            raise InputError(f"{who}.encode must return (features, outputs or None)")
        features, outputs = np.asarray(found[0]), found[1]
        if features.shape != (rows, self.size) or features.dtype != np.float32:
            raise InputError(
                f"{who}.encode must give float32 features of shape {(rows, self.size)}, as its "
                f"`size` says, not {features.dtype} ones of shape {features.shape}"
            )
        if not np.isfinite(features).all():
            raise InputError(f"{who}.encode gives features that are not finite")
        wanted = rows, self.game.num_actions
        if outputs is None and self.num_actions == self.game.num_actions:
            return
        if np.shape(outputs) != wanted or np.asarray(outputs).dtype.kind not in "iu":
            raise InputError(f"{who}.encode must give integer outputs of shape {wanted}")
        ordered = np.sort(outputs)
        if ordered.min() < 0 or ordered.max() >= self.num_actions or not np.diff(ordered).all():
            raise InputError(
                f"{who}.encode must give each action an output of its own, below its "
                f"`num_actions` of {self.num_actions}"
            )


def cure_for_sizes(game: Any, board: Any) -> str:
    """What lets one network play both, in words."""
    for name, ours in game.encoders.items():
        theirs = board.encoders[name]
        if ours.portable and (ours.size, ours.num_actions) == (theirs.size, theirs.num_actions):
            return f"Train it with encoder={name}, or keep to boards of one size"
    return "Keep to boards of one size"
