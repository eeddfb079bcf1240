"""A file with a line of JSON for each choice, to which several processes may add."""

import contextlib
import json
import mmap
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.files import PathLike, locked, user_path, writing_to

FORMAT, VERSION = "spellrace-transcript", 1
_START = json.dumps({"format": FORMAT})[:-1].encode()
_LOCK_SECONDS = 120


def begin(name: PathLike) -> Path:
    """The file's path. A bad one shows now, before anything is paid for."""
    path = user_path(name).absolute()
    if path.is_file():
        with path.open("rb") as file:
            if not _START.startswith(file.read(len(_START))):
                raise InputError(f"{path} holds something other than transcripts: name another")
    append(path, [])
    return path


def append(path: Path, choices: Iterable[dict[str, Any]]) -> None:
    """All the lines, or an error and none of them."""
    lines = (json.dumps({"format": FORMAT, "version": VERSION} | one) + "\n" for one in choices)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path, path.with_name(f".{path.name[:50]}.lock"), _LOCK_SECONDS):
            size = _end_last_line(path)
            try:
                with path.open("ab") as file:
                    file.writelines(line.encode() for line in lines)
            except BaseException:
                with contextlib.suppress(OSError):  # it would hide the first error
                    os.truncate(path, size)
                raise


def _end_last_line(path: Path) -> int:
    """Drop the part of a line that a killed writer left. Returns the size of the file."""
    with path.open("a+b") as file:
        if not file.tell():
            return 0
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
            size = contents.rfind(b"\n") + 1
            rest = contents[size:]
        if rest:
            try:
                json.loads(rest)
            except ValueError:
                return file.truncate(size)
            file.write(b"\n")
        return file.tell()
