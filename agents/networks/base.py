"""What every trained network offers, whatever its architecture."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief, suggest
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ...envs.jit.compiler import kernel
from ...envs.traits.encoding import Encoded, Encoder
from ..interface import Policy, checked_rows, only_actions, sample_actions
from .layers import Layer, as_layers

_Record = tuple[str | None, dict[str, Any]]  # a network's digest and origin when it was loaded


class Outputs(NamedTuple):
    """What a network's `forward` returns.

    Attributes:
        logits: (n, actions) float32, with those of illegal actions left in.
        values: (n,) float32, or None if it has no critic that goes by the seat's own observation.
        memory: (n, memory_size) float32 for the next call, or None if it has no memory.

    Examples:
        >>> step = envs.batch_env("alfea", 3).reset()
        >>> champion = agents.load("champion", "alfea")
        >>> champion.forward(step.observations[:, 0], step.masks[:, 0]).logits.shape
        (3, 7)
    """

    logits: Array
    values: Array | None
    memory: Array | None


class NoCriticError(InputError, AttributeError):
    """Being an `AttributeError`, it lets `hasattr(agent, "values")` say whether there are any."""


class _LoadedLayer(Layer):
    """It carries its file's record into any network that is made of it."""

    record: _Record | None = None


def _carrying(layer: Layer, record: _Record | None) -> Layer:
    if record:
        layer = _LoadedLayer(*layer)
        layer.record = record
    return layer


def own_layers(layers: Iterable[Layer]) -> list[Layer]:
    """Copies for a new network, which keep their records."""
    return [_carrying(as_layers([one])[0], getattr(one, "record", None)) for one in layers]


def encoder_for(game: Game, encoded: bool | str) -> Encoder:
    """The game's encoder of this name, its usual one for True, or none for False."""
    if not encoded:
        return Encoder(game)
    if not game.encoders:
        game.registration.needed_part("encoder", "a network that reads features")
    if encoded is not True and encoded not in game.encoders:
        raise InputError(
            f"{game.name} has no encoder {brief(encoded)}; {suggest(encoded, game.encoders)}"
        )
    return game.encoder if encoded is True else game.encoders[encoded]


def chosen_encoder(game: Game, given: bool | str | None, boards: Boards | None) -> bool | str:
    """With none given, the first of the portable ones whose size varies least over `boards`."""
    if given is not None or boards is None:
        return given or False

    def sizes(name: str) -> int:
        return len({board.encoders[name].size for board in boards.sample})

    return min(
        (name for name, one in game.encoders.items() if one.portable), key=sizes, default=False
    )


