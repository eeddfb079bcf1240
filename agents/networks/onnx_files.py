"""Any network as one `.onnx` file, which other programs can run too.

The file is the graph and then our header. Protocol buffers read two messages in a row as one, so
others see the header as metadata, and we can check the graph byte for byte.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief, errors_in
from ...common.files import user_path, write_bytes
from ...common.tensor_files import checksum, contents_of
from .base import BaseNetwork
from .graphs import parsed
from .mlp import Network
from .own_graphs import graph_of
from .recurrent import RecurrentNetwork

_HEADER_KEY = "spellrace"


def write_onnx(path: Path, header: dict[str, Any], network: BaseNetwork) -> None:
    if isinstance(network, Network | RecurrentNetwork):
        graph = graph_of(network)  # which itself leaves its memory alone at a forced move
        options = {"skips_forced": False, **BaseNetwork.options(network)}
    else:
        graph, options = network.tensors()["graph"].tobytes(), network.options()
    header = header | {"architecture": "onnx", **options, "graph_bytes": len(graph)}
    header["sha256"] = checksum(header, {"graph": np.frombuffer(graph, np.uint8)})
    described = onnx.ModelProto()
    onnx.helper.set_model_props(described, {_HEADER_KEY: json.dumps(header)})
    write_bytes(path, graph + described.SerializeToString())


def read_onnx(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors, as a weights file has them."""
    data = contents_of(path, limits.WEIGHT_BYTES)
    with errors_in(path):
        stored = _metadata(data)
    if _HEADER_KEY not in stored:
        raise InputError(
            f"{path}: it does not say which game it plays, so `spellrace export` did not write it "
            "or it is cut short. For a graph from elsewhere, use `spellrace import` first"
        )
    try:
        header = json.loads(stored[_HEADER_KEY])
        tensors = {"graph": np.frombuffer(data[: header["graph_bytes"]], np.uint8)}
        whole = header.pop("sha256") == checksum(header, tensors)
    except (LookupError, RecursionError, TypeError, ValueError):
        whole = False
    if not whole:
        raise InputError(f"{path}: damaged or edited: its contents do not match its checksum")
    return header, tensors


def bytes_of(graph: Any) -> tuple[str, bytes]:
    """What errors call a graph, and its bytes."""
    if isinstance(graph, str | os.PathLike):
        return os.fspath(graph), contents_of(user_path(graph), limits.WEIGHT_BYTES)
    if not isinstance(graph, onnx.ModelProto | bytes):
        raise InputError(f"graph must be a path, an onnx.ModelProto or bytes, not {brief(graph)}")
    return "the graph", graph if isinstance(graph, bytes) else graph.SerializeToString()


def is_ours(data: bytes) -> bool:
    return _HEADER_KEY in _metadata(data)


def is_foreign(agent: Any) -> bool:
    """Whether it is an ONNX graph, or a file of one, that has no header of ours."""
    named = isinstance(agent, str | os.PathLike) and os.fspath(agent).lower().endswith(".onnx")
    if not (isinstance(agent, onnx.ModelProto | bytes) or (named and user_path(agent).is_file())):
        return False
    name, data = bytes_of(agent)
    with errors_in(name):
        return not is_ours(data)


def _metadata(data: bytes) -> dict[str, str]:
    return {one.key: one.value for one in parsed(data).metadata_props}
