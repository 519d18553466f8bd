"""The promise, the search for a class, the shares and the one next step, in plain words."""

import math
from typing import Any

from headstart.encoding.tags import NO_TAGS
from headstart.evaluation.promise import CONFIDENCE
from headstart.labeling.agreement import disputed_rows
from headstart.labeling.audit import Audit, percent
from headstart.labeling.costs import rows_left
from headstart.labeling.goals import Cleaning, Goal, Margin, Recall, Step
from headstart.labeling.goals.margin import widest
from headstart.labeling.job import Job
from headstart.labeling.search import Search
from headstart.workflows.label_quality import OWN_LABELS, slip_lines
from headstart.workflows.reading.table import Table

NOTHING_LEFT = "Every row has a label, so nothing is left to predict, and nothing was checked."
PARTLY_RIGHT = "a row with some tags wrong or missing counts as partly right"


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
    sure += ", allowing for slips" if audit.slips.wrong else ""
    if step.action == "stop" and step.bound < accuracy - 1e-9:
        lines = [f"The file is at least {bound_text(step.bound)} accurate, {sure}."]
        lines.append(f"That is your {percent(accuracy)}, less the labels that count as slips.")
    elif step.action == "stop":
        lines = [f"The file is at least {percent(accuracy)} accurate, {sure}."]
    else:
        lines = [f"So far, the file is at least {bound_text(step.bound)} accurate, {sure}."]
        lines.append("That figure rises in steps as the check goes on.")
    if step.action == "review" and not audit.slips.wrong:
        lines.append(f"With {_rows(len(step.rows), 'more ')} it will be {percent(accuracy)}.")
    if step.action in ("review", "stop"):
        lines.append(f"You need not look at the other {_rows(len(decision.accepted))}.")
    else:
        left = max(sum(rows_left(audit, accuracy)), len(step.rows))
        lines.append(
            f"Expect to label about {_rows(left, 'more ')} in all for {percent(accuracy)}."
        )
    if decision.audited:
        audited = f"{_rows(decision.audited)} that were drawn to check it"
        wrong = "The model's errors add up to about" if tags else "The model was wrong on"
        lines.append(f"{wrong} {decision.mistakes:,} of {audited}.")
    if skipped := len(decision.skipped):
        lines.append(f"Skipped rows that count as wrong until you label them: {skipped:,}.")
    lines += slip_lines(audit.slips)
    if disputed := len(disputed_rows(audit.record)):
        lines.append(f"Disputed rows that you have not decided: {disputed:,}.")
    return [lines[0], " ".join(lines[1:])]


def points(share: float) -> str:
    """Rounded up, so that no more is said than is known."""
    number = math.ceil(round(1000 * share, 6)) / 10
    return f"{number:g} percentage point{'s' if number != 1 else ''}"


def search_lines(search: Search, name: Any, step: Step) -> list[str]:
    """No estimate leads, since a handful of random finds does not support one."""
    found, name, goal = int(search.found.sum()), repr(str(name)), percent(search.recall)
    read = f"{len(search.read):,} of {len(search.read) + search.unread.sum():,}"
    if step.action == "stop":
        sure = "" if search.is_certain else f", with {CONFIDENCE:.0%} confidence"
        lines = [f"You have found at least {goal} of the rows of {name}{sure}."]
        if not found:
            lines = [f"The table has no row of {name}{sure}."]
        lines.append(f"You found {found:,} by reading {read}. {OWN_LABELS}")
    elif step.unfound is None:
        lines = [
            f"You have found {_rows(found)} of {name}. A random sample will tell what is left."
        ]
    else:
        more = f"up to {step.unfound.high:,} more may be unread"
        lines = [f"You have found {_rows(found)} of {name}, and {more} (90% confidence)."]
    if step.action != "stop" and step.left:
        lines.append(f"Expect to read {_more_rows(*step.left)} to find {goal} of them.")
        if not search.has_drawn and 2 * search.size > len(search.pool):
            lines[-1] += " While so few are found, any rule that holds reads most of the table."
    if copies := len(search.record) - len(search.read) - int(search.unread.sum()):
        lines.append(f"Duplicate records, which you are not asked to read again: {copies:,}.")
    return lines


def margin_lines(job: Job, margin: float, step: Step) -> list[str]:
    kind, sure = "tag" if job.record.codebook.tags else "class", f"{CONFIDENCE:.0%} confidence"
    if step.action == "stop":
        known = f"Each {kind}'s share is known to within {points(margin)}, with {sure}."
        use = "Use the table of counts that is saved with your file, and not the predicted labels."
        return [known, f"{use} {OWN_LABELS}"]
    lines = ["The shares cannot be told before some rows drawn at random have labels."]
    if job.can_count and (job.record.share_sample or job.is_audit_counted):
        lines = ["The shares can be promised once the rows that are asked for have labels."]
        if (width := widest(job) / len(job.record)) > margin:
            lines = [f"So far, each {kind}'s share is known to within {points(width)} ({sure})."]
    assert step.left is not None
    return [*lines, f"Expect to label {_more_rows(*step.left)} for {points(margin)}."]


def next_step(table: Table, step: Step, unlabeled: int, goal: Goal, *, is_citations: bool) -> str:
    added, target = table.added, table.target
    can_clean = table.labels.task == "classification"
    if step.action == "check":
        return (
            f"Open that file, check the labels of the rows numbered in {added.label_next!r}, and "
            f"run this command on it. Correct a wrong label in {target!r}, and delete the number "
            "of a right one."
        )
    if step.action == "stop" and isinstance(goal, Cleaning):
        return "You may stop."
    if step.action == "stop" and not unlabeled and not isinstance(goal, Recall) and can_clean:
        return "Nothing is left to label. With --clean you can check the doubtful labels."
    if step.action == "stop" and not unlabeled:
        return "Nothing is left to label."
    if step.action == "stop" and isinstance(goal, Recall):
        return f"You may stop. Your decisions are in {target!r}."
    if step.action == "stop" and isinstance(goal, Margin):
        return "You may stop. The shares are in the table of counts."
    if step.action == "stop":
        return f"You may stop. The finished labels are in {added.predicted!r}."
    if not len(step.rows):
        return f"To correct a row, type its label into {target!r} and run again."
    rows = f"{len(step.rows):,} rows" if len(step.rows) > 1 else "row"
    if is_citations:
        return (
            f"Label the next {rows} with 'headstart open' on this file. For a spreadsheet to type "
            "into, run this command with --out and a name that ends in .xlsx."
        )
    purpose = {"audit": " to check the model", "review": " to finish"}.get(step.action, "")
    guessed = table.guessing.get("guesses") if any(x.checks_model for x in step.asks) else None
    hide = f" Hide the column {guessed!r} first, or it will steer you." if guessed else ""
    how = f", with ; between tags and {NO_TAGS} for a row without any" * table.labels.tags
    column = "the column that has your name" if table.raters else repr(target)
    return (
        f"Open that file, label the {rows} numbered in {added.label_next!r}{purpose}, and run this "
        f"command on it. Type your labels into {column}{how}.{hide}"
    )


def _more_rows(fewest: int, most: int) -> str:
    return _rows(most, "more ") if fewest == most else f"{fewest:,} to {most:,} more rows"


def _rows(count: int, kind: str = "") -> str:
    return f"{count:,} {kind}{'row' if count == 1 else 'rows'}"
