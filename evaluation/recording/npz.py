"""Rows as one NPZ file.

A zip holds its arrays one after another, so each column waits in a file of its own until the end.
"""

import contextlib
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...common.arrays import Array
from ...common.files import replacing, writing_to
from .rows import RecordedUnit, Rows

_COPY_BYTES = 2**20


@contextlib.contextmanager
def npz_writer(path: Path, header: dict[str, Any]) -> Iterator[Callable[[RecordedUnit], None]]:
    with contextlib.ExitStack() as held:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            columns = {
                name: held.enter_context(contextlib.closing(_Column(path.parent)))
                for name in Rows._fields
            }

        def write(unit: RecordedUnit) -> None:
            with writing_to(path):
                for name, column in columns.items():
                    column.add(getattr(unit.rows, name))

        yield write
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, column in columns.items():
                with _member(archive, name) as member:
                    column.move_to(member)
            with _member(archive, "header") as member:
                np.lib.format.write_array(member, np.array(json.dumps(header)))


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    entry = zipfile.ZipInfo(f"{name}.npy")  # with no date, so that a seed gives the same bytes
    return archive.open(entry, "w", force_zip64=True)


class _Column:
    """It waits beside the output, as the system's temporary folder may be held in memory."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115  (`close` closes it)
        self._rows = 0
        self._one_row: Array = np.zeros(1)

    def add(self, values: Array) -> None:
        self._file.write(values.data)
        self._rows += len(values)
        self._one_row = values[:1].copy()

    def move_to(self, member: IO[bytes]) -> None:
        described = np.lib.format.header_data_from_array_1_0(self._one_row)
        shape = (self._rows, *self._one_row.shape[1:])
        np.lib.format.write_array_header_1_0(member, described | {"shape": shape})
        self._file.seek(0)
        shutil.copyfileobj(self._file, member, _COPY_BYTES)
        self.close()

    def close(self) -> None:
        with contextlib.suppress(OSError):  # on a full disk, it would hide the first error
            self._file.close()
