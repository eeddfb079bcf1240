"""Rows as one NPZ file, written as they come."""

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
from ...common.files import replacing
from .rows import Rows, Unit

_COPY_BYTES = 2**20


@contextlib.contextmanager
def npz_writer(path: Path, header: dict[str, Any]) -> Iterator[Callable[[Unit], None]]:
    """A zip takes its arrays one after another, so each waits in a file until the end."""
    with replacing(path) as scratch, contextlib.ExitStack() as files:
        waiting = [
            files.enter_context(tempfile.TemporaryFile(dir=scratch.parent)) for _ in Rows._fields
        ]
        kinds: list[Array] = []

        def add(unit: Unit) -> None:
            kinds[:] = [column[:1].copy() for column in unit.rows]
            for file, column in zip(waiting, unit.rows, strict=True):
                file.write(column.data)

        yield add
        with zipfile.ZipFile(scratch, "w") as archive:
            for name, file, kind in zip(Rows._fields, waiting, kinds, strict=True):
                with _member(archive, name) as member:
                    described = np.lib.format.header_data_from_array_1_0(kind)
                    shape = (file.tell() // kind.nbytes, *kind.shape[1:])
                    np.lib.format.write_array_header_1_0(member, described | {"shape": shape})
                    file.seek(0)
                    shutil.copyfileobj(file, member, _COPY_BYTES)
                file.close()
            with _member(archive, "header") as member:
                np.lib.format.write_array(member, np.array(json.dumps(header)))


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    # With no date, so that a seed gives the same bytes.
    return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)
