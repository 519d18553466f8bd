"""The rows that deserve a look, in the words of a file's notes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headstart.encoding.columns import distinct_cells
from headstart.encoding.guesses import matching
from headstart.encoding.tags import joined
from headstart.encoding.vectors.items import Items
from headstart.estimators import HeadstartClassifier
from headstart.files import Rows
from headstart.findings import Finding, PossibleSlip, UnfamiliarRows
from headstart.labeling.explanation import explain_rows
from headstart.labeling.goals import Step
from headstart.labeling.job import Job
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import COUNTED, DRAWN, LIKELY, REVIEW
from headstart.workflows.reading.table import Table

UNFAMILIAR = "Unlike any labeled row."
UNREAD = "A picture cannot be read."
AUDITED = "For the audit."
# A reason takes up to a quarter of a second, and a round can have hundreds of rows.
MOST_REASONS = 50
SUGGESTED = {
    "uncertain": "The model is unsure.",
    "unfamiliar": "Stands for rows that the labels cover poorly.",
    "typical": "Typical of many rows.",
    "random": DRAWN,
    "likely": LIKELY,
    "review": REVIEW,
    "doubt": "A doubted label.",
    "dispute": "The answers differ.",
}


@dataclass(frozen=True)
class Notes:
    """By position in the file.

    Attributes
    ----------
    asked : the rows to label next, the best first.
    reasons : why the model gives some of these and of the `doubted` rows their prediction.
    corrected : say what label a row had before it was checked.
    copies : say of which row each duplicate record has the answer.
    marks : tell a run that lacks the store which labels an estimate may rest on.
    unfamiliar, unread : such rows, among those that the job holds.
    outdated : columns of an earlier release, which are emptied.
    """

    asked: dict[int, str]
    doubted: dict[int, str]
    reasons: dict[int, str]
    corrected: dict[int, str]
    copies: dict[int, str]
    marks: dict[int, str]
    unfamiliar: list[int]
    unread: list[int]
    outdated: list[str]
    findings: list[Finding]

    @classmethod
    def of(
        cls, table: Table, job: Job, step: Step, model: Model | None, copies: pd.Series
    ) -> "Notes":
        """`model` is given where its predictions are written in place of the job's."""
        state, findings = job.state, job.findings()
        setup, line = state.setup, table.document.line
        own = setup.table.rows[: len(setup.frame)]
        unread = setup.table.encoder.unread_pictures(setup.frame, own).values()
        slips = {x.row: x.likelier for x in findings if isinstance(x, PossibleSlip)}
        blind = [row for row, ask in step.by_row.items() if ask.role == "again"]
        slips = {row: x for row, x in slips.items() if row not in blind}
        names = pd.Series(state.values, job.held[state.positions]).astype(str)
        typos = names.map(job.record.codebook.parts).explode().map(table.labels.typos).dropna()
        return cls(
            asked=_asked(step, predicted=state.task is not None),
            doubted={
                row: f"Possible slip: your other labels point to {x}." for row, x in slips.items()
            }
            | {row: f"Possible typo for {label}." for row, label in typos.items()},
            reasons=_reasons(job, step, slips, model),
            corrected={row: x for row, x in _corrected(job).items() if row not in blind},
            copies={row: f"Duplicate of row {line(x)}." for row, x in copies.items()},
            marks={row: x for row, x in _marks(job).items() if row not in blind},
            unfamiliar=next((list(x.rows) for x in findings if isinstance(x, UnfamiliarRows)), []),
            unread=[int(job.held[row]) for cells in unread for row in cells.index],
            outdated=[table.added.audit] if table.added.has_audit(table.document) else [],
            findings=findings,
        )


@dataclass(frozen=True)
class GuessNotes:
    """`guesses` are by position, unless they can be read from a `column` of the file."""

    guesses: pd.Series
    column: str | None
    classes: list[str]
    spellings: dict[str, int]
    tags: bool

    @classmethod
    def of(cls, table: Table, job: Job) -> "GuessNotes | None":
        state = job.state
        if state.task is None or (guesses := state.task.guesses) is None:
            return None
        if not job.setup.has_others_guesses:
            return None
        known = pd.Series(state.guesses, job.held).dropna().astype(str)
        column = None if table.is_whole else table.guessing.get("guesses")
        classes = [str(x) for x in np.asarray(state.task.classes).tolist()]
        return cls(known, column, classes, guesses.spellings, state.has_tags)

    def differing(self, rows: Rows, labels: pd.Series) -> pd.Series:
        """A note for each row whose label is another. A row without one gives nothing away."""
        guesses = self._read(rows.frame[self.column]) if self.column else self.guesses
        guesses = guesses.reindex(rows.index)
        differs = guesses.notna() & labels.notna() & (guesses != labels)
        return "Differs from the guess " + guesses[differs] + "."

    def _read(self, cells: pd.Series) -> pd.Series:
        (codes, texts), names = distinct_cells(cells), list(self.spellings)
        meant = np.array([*self.spellings.values()])
        if self.tags:
            flags = Items(names).vectors(texts) > 0
            found = [
                joined(self.classes[i] for i in meant[x[:-1]]) if x[-1] else None for x in flags
            ]
        else:
            found = [None if i < 0 else self.classes[meant[i]] for i in matching(texts, names)]
        return pd.Series(np.array([*found, None], dtype=object)[codes], cells.index, dtype=str)


def _asked(step: Step, *, predicted: bool) -> dict[int, str]:
    """No model picks the typical rows, so they count although rules or names have `predicted`."""
    notes = SUGGESTED | ({"typical": f"{SUGGESTED['typical']} {COUNTED}"} if predicted else {})
    return {
        row: f"{AUDITED} {DRAWN}" if ask.role == "audit" else notes[ask.why]
        for row, ask in step.by_row.items()
    }


def _corrected(job: Job) -> dict[int, str]:
    record = job.record
    if job.state.numeric:
        return {}
    first = {row: record.codebook.name_of(record.first_label(row)) for row in record.checked}
    return {row: f"Corrected from {x}." for row, x in first.items() if x != record.name_at(row)}


def _marks(job: Job) -> dict[int, str]:
    state = job.state
    rows = job.held[state.positions]
    marks = dict.fromkeys(rows[state.representative].tolist(), COUNTED)
    return marks | dict.fromkeys(rows[state.reasons == "random"].tolist(), DRAWN)


def _reasons(job: Job, step: Step, slips: dict[int, object], model: Model | None) -> dict[int, str]:
    """A row that checks the model gets none, since it would steer the label."""
    state = job.state
    if state.task is None:
        return {}
    asks = ((row, ask) for row, ask in step.by_row.items() if ask.role != "decision")
    asked = np.array([row for row, ask in asks if not ask.checks_model], np.int64)
    rows, classes = asked[job.in_memory(asked) >= 0][:MOST_REASONS], None
    if not state.numeric:
        classes = job.answers(rows)[0].tolist()
        if isinstance(model, HeadstartClassifier) and len(rows):
            encoded = model._encode(state.setup.frame.iloc[job.in_memory(rows)])
            classes = model._decide(encoded)[0].tolist()
        rows, classes = np.array([*rows, *slips], np.int64), [*classes, *slips.values()]
    found = explain_rows(state, job.in_memory(rows).tolist(), classes, quickly=True)
    return {int(job.held[item.row]): item.reason() for item in found}
