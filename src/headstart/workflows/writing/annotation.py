"""Any block of her rows as the columns that `label` adds to it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from headstart.evaluation.shift import NoveltyDetector
from headstart.files import Rows
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import COUNTED, Added
from headstart.workflows.audit_column import AuditColumn
from headstart.workflows.writing.check_digits import with_check_digits
from headstart.workflows.writing.notes import REVIEW, UNFAMILIAR, UNREAD, Notes
from headstart.workflows.writing.predictions import encoded_parts, predicted_columns


@dataclass(frozen=True)
class Annotator:
    """Holds no cells of unlabeled rows, so that it can be sent to wherever a block is."""

    target: str
    added: Added
    columns: list[str]
    path: Path
    labels: pd.Series
    numeric: bool
    representative: pd.Index
    page_marks: pd.Series
    model: Model | None
    novelty: NoveltyDetector | None
    notes: Notes
    probabilities: np.ndarray
    """The classes that get a column of their own."""
    audit: AuditColumn | None

    def __call__(self, rows: Rows) -> pd.DataFrame:
        added, X, columns = self.added, rows.frame[self.columns], list(rows.types)
        given = self.labels[self.labels.index.intersection(rows.index)]
        frame, unfamiliar, unread = self._predictions(X)
        frame = self._with_her_labels(self._with_audited_answers(frame), given)
        unfamiliar = unfamiliar.difference(given.index)
        if self.target not in rows.types:
            frame.insert(0, self.target, pd.Series(dtype=str))
        frame[added.label_next] = self._turns
        frame[added.note] = self._notes(rows, unfamiliar, unread)
        for name in self._probability_columns:
            frame[name] = frame.pop(name)
        if self.audit:
            frame[added.audit] = self.audit.records(rows)
        if added.is_output(columns):
            # A run with other classes, or the other kind of target, left columns that do not hold.
            earlier = [*added.among(columns), *added.probabilities(columns)]
            frame[[name for name in earlier if name not in frame]] = np.nan
        frame.attrs["unfamiliar"] = len(unfamiliar)
        return frame

    def tally(self, rows: Rows, frame: pd.DataFrame) -> Counter:
        """Counts over unlabeled rows: of each predicted class, and under None of the unfamiliar."""
        counts = Counter({None: frame.attrs["unfamiliar"]})
        if not self.numeric:
            predicted = frame.loc[~frame.index.isin(self.labels.index), self.added.predicted]
            counts.update(predicted.value_counts().to_dict())
        return counts

    @cached_property
    def _turns(self) -> pd.Series:
        rows = pd.Index(list(self.notes.suggested), dtype=np.int64)
        return pd.Series(np.arange(len(rows)) + 1, rows, dtype="Int64")

    @property
    def _beside(self) -> list[str]:
        return [self.added.low, self.added.high] if self.numeric else [self.added.confidence]

    @property
    def _probability_columns(self) -> list[str]:
        return [self.added.probability(label) for label in self.probabilities.tolist()]

    def _predictions(self, X: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index, list[int]]:
        """The model's answers, the rows unlike any labeled one, and those lacking a picture."""
        added, unfamiliar, frames = self.added, X.index[:0], []
        names, unread = [added.predicted, *self._beside, *self._probability_columns], list[int]()
        each = bool(len(self.probabilities))
        if self.model is None:
            return pd.DataFrame(np.nan, X.index, names), unfamiliar, unread
        for part, rows in encoded_parts(self.model, X, self.path):
            frames.append(
                predicted_columns(
                    self.model, rows, part.index, added, self.labels, probabilities=each
                )
            )
            for cells in self.model._encoder.unread_pictures(part, rows).values():
                unread += cells.index.tolist()
            if self.novelty is not None:
                unfamiliar = unfamiliar.append(part.index[self.novelty.unfamiliar(rows)])
        # A class that she has only named has no probability in the model.
        return pd.concat(frames).reindex(columns=names, fill_value=0.0), unfamiliar, unread

    def _with_audited_answers(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The promise is about those, and not about what the model has learned since."""
        if not self.numeric:
            frame[self.added.predicted] = frame[self.added.predicted].astype(str)
        if self.audit and len(rows := self.audit.rows(frame.index).query("accepted")):
            confidence = with_check_digits(
                rows["confidence"].to_numpy(), rows["label"], self.labels
            )
            frame.loc[rows.index, self.added.predicted] = rows["label"].astype(str)
            frame.loc[rows.index, self.added.confidence] = confidence
        return frame

    def _with_her_labels(self, frame: pd.DataFrame, given: pd.Series) -> pd.DataFrame:
        frame.loc[given.index, self.added.predicted] = given if self.numeric else given.astype(str)
        for name in self._beside:
            frame.loc[given.index, name] = given if self.numeric else 1.0
        for label in self.probabilities.tolist():
            frame.loc[given.index, self.added.probability(label)] = (given == label).astype(float)
        return frame

    def _notes(self, rows: Rows, unfamiliar: pd.Index, unread: list[int]) -> pd.Series:
        marks = self.added.marks(rows)
        marks.update(self.page_marks)
        marks[rows.index.isin(self.representative) & (marks == "")] = COUNTED
        review = self.audit.rows(rows.index).query("review").index if self.audit else []
        asked = rows.index[self._turns.index.get_indexer(rows.index) >= 0]
        notes: dict[int, list[str]] = {}
        for texts in (
            self.notes.corrected,
            self.notes.doubted,
            dict.fromkeys(unread, UNREAD),
            {row: self.notes.suggested[row] for row in asked},
            {row: REVIEW for row in review if row not in self.notes.suggested},
            self.notes.reasons,
            dict.fromkeys(unfamiliar, UNFAMILIAR),
            marks[marks != ""].to_dict(),
        ):
            for row, text in texts.items():
                if not any(earlier.endswith(text) for earlier in notes.setdefault(row, [])):
                    notes[row].append(text)
        return pd.Series({row: " ".join(texts) for row, texts in notes.items()}, dtype=str)
