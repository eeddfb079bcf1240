"""Safetensors files with a versioned header and a checksum: weights, checkpoints, solutions."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..envs.compiler import Array
from ..envs.errors import InputError
from ..envs.files import PathLike, check_format, replacing

_HEADER_KEY = "spellrace"  # one key only, as several would be written in a random order


def write_tensors(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, Array]
) -> None:
    contiguous = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    described = {"format": kind, "version": version, **header}
    described["sha256"] = _checksum(described, contiguous)
    with replacing(path) as scratch:
        scratch.write_bytes(save(contiguous, {_HEADER_KEY: json.dumps(described)}))


def read_tensors(
    path: PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors, or an InputError that says what is wrong with the file."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER_KEY, "{}"))
            check_format(header if isinstance(header, dict) else {}, kind, version, path)
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
    except (SafetensorError, ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged, or not a safetensors file ({error})") from None
    if header.pop("sha256", None) != _checksum(header, tensors):
        raise InputError(f"{path}: damaged: its contents do not match its checksum")
    return header, tensors


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.data)
    return digest.hexdigest()
