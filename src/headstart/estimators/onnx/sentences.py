"""Sentence vectors computed in the graph, as ``SentenceEncoder.vectors`` computes them."""

from collections.abc import Iterable, Sequence

import numpy as np

from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.estimators.onnx.bert import token_states
from headstart.estimators.onnx.characters import characters_of, within_text
from headstart.estimators.onnx.graph import Graph
from headstart.estimators.onnx.wordpiece import WordPiece
from headstart.estimators.plain_bert import PlainBert, plain_bert


def read_sentences(blocks: Iterable[Block], names: Sequence[str], graph: Graph) -> dict[Block, str]:
    """Each block's vectors (rows, width), which are NaN where a cell is blank.

    Columns with the same encoder go through one loop, end to end, so that the file holds its
    tables once and the runtime its weights.
    """
    groups: dict[object, tuple[SentenceEncoder, list[Block]]] = {}
    for block in blocks:
        encoder = block.vectorizer
        assert isinstance(encoder, SentenceEncoder)
        key = encoder if encoder.tuned else repr(encoder)
        groups.setdefault(key, (encoder, []))[1].append(block)
    vectors: dict[Block, str] = {}
    for encoder, group in groups.values():
        cells = graph.op("Concat", *(names[block.column] for block in group), axis=0)
        read = _vectors(encoder, graph, cells, len(group[0].axes))
        vectors.update(zip(group, graph.op_with_outputs(len(group), "Split", read), strict=True))
    return vectors


def trimmed(graph: Graph, cell: str) -> str:
    """The characters of a string (1,), without the white space at its ends."""
    characters = characters_of(graph, cell)
    return graph.op(
        "Compress", characters, graph.op("Squeeze", within_text(graph, characters), [0])
    )


def token_ids(bert: PlainBert, prompt: str, graph: Graph, characters: str) -> str:
    # The blank changes no token, and keeps the arrays from being empty.
    opening = np.array(list(" " + prompt), dtype=object)
    read = graph.op("Concat", opening, characters, axis=0)
    return WordPiece(bert.tokenizer).ids(graph, read, bert.max_tokens)


def _vectors(encoder: SentenceEncoder, graph: Graph, cells: str, width: int) -> str:
    bert = plain_bert(encoder)
    assert bert is not None

    def read_cell(body: Graph, cell: str) -> list[str]:
        characters = body.slice(trimmed(body, cell), 0, encoder.max_characters)
        size, length = body.op("Size", characters), encoder.piece_characters
        count = body.op("Max", body.op("Div", body.op("Add", size, length - 1), length), 1)

        def read_piece(inner: Graph, number: str) -> list[str]:
            # As ``pieces.cut`` has it.
            ends = inner.op("Div", inner.op("Mul", inner.op("Add", number, [0, 1]), size), count)
            piece = inner.op("Slice", characters, *inner.op_with_outputs(2, "Split", ends))
            return [_piece_vector(encoder, bert, inner, piece)]

        [vectors] = body.map_rows([body.op("Range", 0, count, 1)], read_piece, [width])
        vector = body.op("LpNormalization", body.op("ReduceSum", vectors, [0], keepdims=0))
        return [body.op("Where", body.op("Equal", size, 0), np.nan, vector)]

    return graph.map_rows([cells], read_cell, [width])[0]


def _piece_vector(encoder: SentenceEncoder, bert: PlainBert, graph: Graph, piece: str) -> str:
    ids = token_ids(bert, encoder.prompt, graph, piece)
    states = token_states(encoder.load()[0].auto_model, graph, ids)
    if bert.pooling == "cls":
        pooled = graph.op("Gather", states, 0)
    else:
        pooled = graph.op("ReduceMean", states, axes=[0], keepdims=0)
    return graph.cast(graph.op("LpNormalization", pooled), np.float64)
