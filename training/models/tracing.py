"""A torch module as an ONNX graph, which plays with neither torch nor the module's code."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from ...agents.networks import graphs
from ...agents.networks.base import BaseNetwork
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.batch import BatchEnv
from ...envs.traits.encoding import Encoder
from .precision import quick_products
from .torch_calls import MIXES_ROWS, evaluating, first_weight

# From observations, masks and a flat memory to the graph's outputs, by their names.
Play = Callable[[Tensor, Tensor, Tensor | None], dict[str, Tensor]]

_CHECKED_ROWS, _RANDOM_MOVES = 16, 6
_FEW = slice(6, 11)  # from the middle, as a module may read the rows before or after
_TOLERANCE = 2e-3  # of the largest output; a GPU's products are about this coarse
_MASKED = 1e4  # a logit beyond this stands for an illegal action


class Tracer:
    """Tracing takes seconds, so it is done once, and later networks only get new weights.

    Each is held to the module on some real positions. One that differs is traced again, as the
    module may have changed in more than its weights.
    """

    def __init__(
        self, encoder: Encoder, module: nn.Module, play: Play, memory_size: int, skips_forced: bool
    ) -> None:
        self._encoder, self._playing = encoder, _Playing(module, play)
        self._skips_forced = skips_forced
        self._name, self._graph = type(module).__name__, None
        self._inputs = _some_positions(encoder, memory_size)

    def module_outputs(self, rows: slice = slice(None)) -> dict[str, Array]:
        """The module's outputs on those positions."""
        with torch.no_grad(), evaluating(self._playing), quick_products(False):
            outputs = self._playing(*self._tensors(rows))
        return {name: one.cpu().numpy() for name, one in outputs.items()}

    def network(self, sample: bool = False) -> BaseNetwork:
        """A copy of the module as it is now."""
        wanted = self.module_outputs()
        if any(np.isnan(one).any() for one in wanted.values()):
            raise InputError(f"the outputs of {self._name} are not finite")
        few = self.module_outputs(_FEW), {name: one[_FEW] for name, one in wanted.items()}
        if not _agree(*few) and _agree(self.module_outputs(), wanted):
            raise InputError(f"{self._name} {MIXES_ROWS}")
        if self._graph is not None and self.plays_alike(network := self._filled(sample), wanted):
            return network
        self._graph = self._traced([*wanted])
        try:
            (network := self._filled(sample)).check()
        except InputError as error:
            raise InputError(
                f"{self._name} cannot be stored as ONNX: {error}. It must take any number of rows, "
                "even one, so give squeeze its axis"
            ) from None
        if self.plays_alike(network, wanted):
            return network
        raise InputError(
            f"{self._name} plays differently once it is stored as ONNX. In evaluation mode it must "
            "draw no random numbers, and keep no state in itself"
        )

    def plays_alike(self, network: BaseNetwork, wanted: dict[str, Array] | None = None) -> bool:
        """Whether its outputs on those positions are the module's."""
        found = network.forward_features(*self._inputs)
        outputs = {"logits": found.logits, "values": found.values, "next_memory": found.memory}
        return _agree(outputs, wanted or self.module_outputs())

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
            raise InputError(f"does not hold the weights of a {self._name} such as this one")

    def _filled(self, sample: bool) -> BaseNetwork:
        assert self._graph is not None
        weights = self._weights()
        for stored in self._graph.graph.initializer:
            if stored.name in weights:
                values = weights[stored.name].detach().cpu().contiguous().flatten()
                stored.raw_data = values.view(torch.uint8).numpy().tobytes()
        graph = self._graph.SerializeToString()
        return graphs.graph_network(self._encoder, graph, sample, self._skips_forced)

    def _weights(self) -> dict[str, Tensor]:
        playing = self._playing
        return {
            **dict(playing.named_parameters(remove_duplicate=False)),
            **dict(playing.named_buffers(remove_duplicate=False)),
        }

    def _tensors(self, rows: slice) -> tuple[Tensor, ...]:
        device = first_weight(self._playing).device
        return tuple(torch.tensor(part[rows], device=device) for part in self._inputs)

    def _traced(self, outputs: list[str]) -> Any:
        inputs = self._tensors(_FEW)
        try:
            with _hushed(), evaluating(self._playing):
                program: Any = torch.onnx.export(
                    self._playing,
                    inputs,
                    input_names=graphs.INPUTS[: len(inputs)],
                    output_names=outputs,
                    dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
                    dynamo=True,
                    optimize=False,  # it would fold the weights into constants of other names
                    verbose=False,
                )
        except Exception as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0][:300]
            raise InputError(
                f"{self._name} cannot be stored as ONNX: {cause}. Its forward must be one that "
                "torch.export can trace for any number of rows, with no branch on a tensor's values"
            ) from error
        graph = program.model_proto
        for part in graphs.parts_of(graph):
            if hasattr(part, "metadata_props"):  # stack traces, with the author's paths and code
                part.ClearField("metadata_props")
        try:
            graphs.check_self_contained(graph.SerializeToString())
        except InputError as error:
            raise InputError(f"{self._name} cannot be stored as ONNX: {error}") from None
        return graph


class _Playing(nn.Module):
    """Whatever the module's precision, the graph takes and gives float32."""

    def __init__(self, module: nn.Module, play: Play) -> None:
        super().__init__()
        self.module, self._play = module, play

    def forward(
        self, observations: Tensor, masks: Tensor, memory: Tensor | None = None
    ) -> dict[str, Tensor]:
        kind = first_weight(self).dtype
        outputs = self._play(
            observations.to(kind), masks, None if memory is None else memory.to(kind)
        )
        return {name: one.float() for name, one in outputs.items()}


def _agree(found: Mapping[str, Array | None], wanted: Mapping[str, Array]) -> bool:
    for name, ours in wanted.items():
        if (theirs := found[name]) is None or theirs.shape != ours.shape:
            return False
        slack = _TOLERANCE * np.abs(ours).max(where=np.abs(ours) < _MASKED, initial=0)
        if not np.allclose(theirs, ours, rtol=_TOLERANCE, atol=slack + 1e-6):
            return False
    return True


def _some_positions(encoder: Encoder, memory_size: int) -> tuple[Array, ...]:
    """Features from random play, masks that allow all, and if there is a memory, a used one."""
    batch = BatchEnv(encoder.game, _CHECKED_ROWS, observe_all=True)
    step = batch.reset()
    for _ in range(_RANDOM_MOVES):
        step = batch.step(batch.random_actions())
    masks = np.ones((_CHECKED_ROWS, encoder.num_actions), np.bool_)
    memory = np.random.default_rng(0).random((_CHECKED_ROWS, memory_size), np.float32) / 2
    return encoder.encoded(step.observations[:, 0]).features, masks, *[memory] * bool(memory_size)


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
