"""TF-IDF of words, word pairs and character n-grams, for any language and with no download.

An n-gram is known by a hash of its characters. That takes only arithmetic on arrays, so it is
quick, and ``estimators/onnx/ngrams.py`` can do the same inside an ONNX graph.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from headstart.encoding.characters import CharacterClass, character_class, fold
from headstart.encoding.vectors.pieces import MAX_CHARACTERS, in_batches
from headstart.networks.runtime import Runtime

# The polynomial hash. Products stay within 64 bits.
BASE, MODULUS = 1_000_003, 2**31 - 1
# The longest character n-gram. Those of two to five start or end at the edges of a word too.
LONGEST = 5
# The n-grams that are kept, the most common first: of words, and of characters.
VOCABULARY = (12_000, 20_000)
# With fewer of its character n-grams, a word has only such bits as "ing" in common with the texts.
KNOWN_SHARE = 0.5
# Characters that are hashed at once, which bounds memory.
CHARACTERS_AT_ONCE = 300_000

Occurrences = tuple[np.ndarray, np.ndarray]
"""Each n-gram's text, by position, and its hash."""


@dataclass(frozen=True, eq=False)
class NGrams:
    """Sublinear TF-IDF. Words and characters are each scaled to a length of sqrt(1/2).

    Attributes
    ----------
    words, characters : the hashes of the features, in the features' order.
    idf : (features,) the inverse document frequencies.
    max_characters : the rest of a longer text is not read.
    """

    words: np.ndarray
    characters: np.ndarray
    idf: np.ndarray
    max_characters: int = MAX_CHARACTERS

    @classmethod
    def fit(cls, texts: Sequence[str]) -> "NGrams":
        """``texts`` are distinct. An n-gram that only one has is dropped: it links no rows, and
        the hashes of such n-grams could be chained to give that text back.
        """
        present: tuple[list[np.ndarray], ...] = ([], [])
        for batch in _batches(texts, MAX_CHARACTERS):
            for found, (rows, hashes) in zip(present, occurrences(batch), strict=True):
                found.append(pd.unique(rows * MODULUS + hashes) % MODULUS)
        kept = []
        for found, size in zip(present, VOCABULARY, strict=True):
            hashes, counts = np.unique(np.concatenate(found), return_counts=True)
            order = np.argsort(-counts, kind="stable")[:size]
            order = order[counts[order] > 1]
            kept.append((hashes[order], 1 + np.log((1 + len(texts)) / (1 + counts[order]))))
        (words, word_idf), (characters, character_idf) = kept
        return cls(words, characters, np.r_[word_idf, character_idf].astype(np.float32))

    def vectors(self, cells: Sequence[str], runtime: Runtime) -> Any:
        """A sparse float32 matrix (cells, features)."""
        batches = _batches(cells, self.max_characters)
        return sparse.vstack([self._tf_idf(batch) for batch in batches], format="csr")

    def knows(self, phrase: str) -> bool:
        """Whether its texts have one of the phrase's words, or a word that is much like one."""
        words = phrase.split()
        if not words:
            return False
        rows, hashes = occurrences(words)[1]
        known = np.bincount(rows, self._vocabularies[1].get_indexer(hashes) >= 0)
        return bool((known >= KNOWN_SHARE * np.bincount(rows)).any())

    @cached_property
    def _vocabularies(self) -> tuple[pd.Index, pd.Index]:
        return pd.Index(self.words), pd.Index(self.characters)

    def _tf_idf(self, texts: Sequence[str]) -> sparse.csr_array:
        parts, idfs = [], np.split(self.idf, [len(self.words)])
        for (rows, hashes), known, idf in zip(
            occurrences(texts), self._vocabularies, idfs, strict=True
        ):
            features = known.get_indexer(hashes)
            rows, features = rows[features >= 0], features[features >= 0]
            ones = np.ones(len(rows), np.float32)
            part = sparse.csr_array((ones, (rows, features)), (len(texts), len(known)))
            part.data = (1 + np.log(part.data)) * idf[part.indices]
            lengths = np.sqrt(2 * part.power(2).sum(axis=1))
            part.data /= lengths.repeat(np.diff(part.indptr))
            parts.append(part)
        return sparse.hstack(parts, format="csr")


def occurrences(texts: Sequence[str]) -> tuple[Occurrences, Occurrences]:
    """Those of words and word pairs, and those of character n-grams."""
    # The blanks keep n-grams from reaching into the next text.
    padded = [f" {fold(text)}{' ' * LONGEST}" for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.int64)
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    positions, distinct = pd.factorize(codes)
    classes = np.array([character_class(chr(code)) for code in distinct], np.int8)[positions]
    return _words(rows, codes, classes), _characters(rows, codes, classes)


def _words(rows: np.ndarray, codes: np.ndarray, classes: np.ndarray) -> Occurrences:
    """A word's hash is the sum of those of its letter pairs, which a running sum gives.

    A text's first word is paired with 0, since how a text opens often tells its kind.
    """
    letter = classes == CharacterClass.LETTER
    pairs = (codes * letter * BASE + _ahead(codes * letter, 1)) % MODULUS
    ends = np.flatnonzero(letter & ~_ahead(letter, 1))
    sums = np.cumsum(pairs * pairs % MODULUS)[ends]
    words, rows = np.diff(sums, prepend=0) % MODULUS, rows[ends]
    before = np.roll(words + 1, 1) * (np.diff(rows, prepend=-1) == 0)
    return np.r_[rows, rows], np.r_[words, ((before + 1) * BASE + words) % MODULUS]


def _characters(rows: np.ndarray, codes: np.ndarray, classes: np.ndarray) -> Occurrences:
    """Signs, three to five characters of a word, and one to three where words have no spaces."""
    space, unspaced = classes == CharacterClass.SPACE, classes == CharacterClass.UNSPACED
    hashes, unbroken = codes, np.ones(len(codes), dtype=bool)
    chosen = unspaced | (classes == CharacterClass.SIGN)
    found = [(rows[chosen], hashes[chosen])]
    for length in range(2, LONGEST + 1):
        hashes = (hashes * BASE + _ahead(codes, length - 1)) % MODULUS
        if length == 2:
            chosen = unspaced & _ahead(unspaced, 1)
        else:
            unbroken &= ~_ahead(space, length - 2)
            chosen = unbroken if length == 3 else unbroken & ~_ahead(unspaced, 1)
        found.append((rows[chosen], hashes[chosen]))
    return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])


def _ahead(values: np.ndarray, steps: int) -> np.ndarray:
    return np.roll(values, -steps)


def _batches(texts: Sequence[str], limit: int) -> Iterator[list[str]]:
    for batch in in_batches(texts, CHARACTERS_AT_ONCE, LONGEST):
        yield [text[:limit] for text in texts[batch]]
