"""The rows that deserve a look, in the words of her file's notes."""

from collections.abc import Sequence
from dataclasses import dataclass

from headstart.files import Notice
from headstart.files.source import listing
from headstart.findings import Finding, PossibleSlip
from headstart.labeling.steps import Step
from headstart.workflows.added_columns import COUNTED, DRAWN, LIKELY
from headstart.workflows.reading.table import Table
from headstart.workflows.writing.corrections import may_hide_corrections, typed_corrections

UNFAMILIAR = "Unlike any labeled row."
UNREAD = "A picture cannot be read."
AUDITED = "For the audit: label it without looking at its prediction."
REVIEW = "To review."
# More edits than this may well be a column that has left its rows.
MOST_TYPED = 20
SLIPPED = " If you did not type them, some columns were sorted or shifted without the rest."
SUGGESTED = {
    "uncertain": "The model is unsure.",
    "unfamiliar": "Stands for rows that the labels cover poorly.",
    "typical": "Typical of many rows.",
    "random": DRAWN,
    "likely": LIKELY,
    "review": REVIEW,
}


@dataclass(frozen=True)
class Notes:
    """By position in the file."""

    suggested: dict[int, str]
    """The rows to label next, the best first."""
    doubted: dict[int, str]
    corrected: dict[int, str]
    reasons: dict[int, str]
    """Why the model gives some of those rows their prediction."""


def suggestion_notes(step: Step, *, predicted: bool) -> dict[int, str]:
    """No model picks the typical rows, so they count although rules or names have `predicted`."""
    notes = SUGGESTED | ({"typical": f"{SUGGESTED['typical']} {COUNTED}"} if predicted else {})
    notes |= {"random": f"{AUDITED} {DRAWN}"} if step.action == "audit" else {}
    return {row: notes[why] for row, why in zip(step.rows.tolist(), step.reasons, strict=True)}


def tell_of_an_audit(table: Table) -> bool:
    """Whether the last run's notes ask for the labels of an audit or a review."""
    if table.added.note not in table.rows.types:
        return False
    notes = table.rows.cells(table.added.note)
    return any(notes.str.contains(text, regex=False).any() for text in (AUDITED, REVIEW))


def doubt_notes(table: Table, findings: Sequence[Finding]) -> dict[int, str]:
    """On possible slips and likely typos."""
    meant = table.labels.values.map(table.labels.typos).dropna()
    return {
        int(table.X.index[slip.row]): f"Possible slip: your other labels point to {slip.likelier}."
        for slip in findings
        if isinstance(slip, PossibleSlip)
    } | {row: f"Possible typo for {label}." for row, label in meant.items()}


def correction_notes(table: Table) -> dict[int, str]:
    return {
        row: f"You typed {text} over the prediction. Put it in {table.target} to keep it."
        for row, text in typed_corrections(table).items()
    }


def row_list(table: Table, positions: list[int]) -> str:
    """``rows 4, 17``, as she finds them in her sheet."""
    lines = sorted(map(table.document.line, positions))
    return f"row{'s' * (len(lines) > 1)} {listing(lines, len(lines))}"


def note_warnings(table: Table, notes: Notes) -> list[Notice]:
    added, texts = table.added, []
    advice = f"Nothing there is learned from: type corrections into {table.target!r}"
    if count := len(notes.corrected):
        texts.append(
            f"{added.predicted!r} was edited ({row_list(table, list(notes.corrected))}). {advice} "
            f"to keep them. This run passed over {count:,}." + SLIPPED * (count > MOST_TYPED)
        )
    if slips := [row for row in notes.doubted if table.y[row] not in table.labels.typos]:
        rows = row_list(table, slips)
        texts.append(f"Check your label in {rows}: your other labels suggest a different one.")
    unseen = Notice(f"This file cannot show every change to {added.predicted!r}. {advice}.")
    return [Notice(text, warn=True) for text in texts] + [unseen] * may_hide_corrections(table)
