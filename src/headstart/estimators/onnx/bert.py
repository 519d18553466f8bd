"""The forward pass of transformers' ``BertModel`` for one text, which needs no padding or mask."""

from typing import Any

import numpy as np
from torch import nn

from headstart.estimators.onnx.graph import Graph


def token_states(bert: Any, graph: Graph, ids: str) -> str:
    """The last layer's float32 states (tokens, width), from ids (tokens,)."""
    x = _embed(bert.embeddings, graph, ids)
    for layer in bert.encoder.layer:
        x = _add_and_norm(layer.attention.output, graph, _attend(layer.attention.self, graph, x), x)
        hidden = _gelu(graph, _linear(layer.intermediate.dense, graph, x))
        x = _add_and_norm(layer.output, graph, hidden, x)
    return x


def _embed(embeddings: Any, graph: Graph, ids: str) -> str:
    words = graph.op("Gather", graph.weight(embeddings.word_embeddings.weight), ids)
    segment = graph.weight(embeddings.token_type_embeddings.weight[0])
    positions = graph.weight(embeddings.position_embeddings.weight)
    positions = graph.op("Slice", positions, [0], graph.op("Shape", ids))
    total = graph.op("Add", graph.op("Add", words, segment), positions)
    return _layer_norm(embeddings.LayerNorm, graph, total)


def _attend(attention: Any, graph: Graph, x: str) -> str:
    heads, width = attention.num_attention_heads, attention.attention_head_size

    def by_head(linear: nn.Linear, order: list[int]) -> str:
        parted = graph.op("Reshape", _linear(linear, graph, x), [-1, heads, width])
        return graph.op("Transpose", parted, perm=order)

    queries, keys = by_head(attention.query, [1, 0, 2]), by_head(attention.key, [1, 2, 0])
    scores = graph.op("Mul", graph.op("MatMul", queries, keys), np.float32(width**-0.5))
    mixed = graph.op("MatMul", graph.op("Softmax", scores), by_head(attention.value, [1, 0, 2]))
    return graph.op("Reshape", graph.op("Transpose", mixed, perm=[1, 0, 2]), [-1, heads * width])


def _add_and_norm(output: Any, graph: Graph, x: str, residual: str) -> str:
    total = graph.op("Add", _linear(output.dense, graph, x), residual)
    return _layer_norm(output.LayerNorm, graph, total)


def _linear(linear: nn.Linear, graph: Graph, x: str) -> str:
    return graph.op("Gemm", x, graph.weight(linear.weight), graph.weight(linear.bias), transB=1)


def _layer_norm(norm: nn.LayerNorm, graph: Graph, x: str) -> str:
    gain, shift = graph.weight(norm.weight), graph.weight(norm.bias)
    return graph.op("LayerNormalization", x, gain, shift, epsilon=norm.eps)


def _gelu(graph: Graph, x: str) -> str:
    erf = graph.op("Erf", graph.op("Div", x, np.float32(2**0.5)))
    return graph.op("Mul", graph.op("Mul", x, graph.op("Add", erf, np.float32(1))), np.float32(0.5))
