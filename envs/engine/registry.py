"""Finding a game by its name, its preset, its TOML board or its Python file."""

import contextlib
import importlib
import os
import pkgutil
import re
import warnings
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from ...common import limits
from ...common.errors import InputError, brief, errors_in, suggest
from ...common.files import PathLike, user_path
from ...common.reading import plain_name, read_json, read_toml, read_versioned_toml
from ..traits.registration import REGISTERED, Registration, Task
from .game import Game

GameLike = Game | PathLike

BOARD_FORMAT, BOARD_VERSION = "spellrace-board", 1
ENTRY_POINTS = "spellrace.games"
PYTHON_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>[\w-]+))?", re.IGNORECASE | re.DOTALL)
_GAME_IN_FILE = "spellrace.envs.game_files:game_in"  # by string, as it is built on the engine


class Entry(NamedTuple):
    """A game or one of its presets, at one version."""

    name: str  # with no version
    registration: Registration
    settings: Mapping[str, Any]
    summary: str

    @property
    def kind(self) -> Any:
        return self.registration.part("kind")

    @property
    def camel_name(self) -> str:
        return self.name.title().replace("_", "")


CATALOGUE: dict[str, Entry] = {}  # by name, which from version 1 on ends in -v1 and so forth

_watchers: list[Callable[[str, Entry], None]] = []
_unloaded: dict[str, str] = {}  # modules of installed games that failed to import, and why


def add(registration: Registration) -> None:
    """Only the same class may take a name again, as when a notebook's cell is run twice."""
    entries = [Entry(registration.name, registration, {}, registration.summary)]
    entries += [Entry(name, registration, *one) for name, one in registration.presets.items()]
    named = {registration.versioned(entry.name): entry for entry in entries}
    for name in named.keys() & CATALOGUE.keys():
        owner = CATALOGUE[name].registration
        if (owner.name, owner.class_path) != (registration.name, registration.class_path):
            raise InputError(f"the name {name!r} is taken, by {owner.class_path}. Register another")
    REGISTERED[registration.name, registration.version] = registration
    CATALOGUE.update(named)
    for watcher in _watchers:
        for name, entry in named.items():
            watcher(name, entry)


def watch(watcher: Callable[[str, Entry], None]) -> None:
    """Have `watcher` told of every entry, present or to come."""
    _watchers.append(watcher)
    for name, entry in list(CATALOGUE.items()):
        watcher(name, entry)


def import_installed_games() -> None:
    _unloaded.update({point.module: "" for point in metadata.entry_points(group=ENTRY_POINTS)})
    unloaded_games()


def unloaded_games() -> dict[str, str]:
    """Try those again that failed: one may have needed a part of spellrace that was not ready."""
    for module in list(_unloaded):
        if _unloaded.pop(module, None) is not None:
            try:
                importlib.import_module(module)
            except Exception as error:  # one broken package must not take all games with it
                _unloaded[module] = f"{type(error).__name__}: {error}"
    return dict(_unloaded)


def load(game: GameLike, /, **settings: Any) -> Game:
    """Make a game, with its settings fixed.

    Args:
        game: A registered name or preset, the path of a TOML board, or a `Game`. A name means
            the first version of the game's observations, and `name-v1` a later one. A path that
            ends in `.py` is run, and means the game that it defines; `FILE.py:NAME` picks one.
        **settings: Settings to change, such as `players=3`.

    Raises:
        InputError: If the game or a setting is unknown, or a value is not allowed.

    Examples:
        >>> envs.load("alfea", players=3).num_players
        3
    """
    loaded = _load(game, settings)
    if settings:
        loaded.changed = frozenset(loaded.settings.respelled(settings)).union(
            game.changed if isinstance(game, Game) else ()
        )
    return loaded


