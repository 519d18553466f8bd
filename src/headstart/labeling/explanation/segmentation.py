"""Where the words of a text are, also in scripts that put no spaces between them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise

from headstart.encoding.characters import CharacterClass, character_class, fold

Span = tuple[int, int]

# Characters of the column that are enough to tell which ideographs belong together.
COUNTED_CHARACTERS = 200_000
# Most words have two ideographs. A longer one needs this Dice coefficient between its parts.
COLLOCATION = 0.5
# Over the kinds of _kind: a word with any apostrophes in it, a run of one script, or a symbol.
_WORD = re.compile(r"w+(?:'w+)*|i+|h+|k+|u+|s")
_SCRIPTS = {"CJK": "i", "HIR": "h", "KAT": "k"}


class Segmenter:
    """``texts`` are those of the column, and stand in for a dictionary of Chinese."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def words(self, text: str) -> dict[str, list[Span]]:
        """Each distinct word as it is first spelled, and its places in any letter case."""
        spellings: dict[str, str] = {}
        places: dict[str, list[Span]] = {}
        for match in _WORD.finditer("".join(map(_kind, text))):
            spans = self._split(text, *match.span()) if match[0][0] == "i" else [match.span()]
            for start, end in spans:
                word = spellings.setdefault(fold(text[start:end]), text[start:end])
                places.setdefault(word, []).append((start, end))
        return places

    def _split(self, text: str, start: int, end: int) -> list[Span]:
        """A run of ideographs, in which the pairs that most often go together are joined first."""
        bonds = {i: self._dice(text[i - 1], text[i]) for i in range(start + 1, end)}
        joined: set[int] = set()
        for i in sorted(bonds, key=lambda i: -bonds[i]):
            if bonds[i] >= COLLOCATION or not joined & {i - 1, i + 1}:
                joined.add(i)
        return list(pairwise(i for i in range(start, end + 1) if i not in joined))

    def _dice(self, first: str, second: str) -> float:
        """One occurrence is taken off the pair's count, since it is the text at hand."""
        counts = self._counts
        return 2 * max(counts[first + second] - 1, 0) / max(counts[first] + counts[second], 1)

    @cached_property
    def _counts(self) -> Counter[str]:
        step = 1 + sum(map(len, self._texts)) // COUNTED_CHARACTERS
        sample = " ".join(self._texts[::step])[:COUNTED_CHARACTERS]
        return Counter(sample) + Counter(map("".join, pairwise(sample)))


@cache
def _kind(character: str) -> str:
    if character in "'\N{RIGHT SINGLE QUOTATION MARK}":
        return "'"
    found, name = character_class(character), unicodedata.name(character, "")
    if found == CharacterClass.UNSPACED:
        return _SCRIPTS.get(name[:3], "u")
    if found == CharacterClass.LETTER:
        return " " if name.startswith("VARIATION") else "w"  # which only styles an emoji
    return "s" if unicodedata.category(character) in ("Sc", "So") else " "
