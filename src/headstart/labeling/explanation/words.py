"""What each word of a text does to a row's score: the text is read again without it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.encoding.characters import fold
from headstart.encoding.vectors.ngrams import MAX_CHARACTERS
from headstart.labeling.explanation.columns import Score
from headstart.labeling.explanation.segmentation import Segmenter, Span
from headstart.representation import Representation

# Words of one row that are measured, at most. Further ones have too little effect to be shown.
MOST_WORDS = 40
# A pretrained encoder is slow, so it reads about so many bytes for one row.
ENCODER_BYTES = 3000
# About what it reads of a long text, whose rest costs nothing.
BYTES_READ = 600
# As many as a reason names, whatever they cost.
LEAST_WORDS = 3


class TextColumn:
    """One text column of a table, in whose cells words can be left out."""

    def __init__(self, table: Representation, position: int) -> None:
        encoder = table.encoder
        self._position, self._column = position, encoder.columns[position]
        blocks = [replace(x, column=0) for x in encoder.blocks if x.column == position]
        self._encoder = Encoder((self._column,), tuple(blocks))
        self._cells = np.flatnonzero(encoder.owners == position)
        self._runtime = replace(table.runtime, verbose=False)
        self._segmenter = Segmenter(self._column.categories)

    def word_effects(self, score: Score, row: np.ndarray, share: float) -> dict[str, float]:
        """The largest effect first. ``share`` is this column's part of the budget for a row."""
        code = row[self._position]
        text = "" if np.isnan(code) else self._column.categories[int(code)][:MAX_CHARACTERS]
        if not (places := self._segmenter.words(text)):
            return {}
        words, count = list(places), float(MOST_WORDS)
        if any(block.pretrained for block in self._encoder.blocks):
            count = min(count, ENCODER_BYTES / min(len(text.encode()), BYTES_READ))
        if len(words) > (count := max(int(share * count), LEAST_WORDS)):
            words = self._screened(score, row, words)[:count]
        texts = pd.DataFrame({"text": [text, *(_without(text, places[x]) for x in words)]})
        rows = np.tile(row, (len(texts), 1))
        # The first cell is the text's code, which an edited text would lose as if it were missing.
        rows[:, self._cells[1:]] = self._encoder.transform(texts, self._runtime)[:, 1:]
        scores = score(rows)
        effects = scores[0] - scores[1:]
        return {words[i]: float(effects[i]) for i in np.argsort(-effects, kind="stable")}

    def _screened(self, score: Score, row: np.ndarray, words: list[str]) -> list[str]:
        """Those first that a rule looks for, or whose n-grams by themselves move the score most.

        Unlike reading the text again for each word, this is linear in its length.
        """
        rows = np.tile(row, (1 + len(words), 1))
        for block, span in zip(self._encoder.blocks, self._encoder.spans, strict=True):
            if not block.pretrained:
                vectors = block.encode(["", *words], self._runtime)
                # A text's vector is about the sum of its words', scaled to a length of 1.
                rows[:, self._cells[span]] -= (vectors - vectors[0]) / np.sqrt(len(words))
        scores = score(rows)
        phrases = [fold(phrase) for phrase in self._column.phrases]
        sought = [any(x in word or word in x for x in phrases) for word in map(fold, words)]
        return [words[i] for i in np.lexsort([np.abs(scores[1:] - scores[0]), sought])[::-1]]


def _without(text: str, spans: list[Span]) -> str:
    """A blank takes the word's place, so that its neighbors form no new word."""
    for start, end in reversed(spans):
        text = f"{text[:start].rstrip()} {text[end:].lstrip()}"
    return text
