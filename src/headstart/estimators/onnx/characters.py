"""Strings as the code points and classes of their folded characters."""

import sys
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache

import numpy as np

from headstart.encoding.characters import CharacterClass, character_class, fold
from headstart.estimators.onnx.graph import MICROSOFT, Graph

# A symbol is a code point times this, plus its class, so that one table gives both.
CLASSES = len(CharacterClass)
# What a character without an entry becomes: a sign whose code point no character has.
OTHER = (sys.maxunicode + 1) * CLASSES + CharacterClass.SIGN
# Fills the places that a character leaves free, since a few fold to two or three.
FREE = -1
# The Tokenizer fills up a row's shorter cells with this.
PADDING = ""


def symbols_of(folded: str) -> np.ndarray:
    return np.array([ord(x) * CLASSES + character_class(x) for x in folded], dtype=np.int64)


@cache
def assigned_characters() -> str:
    """Those that Unicode defines. Every other one is a sign, and folds to itself."""
    every = map(chr, range(sys.maxunicode + 1))
    return "".join(x for x in every if unicodedata.category(x) not in ("Cn", "Co", "Cs"))


def folding_into(wanted: Collection[str]) -> set[str]:
    """The characters that fold to any of the ``wanted`` ones."""
    wanted = set(wanted)
    return wanted | {x for x in assigned_characters() if not wanted.isdisjoint(fold(x))}


def characters_of(graph: Graph, cells: str) -> str:
    """Strings (cells,) as strings of one character, of shape (cells, characters)."""
    characters = graph.op(
        "Tokenizer",
        cells,
        domain=MICROSOFT,
        separators=[""],
        mark=0,
        mincharnum=1,
        pad_value=PADDING,
    )
    # onnx does not know this operator, and some releases of its checker crash on what has no type.
    return graph.declare_strings(characters, rank=2)


def within_text(graph: Graph, characters: str) -> str:
    """Marks those of the ``characters`` that ``str.strip`` would leave."""
    spaces = [PADDING, *filter(str.isspace, assigned_characters())]
    filled = graph.look_up(characters, dict.fromkeys(spaces, 0), default=1)
    before, after = (graph.op("CumSum", filled, 1, reverse=reverse) for reverse in (0, 1))
    return graph.op("Greater", graph.op("Mul", before, after), 0)


def split(graph: Graph, cells: str, count: int, alphabet: Iterable[str]) -> list[str]:
    """For each of ``count`` strings, the symbols (characters, places) of its trimmed text.

    Characters outside the ``alphabet`` become ``OTHER``. All strings go through the same
    operators, so that the file holds their tables once.
    """
    characters = characters_of(graph, cells)
    symbols, inside = _fold(graph, characters, sorted(alphabet)), within_text(graph, characters)
    pairs = zip(graph.unstack(symbols, count), graph.unstack(inside, count), strict=True)
    return [graph.op("Compress", *pair, axis=0) for pair in pairs]


def flatten(graph: Graph, symbols: str) -> str:
    """Symbols (characters, places) as the folded text's, of shape (length,)."""
    symbols = graph.op("Reshape", symbols, [-1])
    return graph.op("Compress", symbols, graph.op("Greater", symbols, FREE))


def _fold(graph: Graph, characters: str, alphabet: Sequence[str]) -> str:
    """One table for each place. Those after the first have only the few longer foldings."""
    tables: dict[int, dict[str, int]] = {}
    for character in alphabet:
        for place, symbol in enumerate(symbols_of(fold(character)).tolist()):
            tables.setdefault(place, {})[character] = symbol
    places = [
        graph.look_up(characters, table, default=FREE if place else OTHER)
        for place, table in tables.items()
    ]
    return graph.stack(places, axis=2)
