"""A command replaces a file only if nothing of it is lost, or with --overwrite."""

import contextlib
import shlex
from pathlib import Path

from ...common.errors import InputError
from ...common.files import check_writable, write_bytes
from ...envs.display.replay import Replay
from ..terminal.seating import seats_in


def check_replaceable(path: Path, new: bytes | Replay | None, overwrite: bool) -> None:
    """Raise unless `path` is free, or `new` holds all that it does. None is not yet known."""
    check_writable(path)
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is no plain file: choose another name")
    if overwrite or path.stat().st_size == 0:
        return
    if isinstance(new, bytes) and path.stat().st_size == len(new) and path.read_bytes() == new:
        return
    there, state = None, "exists"
    with contextlib.suppress(InputError):
        there = Replay.load(path)
    if there is not None:
        if isinstance(new, Replay) and _goes_on_from(there, new):
            return
        is_over = there.state().kind == "terminal"
        command, does = ("replay", "tells") if is_over else ("play", "goes on with")
        state = (
            f"already holds a saved game, which `spellrace {command} {shlex.quote(str(path))}` "
            f"{does}"
        )
    raise InputError(f"{path} {state}: choose another name, or pass --overwrite")


def write_if_replaceable(path: Path, contents: bytes, overwrite: bool) -> None:
    check_replaceable(path, contents, overwrite)
    write_bytes(path, contents)


def _goes_on_from(old: Replay, new: Replay) -> bool:
    alike = old.game == new.game and seats_in(old) == seats_in(new)
    return alike and old.moves == new.moves[: len(old.moves)]
