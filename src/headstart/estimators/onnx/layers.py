"""Each layer as ONNX operators. A translation mirrors its layer's ``forward`` in evaluation."""

from functools import reduce, singledispatch

import numpy as np
from torch import nn

from headstart.errors import InputError
from headstart.estimators.onnx.graph import Graph, as_array
from headstart.networks.affine import Affine
from headstart.networks.containers import Chain, Join, Mixture, Product, Sum
from headstart.networks.dense import Activation, Dense
from headstart.networks.sphere import Sphere

OPERATORS = {
    "relu": "Relu",
    "tanh": "Tanh",
    "log": "Log",
    "logistic": "Sigmoid",
    "cosine": "Cos",
    "softmax": "Softmax",
}


@singledispatch
def translate(layer: nn.Module, graph: Graph, x: str) -> str:
    """Add ``layer``, applied to the value named ``x``, and return the name of its output."""
    raise InputError(f"network_ holds a {type(layer).__name__}, which has no ONNX translation")


@translate.register
def _chain(layer: Chain, graph: Graph, x: str) -> str:
    for part in layer.layers:
        x = translate(part, graph, x)
    return x


@translate.register
def _join(layer: Join, graph: Graph, x: str) -> str:
    return graph.op("Concat", *(translate(branch, graph, x) for branch in layer.branches), axis=1)


@translate.register
def _sum(layer: Sum, graph: Graph, x: str) -> str:
    outputs = [translate(branch, graph, x) for branch in layer.branches]
    return reduce(lambda total, output: graph.op("Add", total, output), outputs)


@translate.register
def _product(layer: Product, graph: Graph, x: str) -> str:
    outputs = [translate(branch, graph, x) for branch in layer.branches]
    return reduce(lambda total, output: graph.op("Mul", total, output), outputs)


@translate.register
def _mixture(layer: Mixture, graph: Graph, x: str) -> str:
    members = [
        graph.op("Add", graph.op("LogSoftmax", translate(branch, graph, x)), log_weight)
        for branch, log_weight in zip(layer.branches, layer.weights.log(), strict=True)
    ]
    return graph.op("ReduceLogSumExp", graph.stack(members, axis=2), axes=[2], keepdims=0)


@translate.register
def _dense(layer: Dense, graph: Graph, x: str) -> str:
    return graph.op("Gemm", x, layer.weight, layer.bias, transB=1)


@translate.register
def _activation(layer: Activation, graph: Graph, x: str) -> str:
    if layer.function == "square":
        return graph.op("Mul", x, x)
    return graph.op(OPERATORS[layer.function], x)


@translate.register
def _affine(layer: Affine, graph: Graph, x: str) -> str:
    scaled = graph.op("Mul", graph.cast(x, as_array(layer.gain).dtype), layer.gain)
    return graph.op("Add", scaled, layer.shift)


@translate.register
def _sphere(layer: Sphere, graph: Graph, x: str) -> str:
    room = graph.op("Sub", np.float32(layer.radius**2), graph.op("ReduceSumSquare", x, axes=[1]))
    return graph.op("Concat", x, graph.op("Sqrt", graph.op("Relu", room)), axis=1)
