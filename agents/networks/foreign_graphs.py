"""An ONNX graph from any framework, given the ports that ours have."""

import functools
import re
from typing import Any, NamedTuple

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
from .trials import MASKED, TRIED_ROWS, are_probabilities, real_positions, rows_mix, with_memory

Shapes = dict[str, tuple[Any, ...]]  # by port, without the axis of rows

_ONLY_MEMORY = (
    ", as it is taken for a memory. If it is the masks, name it 'masks'. Leave out any flag such "
    "as `done`: the memory is zeroed for you when a game begins"
)
_THEIRS = "foreign/"  # begins each name in the graph, so that none is one of ours


class _Ports(NamedTuple):
    """The graph's own names for each role."""

    observations: str
    masks: str | None
    memories: dict[str, tuple[int, str]]  # by input: its width, and the output of its next value
    logits: str
    values: str | None


def adopted(graph: bytes, encoder: Encoder, sample: bool, skips_forced: bool) -> BaseNetwork:
    limits.WEIGHT_BYTES.check("the graph's size", len(graph), lowest=0)
    graphs.check_self_contained(graph)
    model, positions = graphs.parsed(graph), real_positions(encoder, TRIED_ROWS)
    kinds = {one.name: one.type.tensor_type.elem_type for one in model.graph.input}
    ports = _find_ports(graphs.start_session(graph), kinds, *positions)
    is_squashed = any(
        node.op_type == "Sigmoid" and ports.logits in node.output for node in model.graph.node
    )
    _rewire(model, encoder, kinds, ports)
    network = graphs.graph_network(encoder, model.SerializeToString(), sample, skips_forced)
    network.check()
    _check_answers(network, *positions, is_squashed)
    return network


def _find_ports(session: Any, kinds: dict[str, int], features: Array, masks: Array) -> _Ports:
    """By name, or else by a width that leaves no doubt."""
    size, actions = features.shape[1], masks.shape[1]
    for one in session.get_inputs():
        if len(one.shape) != 2 or isinstance(one.shape[0], int):
            raise InputError(
                f"its input {brief(one.name)} has the shape {tuple(one.shape)}, but each must be "
                f"(n, width) for any n, as the observations are (n, {size}). Export it with a "
                "dynamic first axis, as one step of a cell with no axis of time or layers and no "
                "`done` flags"
            )
    inputs = {one.name: tuple(one.shape[1:]) for one in session.get_inputs()}
    flags = {
        name: inputs.pop(name)
        for name, shape in list(inputs.items())
        if re.search("mask|avail|legal", name.lower())
        or (kinds[name], shape) == (TensorProto.BOOL, (actions,))
    }
    observations = _take(inputs, "input", "observations", size)
    legal = _take(flags, "input", "masks", actions) if flags else None
    inputs |= flags
    for name in (observations, *inputs):
        if helper.tensor_dtype_to_np_dtype(kinds[name]).kind != "f":
            reason = _ONLY_MEMORY * (name in inputs)
            raise InputError(f"its input {brief(name)} must be floats{reason}")
    widths = {
        name: limits.MEMORY_SIZE.check(f"the width of its input {brief(name)}", width)
        for name, (width,) in inputs.items()
    }
    tried = {name: np.zeros((len(masks), width)) for name, width in widths.items()}
    tried |= {observations: features} | ({legal: masks} if legal else {})
    outputs = _output_shapes(session, tried, kinds)
    following = {name: _named_for(name, width, outputs) for name, width in widths.items()}
    logits = _take(outputs, "output", "logits", actions)
    unnamed = [widths[name] for name, output in following.items() if output is None]
    memories = {
        name: (width, following[name] or _only_next(name, width, outputs, [1, actions, *unnamed]))
        for name, width in widths.items()
    }
    single = [name for name, shape in outputs.items() if shape in ((), (1,))]
    values = [name for name in single if "value" in name.lower()] or single
    return _Ports(observations, legal, memories, logits, values[0] if len(values) == 1 else None)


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
        f"it needs an {kind} of shape (n, {width}) for the {role}, but has {found or 'none'}. "
        "See that the game, its settings and the encoder are those that it was trained on"
    )


