"""A game with its settings fixed."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...common.reading import as_text
from ...common.settings import Settings
from ..jit.compiler import Record, records
from ..traits.counts import Counts
from ..traits.encoding import Encoder
from ..traits.registration import REGISTERED, Registration
from ..traits.scoring import Cooperative, Scoring
from . import redrawing, rulebook, secrecy
from .layout import Layout
from .state import NOTEBOOK, State

_LONGEST_IN_WORDS = 40  # a setting's value that is longer is not spelled out
_ROUNDING = 1e-6  # of float32 returns


class Game(ABC):
    """A game with its settings fixed: what `envs.load` returns.

    Games with the same name, version, rules and settings are equal. To write one, subclass
    `PlainGame`.

    Args:
        given: The settings that differ from the defaults.
        label: What messages and reports call it; by default its name.

    Attributes:
        settings: Every setting, as attributes.
        num_players: The number of seats.
        action_names: What each action means.
        layout: The named fields of an observation.
        simultaneous: Whether all seats choose at once.
        open_hands: Whether nothing is hidden from any seat.
        idle_action: What a seat with no choice sends in a batch.
        num_outcomes: The most outcomes that a chance node can have.
        max_length: A bound on the nodes of a game at which seats choose.

    Raises:
        InputError: If a setting is unknown or a value is not allowed.

    Examples:
        >>> game = envs.load("spellbook")
        >>> game.name, game.num_actions, game.observation_size, game.settings.hand_limit
        ('spellbook', 15, 60, 2)
    """

    settings_type: ClassVar[type[Settings]]
    state_type: np.dtype[Any]
    board_type: np.dtype[Any]
    simultaneous: ClassVar[bool] = False

    settings: Any
    num_players: int
    open_hands: bool = False
    action_names: tuple[str, ...]
    idle_action: int = 0
    num_outcomes: int = 1
    max_length: int
    layout: Layout
    board: Array  # one record: the settings as kernels read them
    changed: frozenset[str] = frozenset()  # the settings given to `load`, beside a name or a file
    _secrets_hold = False  # once they have been checked

    def __init__(self, given: Mapping[str, Any], label: str | None = None) -> None:
        self.given = dict(given)
        self.label = as_text(label or self.name)
        self.settings = self.settings_type.checked(given)
        self.num_players = self.settings.players

    @cached_property
    def registration(self) -> Registration:
        """What `envs.register` was told of this game."""
        kind = type(self)
        name = kind.name if isinstance(kind.name, str) else kind.__name__.lower()
        unregistered = Registration(name, kind)
        known = (one for one in REGISTERED.values() if one.class_path == unregistered.class_path)
        return next(known, unregistered)

    @property
    def name(self) -> str:
        """The name that it is registered under. A preset has its game's name."""
        return self.registration.name

    @property
    def version(self) -> int:
        """The version of its observations."""
        return self.registration.version

    @property
    def summary(self) -> str:
        """One line on what the game is."""
        return self.registration.summary

    @property
    def scoring(self) -> Scoring:
        """`Competitive` or `Cooperative`."""
        return self.registration.scoring

    @property
    def team_game(self) -> bool:
        """Whether all seats win or lose together."""
        return isinstance(self.scoring, Cooperative)

    @property
    def family(self) -> str:
        """The name of the package that holds its rules."""
        return type(self).__module__.removesuffix(".game").rpartition(".")[2]

    @cached_property
    def counts(self) -> Counts:
        """What a tournament counts in each game."""
        counted: Counts = self.registration.part("counts", lambda game: Counts())(self)
        return counted

    @property
    def has_hidden_draws(self) -> bool:
        """Whether an outcome of chance may be seen by one seat alone."""
        return not self.open_hands

    @cached_property
    def has_secrets(self) -> bool:
        """Whether it declares that an action or an outcome of chance may be hidden from a seat."""
        return self.has_hidden_draws or self.declares("face_down")

    @cached_property
    def is_vetted(self) -> bool:
        """Whether it is built in, so that its secrets need no check and no observation to tell."""
        is_ours = type(self).__module__.startswith("spellrace.")
        return is_ours and (self.open_hands or self.secrets is not None)

    @cached_property
    def _declared(self) -> set[str]:
        optional = rulebook.face_down, rulebook.reveals
        return {
            one.__name__ for one in optional if rulebook.own_implementation(one, self.state_type)
        }

    @property
    def is_duel(self) -> bool:
        """Whether two seats take turns, and one wins what the other loses."""
        return self.num_players == 2 and self.scoring.zero_sum and not self.simultaneous

    @cached_property
    def encoder(self) -> Encoder:
        """The first of its `encoders`. With none, one that leaves observations as they are."""
        return next(iter(self.encoders.values()), Encoder(self))

    @cached_property
    def encoders(self) -> dict[str, Encoder]:
        """Each `Encoder` that it registers, by name."""
        given = self.registration.encoder
        kinds = given if isinstance(given, list | tuple) else filter(None, [given])
        made = {one.name: one for one in (self.registration.imported(kind)(self) for kind in kinds)}
        if "" in made:
            raise InputError(f"{type(made['']).__name__} needs a `name`, by which weights find it")
        return made

    @cached_property
    def secrets(self) -> Any:
        """What it registers as `secrets`, or None."""
        return self.registration.part("secrets")

    @property
    def redraw_history(self) -> Callable[..., list[Any]]:
        """What `resample_from_infostate` draws the hidden moves of a history anew with."""
        return getattr(self.secrets, "redrawn", redrawing.redrawn)

    @cached_property
    def recall_shapes(self) -> dict[str, tuple[int, ...]]:
        """The named parts of `State.information_tensor`, in order; empty if it has none."""
        return dict(getattr(self.secrets, "recall_shapes", lambda game: {})(self))

    @property
    def num_actions(self) -> int:
        """Actions are the numbers below this, for every seat."""
        return len(self.action_names)

    @property
    def observation_size(self) -> int:
        """The length of one seat's observation."""
        return self.layout.size

    @property
    def return_range(self) -> tuple[float, float]:
        """The lowest and the highest return that a seat can get."""
        return self.scoring.usual_returns

    def new_state(self) -> State:
        """The first node of a game."""
        return State(self)

    def identity(self) -> dict[str, Any]:
        """What a stored file says of its game: `game` and all `settings`."""
        return {"game": self.registration.versioned(self.name), "settings": self.settings.plain()}

    def in_words(self) -> str:
        """For messages: its label, and the settings that differ from those of that name."""
        preset = getattr(self.registration.presets.get(self.label), "settings", {})
        usual = self.settings_type.checked(preset).plain()
        changes = [
            f"other {name}" if len(str(value)) > _LONGEST_IN_WORDS else f"{name}={brief(value)}"
            for name, value in self.settings.plain().items()
            if name in self.given and value != usual[name]
        ]
        return f"{self.label} with {', '.join(changes)}" if changes else self.label

    @abstractmethod
    def view(self, state: Record) -> dict[str, Any]:
        """The referee's view of a state's record, in plain Python values."""

    def check_limits(self) -> None:
        """Raise an `InputError` unless the engine can play a game of this size."""
        for what, size, fewest, limit in (
            ("seats", self.num_players, 2, limits.SEATS),
            ("actions", self.num_actions, 1, limits.ACTIONS),
            ("outcomes of chance", self.num_outcomes, 1, limits.OUTCOMES),
            ("values in an observation", self.observation_size, 1, limits.OBSERVATION),
        ):
            if not fewest <= size <= limit.most:
                raise InputError(
                    f"{self.label} has {size:,} {what}, and the engine's limit is {fewest} to "
                    f"{limit.most:,}"
                )
        if not 0 <= self.idle_action < self.num_actions:
            raise InputError(f"the idle_action of {self.label} is none of its actions")

    def declares(self, rule: str) -> bool:
        """Whether it has a rule `face_down`, or `reveals`, of its own."""
        return rule in self._declared

    def check_secrets(self) -> None:
        """Raise an `InputError` if its observations hide more or less than its rules declare."""
        if not (self._secrets_hold or self.is_vetted):
            secrecy.check_secrets(self)
            self._secrets_hold = True

    def strictly(self) -> "Game":
        """The same game, with slower rules that raise at a mistake which would pass in silence."""
        return self

    def check_returns(self, returns: Array) -> None:
        """Raise an `InputError` unless they lie within `return_range`, as intervals rely on."""
        lowest, highest = self.return_range
        slack = _ROUNDING * max(abs(lowest), abs(highest), 1)
        if len(outside := returns[~((returns >= lowest - slack) & (returns <= highest + slack))]):
            raise InputError(
                f"{self.label} paid {outside[0]:g}, which is outside `return_range`, {lowest:g} to "
                f"{highest:g}. Set `return_range = (lowest, highest)` in the game's class"
            )

    def has_rules_of(self, other: "Game") -> bool:
        """Whether they run the same code. Two files may give their games one name."""
        parts = operator.attrgetter("state_type", "max_length", "open_hands")
        return bool(parts(self) == parts(other))

    def _make_board(self, **fields: Any) -> Array:
        board = records(self.board_type)
        for name, value in fields.items():
            board[name] = value
        return board

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Game)
            and self.identity() == other.identity()
            and self.has_rules_of(other)
        )

    def __hash__(self) -> int:
        return hash((self.name, self.num_players, self.observation_size))

    def __reduce__(self) -> tuple[Any, ...]:
        # With its registration, so that a worker needs none of its own.
        return self.registration.make, (self.given, self.label)

    def __deepcopy__(self, memo: Any) -> "Game":
        return self

    def _repr_html_(self) -> str:
        return str(resolve_name(f"{NOTEBOOK}:game_html")(self))

    def __repr__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.given.items())
        return f"load({self.identity()['game']!r}{changes})"
