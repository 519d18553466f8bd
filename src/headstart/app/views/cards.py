"""One row as the page lays it out for reading, with the guess unless it would steer the label."""

from typing import Any

import numpy as np
import pandas as pd

from headstart.app.next_row import ask_for
from headstart.app.open_job import OpenJob
from headstart.app.team import HOST
from headstart.app.views.team import answers_of

# A cell this long is read as prose, whatever the model makes of its column.
LONG_CELL = 80
# More cells than this would take longer to draw than anyone waits for a row.
MOST_CELLS = 300


def visible_guesses(job: OpenJob, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With their confidence. None on a labeled row, and on one that is to check the model."""
    values, confidence = job.guesses(rows)
    labeled = np.array([row in job.record.labels for row in rows.tolist()], dtype=bool)
    shown = ~(job.unseen[rows] | labeled | pd.isna(values))
    return np.where(shown, values, np.array(None)), np.where(shown, confidence, np.nan)


def visible_given(job: OpenJob, rows: np.ndarray) -> np.ndarray:
    """Someone else's guesses. None on a row that is to check the model."""
    return np.where(job.unseen[rows], np.array(None), job.given_guesses(rows))


def guess_of(job: OpenJob, position: int, why: str = "opened") -> tuple[Any, float | None]:
    """With its confidence."""
    [value], [confidence] = visible_guesses(job, np.array([position]))
    return (None, None) if why == "random" or value is None else (value, float(confidence))


def card(job: OpenJob, position: int, why: str, person: str = HOST) -> dict[str, Any]:
    """An invited person sees nobody's label."""
    label = job.label_of(position) if person == HOST else None
    advice = job.advice(job.goal) if why == "doubt" and person == HOST else None
    if job.standing.hidden[position]:
        ask = ask_for(job, position, "audit")
        why = "audit" if ask.role == "audit" else ask.why
        label = None  # a label that was given in bulk is checked like a guess
    elif why == "random":
        label = None
    guess, confidence = guess_of(job, position, why)
    [given] = visible_given(job, np.array([position]))
    return {
        "row": job.file.id(position),
        "line": job.file.document.line(position),
        "why": why,
        "skipped": position in job.record.skipped,
        "label": label,
        "suggested": advice and advice.suggested and advice.suggested.get(position),
        "answers": [] if label is None else answers_of(job, position),
        "revision": job.journal.revision,
        "guess": guess,
        "confidence": confidence,
        "given": None if why == "random" else given,
        "cells": [_cell(job, position, name) for name in job.shown[:MOST_CELLS]],
        "more_cells": max(len(job.shown) - MOST_CELLS, 0),
    }


def _cell(job: OpenJob, position: int, column: str) -> dict[str, Any]:
    text, kind = job.file.text(position, column), "field"
    if text and column in job.pictures:
        kind = "picture"
    elif len(text) > LONG_CELL or (text and column in job.table.kinds["text"]):
        kind = "text"
    used, length = column not in job.table.left_out, job.file.lengths[column]
    return {"column": column, "text": text, "kind": kind, "used": used, "length": length}
