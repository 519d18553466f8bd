"""The cells of an encoded row that come from reading strings: phrases' flags and n-grams.

A loop reads one row at a time. The Tokenizer pads every string to the longest, so on a whole
batch one long text would take its memory again for each row.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.characters import fold, normalize
from headstart.estimators.onnx.characters import FREE, flatten, folding_into, split, symbols_of
from headstart.estimators.onnx.graph import Graph
from headstart.estimators.onnx.ngrams import alphabet, encode_ngrams


def read_strings(encoder: Encoder, names: Sequence[str], graph: Graph) -> list[str]:
    """Float64 matrices in the order of an encoded row: each column's flags, then each block of
    n-grams. They are NaN where a cell is blank.
    """
    phrases = {
        position: [fold(normalize(phrase)) for phrase in column.phrases]
        for position, column in enumerate(encoder.columns)
        if column.phrases
    }
    blocks = [block for block in encoder.blocks if not block.pretrained]
    positions = sorted({*phrases, *(block.column for block in blocks)})
    if not positions:
        return []
    wanted = "".join(chain(*phrases.values()))
    characters = set(wanted).union(*map(alphabet, blocks)) if blocks else folding_into(wanted)

    def read_row(body: Graph, row: str) -> list[str]:
        texts = dict(zip(positions, split(body, row, len(positions), characters), strict=True))
        parts = [(i, _contains(body, texts[i], own)) for i, own in phrases.items()]
        parts += [(x.column, encode_ngrams(x, body, texts[x.column])) for x in blocks]
        return [_unless_blank(body, texts[i], cells) for i, cells in parts]

    widths = [*map(len, phrases.values()), *(block.width for block in blocks)]
    return graph.map_rows([names[i] for i in positions], read_row, widths)


def _contains(graph: Graph, symbols: str, phrases: Sequence[str]) -> str:
    """Whether the text has each of the folded ``phrases``, of shape (phrases,)."""
    room = np.full(max(map(len, phrases)), FREE, dtype=np.int64)
    text = graph.op("Concat", flatten(graph, symbols), room, axis=0)
    counts = []
    for phrase in map(symbols_of, phrases):
        starts = graph.op("NonZero", graph.op("Equal", text, phrase[0]))
        starts = graph.op("Reshape", starts, [-1])
        for steps, symbol in enumerate(phrase[1:], 1):
            ahead = graph.op("Gather", text, graph.op("Add", starts, steps))
            starts = graph.op("Compress", starts, graph.op("Equal", ahead, symbol))
        counts.append(graph.op("Shape", starts))
    return graph.op("Greater", graph.op("Concat", *counts, axis=0), 0)


def _unless_blank(graph: Graph, symbols: str, cells: str) -> str:
    blank = graph.op("Equal", graph.op("Size", symbols), 0)
    return graph.op("Where", blank, np.nan, graph.cast(cells, np.float64))
