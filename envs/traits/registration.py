"""All that is said of a game in one call of `envs.register`."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...common.errors import InputError
from .scoring import Competitive, Scoring

Part = Any  # an object, or a string "module" or "module:name" that is imported when it is used


class Preset(NamedTuple):
    """A game's name for some of its settings.

    Attributes:
        settings: Those that differ from the game's defaults.
        summary: One line, for `spellrace list`.

    Examples:
        >>> envs.Preset({"players": 3}, "Three at the table").settings
        {'players': 3}
    """

    settings: Mapping[str, Any]
    summary: str = ""


class Bot(NamedTuple):
    """An agent that a game offers by name.

    Attributes:
        make: A class or function, or its name as `"module:name"`. It is called with the game and
            the options of the agent's spec, and returns the agent.
        summary: One line, for `spellrace list`.

    Examples:
        >>> envs.Bot("my_game.bots:Careful", "never takes a risk").make
        'my_game.bots:Careful'
    """

    make: Part
    summary: str = ""


class Task(NamedTuple):
    """A benchmark task. Once it is published, any change to it needs a new name.

    Attributes:
        measure: `"team"`, for self-play and cross-play; `"field"`, for wins against the agents in
            `company`; `"exploitability"`, where `exploit` is exact; `"strangers"`; or on held-out
            boards, `"team_on_boards"`, `"grade_on_boards"` or `"puzzles_on_boards"`.
        steps: The budget for training.
        games: How many are played with each kind of co-player; 0 for `"exploitability"`. With
            `puzzles`, how many of those each board has.
        company: Specs of agents. For `"strangers"`, an object with `names_in` and `anchors`. On
            held-out boards, their [file](../file_formats.md#held-out-boards), as `"package:name"`.
        preset: What it is played on, if not the game's defaults.
        summary: One line, for `spellrace list`.
        series: Among strangers, how many games are played with each at a sitting. With more than
            one, the budget also counts the steps of the partners that a method trained.
        tables: Against a field, the numbers of players that it is played with. The score is then
            a multiple of an even share of the wins.
        puzzles: For `"puzzles_on_boards"`, their [file](../file_formats.md#puzzles), as
            `"package:name"`.

    Examples:
        >>> envs.Task("field", steps=2_000_000, games=10_000, company=["random"]).games
        10000
    """

    measure: Literal[
        "team",
        "field",
        "exploitability",
        "strangers",
        "team_on_boards",
        "grade_on_boards",
        "puzzles_on_boards",
    ]
    steps: int
    games: int = 0
    company: Part = ()
    preset: str = ""
    summary: str = ""
    series: int = 1
    tables: Sequence[int] = ()
    puzzles: str = ""

    @property
    def is_on_boards(self) -> bool:
        """Whether it is played on held-out boards."""
        return self.measure.endswith("_on_boards")


class Piece(NamedTuple):
    """A part of a board that can be taken out, to see what it is worth.

    Attributes:
        name: What tables call it.
        place: Where the board's picture shows its worth: a tile, or the name of a card.
        without: The settings that leave it out.

    Examples:
        >>> envs.Piece("the jokers", "jokers", {"jokers": False}).without
        {'jokers': False}
    """

    name: str
    place: int | str
    without: Mapping[str, Any]


@dataclass(frozen=True)
class Registration:
    """`envs.register` explains the fields."""

    name: str
    kind: Part
    version: int = 0
    summary: str = ""
    scoring: Scoring = field(default_factory=Competitive)
    presets: Mapping[str, Preset] = field(default_factory=dict)
    bots: Mapping[str, Bot] = field(default_factory=dict)
    yardsticks: Sequence[str] = ()
    narration: Part = None
    text: Part = None
    drawing: Part = None
    counts: Part = None
    search: Part = None
    solver: Part = None
    champions: Part = None
    progress: Part = None
    training: Mapping[str, Any] = field(default_factory=dict)
    response_training: Mapping[str, Any] = field(default_factory=dict)
    tasks: Mapping[str, Task] = field(default_factory=dict)
    secrets: Part = None
    terminal: Part = None
    design: Part = None
    strongest: str | None = None
    encoder: Part = None
    lookahead_training: Mapping[str, Any] = field(default_factory=dict)
    generators: Mapping[str, Part] = field(default_factory=dict)
    briefing: Part = None
    page: Part = None

    @property
    def strongest_bot(self) -> str:
        """The best agent that plays at any settings, and needs no time to get ready."""
        return self.strongest or ["random", *self.yardsticks][-1]

    def versioned(self, name: str) -> str:
        """What the game, or one of its presets, is called at this version."""
        return f"{name}-v{self.version}" if self.version else name

    @property
    def class_path(self) -> str:
        kind = self.kind
        return kind if isinstance(kind, str) else f"{kind.__module__}:{kind.__qualname__}"

    def part(self, name: str, default: Any = None) -> Any:
        """A field, imported if it is named by a string."""
        given = getattr(self, name)
        return default if given is None else self.imported(given)

    def needed_part(self, name: str, purpose: str) -> Any:
        if getattr(self, name) is None:
            raise InputError(f"{purpose} needs `{name}`, and {self.name} registers none")
        return self.part(name)

    def imported(self, part: Part) -> Any:
        try:
            return pkgutil.resolve_name(part) if isinstance(part, str) else part
        except (AttributeError, ImportError, ValueError) as error:
            raise InputError(f"{self.name} registers {part!r}, which fails: {error}") from error

    def make(self, given: Mapping[str, Any], label: str | None = None) -> Any:
        """The game with these settings."""
        kind = self.part("kind")
        game = kind.__new__(kind)
        game.registration = self  # first, as one class may serve several registrations
        game.__init__(given, label)
        game.check_limits()
        return game


REGISTERED: dict[tuple[str, int], Registration] = {}  # by name and version
