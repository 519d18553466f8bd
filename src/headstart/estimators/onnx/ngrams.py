"""One text's n-grams, by the arithmetic of ``encoding/vectors/ngrams.py``."""

import sys
import unicodedata
from typing import NamedTuple

import numpy as np

from headstart.encoding.characters import CharacterClass
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.ngrams import BASE, LONGEST, MODULUS, NGrams
from headstart.estimators.onnx.characters import CLASSES, assigned_characters, flatten, symbols_of
from headstart.estimators.onnx.graph import Graph

# Stands in for the length of a vector of zeros. Any other is at least 1.
LEAST_LENGTH = np.float32(0.5)


class _Text(NamedTuple):
    """Item k of each list holds, for every position, the character that is k steps ahead."""

    codes: list[str]
    classes: list[str]

    def is_a(self, graph: Graph, kind: CharacterClass, steps: int = 0) -> str:
        return graph.op("Equal", self.classes[steps], int(kind))


def alphabet(block: Block) -> set[str]:
    """The characters whose code points matter.

    Hashes do not tell which letters a vocabulary has, so all of Unicode's are needed. A private or
    unassigned character counts only if it is a feature, whose hash is then its code point.
    """
    hashes = _vectorizer(block).characters
    signs = map(chr, hashes[hashes <= sys.maxunicode].tolist())
    return {*assigned_characters(), *(x for x in signs if unicodedata.category(x) != "Cs")}


def encode_ngrams(block: Block, graph: Graph, symbols: str) -> str:
    """The block's float32 cells (width,), from a text's symbols (characters, places)."""
    ngrams = _vectorizer(block)
    text = _text(graph, graph.slice(symbols, 0, ngrams.max_characters))
    parts = zip(
        (_words, _characters),
        (ngrams.words, ngrams.characters),
        np.split(ngrams.idf, [len(ngrams.words)]),
        np.split(block.axes, [len(ngrams.words)]),
        strict=True,
    )
    total = graph.op("Identity", -block.center.astype(np.float64))
    for hashes, vocabulary, idf, axes in parts:
        if len(vocabulary):
            projected = _project(graph, hashes(graph, text), vocabulary, idf, axes)
            total = graph.op("Add", total, projected)
    return graph.cast(total, np.float32)


def _vectorizer(block: Block) -> NGrams:
    assert isinstance(block.vectorizer, NGrams)
    return block.vectorizer


def _text(graph: Graph, symbols: str) -> _Text:
    read = flatten(graph, symbols)
    padded = graph.op("Concat", symbols_of(" "), read, symbols_of(" " * (LONGEST + 1)), axis=0)
    codes = graph.op("Div", padded, CLASSES)
    classes = graph.op("Sub", padded, graph.op("Mul", codes, CLASSES))
    return _Text(
        *([graph.slice(x, k, k - LONGEST) for k in range(LONGEST)] for x in (codes, classes))
    )


def _words(graph: Graph, text: _Text) -> str:
    """The hashes of words and word pairs."""

    def previous(x: str) -> str:
        return graph.slice(graph.op("Concat", [0], x, axis=0), 0, -1)

    letter = [text.is_a(graph, CharacterClass.LETTER, k) for k in range(2)]
    pairs = _hash(graph, *(graph.op("Where", letter[k], text.codes[k], 0) for k in range(2)))
    running = graph.op("CumSum", graph.op("Mod", graph.op("Mul", pairs, pairs), MODULUS), 0)
    sums = graph.op("Compress", running, graph.op("And", letter[0], graph.op("Not", letter[1])))
    words = graph.op("Mod", graph.op("Sub", sums, previous(sums)), MODULUS)
    before = previous(graph.op("Add", words, 1))
    return graph.op("Concat", words, _hash(graph, graph.op("Add", before, 1), words), axis=0)


def _characters(graph: Graph, text: _Text) -> str:
    """The hashes of character n-grams."""

    def without_space(chosen: str, steps: int) -> str:
        space = text.is_a(graph, CharacterClass.SPACE, steps)
        return graph.op("And", chosen, graph.op("Not", space))

    unspaced = [text.is_a(graph, CharacterClass.UNSPACED, k) for k in range(2)]
    chosen = [
        graph.op("Or", unspaced[0], text.is_a(graph, CharacterClass.SIGN)),
        graph.op("And", *unspaced),
        graph.op("Not", text.is_a(graph, CharacterClass.SPACE, 1)),
    ]
    unbroken = graph.op("And", chosen[-1], graph.op("Not", unspaced[1]))
    for length in range(4, LONGEST + 1):
        chosen.append(unbroken := without_space(unbroken, length - 2))
    hashes = [text.codes[0]]
    for codes in text.codes[1:]:
        hashes.append(_hash(graph, hashes[-1], codes))
    return graph.op("Compress", *(graph.op("Concat", *x, axis=0) for x in (hashes, chosen)))


def _hash(graph: Graph, first: str, second: str) -> str:
    return graph.op("Mod", graph.op("Add", graph.op("Mul", first, BASE), second), MODULUS)


def _project(
    graph: Graph, hashes: str, vocabulary: np.ndarray, idf: np.ndarray, axes: np.ndarray
) -> str:
    """TF-IDF times the ``axes``, of which only the rows of the features that occur are read.

    Unknown n-grams count toward one more feature of no weight. Every text is given it, because
    runtimes differ on the product of empty arrays.
    """
    unknown = len(vocabulary)
    known = dict(zip(vocabulary.tolist(), range(unknown), strict=True))
    found = graph.op("Concat", graph.look_up(hashes, known, default=unknown), [unknown], axis=0)
    features, _, _, counts = graph.op_with_outputs(4, "Unique", found)
    tf = graph.op("Add", graph.op("Log", graph.cast(counts, np.float32)), np.float32(1))
    weights = graph.op("Mul", tf, graph.op("Gather", np.pad(idf, (0, 1)), features))
    length = graph.op("Sqrt", graph.op("Mul", graph.op("ReduceSumSquare", weights), np.float32(2)))
    weights = graph.op("Div", weights, graph.op("Max", length, LEAST_LENGTH))
    rows = graph.op("Gather", np.pad(axes, ((0, 1), (0, 0))), features)
    return graph.op("MatMul", graph.cast(weights, np.float64), graph.cast(rows, np.float64))
