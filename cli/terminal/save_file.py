"""The file that a game in play is kept in."""

import itertools
import os
from pathlib import Path

from ...common.errors import InputError, brief
from ...common.files import user_path, write_text
from ...envs.display.replay import Replay, file_text
from ...envs.engine import registry

_UNNAMED = Path("game.json")


class SaveFile:
    """It has no `path` until one is named. What someone else has written is never replaced."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._failing = path, False
        self._last_seen = None if path is None else _contents(path)

    def keep(self, replay: Replay) -> list[str]:
        """Save after a move, and return any news. Failures in a row are told of once."""
        try:
            news = self.write(replay)
        except (InputError, OSError) as error:
            told, self._failing = self._failing, True
            return [] if told else [f"{_not_saved(error)}. Type save FILE to keep it elsewhere."]
        recovered, self._failing = self._failing, False
        return news or [f"The game is saved again, in {self.path}."] * recovered

    def write(self, replay: Replay) -> list[str]:
        """Save, or raise. If another game has taken the file, move to a free name and say so."""
        if (path := self.path) is None:
            return []
        if _contents(path) in (None, self._last_seen):
            self._write_to(path, replay)
            return []
        self._write_to(_numbered(path), replay)
        return [f"Something else has written {path}, so this game is now saved in {self.path}."]

    def save_as(self, name: str, replay: Replay) -> str:
        """What typing `save` or `save NAME` does. Returns the answer to it."""
        try:
            path = _typed_path(name) if name else self.path or _numbered(_UNNAMED)
            if self.path is not None and os.path.realpath(path) == os.path.realpath(self.path):
                self.write(replay)
            elif path.exists():
                return f"{path} exists: type save and another name."
            else:
                self._write_to(path, replay)
        except (InputError, OSError) as error:
            return f"{_not_saved(error)}."
        self._failing = False
        return f"Saved in {self.path}, as it will be after every move."

    def _write_to(self, path: Path, replay: Replay) -> None:
        write_text(path, text := file_text(replay))
        self.path, self._last_seen = path, text.encode()


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _numbered(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _typed_path(name: str) -> Path:
    name = name.strip("\"'")  # as a shell would want it
    if registry.find(name) is not None:  # `play` would start that game afresh
        name += ".json"
    path = user_path(name)
    if name.startswith("~") and not path.is_absolute():
        raise InputError(f"{brief(name)} is in no home folder. For your own, begin with ~/")
    return path


def _not_saved(error: InputError | OSError) -> str:
    cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
    return f"Not saved: {cause}"
