"""Any block of a file's rows as the columns that `label` adds to it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from headstart.encoding.tags import indicators
from headstart.evaluation.shift import NoveltyDetector
from headstart.files import Rows
from headstart.labeling.counts import calibrated
from headstart.labeling.goals import BetterModel, Goal, Recall, Step
from headstart.labeling.goals.cleaning import LEAST_DOUBT
from headstart.labeling.job import Job
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import Added
from headstart.workflows.options import Wishes
from headstart.workflows.reading.table import Table
from headstart.workflows.store.copies import Results
from headstart.workflows.store.row_ids import RowIds
from headstart.workflows.writing.notes import UNFAMILIAR, UNREAD, GuessNotes, Notes
from headstart.workflows.writing.predictions import (
    DECIMALS,
    class_columns,
    class_counts,
    encoded_parts,
    number_columns,
    predicted_columns,
    rounded,
    tag_columns,
)

# The key of a tally's rows whose label is not their given guess. No class is a tuple.
DIFFERING = ("differing",)


@dataclass(frozen=True, eq=False)
class BlockResults:
    """What was written from the row `start` on. As a tally's key, it comes back from a worker."""

    start: int
    results: Results


@dataclass(frozen=True)
class Annotator:
    """Holds no cells of unlabeled rows, so that it can be sent to wherever a block is.

    Attributes
    ----------
    answers : the job's own, by position. A `model` and its `novelty` detector stand in for the
        job where the file is too long for it.
    hidden : the rows whose predictions are left out, since their labels are to check them.
    probabilities : the classes that get a column for their probability.
    tags : those that get a column of ones and zeros. None unless the labels are tags.
    doubts : by position, the columns that a cleaning adds.
    margin : of a number's interval.
    """

    target: str
    added: Added
    columns: list[str]
    path: Path
    labels: pd.Series
    numeric: bool
    answers: pd.DataFrame
    model: Model | None
    novelty: NoveltyDetector | None
    hidden: pd.Index
    notes: Notes
    guesses: GuessNotes | None
    probabilities: np.ndarray
    tags: list[str] | None
    margin: float
    doubts: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        table: Table,
        job: Job,
        model: Model | None,
        goal: Goal,
        step: Step,
        wishes: Wishes,
    ) -> "Annotator":
        state, added = job.state, table.added
        # Such columns from an earlier run are kept up to date.
        each = wishes.probabilities or added.probabilities(table.document.columns)
        each_tag = wishes.tag_columns or bool(added.tags(table.document.columns))
        classes = state.classes if each else state.classes[:0]
        margin, answers = getattr(state.evaluation, "margin", np.nan), pd.DataFrame()
        if state.task and table.is_whole:
            index = pd.RangeIndex(len(job.record))
            answers = _columns(*job.answers(index.to_numpy()), index, added, state.numeric, margin)
        elif job.is_checked:
            answers = _compact_answers(job, added)
        if state.task and table.is_whole and len(classes):
            found = calibrated(state, job.probabilities()).astype(np.float64).round(DECIMALS)
            names = [added.probability(label) for label in classes.tolist()]
            answers = answers.join(pd.DataFrame(found, job.held, names))
        labels = pd.Series(state.values, job.held[state.positions]).sort_index()
        copies = _copies(job) if isinstance(goal, Recall) else pd.Series(dtype=np.int64)
        if len(copies) and len(answers):
            answers.iloc[copies.index] = answers.iloc[copies.to_numpy()].to_numpy()
        checking = not isinstance(goal, BetterModel)
        hidden = [row for row, ask in step.by_row.items() if checking and ask.checks_model]
        # A row that is to be read again shows no label.
        labels = labels.drop(hidden, errors="ignore")
        doubts = None
        if wishes.clean and job.doubts is not None:
            own = job.doubts.table
            suggested = own["suggested"].astype(str).where(own["doubt"] >= LEAST_DOUBT)
            doubts = pd.DataFrame({added.doubt: own["doubt"].round(3), added.suggested: suggested})
        explained = None if table.is_whole or job.is_checked else model
        return cls(
            target=table.target,
            added=added,
            columns=list(table.X),
            path=table.document.path,
            labels=labels,
            numeric=state.numeric,
            answers=answers,
            model=None if table.is_whole else model,
            novelty=None if table.is_whole else state.novelty_detector,
            hidden=pd.Index(hidden, dtype=np.int64),
            notes=Notes.of(table, job, step, explained, copies),
            guesses=GuessNotes.of(table, job),
            probabilities=classes,
            tags=state.classes.tolist() * each_tag if state.has_tags else None,
            margin=margin,
            doubts=doubts,
        )

    def showing(self, shown: pd.DataFrame | None, ids: RowIds) -> "Annotator":
        """With the "value" and "confidence" that the page shows for the rows with these ids."""
        if shown is None or self.answers.empty:
            return self
        shown = shown.set_axis(ids.positions(shown.index)).query("index >= 0")
        shown = shown.drop(list(self.notes.copies), errors="ignore")
        own = (shown["value"].to_numpy(), shown["confidence"].to_numpy(), shown.index, self.added)
        answers = self.answers.astype({self.added.predicted: float if self.numeric else object})
        found = _columns(*own, self.numeric, self.margin)
        answers.loc[found.index, list(found)] = found.astype(answers.dtypes[list(found)])
        return replace(self, answers=answers)

    def __call__(self, rows: Rows) -> pd.DataFrame:
        added, columns = self.added, list(rows.types)
        given = self.labels[self.labels.index.intersection(rows.index)]
        frame, unfamiliar, unread = self._predictions(rows)
        frame.loc[rows.index.intersection(self.hidden)] = np.nan
        frame = self._with_labels(frame, given)
        unfamiliar = unfamiliar.difference(given.index)
        if self.target not in rows.types:
            frame.insert(0, self.target, pd.Series(dtype=str))
        frame[added.label_next] = self._turns
        frame[added.note] = self._notes(rows.index, unfamiliar, unread)
        if self.guesses:
            differing = self.guesses.differing(rows, frame[added.predicted])
            others = frame[added.note].reindex(differing.index).fillna("")
            frame.loc[differing.index, added.note] = (others + " " + differing).str.strip()
            frame.attrs["differing"] = len(differing)
        if self.doubts is not None:
            frame = frame.join(self.doubts)
        for name in self._probability_columns:
            frame[name] = frame.pop(name)
        if self.tags:
            frame[list(map(added.tag, self.tags))] = tag_columns(
                frame[added.predicted], self.tags, added
            )
        if added.is_output(columns):
            # A run with other classes, or the other kind of target, left columns that do not hold.
            earlier = [*added.among(columns), *added.probabilities(columns), *self.notes.outdated]
            earlier += added.doubts(columns)
            earlier += [] if self.tags is None else added.tags(columns)
            frame[[name for name in earlier if name not in frame]] = np.nan
        frame.attrs["unfamiliar"] = len(unfamiliar)
        return frame

    def tally(self, rows: Rows, frame: pd.DataFrame) -> Counter:
        """Counts over unlabeled rows: of each predicted class, and under None of the unfamiliar."""
        counts = Counter[object](
            {None: frame.attrs["unfamiliar"], DIFFERING: frame.attrs.get("differing", 0)}
        )
        predicted = frame[self.added.predicted]
        if not self.numeric:
            guessed = predicted[~frame.index.isin(self.labels.index)]
            counts.update(class_counts(guessed, tags=self.tags is not None, parents=True))
        written = predicted.to_numpy(np.float64) if self.numeric else pd.Categorical(predicted)
        results = Results(written, frame[self._beside[0]].to_numpy(np.float32))
        return counts + Counter({BlockResults(int(rows.index[0]), results): 1})

    @cached_property
    def _turns(self) -> pd.Series:
        rows = pd.Index(list(self.notes.asked), dtype=np.int64)
        return pd.Series(np.arange(len(rows)) + 1, rows, dtype="Int64")

    @property
    def _beside(self) -> list[str]:
        return [self.added.low, self.added.high] if self.numeric else [self.added.confidence]

    @property
    def _probability_columns(self) -> list[str]:
        return [self.added.probability(label) for label in self.probabilities.tolist()]

    def _predictions(self, rows: Rows) -> tuple[pd.DataFrame, pd.Index, list[int]]:
        """The answers, the rows unlike any labeled one, and those lacking a picture."""
        added, frames = self.added, []
        names = [added.predicted, *self._beside, *self._probability_columns]
        frame, each = pd.DataFrame(np.nan, rows.index, names), bool(len(self.probabilities))
        unfamiliar, unread = rows.index.intersection(self.notes.unfamiliar), self.notes.unread
        if self.model:
            for part, encoded in encoded_parts(self.model, rows.frame[self.columns], self.path):
                if each or self.answers.empty:
                    frames.append(predicted_columns(self.model, encoded, part.index, added, each))
                for cells in self.model._encoder.unread_pictures(part, encoded).values():
                    unread = [*unread, *cells.index.tolist()]
                if self.novelty is not None:
                    unfamiliar = unfamiliar.union(part.index[self.novelty.unfamiliar(encoded)])
        if frames:
            # A class that is only named has no probability in the model.
            frame = pd.concat(frames).reindex(columns=names, fill_value=0.0)
        if not self.answers.empty:
            answers = self.answers.iloc[rows.index].set_axis(rows.index)
            frame[list(answers)] = answers
            if not self.numeric:
                frame[added.confidence] = rounded(answers[added.confidence].to_numpy())
        if not self.numeric:
            frame[added.predicted] = frame[added.predicted].astype(object).astype(str)
        return frame, unfamiliar, unread

    def _with_labels(self, frame: pd.DataFrame, given: pd.Series) -> pd.DataFrame:
        frame.loc[given.index, self.added.predicted] = given if self.numeric else given.astype(str)
        for name in self._beside:
            frame.loc[given.index, name] = given if self.numeric else 1.0
        if classes := self.probabilities.tolist():
            values = given.to_numpy()
            is_of = (
                values[:, None] == self.probabilities
                if self.tags is None
                else indicators(values, classes)
            )
            frame.loc[given.index, self._probability_columns] = 1.0 * is_of
        return frame

    def _notes(self, index: pd.Index, unfamiliar: pd.Index, unread: list[int]) -> pd.Series:
        notes: dict[int, list[str]] = {}
        for texts in (
            self.notes.doubted,
            self.notes.corrected,
            self.notes.copies,
            dict.fromkeys(unread, UNREAD),
            self.notes.asked,
            self.notes.reasons,
            dict.fromkeys(unfamiliar, UNFAMILIAR),
            self.notes.marks,
        ):
            for row in index.intersection(list(texts)):
                if not any(x.endswith(texts[row]) for x in notes.setdefault(row, [])):
                    notes[row].append(texts[row])
        return pd.Series({row: " ".join(texts) for row, texts in notes.items()}, dtype=str)


def _copies(job: Job) -> pd.Series:
    """For each duplicate record without a label, the row whose answer it gets."""
    if job.originals is None:
        return pd.Series(dtype=np.int64)
    labeled = {int(job.originals[row]): row for row in sorted(job.record.labels, reverse=True)}
    sources = pd.Series([labeled.get(row, row) for row in job.originals.tolist()])
    return sources[(sources != sources.index) & ~job.record.mask(job.record.labels)]


def _compact_answers(job: Job, added: Added) -> pd.DataFrame:
    """For a long file, without a Python object for each row."""
    ranking = job.audit.ranking
    classes = pd.Categorical([job.class_of(x) for x in ranking.classes])
    predicted = pd.Categorical.from_codes(classes.codes[ranking.codes], classes.categories)
    columns = {added.predicted: predicted, added.confidence: ranking.confidence}
    return pd.DataFrame(columns, copy=False)


def _columns(
    values: np.ndarray,
    confidence: np.ndarray,
    index: pd.Index,
    added: Added,
    numeric: bool,
    margin: float,
) -> pd.DataFrame:
    if numeric:
        return number_columns(values.astype(np.float64), margin, index, added)
    return class_columns(pd.Categorical(values), confidence, index, added)
