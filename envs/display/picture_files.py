"""Telling a picture that we drew from someone else's file of the same name."""

import warnings
from pathlib import Path

from PIL import Image

from ...common.errors import InputError
from ...common.files import check_writable

_PDF_HEAD_BYTES = 100


def check_room_for_picture(path: Path, kind: str, size: tuple[int, int]) -> None:
    """Raise unless `path` is free, empty, or an earlier picture of this kind and size."""
    check_writable(path)
    if path.exists() and not (path.is_file() and _is_replaceable(path, kind, size)):
        raise InputError(
            f"{path} exists, and is no {kind} that spellrace drew: choose another name"
        )


def _is_replaceable(path: Path, kind: str, size: tuple[int, int]) -> bool:
    if path.stat().st_size == 0:
        return True
    if kind == "PDF":  # Pillow cannot open one, but it signs its own
        with path.open("rb") as file:
            return b"created by Pillow" in file.read(_PDF_HEAD_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=[kind]) as there:
            return there.size == size
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
