"""The promise, the search for a class and the one next step, in plain words."""

from typing import Any

from headstart.labeling.audit import Decision, percent
from headstart.labeling.steps import RECALL
from headstart.workflows.next_round import Round
from headstart.workflows.reading.table import Table


def promise_lines(asked: Round) -> list[str]:
    """Nothing, until the audit has a label or is not needed."""
    decision, action = asked.decision, asked.step.action
    if decision is None or not (decision.audited or action in ("review", "stop")):
        return []
    if not len(decision.review) + len(decision.accepted):
        return []  # she has labeled every row
    accuracy = f"at least {percent(decision.accuracy)} accurate"
    sure = f"with {decision.confidence:.0%} confidence"
    if not len(decision.review):
        lines = [f"The file is {accuracy}, {sure}."]
    elif action != "review":
        rows = _rows(len(decision.review), "more ")
        lines = [
            f"As it stands, it would take {rows} for a file that is {accuracy}, {sure}. "
            "The next step is likely to bring that down."
        ]
    else:
        rows = _rows(len(decision.review), "more ")
        lines = [f"Once you have labeled {rows}, the file will be {accuracy}, {sure}."]
    lines.append(f"Accepted unseen: {_rows(len(decision.accepted))}. {_audit_so_far(decision)}")
    return [*lines, "This takes your own labels to be right."]


def search_lines(search: dict[str, Any] | None) -> list[str]:
    if search is None:
        return []
    found = f"You have found {_rows(search['found'])} of {search['label']!r}."
    if search["unfound"] is None:
        return [f"{found} How many are left cannot be told before some random rows are labeled."]
    interval = f"{search['low']:,} to {search['high']:,}, a 90% interval"
    return [f"{found} About {search['unfound']:,} are still unfound ({interval})."]


def next_step(table: Table, asked: Round) -> str:
    added, target, step = table.added, table.target, asked.step
    caution = f"{added.predicted!r} is not yours to edit: each run writes it anew."
    if step.action == "stop":
        return f"You may stop. {_why_to_stop(table, asked)}"
    if not len(step.rows):
        return f"To correct a row, type its label into {target!r} and run again. {caution}"
    rows = f"{len(step.rows):,} rows" if len(step.rows) > 1 else "row"
    purpose = {
        "teach": " to teach the model" * (asked.costs is not None),
        "audit": f" for the audit, skipping none and with {added.predicted!r} hidden",
        "review": " to finish",
    }
    return (
        f"Open that file, label the {rows} numbered in {added.label_next!r}"
        f"{purpose.get(step.action, '')}, and run this command on it. "
        f"Type labels and corrections into {target!r}; {caution}"
    )


def _why_to_stop(table: Table, asked: Round) -> str:
    if table.unlabeled.empty:
        return "Every row has your label."
    if asked.wanted is not None:
        return f"You have very likely found {RECALL:.0%} or more of {str(asked.wanted)!r}."
    return f"The finished labels are in {table.added.predicted!r}."


def _audit_so_far(decision: Decision) -> str:
    if not decision.audited:
        return "So few may be wrong that no audit is needed."
    text = f"The model was wrong on {decision.mistakes:,} of {_rows(decision.audited, 'audited ')}."
    if skipped := len(decision.skipped):
        text += f" {_rows(skipped, 'more ')} of the audit had no label and counted as wrong."
    return text


def _rows(count: int, kind: str = "") -> str:
    return f"{count:,} {kind}row{'s' * (count != 1)}"
