"""A game with its settings fixed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ...common.arrays import Array
from ...common.reading import as_text
from ...common.settings import Settings
from ..jit.compiler import Record, records
from .layout import Layout
from .state import State


class Game(ABC):
    """What `envs.load` returns. Games with the same name and settings are equal."""

    name: ClassVar[str]
    family: ClassVar[str]  # the folder that holds its rules, its bots and its figures
    summary: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    state_type: ClassVar[np.dtype[Any]]
    board_type: ClassVar[np.dtype[Any]]
    simultaneous: ClassVar[bool]
    team_game: ClassVar[bool]  # all win or lose together
    version: ClassVar[int] = 0  # of the env, and so of its observations

    settings: Any
    num_players: int
    open_hands: bool  # so nothing is hidden
    action_names: tuple[str, ...]
    idle_action: int  # what a seat with no choice sends
    num_outcomes: int  # the most that a chance node can have
    max_length: int  # bounds a game's decision nodes, and its chance nodes outside fights
    layout: Layout
    board: Array  # one record: the settings as kernels read them

    def __init__(self, given: Mapping[str, Any], label: str | None = None) -> None:
        self.given = dict(given)
        self.label = as_text(label or self.name)
        self.settings = self.settings_type.checked(given)
        self.num_players = self.settings.players

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    @property
    def observation_size(self) -> int:
        return self.layout.size

    @property
    def return_range(self) -> tuple[float, float]:
        return (0.0 if self.team_game else -1 / (self.num_players - 1)), 1.0

    def new_state(self) -> State:
        return State(self)

    def identity(self) -> dict[str, Any]:
        """What a stored file says of its game."""
        return {"game": self.name, "settings": self.settings.plain()}

    @abstractmethod
    def view(self, state: Record) -> dict[str, Any]:
        """The referee's view of a state record."""

    def _make_board(self, **fields: Any) -> Array:
        board = records(self.board_type)
        for name, value in fields.items():
            board[name] = value
        return board

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.identity() == other.identity()

    def __hash__(self) -> int:
        return hash((self.name, self.num_players, self.observation_size))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.given, self.label)

    def __deepcopy__(self, memo: Any) -> "Game":
        return self

    def __repr__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.given.items())
        return f"load({self.name!r}{changes})"