def _load(game: GameLike, settings: Mapping[str, Any]) -> Game:
    if isinstance(game, Game):
        changed = {**game.given, **game.settings.respelled(settings)}
        return game.registration.make(changed, game.label) if settings else game
    if not isinstance(game, str | os.PathLike):
        raise InputError(f"a game is a name, a .toml or .py path or a Game, not {brief(game)}")
    if isinstance(game, str) and find(game) is not None:
        return named(game, settings)
    if code := PYTHON_FILE.fullmatch(os.fspath(game)):
        return named(pkgutil.resolve_name(_GAME_IN_FILE)(*code.groups()), settings)
    path = user_path(game)
    if is_saved_game(game):
        raise InputError(
            f"{path} is no board, which is a .toml file. For a saved game, `spellrace play` goes "
            "on with it and `spellrace replay` tells it"
        )
    if isinstance(game, str) and path.suffix.lower() != ".toml" and not path.is_file():
        raise InputError(f"{_unknown(game)}, or a .toml or .py file{_failures()}")
    return _from_file(path, settings)


def named(name: Any, settings: Any, label: str | None = None) -> Game:
    """A game from the catalogue alone: for names read from files, which must not open others."""
    if not isinstance(name, str) or (entry := find(name)) is None:
        raise InputError(
            f"game: {_unknown(name)}{_failures()}. If it is in a file of yours, add --game-file "
            "FILE.py, or first call envs.load on that"
        )
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must be a table of names and values, not {brief(settings)}")
    registration = entry.registration
    label = label or registration.versioned(entry.name)
    changes = entry.kind.settings_type.respelled(settings)
    game: Game = registration.make({**entry.settings, **changes}, label)
    for remark in game.settings.remarks():
        warnings.warn(remark, stacklevel=4)
    return game


def find(name: str) -> Entry | None:
    """With no version named, the lowest: a new one never changes what a name means."""
    unloaded_games()
    wanted = plain_name(name)
    fitting = [
        entry
        for entry in CATALOGUE.values()
        if wanted
        in (entry.name, f"the_{entry.name}", f"{entry.name}_v{entry.registration.version}")
    ]
    return min(fitting, key=lambda entry: entry.registration.version, default=None)


def is_saved_game(name: PathLike) -> bool:
    """Whether it names a JSON file, whatever its ending, and so neither a game nor a board."""
    if (isinstance(name, str) and find(name)) or PYTHON_FILE.fullmatch(os.fspath(name)):
        return False
    path = user_path(name)
    for read, saved in ((read_toml, False), (read_json, True)):
        with contextlib.suppress(InputError):
            read(path)
            return saved
    return path.suffix.lower() == ".json"


def _unknown(name: Any) -> str:
    return f"unknown game {brief(name)}; {suggest(name, CATALOGUE)}"


def _failures() -> str:
    return "".join(f". The game in {one!r} failed to load: {why}" for one, why in _unloaded.items())


def _from_file(path: Path, changes: Mapping[str, Any]) -> Game:
    settings = read_versioned_toml(path, BOARD_FORMAT, BOARD_VERSION)
    if "game" not in settings:
        raise InputError(f"{path}: the key 'game' is missing; begin with game = \"wizard_race\"")
    with errors_in(path):
        name, label = settings.pop("game"), path.stem
        if isinstance(name, str) and (entry := find(name)):
            kind = entry.kind.settings_type
            settings = kind.respelled(settings) | kind.respelled(changes)
            if "name" in settings and "name" not in kind.model_fields:
                label = _checked_label(settings.pop("name"))
        return named(name, settings, label)


def _checked_label(name: Any) -> str:
    if not (isinstance(name, str) and 1 <= len(name.strip()) <= limits.BOARD_NAME.most):
        raise InputError(
            f"name must be a text of 1 to {limits.BOARD_NAME.most} characters, not {brief(name)}"
        )
    return name.strip()


def all_tasks() -> dict[str, tuple[str, Task]]:
    """Each benchmark task's name, with the game or preset that it is played on."""
    games = (entry.registration for entry in CATALOGUE.values())
    return {
        name: (game.versioned(task.preset or game.name), task)
        for game in games
        for name, task in game.tasks.items()
    }
