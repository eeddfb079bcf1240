"""Finding a game by its name, its preset or its TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...common.errors import InputError, brief, suggest
from ...common.files import PathLike, check_format, user_path
from ...common.reading import plain_name, read_toml
from ..alfea.game import Alfea
from ..wizard_race.game import Spellbook, WizardRace
from .game import Game

GameLike = Game | PathLike

BOARD_FORMAT, BOARD_VERSION = "spellrace-board", 1


class Entry(NamedTuple):
    kind: type[Game]
    settings: dict[str, Any]
    summary: str


_MINI = {
    "players": 2,
    "colours": 3,
    "chips_per_colour": 2,
    "hand_size": 2,
    "course": [0, 1, 2, 0, 1],
    "fountain": 3,
    "rounds": 1,
}
CATALOGUE = {
    "alfea": Entry(Alfea, {}, Alfea.summary),
    "alfea_mini": Entry(Alfea, _MINI, "Alfea, small enough for tabular methods"),
    "wizard_race": Entry(WizardRace, {}, WizardRace.summary),
    "spellbook": Entry(Spellbook, {}, Spellbook.summary),
    "spellbook_open": Entry(Spellbook, {"open_hands": True}, "Spellbook with all cards face up"),
}


def load(game: GameLike, /, **settings: Any) -> Game:
    """The game with this name, preset or TOML path, with `settings` changed."""
    if isinstance(game, Game):
        return type(game)({**game.given, **settings}, game.label) if settings else game
    if not isinstance(game, str | os.PathLike):
        raise InputError(f"a game is a name, a .toml path or a Game, not {brief(game)}")
    if isinstance(game, str) and plain_name(game) in CATALOGUE:
        return named(game, settings)
    path = user_path(game)
    if isinstance(game, str) and path.suffix.lower() != ".toml" and not path.is_file():
        raise InputError(f"unknown game {game!r}; {suggest(game, CATALOGUE)}, or a .toml file")
    return _from_file(path, settings)


def named(name: Any, settings: Any, label: str | None = None) -> Game:
    """A game from the catalogue alone: for names read from files, which must not open others."""
    if not isinstance(name, str) or plain_name(name) not in CATALOGUE:
        raise InputError(f"game: unknown game {brief(name)}; {suggest(name, CATALOGUE)}")
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must be a table of names and values, not {brief(settings)}")
    entry = CATALOGUE[plain_name(name)]
    return entry.kind({**entry.settings, **settings}, label or plain_name(name))


def _from_file(path: Path, changes: Mapping[str, Any]) -> Game:
    settings = {"format": BOARD_FORMAT, "version": BOARD_VERSION, **read_toml(path)}
    check_format(settings, BOARD_FORMAT, BOARD_VERSION, path)
    del settings["format"], settings["version"]
    if "game" not in settings:
        raise InputError(f"{path}: the key 'game' is missing; begin with game = \"wizard_race\"")
    try:
        return named(settings.pop("game"), {**settings, **changes}, path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
