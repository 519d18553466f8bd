"""From named columns to the first layer's features."""

from collections.abc import Sequence

import numpy as np

from headstart.encoding import Column, Encoder
from headstart.estimators.onnx.graph import ML, Graph, as_array
from headstart.estimators.onnx.layers import translate
from headstart.estimators.onnx.pretrained import project
from headstart.estimators.onnx.sentences import read_sentences
from headstart.estimators.onnx.text import read_strings
from headstart.estimators.vector_inputs import vector_inputs
from headstart.networks.inputs import SQUASH, Z_LIMIT, Inputs, VectorInputs


def takes_strings(column: Column) -> bool:
    """A column that was empty at fit may later hold the phrases that rules look for."""
    return column.has_codes or bool(column.phrases)


def encode(encoder: Encoder, names: Sequence[str], graph: Graph) -> str:
    """The encoder's float64 matrix (rows, cells), from one input (rows,) for each column and one
    (rows, width) for each encoder that stays outside.
    """
    pairs = zip(encoder.columns, names, strict=True)
    parts = [graph.stack([_encode(column, graph, name) for column, name in pairs], axis=1)]
    read = iter(read_strings(encoder, names, graph))
    parts += [next(read) for column in encoder.columns if column.phrases]
    vectors = {block: name for name, block in vector_inputs(encoder).items()}
    inside = [block for block in encoder.blocks if block.pretrained and block not in vectors]
    vectors |= read_sentences(inside, names, graph)
    for block in encoder.blocks:
        parts.append(project(block, graph, vectors[block]) if block.pretrained else next(read))
    return graph.op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]


def _encode(column: Column, graph: Graph, x: str) -> str:
    if not takes_strings(column):
        return graph.op("Mul", x, np.nan) if column.kind == "empty" else x
    # The operator wants at least one key.
    known = {text: float(code) for code, text in enumerate(column.categories)} or {"": np.nan}
    codes = graph.op(
        "LabelEncoder",
        x,
        domain=ML,
        keys_strings=list(known),
        values_floats=np.array(list(known.values()), dtype=np.float32),
        default_float=np.nan,
    )
    return graph.cast(codes, np.float64)


@translate.register
def _inputs(layer: Inputs, graph: Graph, x: str) -> str:
    return _features(layer, graph, _blocks(layer, graph, x))


@translate.register
def _vector_inputs(layer: VectorInputs, graph: Graph, x: str) -> str:
    blocks = [*_blocks(layer, graph, x), graph.zero_nan(graph.columns(x, layer.vectors))]
    return _features(layer, graph, blocks)


def _blocks(layer: Inputs, graph: Graph, x: str) -> list[str]:
    blocks = []
    if len(layer.numbers):
        blocks.append(_numbers(layer, graph, graph.columns(x, layer.numbers)))
    if len(layer.levels):
        codes = graph.columns(x, layer.levels)
        above = graph.op("GreaterOrEqual", codes, layer.low)
        blocks.append(graph.op("And", above, graph.op("LessOrEqual", codes, layer.high)))
    if len(layer.flags):
        blocks.append(graph.op("IsNaN", graph.columns(x, layer.flags)))
    return blocks


def _features(layer: Inputs, graph: Graph, blocks: Sequence[str]) -> str:
    features = graph.op("Concat", *(graph.cast(block, np.float32) for block in blocks), axis=1)
    return graph.op("Add", graph.op("Mul", features, layer.gain), layer.shift)


def _numbers(layer: Inputs, graph: Graph, x: str) -> str:
    z = graph.op("Div", graph.op("Sub", x, layer.center), layer.scale)
    z = graph.op("Clip", graph.zero_nan(z), -Z_LIMIT, Z_LIMIT)
    if not layer.knots.numel():
        return z
    ratio = graph.op("Div", z, SQUASH)
    root = graph.op("Sqrt", graph.op("Add", graph.op("Mul", ratio, ratio), 1.0))
    rank = interpolate(graph, z, as_array(layer.knots), as_array(layer.ranks))
    return graph.op("Div", graph.op("Add", rank, graph.op("Div", z, root)), 2.0)


def interpolate(graph: Graph, z: str, knots: np.ndarray, values: np.ndarray) -> str:
    """Each column of ``z`` (rows, n) through the line from its ``knots`` to ``values`` (n, k).

    ONNX has no search in a sorted list, and comparing with every knot would take k times the
    memory, so the binary search for the segment is written out.
    """
    rounds = (knots.shape[1] - 2).bit_length()

    def table(segments: np.ndarray) -> np.ndarray:
        padding = ((0, 0), (0, 2**rounds - segments.shape[1]))
        return np.pad(segments, padding, constant_values=np.inf).ravel()

    lefts = graph.op("Identity", table(knots[:, :-1]))
    segment = graph.op("Identity", np.arange(len(knots), dtype=np.int64) * 2**rounds)
    for bit in reversed(range(rounds)):
        further = graph.op("Add", segment, 2**bit)
        passed = graph.op("Less", graph.op("Gather", lefts, further), z)
        segment = graph.op("Where", passed, further, segment)
    width, start, rise = (
        graph.op("Gather", table(segments), segment)
        for segments in (np.diff(knots), values[:, :-1], np.diff(values))
    )
    along = graph.op("Div", graph.op("Sub", z, graph.op("Gather", lefts, segment)), width)
    along = graph.op("Clip", graph.zero_nan(along), 0.0, 1.0)
    return graph.op("Add", start, graph.op("Mul", along, rise))
