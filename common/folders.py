"""Output folders: each holds one kind of work, and nobody else's files are overwritten."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import limits
from .errors import InputError
from .files import SCRATCH, check_format, locked, sweep_scratch, write_json, writing_to
from .reading import read_json

_LOCK_WAIT_SECONDS = 2  # for the workers of a killed process to notice


class FolderKind(NamedTuple):
    """A folder of this kind is known by one JSON file, its description."""

    description: str
    format: str
    version: int
    files: tuple[str, ...]  # patterns for the rest of what the work writes there
    most_bytes: int = limits.JSON_BYTES.most  # of the description
    flag: str = "--out"  # by which a command names the folder
    other_versions: tuple[int, ...] = ()  # that are read too

    @property
    def cure(self) -> str:
        return f"Choose another {self.flag}"

    def stored(self, folder: Path) -> dict[str, Any] | None:
        """The description of earlier work here. Raises if the work would overwrite other files."""
        if not (folder / self.description).exists():
            for path in (path for pattern in self.files for path in sorted(folder.glob(pattern))):
                raise InputError(f"{path} exists and would be overwritten: {self.cure.lower()}")
            return None
        try:
            return self.read(folder)
        except InputError as error:
            raise InputError(f"{error}. {self.cure}") from None

    def read(self, folder: Path) -> dict[str, Any]:
        stored: dict[str, Any] = read_json(file := folder / self.description, self.most_bytes)
        check_format(stored, self.format, (*self.other_versions, self.version), file)
        return stored

    def describe(self, folder: Path, facts: Mapping[str, Any]) -> None:
        header = {"format": self.format, "version": self.version}
        write_json(folder / self.description, header | dict(facts))

    @contextlib.contextmanager
    def claimed(self, folder: Path) -> Iterator[dict[str, Any] | None]:
        """Make the folder, keep other processes out, and give what `stored` does."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, not a folder")
        self.stored(folder)  # a folder that is refused is left untouched
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        with locked(folder, folder / ".lock", _LOCK_WAIT_SECONDS):
            sweep_scratch(folder.glob(SCRATCH))
            yield self.stored(folder)
