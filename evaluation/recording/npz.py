"""Rows as one NPZ file, written as they come.

A zip holds its arrays one after another. The observations, nearly all of it, go straight to its
front, and the other columns wait in files of their own until the end.
"""

import contextlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import numpy as np
from zlib_ng import zlib_ng

from ...common.arrays import Array
from ...common.files import replacing
from .rows import Rows, Unit

_STREAMED = "observations"
_COPY_BYTES = 2**20


@contextlib.contextmanager
def npz_writer(path: Path, header: dict[str, Any]) -> Iterator[Callable[[Unit], None]]:
    """A unit is written by a thread of its own, while the next is played."""
    with replacing(path) as scratch, contextlib.ExitStack() as held:
        file = held.enter_context(scratch.open("wb"))
        front = _FrontColumn(_STREAMED, file)
        waiting = [
            _Column(name, held.enter_context(tempfile.TemporaryFile(dir=scratch.parent)))
            for name in Rows._fields
            if name != _STREAMED
        ]
        thread = held.enter_context(ThreadPoolExecutor(1))
        pending: Future[None] = thread.submit(lambda: None)

        def write(rows: Rows) -> None:
            for column in (*waiting, front):
                column.add(getattr(rows, column.name))

        def add(unit: Unit) -> None:
            nonlocal pending
            pending.result()
            pending = thread.submit(write, unit.rows)

        yield add
        pending.result()
        entry = front.finish()
        with zipfile.ZipFile(file, "w") as archive:
            archive.filelist.append(entry)
            for column in waiting:
                column.copy_to(archive)
            with archive.open(_entry("header"), "w") as member:
                np.lib.format.write_array(member, np.array(json.dumps(header)))


def _entry(name: str) -> zipfile.ZipInfo:
    return zipfile.ZipInfo(f"{name}.npy")  # with no date, so that a seed gives the same bytes


class _Column:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self._file, self._rows = name, file, 0
        self._one_row: Array = np.zeros(1)

    def add(self, values: Array) -> None:
        self._file.write(values.data)
        self._rows += len(values)
        self._one_row = values[:1].copy()

    def copy_to(self, archive: zipfile.ZipFile) -> None:
        with archive.open(_entry(self.name), "w", force_zip64=True) as member:
            member.write(self._npy_header())
            self._file.seek(0)
            shutil.copyfileobj(self._file, member, _COPY_BYTES)

    def _npy_header(self) -> bytes:
        """NumPy pads it, so that its length does not depend on the number of rows."""
        described, text = np.lib.format.header_data_from_array_1_0(self._one_row), io.BytesIO()
        shape = (self._rows, *self._one_row.shape[1:])
        np.lib.format.write_array_header_1_0(text, described | {"shape": shape})
        return text.getvalue()


class _FrontColumn(_Column):
    """The first member of the zip. Its headers are filled in once its length is known."""

    _crc = 0

    def add(self, values: Array) -> None:
        if not self._rows:
            self._one_row = values[:1]
            self._write_headers()
        super().add(values)
        self._crc = zlib_ng.crc32(values.data, self._crc)
        self._file.flush()
        os.fsync(self._file.fileno())  # now, and not all at the end

    def finish(self) -> zipfile.ZipInfo:
        entry = self._write_headers()
        self._file.seek(0, os.SEEK_END)
        return entry

    def _write_headers(self) -> zipfile.ZipInfo:
        entry, header = _entry(self.name), self._npy_header()
        size = self._rows * self._one_row.nbytes
        entry.header_offset = 0
        entry.file_size = entry.compress_size = len(header) + size
        entry.CRC = zlib_ng.crc32_combine(zlib_ng.crc32(header), self._crc, size)
        self._file.seek(0)
        self._file.write(entry.FileHeader(zip64=True) + header)
        return entry
