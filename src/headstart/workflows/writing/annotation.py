"""Any block of her rows as the columns that `label` adds to it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from headstart.evaluation.shift import NoveltyDetector
from headstart.files import Rows
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import COUNTED, Added
from headstart.workflows.writing.notes import UNFAMILIAR, UNREAD, Notes
from headstart.workflows.writing.predictions import encoded_parts, predicted_columns


@dataclass(frozen=True)
class Annotator:
    """Holds no unlabeled rows, so that it can be sent to wherever a block is."""

    target: str
    columns: list[str]
    path: Path
    labels: pd.Series
    numeric: bool
    representative: pd.Index
    model: Model | None
    novelty: NoveltyDetector | None
    notes: Notes

    @property
    def added(self) -> Added:
        return Added.of(self.target)

    def __call__(self, rows: Rows) -> pd.DataFrame:
        added, X = self.added, rows.frame[self.columns]
        given = self.labels[self.labels.index.intersection(rows.index)]
        frame, unfamiliar, unread = self._predictions(X, given)
        if self.target not in rows.types:
            frame.insert(0, self.target, pd.Series(dtype=str))
        ranks = {row: rank for rank, row in enumerate(self.notes.suggested, 1)}
        frame[added.label_next] = pd.Series(ranks, dtype="Int64")
        frame[added.note] = self._notes(rows, unfamiliar, unread)
        if added.is_output(list(rows.types)):
            # A run that took the target for the other kind left columns that no longer hold.
            stale = [name for name in added.among(list(rows.types)) if name not in frame]
            frame[stale] = np.nan
        frame.attrs["unfamiliar"] = len(unfamiliar)
        return frame

    def tally(self, rows: Rows, frame: pd.DataFrame) -> Counter:
        """Counts over unlabeled rows: of each predicted class, and under None of the unfamiliar."""
        counts = Counter({None: frame.attrs["unfamiliar"]})
        if not self.numeric:
            predicted = frame.loc[~frame.index.isin(self.labels.index), self.added.predicted]
            counts.update(predicted.value_counts().to_dict())
        return counts

    def _predictions(
        self, X: pd.DataFrame, given: pd.Series
    ) -> tuple[pd.DataFrame, pd.Index, list[int]]:
        """The answers, the unlabeled rows unlike any labeled one, and those lacking a picture."""
        added, unfamiliar = self.added, X.index[:0]
        unread: list[int] = []
        beside = [added.low, added.high] if self.numeric else [added.confidence]
        if self.model is None:
            frame = pd.DataFrame(np.nan, X.index, [added.predicted, *beside])
        else:
            frames = []
            for part, rows in encoded_parts(self.model, X, self.path):
                frames.append(predicted_columns(self.model, rows, part.index, added, self.labels))
                for cells in self.model._encoder.unread_pictures(part, rows).values():
                    unread += cells.index.tolist()
                if self.novelty is not None:
                    unfamiliar = unfamiliar.append(part.index[self.novelty.unfamiliar(rows)])
            frame = pd.concat(frames)
        if not self.numeric:
            frame[added.predicted], given = frame[added.predicted].astype(str), given.astype(str)
        frame.loc[given.index, added.predicted] = given
        for name in beside:
            frame.loc[given.index, name] = given if self.numeric else 1.0
        return frame, unfamiliar.difference(given.index), unread

    def _notes(self, rows: Rows, unfamiliar: pd.Index, unread: list[int]) -> pd.Series:
        marks = self.added.marks(rows)
        counted = rows.index.isin(self.representative)
        marks[counted & (marks == "")] = COUNTED
        notes: dict[int, list[str]] = {}
        for texts in (
            self.notes.corrected,
            self.notes.doubted,
            dict.fromkeys(unread, UNREAD),
            self.notes.suggested,
            dict.fromkeys(unfamiliar, UNFAMILIAR),
            marks[marks != ""].to_dict(),
        ):
            for row, text in texts.items():
                notes.setdefault(row, []).append(text)
        joined = {row: " ".join(dict.fromkeys(texts)) for row, texts in notes.items()}
        return pd.Series(joined, dtype=str)
