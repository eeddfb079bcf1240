"""A network of any architecture, as an ONNX graph that ONNX Runtime plays."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...envs.traits.encoding import Encoder
from .base import BaseNetwork, FeedForward, Recurrent
from .trials import real_positions

INPUTS = ("observations", "masks", "memory")

_STANDARD_DOMAINS = ("", "ai.onnx")
_RANDOM_OPERATORS = ("Random", "Bernoulli", "Multinomial")  # as their names begin
_SILENT = 4  # ONNX Runtime's level for fatal errors alone; the others are raised


class _Graph(BaseNetwork):
    """With `skips_forced`, a move that leaves no choice does not change its memory."""

    architecture = "onnx"

    def __init__(
        self, encoder: Encoder, graph: bytes, session: Any, sample: bool, skips_forced: bool
    ) -> None:
        self.game, self.encoder, self.graph, self._session = encoder.game, encoder, graph, session
        self.sample, self.skips_forced = sample, skips_forced
        self._inputs = [one.name for one in session.get_inputs()]
        self.critic_seats = int("values" in [one.name for one in session.get_outputs()])

    @functools.cached_property
    def _session(self) -> Any:
        """A copy starts one of its own."""
        return start_session(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def check(self) -> None:
        for one in self._session.get_inputs():
            width = one.shape[-1] if one.name == "observations" and one.shape else None
            if isinstance(width, int) and width != self.encoder.size:
                raise InputError(
                    f"it reads {width} numbers, and {self.game.in_words()} gives "
                    f"{self.encoder.size}. To play several boards, it must be trained with `boards`"
                )
        positions = real_positions(self.encoder, 3)
        for inputs in (positions, [part[:1] for part in positions]):
            once, again = (self.forward_features(*inputs).logits for _ in range(2))
            if not np.array_equal(once, again, equal_nan=True):
                raise InputError("its graph draws numbers that no seed would fix")

    def tensors(self) -> dict[str, Array]:
        return {"graph": np.frombuffer(self.graph, np.uint8)}

    def options(self) -> dict[str, Any]:
        return {"skips_forced": self.skips_forced, **super().options()}

    def _critic(self, observations: Array, masks: Array, memory: Array | None) -> Array:
        return self._run({"values": masks.shape[:1]}, observations, masks, memory)[0]

    def _run(self, wanted: dict[str, tuple[int, ...]], *inputs: Any) -> list[Array]:
        """The outputs of these names, which must have these shapes."""
        if not len(inputs[0]):
            return [np.zeros(shape, np.float32) for shape in wanted.values()]
        given = dict(zip(INPUTS, inputs, strict=True))
        try:
            outputs: list[Array] = self._session.run(
                [*wanted], {at: given[at] for at in self._inputs}
            )
        except Exception as error:  # its errors share no base
            raise InputError(f"its graph cannot play {self.game.label}: {cause(error)}") from None
        for (name, shape), output in zip(wanted.items(), outputs, strict=True):
            if (np.shape(output), getattr(output, "dtype", None)) != (shape, np.float32):
                raise InputError(
                    f"its graph must give {name} as float32 of shape {shape}, and gave the shape "
                    f"{np.shape(output)}"
                )
        return outputs


class GraphNetwork(_Graph, FeedForward):
    def _actor(self, observations: Array, masks: Array, memory: None) -> tuple[Array, None]:
        return self._run({"logits": masks.shape}, observations, masks, None)[0], None


class RecurrentGraphNetwork(_Graph, Recurrent):
    def _actor(self, observations: Array, masks: Array, memory: Array) -> tuple[Array, Array]:
        wanted = {"logits": masks.shape, "next_memory": memory.shape}
        logits, new = self._run(wanted, observations, masks, memory)
        if self.skips_forced:
            forced = masks.sum(axis=1) == 1
            new[forced] = memory[forced]
        return logits, new


def graph_network(encoder: Encoder, graph: bytes, sample: bool, skips_forced: bool) -> BaseNetwork:
    """Of a graph that has been through `check_self_contained`, with these weights or others."""
    session = start_session(graph)
    shapes = {one.name: one.shape for one in session.get_inputs()}
    if unknown := shapes.keys() - INPUTS:
        raise InputError(f"its graph wants {brief(min(unknown))}, which is none of {INPUTS}")
    if "memory" not in shapes:
        network: _Graph = GraphNetwork(encoder, graph, session, sample, skips_forced)
    else:
        network = RecurrentGraphNetwork(encoder, graph, session, sample, skips_forced)
        width = shapes["memory"][-1] if shapes["memory"] else None
        network.memory_size = limits.MEMORY_SIZE.check("the width of its memory", width)
    return network


def check_self_contained(graph: bytes) -> None:
    """Refuse a graph that would read another file, run foreign code, or never repeat or end."""
    import onnx

    for part in parts_of(parsed(graph)):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise InputError(
                f"its tensor {brief(part.name)} is in another file, which is not read. Export the "
                "graph as one file, in torch with external_data=False"
            )
        if not isinstance(part, onnx.NodeProto):
            continue
        operator = brief(f"{part.domain}.{part.op_type}".lstrip("."))
        if part.domain not in _STANDARD_DOMAINS or not onnx.defs.has(part.op_type):
            raise InputError(f"its operator {operator} is not one of ONNX's own, so it is not run")
        if part.op_type == "Loop":
            cure = "Export one step, with no loop over time"
            raise InputError(f"its operator {operator} might never end, so it is not run. {cure}")
        if part.op_type.startswith(_RANDOM_OPERATORS):
            raise InputError(f"its operator {operator} draws numbers that no seed would fix")


def parsed(graph: bytes) -> Any:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return onnx.ModelProto.FromString(graph)
    except DecodeError:
        raise InputError("damaged, or not an ONNX file") from None


def parts_of(message: Any) -> Iterator[Any]:
    """It and every message within it, in nested graphs and functions too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(part)


def start_session(graph: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it would report to its makers
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # sums may be ordered by the number of threads
    options.log_severity_level = _SILENT
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # its errors share no base
        raise InputError(f"ONNX Runtime cannot load its graph: {cause(error)}") from None


def cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
