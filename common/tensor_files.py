"""Safetensors files with a versioned header and a checksum: weights, checkpoints, solutions."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from .arrays import Array
from .errors import InputError
from .files import PathLike, check_format, user_path, write_bytes
from .limits import Limit, check_memory

_HEADER_KEY = "spellrace"  # one key only, as several would be written in a random order
_LONGEST_HEADER = 100_000_000  # bytes; safetensors reads none that is longer


def write_tensors(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, Array]
) -> None:
    contiguous = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    described = {"format": kind, "version": version, **header}
    described["sha256"] = checksum(described, contiguous)
    write_bytes(path, save(contiguous, {_HEADER_KEY: json.dumps(described)}))


def read_tensors(
    path: PathLike,
    kind: str | tuple[str, ...],
    version: int | tuple[int, ...],
    limit: Limit | None = None,
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors, or an InputError that says what is wrong with the file."""
    data, kinds = contents_of(path, limit), (kind,) if isinstance(kind, str) else kind
    try:
        tensors = load(data)
        header = _header_in(data)
        stated = header.pop("sha256", None)
        whole = stated == checksum(header, tensors)
    except (SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not a safetensors file ({error})") from None
    check_format(
        header, header["format"] if header.get("format") in kinds else kinds[0], version, path
    )
    if not whole:
        raise InputError(f"{path}: damaged: its contents do not match its checksum")
    return header, tensors


def read_header(path: PathLike) -> dict[str, Any]:
    """A file's header, unchecked. It is empty if the file is damaged: `read_tensors` says how."""
    try:
        with user_path(path).open("rb") as file:
            start = file.read(8)
            length = int.from_bytes(start, "little")
            return _header_in(start + file.read(length)) if length <= _LONGEST_HEADER else {}
    except (AttributeError, OSError, RecursionError, TypeError, ValueError):
        return {}


def _header_in(data: bytes) -> dict[str, Any]:
    metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__")
    header = json.loads((metadata or {}).get(_HEADER_KEY, "{}"))
    return header if isinstance(header, dict) else {}


def contents_of(path: PathLike, limit: Limit | None) -> bytes:
    file = user_path(path)
    try:
        size = file.stat().st_size
        if limit is not None and size > limit.most:
            raise InputError(f"{path}: larger than the limit of {limit.most:,} bytes")
        check_memory(f"reading {path}", 2 * size, "Use a machine with more")
        with file.open("rb") as opened:
            return opened.read(size)  # a device would go on for ever
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def checksum(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.ravel().data)
    return digest.hexdigest()
