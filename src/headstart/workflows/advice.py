"""The promise, the search for a class and the one next step, in plain words."""

import math
from typing import Any

from headstart.encoding.tags import NO_TAGS
from headstart.evaluation.promise import CONFIDENCE
from headstart.labeling.audit import Audit, percent
from headstart.labeling.costs import rows_left
from headstart.labeling.goals import RECALL, Step
from headstart.workflows.reading.table import Table

NOTHING_LEFT = "Every row has a label, so nothing is left to predict, and nothing was checked."
PARTLY_RIGHT = "a row with some tags wrong or missing counts as partly right, by its F1 score"


def bound_text(bound: float) -> str:
    """Rounded down, so that no more is said than is promised."""
    return percent(math.floor(round(1000 * bound, 6)) / 1000)


def promise_lines(audit: Audit, step: Step, accuracy: float) -> list[str]:
    """Nothing, until the audit has a label or is not needed."""
    if step.bound is None or not audit.unread.any():
        return []
    sure, decision = f"with {CONFIDENCE:.0%} confidence", audit.decide(accuracy)
    tags = audit.record.codebook.tags
    sure += f", where {PARTLY_RIGHT}" * tags
    if step.action == "stop":
        lines = [f"The file is at least {percent(accuracy)} accurate, {sure}."]
    else:
        lines = [f"So far, the file is at least {bound_text(step.bound)} accurate, {sure}."]
    if step.action == "review":
        lines.append(f"With {_rows(len(step.rows), 'more ')} it will be {percent(accuracy)}.")
    if step.action in ("review", "stop"):
        lines.append(f"You need not look at the other {_rows(len(decision.accepted))}.")
    else:
        left = max(sum(rows_left(audit, accuracy)), len(step.rows))
        lines.append(f"Expect to label about {_rows(left, 'more ')} for {percent(accuracy)}.")
    if decision.audited:
        audited = _rows(decision.audited, "audited ")
        wrong = "The model's errors add up to about" if tags else "The model was wrong on"
        lines.append(f"{wrong} {decision.mistakes:,} of {audited}.")
    if skipped := len(decision.skipped):
        lines.append(f"Audit rows that count as wrong until you label them: {skipped:,}.")
    return [lines[0], " ".join([*lines[1:], "This takes your own labels to be right."])]


def search_lines(search: dict[str, Any] | None) -> list[str]:
    if search is None:
        return []
    found = f"You have found {_rows(search['found'])} of {search['label']!r}."
    if search["unfound"] is None:
        return [f"{found} How many are left cannot be told before some random rows are labeled."]
    interval = f"{search['low']:,} to {search['high']:,}, a 90% interval"
    return [f"{found} About {search['unfound']:,} are still unfound ({interval})."]


def next_step(table: Table, step: Step, unlabeled: int, wanted: str | None) -> str:
    added, target = table.added, table.target
    if step.action == "stop" and not unlabeled:
        return "Nothing is left to label."
    if step.action == "stop" and wanted is not None:
        return f"You may stop. You have very likely found {RECALL:.0%} or more of {wanted!r}."
    if step.action == "stop":
        return f"You may stop. The finished labels are in {added.predicted!r}."
    if not len(step.rows):
        return f"To correct a row, type its label into {target!r} and run again."
    rows = f"{len(step.rows):,} rows" if len(step.rows) > 1 else "row"
    purpose = {"audit": " to check the model", "review": " to finish"}.get(step.action, "")
    guessed = table.guessing.get("guesses") if any(x.checks_model for x in step.asks) else None
    hide = f" Hide the column {guessed!r} first, or it will steer you." if guessed else ""
    how = f", with ; between tags and {NO_TAGS} for a row without any" * table.labels.tags
    return (
        f"Open that file, label the {rows} numbered in {added.label_next!r}{purpose}, and run this "
        f"command on it. Type your labels into {target!r}{how}.{hide}"
    )


def _rows(count: int, kind: str = "") -> str:
    return f"{count:,} {kind}{'row' if count == 1 else 'rows'}"
