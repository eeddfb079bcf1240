"""A torch module as an ONNX graph, which plays with neither torch nor the module's code."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from onnx import AttributeProto, TensorProto, TypeProto, numpy_helper
from torch import Tensor, nn
from torch.jit._script import RecursiveScriptModule

from ...agents.networks import graphs
from ...agents.networks.base import BaseNetwork
from ...agents.networks.trials import TRIED_ROWS, agree, real_positions, with_memory
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.traits.encoding import Encoder
from .precision import bfloat16_matmuls
from .torch_trials import ModuleRunner, Play, evaluating

# How far a graph may be from its module, as a share of the largest output.
_TOLERANCE = 2e-3  # a GPU's products are about this coarse
_OTHER_FLOATS: dict[int, float] = {
    TensorProto.DOUBLE: _TOLERANCE,
    TensorProto.FLOAT16: 0.01,
    TensorProto.BFLOAT16: 0.05,
}


class Tracer:
    """Tracing takes seconds, so it is done once, and later networks only get new weights.

    Each is held to the module on some real positions. One that differs is traced again, as the
    module may have changed in more than its weights.
    """

    def __init__(
        self, encoder: Encoder, module: nn.Module, play: Play, memory_size: int, skips_forced: bool
    ) -> None:
        self._encoder, self._runner = encoder, ModuleRunner(module, play)
        self._memory_size, self._skips_forced = memory_size, skips_forced
        self._positions = real_positions(encoder, TRIED_ROWS)
        self._graph: Any = None
        self._tolerance = _TOLERANCE

    @bfloat16_matmuls(False)
    def tried(self) -> tuple[tuple[Array, ...], dict[str, Array]]:
        """Those positions and the module's outputs, or a refusal of the module."""
        inputs = with_memory(self._runner.outputs, *self._positions, self._memory_size)
        return inputs, self._runner.tried(*inputs)

    def network(self, sample: bool = False) -> BaseNetwork:
        """A copy of the module as it is now."""
        inputs, wanted = self.tried()
        if self._graph is not None and self._gives(network := self._filled(sample), inputs, wanted):
            return network
        try:
            self._graph = self._traced(inputs, [*wanted])
            (network := self._filled(sample)).check()
            if not self._gives(network, inputs, wanted):
                raise InputError(
                    "its graph gives other outputs than it does. A trace keeps as constants any "
                    "numbers that go through Python or NumPy, and the graph computes in float32"
                )
        except InputError as error:
            refusal = f"{self._runner.name} cannot be stored as ONNX: {error}"
            raise InputError(refusal) from error.__cause__
        return network

    def plays_alike(self, network: BaseNetwork) -> bool:
        """Whether its outputs on those positions are the module's."""
        return self._gives(network, *self.tried())

    @torch.no_grad()
    def take_weights(self, network: Any) -> None:
        """From a graph of the same module. Parts that play no part in it keep their own."""
        weights, source = self._weights(), getattr(network, "graph", b"")
        stored = graphs.parsed(source).graph.initializer
        named = {one.name: numpy_helper.to_array(one) for one in stored if one.name in weights}
        for name, values in named.items():
            if values.shape == weights[name].shape:
                weights[name].copy_(torch.tensor(values))
        if not named or network.encoder.name != self._encoder.name or not self.plays_alike(network):
            raise InputError(f"does not hold the weights of a {self._runner.name} such as this one")

    def _gives(self, network: BaseNetwork, inputs: Any, wanted: dict[str, Array]) -> bool:
        found = network.forward_features(*inputs)
        outputs = {"logits": found.logits, "values": found.values, "next_memory": found.memory}
        if self._skips_forced and "next_memory" in wanted:
            _, masks, before = inputs
            after = np.where(masks.sum(axis=1, keepdims=True) > 1, wanted["next_memory"], before)
            wanted = wanted | {"next_memory": after}
        return agree(outputs, wanted, self._tolerance)

    def _filled(self, sample: bool) -> BaseNetwork:
        weights = self._weights()
        for stored in self._graph.graph.initializer:
            if stored.name in weights:
                values = weights[stored.name].detach().cpu()
                values = values.float() if values.is_floating_point() else values
                stored.raw_data = values.numpy().tobytes()
        graph = self._graph.SerializeToString()
        return graphs.graph_network(self._encoder, graph, sample, self._skips_forced)

    def _weights(self) -> dict[str, Tensor]:
        return {
            **dict(self._runner.named_parameters(remove_duplicate=False)),
            **dict(self._runner.named_buffers(remove_duplicate=False)),
        }

    def _traced(self, inputs: tuple[Array, ...], outputs: list[str]) -> Any:
        try:
            with _hushed(), evaluating(self._runner):
                program: Any = torch.onnx.export(
                    self._runner,
                    self._runner.tensors(*inputs),
                    input_names=graphs.INPUTS[: len(inputs)],
                    output_names=outputs,
                    dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
                    dynamo=True,
                    optimize=False,  # it would fold the weights into constants of other names
                    verbose=False,
                )
        except Exception as error:
            raise InputError(_cause(error, self._runner)) from error
        graph = program.model_proto
        for part in graphs.parts_of(graph):
            if hasattr(part, "metadata_props"):  # stack traces, with the author's paths and code
                part.ClearField("metadata_props")
            self._tolerance = max(self._tolerance, _OTHER_FLOATS.get(_to_float32(part), 0))
        graphs.check_self_contained(graph.SerializeToString())
        return graph


def _to_float32(part: Any) -> int:
    """Returns the type that it had. On a CPU, ONNX Runtime has all operators in float32 alone."""
    before = 0
    if isinstance(part, TensorProto) and (before := part.data_type) in _OTHER_FLOATS:
        with np.errstate(over="ignore"):  # float64's lowest number masks as minus infinity does
            values = numpy_helper.to_array(part).astype(np.float32)
        part.CopyFrom(numpy_helper.from_array(values, part.name))
    elif isinstance(part, TypeProto.Tensor) and (before := part.elem_type) in _OTHER_FLOATS:
        part.elem_type = TensorProto.FLOAT
    elif isinstance(part, AttributeProto) and part.name in ("to", "dtype", "stash_type"):
        part.i = TensorProto.FLOAT if (before := part.i) in _OTHER_FLOATS else before
    return before


def _cause(error: BaseException, module: nn.Module) -> str:
    if any(isinstance(part, RecursiveScriptModule) for part in module.modules()):
        return "torch.export failed on its TorchScript. Give the module that it was made from"
    while error.__cause__ is not None:  # the outer errors name only the exporter's own steps
        error = error.__cause__
    cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
    return cause + ". Its forward may not branch on a tensor's values" * ("data-dependent" in cause)


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """The exporter reports on its own insides, which tells a user nothing."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
