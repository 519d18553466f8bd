"""The rows that are unlike a model's training rows: their counts, their notes and the warning."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.evaluation.drift import Drift, drifts, exceeds_chance
from headstart.files.source import listing
from headstart.representation.profile import Profile, Reason

OPENING = "Unlike the training rows in"
WORDS = {
    Reason.BLANK: "blank",
    Reason.NEW: "new or rare category",
    Reason.HIGH: "high",
    Reason.LOW: "low",
    Reason.SMALL: "near zero",
    Reason.ZERO: "zero",
    Reason.COMBINATION: "does not go with the other columns",
}
UNKNOWN_WORDS = "unknown words"
# By this a later run finds the notes of this one in her file, so the words above may not change.
NOTE = re.compile(rf" ?{OPENING} .*?\((?:{'|'.join([*WORDS.values(), UNKNOWN_WORDS])})\)\.")
# A note names at most so many columns.
NAMED_COLUMNS = 3
# The warning names a column that is to blame for this share of the rows that the worst one is.
BLAME_SHARE = 0.2


@dataclass(frozen=True)
class Screen:
    """Finds unfamiliar rows in any block. Its tallies add up over the blocks.

    Attributes
    ----------
    names : the model's columns as the file spells them.
    drifted : what the whole file shows. Its uncommon cells count against their rows as well.
    """

    profile: Profile
    encoder: Encoder
    names: Sequence[str]
    drifted: tuple[Drift, ...] = ()

    def __call__(self, table: pd.DataFrame, rows: np.ndarray) -> tuple[pd.Series, Counter]:
        """For `table` and its encoded `rows`, the notes of the unfamiliar ones and a tally.

        That counts rows under ("rows", "outlying") and ("rows", "unfamiliar"), and cells under
        ("uncommon", (reason, column)) and ("blamed", (reason, column)).
        """
        marked, uncommon = self.profile.inspect(self.encoder, table, rows)
        counts: Counter = Counter({("rows", "outlying"): int(marked.any(axis=(0, 2)).sum())})
        for reason, column, marks_rows in self.drifted:
            if marks_rows:
                marked[reason, :, column] |= uncommon[reason, :, column]
        unfamiliar = marked.any(axis=(0, 2))
        marked = marked[:, unfamiliar]
        # A column that is unusual in itself is also what breaks the combination.
        marked[Reason.COMBINATION, marked[: Reason.COMBINATION].any(axis=(0, 2))] = False
        reasons = np.where(marked.any(axis=0), marked.argmax(axis=0), -1).astype(np.int8)
        blamed = np.array([(reasons == reason).sum(axis=0) for reason in Reason])
        counts["rows", "unfamiliar"] = len(reasons)
        for kind, cells in (("uncommon", uncommon.sum(axis=1)), ("blamed", blamed)):
            for place in map(tuple, np.argwhere(cells).tolist()):
                counts[kind, place] = int(cells[place])
        codes, patterns = pd.factorize(np.array([row.tobytes() for row in reasons], dtype=object))
        texts = np.array([self._note(np.frombuffer(x, np.int8)) for x in patterns], dtype=object)
        return pd.Series(texts[codes], table.index[unfamiliar], dtype=str), counts

    def drifts_in(self, counts: Counter, rows: int) -> tuple[Drift, ...]:
        return tuple(drifts(self.profile, _cells(counts, "uncommon"), rows))

    def causes(self, counts: Counter, rows: int) -> list[tuple[Reason, int]]:
        """The reasons and columns to warn of, the most frequent first. None within chance."""
        blamed = _cells(counts, "blamed")
        found = [(x.reason, x.column) for x in self.drifted if not x.marks_rows]
        marking = [(x.reason, x.column) for x in self.drifted if x.marks_rows]
        if marking or exceeds_chance(counts["rows", "unfamiliar"], rows):
            least = BLAME_SHARE * max(blamed.values())
            frequent = [cause for cause, n in blamed.most_common() if n >= least]
            found = [*frequent, *marking, *found]
        # Each column once, with the first of its reasons.
        first: dict[int, Reason] = {}
        for reason, column in found:
            first.setdefault(column, Reason(reason))
        return [(reason, column) for column, reason in first.items()]

    def warning(self, counts: Counter, rows: int) -> str | None:
        if not (causes := self.causes(counts, rows)):
            return None
        named = listing([self._cause(*cause) for cause in causes], len(causes))
        count = counts["rows", "unfamiliar"]
        if not any(counts["blamed", cause] for cause in causes):
            return f"This file is unlike the training rows in {named}. Its predictions may suffer."
        return (
            f"{count:,} of {rows:,} row{'s' * (rows > 1)} {'are' if count > 1 else 'is'} unlike "
            f"the training rows, in {named}. A prediction for such a row may be wrong whatever "
            "its confidence or range: check the units and the source."
        )

    def _note(self, reasons: np.ndarray) -> str:
        columns = np.flatnonzero(reasons >= 0)[:NAMED_COLUMNS]
        return f"{OPENING} {', '.join(self._cause(Reason(reasons[i]), i) for i in columns)}."

    def _cause(self, reason: Reason, column: int) -> str:
        wording = reason == Reason.HIGH and self.encoder.columns[column].kind == "text"
        return f"{self.names[column]!r} ({UNKNOWN_WORDS if wording else WORDS[reason]})"


def _cells(counts: Counter, kind: str) -> Counter:
    """The counts of one kind, by reason and column."""
    return Counter({key: n for (found, key), n in counts.items() if found == kind})
