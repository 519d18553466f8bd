"""The columns that are added to her file, and what they remember from one run to the next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from headstart.errors import InputError
from headstart.files import Document, Rows
from headstart.files.cells import tidy

# The only notes that outlive a run. They mark the rows that were not picked for being hard.
DRAWN = "Drawn at random for the estimate."
COUNTED = "Counts toward the estimate."
# Such rows were picked by a model, although they may have no prediction.
LIKELY = "Among the likeliest to be what you look for."
REVIEW = "To review."

ENDINGS = ("predicted", "confidence", "low", "high", "label_next", "note")
# How a record begins in the column in which release 0.1 kept an audit.
AUDIT_RECORD = re.compile(r"[A-Z]\d+:\d+:\d+:")


@dataclass(frozen=True)
class Added:
    """The names of the columns added for one target."""

    predicted: str
    confidence: str
    low: str
    high: str
    label_next: str
    note: str
    audit: str
    doubt: str
    suggested: str
    probability_prefix: str
    tag_prefix: str

    @classmethod
    def of(cls, target: str, columns: Sequence[str] = ()) -> "Added":
        """As ``columns`` spell them, where the header became such as ``Kind Label Next``."""
        endings = (*ENDINGS, "audit", "doubt", "suggested", "probability_", "tag_")
        names = [f"{target}_{ending}" for ending in endings]
        if (exact := cls(*names)).is_output(columns):
            return exact
        prefixes = [column[: len(prefix)] for prefix in names[-2:] for column in columns]
        spelled = {_plain(name): name for name in (*prefixes, *columns)}
        renamed = cls(*(spelled.get(_plain(name), name) for name in names))
        return renamed if renamed.label_next in columns else exact

    def probability(self, label: object) -> str:
        return self.probability_prefix + _as_header(label)

    def tag(self, label: object) -> str:
        return self.tag_prefix + _as_header(label)

    def extras(self, classes: Sequence[object], probabilities: bool, tags: bool) -> list[str]:
        """The columns for each class, of the kinds that are wanted."""
        kinds = [self.probability] * probabilities + [self.tag] * tags
        return [name(label) for name in kinds for label in classes]

    def probabilities(self, columns: Sequence[str]) -> list[str]:
        return self._earlier(columns, self.probability_prefix)

    def tags(self, columns: Sequence[str]) -> list[str]:
        return self._earlier(columns, self.tag_prefix)

    def doubts(self, columns: Sequence[str]) -> list[str]:
        return [x for x in self._earlier(columns, "") if x in (self.doubt, self.suggested)]

    def _earlier(self, columns: Sequence[str], prefix: str) -> list[str]:
        """Those of an earlier run. Left of all its other columns, such names are hers."""
        if not self.is_output(columns):
            return []
        later = columns[min(map(list(columns).index, self.among(columns))) :]
        return [name for name in later if name.startswith(prefix)]

    def has_audit(self, document: Document) -> bool:
        """Whether the column of that name holds an audit, or held one, and is not her own."""
        if self.audit not in document.columns:
            return False
        evidence = document.survey.evidence[self.audit]
        if not evidence.tally["filled"]:
            return self.is_output(document.columns)
        return any(AUDIT_RECORD.match(text) for _, text in evidence.misfits["number"].first)

    def among(self, columns: Sequence[str]) -> list[str]:
        return [name for ending in ENDINGS if (name := getattr(self, ending)) in columns]

    def is_output(self, columns: Sequence[str]) -> bool:
        """Whether an earlier run wrote these columns. ``price_low`` may well be her own."""
        found = self.among(columns)
        return self.label_next in found or (self.predicted in found and len(found) > 1)

    def check_free(self, document: Document, extras: Sequence[str] = ()) -> None:
        """Refuse an original column that this run or the next would take for its own.

        `extras` are the optional columns that this run adds.
        """
        columns = document.columns
        earlier = self.probabilities(columns) + self.tags(columns) + self.doubts(columns)
        taken = [] if self.is_output(columns) else self.among(columns)
        taken += [name for name in extras if name in columns and name not in earlier]
        if taken:
            raise InputError(
                f"The file has a column {taken[0]!r} of its own, "
                "and that name is kept for results. Rename or remove it."
            )

    def marks(self, rows: Rows) -> pd.Series:
        """Each row's lasting note, or an empty text."""
        marks = pd.Series("", rows.index, dtype=str)
        if self.note in rows.types:
            notes = rows.cells(self.note)
            for mark in (COUNTED, DRAWN):
                marks[notes.str.contains(mark, regex=False)] = mark
        return marks

    def representative(self, rows: Rows) -> pd.Series:
        """A mask of the rows on whose labels an estimate may rest.

        Once she has seen a row's prediction, she is likely to label it because she found it
        wrong or found it easy. Such a row counts only if it is marked.
        """
        columns, everything = list(rows.types), pd.Series(True, rows.index)
        if not self.is_output(columns):
            return everything
        if self.note not in columns:
            return rows.cells(self.label_next).isna() if self.label_next in columns else everything
        if self.label_next not in columns and (self.marks(rows) == "").all():
            return everything  # the notes are those of `predict`
        never_predicted = self.predicted in columns and rows.cells(self.predicted).isna()
        sought = rows.cells(self.note).str.contains(f"{re.escape(LIKELY)}|{re.escape(REVIEW)}")
        return (self.marks(rows) != "") | (never_predicted & ~sought)


def earlier_output(document: Document) -> list[str]:
    """The columns that earlier runs added, for whichever target."""
    runs = _ending_in(document.columns, "audit")
    audits = [added.audit for added in runs if added.has_audit(document)]
    return earlier_by_name(document.columns) + audits


def earlier_by_name(columns: Sequence[str]) -> list[str]:
    """Those of them that can be told without reading a cell."""
    return [
        name
        for added in _ending_in(columns, "predicted|label.next")
        if added.is_output(columns)
        for kind in (added.among, added.probabilities, added.tags, added.doubts)
        for name in kind(columns)
    ]


def _ending_in(columns: Sequence[str], endings: str) -> list[Added]:
    """For each target that has a column with one of these endings."""
    found = (re.fullmatch(rf"(?is)(.*)[_ ](?:{endings})", name) for name in columns)
    return [Added.of(target, columns) for target in sorted({x[1] for x in found if x})]


def _as_header(label: object) -> str:
    """As the end of a name is read again from a header."""
    return " ".join(tidy(f"_{label}").split())[1:]


def _plain(name: str) -> str:
    return name.casefold().replace(" ", "_")
