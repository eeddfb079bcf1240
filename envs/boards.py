"""Many boards of one game: those that training draws from, and those that tasks hold out."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..common import limits
from ..common.errors import InputError, brief, check_known, errors_in
from ..common.files import check_format
from ..common.reading import read_json
from .engine import registry
from .engine.game import Game
from .engine.randomness import derive_seed, seed_key
from .traits.registration import Task

FORMAT, VERSION = "spellrace-held-out-boards", 1

BoardLike = registry.GameLike | Mapping[str, Any]
BoardsLike = str | Iterable[BoardLike]

_SAMPLE, _MOST_TRIES = 48, 500


class HeldOut(NamedTuple):
    split: str  # "validation" or "test"
    board: Game
    anchors: Mapping[str, Any]  # whatever else its task stores
    disregarded: Sequence[str]  # settings that may differ, and it is still the same board

    def is_like(self, other: Game) -> bool:
        skipped = dict.fromkeys((*self.disregarded, *other.settings.unseen))
        return bool(self.board.settings.plain() | skipped == other.settings.plain() | skipped)


class Boards:
    """A list of boards, or a generator's. That varies no setting that the game was given."""

    def __init__(self, game: Game, given: BoardsLike) -> None:
        self.game, self.generator, self.listed = game, "", list[Game]()
        entries = [given] if isinstance(given, str | Path | Game | Mapping) else given
        if not isinstance(entries, Iterable):
            raise InputError(f"boards must be a list or a generator's name, not {brief(given)}")
        entries = list(itertools.islice(entries, limits.BOARDS.most + 1))
        limits.BOARDS.check("the number of boards", len(entries))
        if len(entries) == 1 and _is_a_word(entries[0]):
            self.generator = _checked_generator(game, str(entries[0]))
        else:
            self.listed = [_listed_board(game, entry, at) for at, entry in enumerate(entries, 1)]

    def plain(self) -> str | list[dict[str, Any]]:
        """As a run stores them, so that it needs no board's file again."""
        usual = self.game.settings.plain()
        stated = {*self.game.settings.following, *self.game.given}
        return self.generator or [
            {name: one for name, one in plain.items() if one != usual[name] or name in stated}
            for plain in (board.settings.plain() for board in self.listed)
        ]

    @functools.cached_property
    def sample(self) -> list[Game]:
        """All that are listed, or enough of a generator's to show how they differ."""
        if self.listed:
            return self.listed
        rng = np.random.default_rng(derive_seed(self.generator, "sample"))
        drawn = [self.draw(rng) for _ in range(_SAMPLE)]
        if all(board == drawn[0] for board in drawn):
            raise InputError(
                f"{self.game.label} fixes every setting that {self.generator!r} would vary"
            )
        return drawn

    def draw(self, rng: np.random.Generator) -> Game:
        if self.listed:
            return self.listed[rng.integers(len(self.listed))]
        game, cause = self.game, "none was fit to play"
        generate = game.registration.imported(game.registration.generators[self.generator])
        for _ in range(_MOST_TRIES):
            try:
                settings = generate(game, rng)
                board = None if settings is None else registry.load(game, **settings | game.given)
            except InputError as error:
                board, cause = None, str(error)
            if board is not None and not held_out_as(board):
                return board
        raise InputError(
            f"{self.generator!r} found no board for {game.in_words()} in {_MOST_TRIES} tries: "
            f"{cause}"
        )


def draw_boards(
    game: registry.GameLike,
    generator: str,
    count: int = 1,
    seed: int | None = 0,
    **settings: Any,
) -> list[Game]:
    """Boards from one of a game's generators, as `train(boards=...)` draws them.

    A board that a benchmark task holds out is never among them.

    Args:
        game: A name, a preset, a board file or a `Game`. The settings that it gives stay fixed.
        generator: Its name. That of the built-in games is `"varied"`.
        count: How many to draw.
        seed: Fixes the boards. With None they are drawn afresh.
        **settings: More settings to keep fixed.

    Raises:
        InputError: If the game has no such generator, or no board fits the fixed settings.

    Examples:
        >>> [board.num_players for board in envs.draw_boards("alfea", "varied", 3, players=5)]
        [5, 5, 5]
    """
    game = registry.load(game, **settings)
    boards = Boards(game, _checked_generator(game, generator))
    rng = np.random.default_rng(derive_seed(seed_key(seed), "boards"))
    return [boards.draw(rng) for _ in range(limits.BOARDS.check("count", count))]


