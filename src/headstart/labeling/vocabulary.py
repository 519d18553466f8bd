"""What sets a group's rows apart: words of their texts, or else values such as "high price"."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from headstart.encoding.columns import storable_text
from headstart.labeling.explanation.segmentation import Segmenter
from headstart.labeling.setup import Setup

WORDS = 8
# Enough rows of the table and of a group, and enough of each text, to tell the common words.
TABLE_ROWS, GROUP_ROWS, CHARACTERS = 1500, 200, 1000
# A word must be so many times as common in a group as in the table, which chance seldom makes it.
LEAST_LIFT = 1.25
# Such words say little, but the list also has "top", "bill" and "fire".
STOP_WORD_WORTH = 0.25
# A word that another begins with is taken for a form of it, if it has so many letters.
STEM_LETTERS = 4
# What is left of contractions in a text that has been cut into words before.
FRAGMENTS = frozenset({"ll", "ve", "re", "ca", "wo", "n't"})
EXTREMES = {"number": ("low", "high"), "date": ("early", "late")}


class Vocabulary:
    def __init__(self, setup: Setup) -> None:
        self._setup, pool = setup, setup.table.pool_positions
        sample = pool[pool < len(setup.frame)][:TABLE_ROWS]
        columns = setup.table.encoder.columns
        self._texts = [i for i, column in enumerate(columns) if column.kind == "text"]
        self._segmenter = Segmenter(self._joined_texts(sample))
        self._table_rows, self._in_table = len(sample), self._counts(sample)

    @property
    def joint(self) -> str:
        """What stands between two of its words in a name."""
        return " " if self._texts else " and "

    def telling(self, positions: np.ndarray) -> list[str]:
        """By what each adds to the divergence of these rows, in random order, from the table."""
        rows, scores = positions[:GROUP_ROWS], {}
        for word, count in self._counts(rows).items():
            own, usual = count / len(rows), (self._in_table[word] + 0.5) / (self._table_rows + 1)
            if own > LEAST_LIFT * usual and count >= min(2, len(rows) - 1):
                worth = STOP_WORD_WORTH if word.partition("'")[0] in ENGLISH_STOP_WORDS else 1
                scores[word] = worth * (own - usual) * math.log(own / usual) ** 0.5
        found: list[str] = []
        for word in sorted(scores, key=lambda word: (-scores[word], word)):
            if not (self._texts and any(_share_a_stem(word, other) for other in found)):
                found.append(word)
            if len(found) == WORDS:
                break
        return found

    def _counts(self, positions: np.ndarray) -> Counter[str]:
        """In how many of these rows each word is."""
        if not self._texts:
            return Counter(dict(self._value_counts(positions)))
        texts = (text.lower().replace("\u2019", "'") for text in self._joined_texts(positions))
        words = (word for text in texts for word in self._segmenter.words(text))
        return Counter(
            x for x in words if not (x.isascii() and (len(x) < 2 or x.isdigit() or x in FRAGMENTS))
        )

    def _joined_texts(self, positions: np.ndarray) -> list[str]:
        columns, frame = self._setup.table.encoder.columns, self._setup.frame
        cells = [columns[i].read(frame.iloc[positions, i]).tolist() for i in self._texts]
        return [
            " ".join(storable_text(cell)[:CHARACTERS] for cell in row if not pd.isna(cell))
            for row in zip(*cells, strict=True)
        ]

    def _value_counts(self, positions: np.ndarray) -> Iterator[tuple[str, int]]:
        table = self._setup.table
        rows, usual = table.rows[positions], table.pool[:TABLE_ROWS]
        for i, column in enumerate(table.encoder.columns):
            values = rows[~np.isnan(rows[:, i]), i]
            if column.kind != "empty":
                yield f"no {column.name}", len(rows) - len(values)
            if column.kind == "category":
                for code, count in Counter(values.astype(int).tolist()).items():
                    yield f"{column.name} {column.categories[code]}", count
            elif column.kind in EXTREMES:
                # The outer thirds. Equal values share the middle of their ranks.
                known = np.sort(usual[~np.isnan(usual[:, i]), i])
                ranks = (known.searchsorted(values) + known.searchsorted(values, "right")) / 2
                low, high = EXTREMES[column.kind]
                yield f"{low} {column.name}", int(np.sum(ranks < len(known) / 3))
                yield f"{high} {column.name}", int(np.sum(ranks > len(known) * 2 / 3))


def _share_a_stem(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) >= STEM_LETTERS and long.startswith(short)
