"""An ONNX graph from any framework, given the ports that ours have."""

import functools
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...envs.traits.encoding import Encoder
from . import graphs
from .base import BaseNetwork
from .own_graphs import Nodes, port
from .trials import TRIED_ROWS, are_probabilities, real_positions, rows_mix, with_memory

Shapes = dict[str, tuple[Any, ...]]  # by port, without the axis of rows

_THEIRS = "foreign/"  # begins each name in the graph, so that none is one of ours


def adopted(graph: bytes, encoder: Encoder, sample: bool, skips_forced: bool) -> BaseNetwork:
    limits.WEIGHT_BYTES.check("the graph's size", len(graph), lowest=0)
    graphs.check_self_contained(graph)
    model, session = graphs.parsed(graph), graphs.start_session(graph)
    inputs = {one.name: tuple(one.shape[1:]) for one in session.get_inputs()}
    kinds = {one.name: one.type.tensor_type.elem_type for one in model.graph.input}
    for one in session.get_inputs():
        if len(one.shape) != 2 or isinstance(one.shape[0], int):
            raise InputError(
                f"its input {brief(one.name)} has the shape {tuple(one.shape)}, but each must be "
                f"(n, width) for any n, as the observations are (n, {encoder.size}). Export it "
                "with a dynamic first axis"
            )
    flags = [name for name in inputs if "mask" in name.lower() or kinds[name] == TensorProto.BOOL]
    flagged = {name: inputs.pop(name) for name in flags}
    given = {_take(inputs, "input", "observations", encoder.size): "observations"}
    given |= {_take(flagged, "input", "masks", encoder.num_actions): "masks"} if flagged else {}
    widths = {
        name: limits.MEMORY_SIZE.check(f"the width of its input {brief(name)}", width)
        for name, (width,) in (flagged | inputs).items()
    }

    features, masks = real_positions(encoder, TRIED_ROWS)
    tried = {name: features if role == "observations" else masks for name, role in given.items()}
    tried |= {name: np.zeros((TRIED_ROWS, width)) for name, width in widths.items()}
    outputs = _output_shapes(session, tried, kinds)
    logits = _take(outputs, "output", "logits", encoder.num_actions)
    remembered = [_next_of(name, width, outputs) for name, width in widths.items()]
    values = [name for name, shape in outputs.items() if shape in ((), (1,))]

    _rewire(model, encoder, kinds, given, widths, logits, remembered, values)
    network = graphs.graph_network(encoder, model.SerializeToString(), sample, skips_forced)
    network.check()
    _check_answers(network, features, masks)
    return network


def _take(ports: Shapes, kind: str, role: str, width: int) -> str:
    """Remove the port that has this role for its name, or else the only one of this width."""
    candidates = [role] if role in ports else list(ports)
    fitting = [name for name in candidates if ports[name] == (width,)]
    if len(fitting) == 1:
        del ports[fitting[0]]
        return fitting[0]
    if fitting:
        raise InputError(f"its {kind}s {fitting} could each be the {role}: name one {role!r}")
    found = ", ".join(f"{brief(name)} of {_in_words(ports[name])}" for name in candidates)
    raise InputError(
        f"it needs a float {kind} of shape (n, {width}) for the {role}, but has {found or 'none'}. "
        "See that the game, its settings and the encoder are those that it was trained on"
    )


def _next_of(name: str, width: int, outputs: Shapes) -> str:
    """Remove the first output that has the shape of this part of the memory."""
    for output in sorted(outputs, key=lambda output: output != f"next_{name}"):
        if outputs[output] == (width,):
            del outputs[output]
            return output
    raise InputError(
        f"its input {brief(name)} is taken for a memory, so it needs another output of shape "
        f"(n, {width}) for the next one. If it is the masks, name it 'masks' or make it bool"
    )


def _output_shapes(session: Any, inputs: dict[str, Array], kinds: dict[str, int]) -> Shapes:
    """Of those with floats for each row. It is run, as a graph need not state its shapes."""
    try:
        as_typed = {
            name: rows.astype(helper.tensor_dtype_to_np_dtype(kinds[name]))
            for name, rows in inputs.items()
        }
        found = session.run(None, as_typed)
    except Exception as error:  # its errors share no base
        raise InputError(f"its graph fails on {TRIED_ROWS} rows: {graphs.cause(error)}") from None
    return {
        one.name: rows.shape[1:]
        for one, rows in zip(session.get_outputs(), found, strict=True)
        if isinstance(rows, np.ndarray)
        and rows.dtype.kind == "f"
        and rows.shape[:1] == (TRIED_ROWS,)
    }


def _in_words(shape: tuple[Any, ...]) -> str:
    return f"({', '.join(map(str, ['n', *shape]))}{',' * (not shape)})"


def _rewire(
    model: onnx.ModelProto,
    encoder: Encoder,
    kinds: dict[str, int],
    given: dict[str, str],
    widths: dict[str, int],
    logits: str,
    remembered: list[str],
    values: list[str],
) -> None:
    """Put casts before and after the graph, and join the parts of its memory into one."""
    for part in graphs.parts_of(model.graph):
        if isinstance(part, onnx.NodeProto):
            for names in (part.input, part.output):
                names[:] = [name and _THEIRS + name for name in names]
        if isinstance(part, onnx.NodeProto | onnx.ValueInfoProto | TensorProto) and part.name:
            part.name = _THEIRS + part.name
    node, start, size = Nodes(), 0, sum(widths.values())
    for name, source in given.items():
        node("Cast", source, to=kinds[name], name=_THEIRS + name)
    for name, width in widths.items():
        own = node("Gather", "memory", np.arange(start, start := start + width), axis=1)
        node("Cast", own, to=kinds[name], name=_THEIRS + name)
    node.nodes += model.graph.node
    as_floats = functools.partial(node, "Cast", to=TensorProto.FLOAT)
    as_floats(_THEIRS + logits, name="logits")
    inputs = [port("observations", encoder.size)]
    inputs += [port("masks", encoder.num_actions, TensorProto.BOOL)] * ("masks" in given.values())
    outputs = [port("logits", encoder.num_actions)]
    if widths:
        parts = (as_floats(_THEIRS + name) for name in remembered)
        node("Concat", *parts, axis=1, name="next_memory")
        inputs.append(port("memory", size))
        outputs.append(port("next_memory", size))
    if len(values) == 1:
        node("Reshape", as_floats(_THEIRS + values[0]), np.array([-1]), name="values")
        outputs.append(port("values"))
    constants = [*model.graph.initializer, *node.constants]
    model.graph.CopyFrom(helper.make_graph(node.nodes, "imported", inputs, outputs, constants))
    del model.metadata_props[:]


def _check_answers(network: BaseNetwork, features: Array, masks: Array) -> None:
    def outputs(*inputs: Array) -> dict[str, Array]:
        logits, _, memory = network.forward_features(*inputs)
        return {"logits": logits} | ({} if memory is None else {"next_memory": memory})

    inputs = with_memory(outputs, features, masks, getattr(network, "memory_size", 0))
    if np.isnan((found := outputs(*inputs))["logits"][masks]).any():
        raise InputError("its logits are not finite")
    if rows_mix(outputs, inputs, found):
        raise InputError(
            "it lets a row's outputs depend on the other rows, which are other games and other "
            "seats. Export it in evaluation mode, and normalise each row by itself"
        )
    if network.sample and are_probabilities(found["logits"]):
        raise InputError(
            "it gives probabilities, and sampled as logits they are almost even. Leave out its "
            "last softmax"
        )
