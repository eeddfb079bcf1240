"""Our own two architectures, written out as ONNX graphs with no help from torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ...common.arrays import Array
from .layers import Layer
from .mlp import Network
from .recurrent import RecurrentNetwork

_VERSIONS: dict[str, Any] = {"opset_imports": [helper.make_opsetid("", 18)], "ir_version": 8}
_SECOND_AXIS = np.array([1], np.int64)
_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "leaky_relu": "LeakyRelu", "elu": "Elu"}


def graph_of(network: Network | RecurrentNetwork) -> bytes:
    """A central critic is left out, and so is an encoder: the graph begins with its features."""
    encoder, node = network.encoder, Nodes()
    inputs = [port("observations", encoder.size)]
    outputs = [port("logits", encoder.num_actions)]
    masks = port("masks", encoder.num_actions, TensorProto.BOOL)
    if isinstance(network, RecurrentNetwork):
        inputs += [masks, port("memory", network.memory_size)]
        outputs.append(port("next_memory", network.memory_size))
        legal = node("ReduceSum", node("Cast", "masks", to=TensorProto.FLOAT), _SECOND_AXIS)
        choosing = node("Greater", legal, np.ones(1, np.float32))
        memory = node("Where", choosing, _gru(node, network), "memory", name="next_memory")
        for_actor = for_critic = node("Concat", "observations", memory, axis=1)
    else:
        inputs += [masks] * network.reads_mask
        for_actor, for_critic = _prepared(node, network), "observations"
    activation = network.options().get("activation", "relu")
    node("Identity", _stack(node, network.layers, activation, for_actor), name="logits")
    if network.critic_seats == 1:
        outputs.append(port("values"))
        values = _stack(node, network.critic, activation, for_critic)
        node("Squeeze", values, _SECOND_AXIS, name="values")
    graph = helper.make_graph(node.nodes, network.architecture, inputs, outputs, node.constants)
    return bytes(helper.make_model(graph, **_VERSIONS).SerializeToString())


class Nodes:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: str | Array, name: str = "", **options: Any) -> str:
        """Add a node, and return the name of its output."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **options))
        return name

    def _constant(self, values: Array) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name


def port(name: str, width: int | None = None, kind: int = TensorProto.FLOAT) -> Any:
    return helper.make_tensor_value_info(name, kind, ["rows"] if width is None else ["rows", width])


def _prepared(node: Nodes, network: Network) -> str:
    inputs = "observations"
    if network.reads_mask:
        inputs = node("Concat", node("Cast", "masks", to=TensorProto.FLOAT), inputs, axis=1)
    if network.normaliser is not None:
        mean, deviation, clip = network.normaliser
        scaled = node("Div", node("Sub", inputs, mean), deviation)
        inputs = node("Min", node("Max", scaled, -clip), clip)
    return inputs


def _stack(node: Nodes, layers: Sequence[Layer], activation: str, values: str) -> str:
    for layer in layers[:-1]:
        values = node("Gemm", values, *layer)
        if activation == "silu":
            values = node("Mul", values, node("Sigmoid", values))
        else:
            values = node(_OPERATORS[activation], values)
    return node("Gemm", values, *layers[-1])


def _gru(node: Nodes, network: RecurrentNetwork) -> str:
    def gates(source: str, layer: Layer) -> list[str]:
        parts = zip(np.hsplit(layer.weight, 3), np.hsplit(layer.bias, 3), strict=True)
        return [node("Gemm", source, *part) for part in parts]

    seen, kept = map(gates, ("observations", "memory"), network.cell)
    reset, update = (node("Sigmoid", node("Add", seen[at], kept[at])) for at in (0, 1))
    new = node("Tanh", node("Add", seen[2], node("Mul", reset, kept[2])))
    return node("Add", new, node("Mul", update, node("Sub", "memory", new)))
