"""What each word of a text does to a row's score: the text is read again without it.

Where the text is long or nobody is to wait for the encoder, only its n-grams are read again, and
what the word does to the sentence vector is inferred from them.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from headstart.encoding.characters import fold
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.imitation import imitation
from headstart.encoding.vectors.pieces import MAX_CHARACTERS
from headstart.encoding.vectors.sentences import SentenceEncoder, postponing
from headstart.labeling.explanation.columns import Score
from headstart.labeling.explanation.segmentation import Segmenter, Span
from headstart.representation import Representation

# Words of one row that are measured, at most. Further ones have too little effect to be shown.
MOST_WORDS = 40
# About so many characters are read for one row: by the n-grams, and by the slower encoder.
CHARACTERS, ENCODER_CHARACTERS = 100_000, 3000
# As many as a reason names, whatever they cost.
LEAST_WORDS = 3


class TextColumn:
    """One text column of a table, in whose cells words can be left out."""

    def __init__(self, table: Representation, position: int) -> None:
        encoder = table.encoder
        self._position, self._column = position, encoder.columns[position]
        self._rows, self._landmarks = table.rows, table.geometry.landmarks
        self._spans = encoder.spans_of(position)
        self._ngrams = next((block for block in self._spans if not block.pretrained), None)
        self._flags = np.flatnonzero(encoder.owners == position)[1:][: len(self._column.phrases)]
        self._runtime = replace(table.runtime, verbose=False)
        self._segmenter = Segmenter(self._column.categories)

    def word_effects(
        self, score: Score, row: np.ndarray, share: float, *, quickly: bool
    ) -> dict[str, float]:
        """The largest effect first. ``share`` is this column's part of the budget for a row."""
        code = row[self._position]
        text = "" if np.isnan(code) else self._column.categories[int(code)][:MAX_CHARACTERS]
        if not (places := self._segmenter.words(text)):
            return {}
        sentences = None if quickly or postponing.get() else self._reader_of(text)
        words, budget = list(places), ENCODER_CHARACTERS if sentences else CHARACTERS
        count = max(int(share * min(MOST_WORDS, budget / len(text))), LEAST_WORDS)
        if len(words) > count:
            words = self._screened(score, row, words)[:count]
        texts = [text, *(_without(text, places[x]) for x in words)]
        rows = row + self._changes(texts)
        if sentences:
            rows[:, self._spans[sentences]] = sentences.encode(texts, self._runtime)
        if len(self._flags):
            rows[:, self._flags] = self._column.contains(pd.Series(texts))
        scores = score(rows)
        effects = scores[0] - scores[1:]
        return {words[i]: float(effects[i]) for i in np.argsort(-effects, kind="stable")}

    def _reader_of(self, text: str) -> Block | None:
        """The block of sentence vectors, if the text is only one piece."""
        for block in self._spans:
            if isinstance(block.vectorizer, SentenceEncoder):
                return block if len(block.vectorizer.pieces(text)) == 1 else None
        return None

    def _screened(self, score: Score, row: np.ndarray, words: list[str]) -> list[str]:
        """Those first that a rule looks for, or whose n-grams by themselves move the score most.

        Unlike reading the text again for each word, this is linear in its length.
        """
        # A text's vector is about the sum of its words', scaled to a length of 1.
        scores = score(row - self._changes(["", *words]) / np.sqrt(len(words)))
        phrases = [fold(phrase) for phrase in self._column.phrases]
        sought = [any(x in word or word in x for x in phrases) for word in map(fold, words)]
        return [words[i] for i in np.lexsort([np.abs(scores[1:] - scores[0]), sought])[::-1]]

    def _changes(self, texts: list[str]) -> np.ndarray:
        """(texts, cells) how each text's encoded row differs from the first one's."""
        changes = np.zeros((len(texts), self._rows.shape[1]))
        if self._ngrams:
            vectors = self._ngrams.vectorizer.vectors(texts, self._runtime)
            for span, axes in self._axes:
                changes[:, span] = vectors @ axes
        return changes - changes[0]

    @cached_property
    def _axes(self) -> list[tuple[slice, np.ndarray]]:
        """For each block, its cells and the map to them from the n-grams."""
        assert self._ngrams is not None
        codes = self._rows[self._landmarks, self._position]
        rows = self._landmarks[~np.isnan(codes) & ~pd.Index(codes).duplicated()]
        texts = [self._column.categories[int(x)] for x in self._rows[rows, self._position]]
        found = []
        for block, span in self._spans.items():
            if block.pretrained:
                block = imitation(self._ngrams, texts, self._rows[rows, span])
            found.append((span, block.axes.astype(np.float32)))
        return found


def _without(text: str, spans: list[Span]) -> str:
    """A blank takes the word's place, so that its neighbors form no new word."""
    for start, end in reversed(spans):
        text = f"{text[:start].rstrip()} {text[end:].lstrip()}"
    return text.strip()
