"""One row as the page lays it out for reading, with the guess unless it would steer her."""

from typing import Any

from headstart.app.job import Job

# A cell this long is read as prose, whatever the model makes of its column.
LONG_CELL = 80
# More cells than this would take longer to draw than she waits for a row.
MOST_CELLS = 300
# A row's reason in a session, by why it is asked for. Any other was picked by the model.
_REASONS = {
    "random": "random",
    "audit": "random",
    "typical": "typical",
    "review": "reviewed",
    "skipped": "reviewed",
    "opened": "reviewed",
}


def reason_for(why: str) -> str:
    return _REASONS.get(why, "suggested")


def guess_of(job: Job, position: int) -> str | float | None:
    """None on a labeled row, and on one that the audit waits for."""
    found = job.learner.predictions
    if found is None or found.values is None or job.log.labeled[position] or job.in_audit[position]:
        return None
    value = found.values.iloc[position]
    if job.settings.numeric:
        return float(value)
    return value if job.log.is_class(value) else None


def card(job: Job, position: int, why: str) -> dict[str, Any]:
    why = "audit" if job.in_audit[position] and not job.log.labeled[position] else why
    found, guess = job.learner.predictions, None if why == "random" else guess_of(job, position)
    return {
        "row": job.file.id(position),
        "line": job.file.document.line(position),
        "why": why,
        "skipped": position in job.log.skipped,
        "label": job.log.label_of(position),
        "revision": job.log.revision,
        "guess": guess,
        "confidence": None if found is None or guess is None else float(found.confidence[position]),
        "cells": [_cell(job, position, name) for name in job.shown[:MOST_CELLS]],
        "more_cells": max(len(job.shown) - MOST_CELLS, 0),
    }


def _cell(job: Job, position: int, column: str) -> dict[str, Any]:
    text, kind = job.file.text(position, column), "field"
    if text and column in job.pictures:
        kind = "picture"
    elif len(text) > LONG_CELL or (text and column in job.table.kinds["text"]):
        kind = "text"
    used, length = column not in job.table.left_out, job.file.lengths[column]
    return {"column": column, "text": text, "kind": kind, "used": used, "length": length}
