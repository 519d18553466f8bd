"""One text's token ids by BERT's tokenizer, whose WordPiece takes the longest match first.

The text becomes a sequence of *symbols*: one for each letter of the vocabulary, one for each added
token such as ``[SEP]``, and the two below.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from headstart.estimators.onnx.bert_characters import replacements
from headstart.estimators.onnx.characters import FREE, flatten
from headstart.estimators.onnx.graph import Graph

SPACE, UNKNOWN_LETTER = 0, 1
# Is dropped by ``flatten``, as a free place is.
NO_PIECE = FREE


class WordPiece:
    """The tables of a ``tokenizers.Tokenizer`` that ``plain_bert`` accepts."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        vocabulary = tokenizer.get_vocab(with_added_tokens=False)
        self._pieces = {x: vocabulary[x] for x in sorted(vocabulary) if x and " " not in x}
        self._added = {
            x.content: i for i, x in sorted(tokenizer.get_added_tokens_decoder().items())
        }
        units = [*sorted(set("".join(self._pieces))), *self._added]
        self._symbols = {" ": SPACE} | {x: i for i, x in enumerate(units, UNKNOWN_LETTER + 1)}

    def ids(self, graph: Graph, characters: str, max_tokens: int) -> str:
        """From strings (characters,), the ids (tokens,) with ``[CLS]`` and ``[SEP]``."""
        symbols = graph.op("Concat", self._spell(graph, characters), [SPACE], axis=0)
        letter = graph.op("Greater", symbols, SPACE)
        before = graph.slice(graph.op("Concat", [False], letter, axis=0), 0, -1)
        first = graph.op("And", letter, graph.op("Not", before))
        pieces, lengths = self._longest_pieces(graph, symbols, first)
        # Each word gives at least one token, so later words cannot be within the limit.
        starts = graph.slice(graph.op("Compress", _positions(graph, symbols), first), 0, max_tokens)
        ids = graph.slice(self._follow(graph, starts, letter, pieces, lengths), 0, max_tokens - 2)
        opening, closing = self._tokenizer.encode("").ids
        return graph.op("Concat", [opening], ids, [closing], axis=0)

    def _spell(self, graph: Graph, characters: str) -> str:
        """The normalized text's symbols, through a table with a row for each distinct spelling."""
        spellings: list[tuple[int, ...]] = [(UNKNOWN_LETTER,), ()]
        spellings += [(SPACE, self._symbols[token], SPACE) for token in self._added]
        known = {spelling: row for row, spelling in enumerate(spellings)}
        texts = {x: x for x in self._symbols if len(x) == 1} | replacements(self._tokenizer)
        # Added tokens are found before normalizing, so "S" must not share the row of "s".
        literal = sorted(set("".join(self._added)))
        rows = {}
        for character in dict.fromkeys([*literal, *texts]):
            spelling = self._spelling(texts.get(character, character))
            if spelling in known and character not in literal:
                rows[character] = known[spelling]
                continue
            rows[character] = len(spellings)
            spellings.append(spelling)
            if character not in literal:
                known[spelling] = rows[character]
        found = graph.look_up(characters, rows, default=known[UNKNOWN_LETTER,])
        for token in self._added:
            whole = known[SPACE, self._symbols[token], SPACE]
            found = _replace(graph, found, [rows[x] for x in token], whole, known[()])
        places = max(map(len, spellings))
        table = np.array([x + (FREE,) * (places - len(x)) for x in spellings], dtype=np.int64)
        return flatten(graph, graph.op("Gather", table, found))

    def _spelling(self, units: Iterable[str]) -> tuple[int, ...]:
        return tuple(self._symbols.get(unit, UNKNOWN_LETTER) for unit in units)

    def _longest_pieces(self, graph: Graph, symbols: str, first: str) -> tuple[str, str]:
        """For every position, the id and the length of the longest piece there, or a length of 0.

        A piece is known by its Zobrist hash: the sum of a random key for each symbol and place,
        plus 1 at the start of a word. Keys have over 55 bits, so a false match is out of reach.
        """
        prefix = self._tokenizer.model.continuing_subword_prefix
        entries = [(self._spelling(x), 1, i) for x, i in self._pieces.items()]
        entries += [(self._spelling([x]), 1, i) for x, i in self._added.items()]
        entries += [
            (self._spelling(x.removeprefix(prefix)), 0, i)
            for x, i in self._pieces.items()
            if x.startswith(prefix) and x != prefix
        ]
        longest, count = max(len(spelling) for spelling, _, _ in entries), len(self._symbols) + 1
        keys = np.random.default_rng(0).integers(2**63 // (longest + 1), size=(longest, count))
        listed = keys.tolist()
        table = {
            begins + sum(listed[place][symbol] for place, symbol in enumerate(spelling)): i
            for spelling, begins, i in entries
        }
        steps = np.arange(longest, dtype=np.int64)
        windows = graph.op("Add", _windows(graph, symbols, longest, SPACE), steps * count)
        hashes = graph.op("CumSum", graph.op("Gather", keys.ravel(), windows), 1)
        begins = graph.op("Unsqueeze", graph.cast(first, np.int64), [1])
        ids = graph.look_up(graph.op("Add", hashes, begins), table, default=NO_PIECE)
        matches = graph.op("Where", graph.op("Greater", ids, NO_PIECE), steps + 1, 0)
        best = graph.op("ArgMax", graph.cast(matches, np.int32), axis=1)
        piece, length = (
            graph.op("Squeeze", graph.op("GatherElements", x, best, axis=1), [1])
            for x in (ids, matches)
        )
        return piece, length

    def _follow(self, graph: Graph, starts: str, letter: str, pieces: str, lengths: str) -> str:
        """The ids of the words at ``starts``, going from each piece to the one after it.

        Each round doubles both the paths (words, steps) and the jump. A path stays where no piece
        begins: at the space after its word, or at a letter, which makes the whole word unknown.
        """
        model = self._tokenizer.model
        jump = graph.op("Add", _positions(graph, lengths), lengths)
        paths = starts = graph.op("Unsqueeze", starts, [1])
        rounds = model.max_input_chars_per_word.bit_length()
        for _ in range(rounds):
            paths = graph.op("Concat", paths, graph.op("Gather", jump, paths), axis=1)
            jump = graph.op("Gather", jump, jump)
        ends = graph.op("Gather", jump, starts)
        long = graph.op("Greater", graph.op("Sub", ends, starts), model.max_input_chars_per_word)
        unknown = graph.op("Or", long, graph.op("Gather", letter, ends))
        instead = np.full(2**rounds, NO_PIECE, dtype=np.int64)
        instead[0] = self._pieces[model.unk_token]
        ids = graph.op("Where", unknown, instead, graph.op("Gather", pieces, paths))
        return flatten(graph, ids)


def _positions(graph: Graph, x: str) -> str:
    return graph.op("Range", 0, graph.op("Size", x), 1)


def _windows(graph: Graph, x: str, width: int, padding: int) -> str:
    """``x[i : i + width]`` for every position, of shape (length, width)."""
    padded = graph.op("Concat", x, [padding] * width, axis=0)
    starts = graph.op("Unsqueeze", _positions(graph, x), [1])
    return graph.op("Gather", padded, graph.op("Add", starts, list(range(width))))


def _replace(graph: Graph, x: str, pattern: list[int], head: int, rest: int) -> str:
    """``x`` with ``head, rest, rest, ...`` in place of each occurrence of the ``pattern``."""
    equal = graph.op("Equal", _windows(graph, x, len(pattern), FREE), pattern)
    begins = graph.op("ReduceMin", graph.cast(equal, np.int32), axes=[1], keepdims=0)
    begun = graph.op("CumSum", begins, 0)
    delayed = graph.op("Concat", np.zeros(len(pattern), dtype=np.int32), begun, axis=0)
    within = graph.op("Greater", begun, graph.slice(delayed, 0, -len(pattern)))
    return graph.op("Where", graph.cast(begins, bool), head, graph.op("Where", within, rest, x))