def some_changed(
    game: Game, others: Mapping[str, Sequence[Any]], chance: float, rng: np.random.Generator
) -> dict[str, Any]:
    """For a generator: each of the game's settings takes one of its `others` with this chance."""
    return {
        name: values[int(rng.integers(len(values)))]
        for name, values in others.items()
        if name in type(game.settings).model_fields and rng.random() < chance
    }


def held_out_boards(game: Game, task: Task) -> dict[str, HeldOut]:
    """Those of one of the game's tasks, by name."""
    played_on = game.registration.versioned(task.preset or game.name)
    return _read_held_out(task.company, played_on)


def held_out_as(board: Game) -> frozenset[str]:
    """`TASK/NAME` for each file of boards that has this one, under the first task that uses it."""
    return frozenset(
        f"{task_name}/{name}"
        for task_name, task in board.registration.tasks.items()
        if task.is_on_boards and task_name == first_to_hold_out(board, task)
        for name, one in held_out_boards(board, task).items()
        if one.board.num_players == board.num_players and one.is_like(board)
    )


def first_to_hold_out(game: Game, task: Task) -> str:
    """The task whose name marks whoever has learned on this one's boards."""
    tasks = game.registration.tasks.items()
    return next(name for name, one in tasks if one.is_on_boards and one.company == task.company)


def read_shipped(where: str, format_name: str, version: int) -> dict[str, Any]:
    """A task's file, named as `package:name`."""
    package, _, name = where.partition(":")
    stored = read_json(file := Path(str(resources.files(package)), name))
    check_format(stored, format_name, version, file)
    return stored


@functools.cache
def _read_held_out(where: str, game: str) -> dict[str, HeldOut]:
    stored = read_shipped(where, FORMAT, VERSION)
    disregarded = stored.get("disregarded", ())
    return {
        name: HeldOut(one["split"], registry.named(game, one["settings"], name), one, disregarded)
        for name, one in stored["boards"].items()
    }


def _is_a_word(entry: BoardLike) -> bool:
    """One that names no preset and no file, and so may name a generator."""
    return isinstance(entry, str) and entry.isidentifier() and registry.find(entry) is None


def _checked_generator(game: Game, name: str) -> str:
    generators = game.registration.generators
    if not generators:
        raise InputError(f"{game.name} registers no `generators` of boards, so list the boards")
    if isinstance(name, str) and name not in generators and Path(name).is_dir():
        raise InputError(f"{name} is a folder: name each board's file")
    check_known("generator of boards", generators, name)
    return name


def _listed_board(game: Game, entry: BoardLike, number: int) -> Game:
    with errors_in(f"board {number} of `boards`"):
        if isinstance(entry, Mapping):
            return registry.load(game, **{str(name): value for name, value in entry.items()})
        if isinstance(entry, str | Path) and registry.PYTHON_FILE.fullmatch(str(entry)):
            raise InputError("it is code, not a board")  # a stored run must not have a file run
        if (board := registry.load(entry)).identity()["game"] != game.identity()["game"]:
            raise InputError(f"it is one of {board.name}, not of {game.name}")
        own, wanted = board.settings.plain(), game.settings.plain()
        for name in () if isinstance(entry, Game) else sorted(game.changed):
            if own.get(name) != wanted.get(name):
                raise InputError(
                    f"{entry} has {name}={brief(own.get(name))}, and would be played so, though "
                    f"{name}={brief(wanted.get(name))} was set. Set it in each board's file instead"
                )
    return board