def _named_for(name: str, width: int, outputs: Shapes) -> str | None:
    """Remove the output that is named as the next value of this part of the memory."""
    stem = name.removesuffix("_in")
    for output in (f"next_{stem}", f"new_{stem}", f"{stem}_next", f"{stem}_out"):
        if outputs.get(output) == (width,):
            del outputs[output]
            return output
    return None


def _only_next(name: str, width: int, outputs: Shapes, other_uses: list[int]) -> str:
    """Remove the one output of this width. `other_uses` has the width of each that is wanted."""
    fitting = [output for output, shape in outputs.items() if shape == (width,)]
    if len(fitting) != 1 or other_uses.count(width) > 1:
        raise InputError(
            f"its input {brief(name)} needs an output named {brief(f'next_{name}')}, of shape "
            f"(n, {width}){_ONLY_MEMORY}"
        )
    del outputs[fitting[0]]
    return fitting[0]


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


def _rewire(model: onnx.ModelProto, encoder: Encoder, kinds: dict[str, int], ports: _Ports) -> None:
    """Put casts before and after the graph, and join the parts of its memory into one."""
    for part in graphs.parts_of(model.graph):
        if isinstance(part, onnx.NodeProto):
            for names in (part.input, part.output):
                names[:] = [name and _THEIRS + name for name in names]
        if isinstance(part, onnx.NodeProto | onnx.ValueInfoProto | TensorProto) and part.name:
            part.name = _THEIRS + part.name
    node, size = Nodes(), 0
    sources, inputs = {ports.observations: "observations"}, [port("observations", encoder.size)]
    if ports.masks:
        sources[ports.masks] = "masks"
        inputs.append(port("masks", encoder.num_actions, TensorProto.BOOL))
    for name, (width, _) in ports.memories.items():
        sources[name] = node("Gather", "memory", np.arange(size, size := size + width), axis=1)
    for name, source in sources.items():
        node("Cast", source, to=kinds[name], name=_THEIRS + name)
    node.nodes += model.graph.node
    as_floats = functools.partial(node, "Cast", to=TensorProto.FLOAT)
    as_floats(_THEIRS + ports.logits, name="logits")
    outputs = [port("logits", encoder.num_actions)]
    if ports.memories:
        parts = (as_floats(_THEIRS + output) for _, output in ports.memories.values())
        node("Concat", *parts, axis=1, name="next_memory")
        inputs.append(port("memory", size))
        outputs.append(port("next_memory", size))
    if ports.values:
        node("Reshape", as_floats(_THEIRS + ports.values), np.array([-1]), name="values")
        outputs.append(port("values"))
    constants = [*model.graph.initializer, *node.constants]
    model.graph.CopyFrom(helper.make_graph(node.nodes, "imported", inputs, outputs, constants))
    del model.metadata_props[:]


def _check_answers(network: BaseNetwork, features: Array, masks: Array, is_squashed: bool) -> None:
    def outputs(*inputs: Array) -> dict[str, Array]:
        logits, _, memory = network.forward_features(*inputs)
        return {"logits": logits} | ({} if memory is None else {"next_memory": memory})

    inputs = with_memory(outputs, features, masks, getattr(network, "memory_size", 0))
    found = outputs(*inputs)
    if not (np.where(masks, found["logits"], -np.inf).max(axis=1) > -MASKED).all():
        raise InputError(
            "it rules out every legal action, or its logits are not finite. Masks are true for "
            "the legal actions"
        )
    if rows_mix(outputs, inputs, found):
        raise InputError(
            "it lets a row's outputs depend on the other rows, which are other games and other "
            "seats. Export it in evaluation mode, and normalise each row by itself"
        )
    if network.sample and (is_squashed or are_probabilities(found["logits"])):
        raise InputError(
            "it gives probabilities, and sampled as logits they are almost even. Leave out its "
            "last softmax or sigmoid"
        )