class BaseNetwork(ABC):
    """A subclass gives `_actor` and `_critic`, and is either `FeedForward` or `Recurrent` too."""

    architecture: ClassVar[str]  # as its files name it
    game: Game
    sample: bool
    encoder: Encoder  # the base class, unless it reads the features of the game's own
    critic_seats: int = 0  # how many seats' observations its critic reads
    _record: _Record | None = None

    def forward(self, observations: Array, masks: Array, memory: Array | None = None) -> Outputs:
        """Logits, values and the new memory for (n, size) observations and their masks.

        A `memory` of None stands for that at the start of a game.
        """
        observations, masks = checked_rows(self.game, observations, masks)
        encoded, masks = self._encoded(observations, masks)
        found = self.forward_features(encoded.features, masks, memory)
        return found._replace(logits=encoded.for_game(found.logits))

    def forward_features(
        self, features: Array, masks: Array, memory: Array | None = None
    ) -> Outputs:
        """`forward` from its encoder's features on. Masks and logits are by output, unchecked."""
        memory = self._checked_memory(memory, len(masks))
        values = self._critic(features, masks, memory) if self.critic_seats == 1 else None
        logits, memory = self._actor(features, masks, memory)
        return Outputs(logits, values, memory)

    @property
    def values(self) -> Callable[..., Array]:
        """`values(observations, memory=None)` gives the (n,) rewards that its critic expects.

        That is the reward that it was trained on, with any shaping and discount. A central critic
        takes each observation followed by those of the seats after it. A network with no critic,
        as `champion` is, does not have this attribute.
        """
        if not self.critic_seats:
            raise NoCriticError("this network has no `values`, as it was saved with no critic")
        return self._values

    @property
    def training_settings(self) -> dict[str, Any]:
        """Those that its file states, which say what reward its `values` are of."""
        stated = self._as_loaded and self._as_loaded[1].get("training")
        return stated if isinstance(stated, dict) else {}

    def for_board(self, board: Game) -> Self:
        """The same weights on other settings of its game. Raises if their sizes do not fit."""
        encoder = self.encoder.for_board(board)
        if not encoder.name:  # nothing in it goes by the settings
            return self
        moved = copy.copy(self)
        moved.game, moved.encoder = board, encoder
        return moved

    @abstractmethod
    def check(self) -> None:
        """Raise unless the parts fit each other and the game, and all their values are finite."""

    @abstractmethod
    def tensors(self) -> dict[str, Array]:
        """All its numbers, by the names that its file gives them."""

    def options(self) -> dict[str, Any]:
        """What its file must say beside those."""
        return {"encoder": self.encoder.name} if self.encoder.name else {}

    @abstractmethod
    def _actor(self, observations: Array, masks: Array, memory: Any) -> tuple[Array, Any]:
        """The logits and the new memory, for features and masks by output."""

    @abstractmethod
    def _critic(self, observations: Array, masks: Array, memory: Any) -> Array:
        """The values, likewise."""

    @property
    def _as_loaded(self) -> _Record | None:
        """Its own record, or that of its layers. Nobody knows what lies behind a mix of several."""
        carried = (getattr(layer, "record", None) for stack in self._stacks() for layer in stack)
        if not (records := [one for one in (self._record, *carried) if one]):
            return None
        digest, origin = records[0]
        return digest, origin | (
            {"altered": True} if any(one[0] != digest for one in records) else {}
        )

    @_as_loaded.setter
    def _as_loaded(self, record: _Record) -> None:
        self._record = record
        for stack in self._stacks():
            stack[:] = [_carrying(layer, record) for layer in stack]

    def _stacks(self) -> list[list[Layer]]:
        return [getattr(self, name, []) for name in ("layers", "cell", "critic")]

    def _values(self, observations: Array, memory: Array | None = None) -> Array:
        seen, seats, size = np.asarray(observations), self.critic_seats, self.game.observation_size
        if seen.shape[1:] != (seats * size,):
            central = f". Its critic is central: put all {seats} seats' in a row, its own first"
            raise InputError(
                f"observations must have the shape (n, {seats * size}), not {seen.shape}"
                + central * (seats > 1)
            )
        all_legal = np.ones((len(seen) * seats, self.game.num_actions))
        rows, masks = checked_rows(self.game, seen.reshape(-1, size), all_legal)
        memory = self._checked_memory(memory, len(seen))
        encoded, masks = self._encoded(rows.reshape(seen.shape), masks[: len(seen)])
        return self._critic(encoded.features, masks, memory)

    def _encoded(self, observations: Array, masks: Array) -> tuple[Encoded, Array]:
        encoded = self.encoder.encoded(observations)
        return encoded, encoded.for_network(masks, self.encoder.num_actions)

    def _logits(self, observations: Array, masks: Array, memory: Any) -> tuple[Array, Any]:
        encoded, masks = self._encoded(observations, masks)
        logits, memory = self._actor(encoded.features, masks, memory)
        return encoded.for_game(logits), memory

    def _checked_memory(self, memory: Array | None, rows: int) -> Array | None:
        return None

    def _distribution(self, observations: Array, masks: Array, memory: Any) -> tuple[Array, Any]:
        with np.errstate(over="ignore", invalid="ignore"):
            logits, memory = self._logits(observations, masks, memory)
        # A graph may rule out any action but the best with minus infinity.
        best = logits if np.isfinite(logits).all() else np.where(masks, logits, -np.inf).max(axis=1)
        if not np.isfinite(best).all():
            raise InputError("the network's output is not finite: its weights or inputs are huge")
        probabilities = np.zeros(masks.shape)
        _fill_probabilities(logits, masks, bool(self.sample), probabilities)
        return probabilities, memory


class FeedForward(BaseNetwork, Policy):
    def logits(self, observations: Array, masks: Array) -> Array:
        """(n, actions) float32 outputs, with those of illegal actions left in."""
        return self._logits(*checked_rows(self.game, observations, masks), None)[0]

    def distribution(self, observations: Array, masks: Array) -> Array:
        """All on the likeliest legal action, or with `sample` the softmax of the legal ones."""
        return self._distribution(observations, masks, None)[0]


class Recurrent(BaseNetwork):
    memory_size: int

    def probabilities_with_memory(
        self, observations: Array, masks: Array, memory: Array
    ) -> tuple[Array, Array]:
        """(n, actions) probabilities, and the memory that it would have after any of them."""
        return self._distribution(*self._checked(observations, masks, memory))

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        """(n,) actions, and the new (n, memory_size) memory."""
        observations, masks, memory = self._checked(observations, masks, memory)
        probabilities, memory = self._distribution(observations, masks, memory)
        return sample_actions(probabilities, masks, rng), memory

    def _checked(self, observations: Array, masks: Array, memory: Array) -> tuple[Array, ...]:
        observations, masks = checked_rows(self.game, observations, masks)
        only_actions(masks)  # refuses an empty mask
        return observations, masks, self._checked_memory(memory, len(masks))

    def _checked_memory(self, memory: Array | None, rows: int) -> Array:
        wanted = rows, self.memory_size
        if memory is not None and np.shape(memory) != wanted:
            raise InputError(f"memory must have the shape {wanted}, not {np.shape(memory)}")
        return np.zeros(wanted, np.float32) if memory is None else np.array(memory, np.float32)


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
