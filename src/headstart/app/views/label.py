"""The Label view: the next row, and labeling, skipping and undoing."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from headstart.app.job import Asked, Job
from headstart.app.label_log import WouldReplace
from headstart.app.learning.messages import Question
from headstart.app.next_row import upcoming
from headstart.app.views.cards import card, guess_of, reason_for
from headstart.app.views.routing import answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace

RowId = Annotated[int, Field(ge=0, lt=2**63)]
# Rows whose pictures the page loads ahead.
AHEAD = 3


class Next(BaseModel):
    """With `finding`, the rows are those of the Find view."""

    finding: bool = False


class Row(BaseModel):
    row: RowId
    why: str = "opened"


class Guess(BaseModel):
    row: RowId
    label: str | None


class Action(Next):
    """`key` is the job's, and `tab` is a name that the browser's tab has given itself."""

    key: str
    tab: str


class Labeling(Action):
    """`seen` is the revision at which the tab showed these rows. Where they are several,
    `existing` says what becomes of their other labels.
    """

    rows: list[RowId]
    label: str | None
    why: str = "opened"
    seen: int
    existing: Literal["ask", "replace", "keep"] = "ask"


class Skipping(Action, Row):
    pass


class Undoing(Action):
    """`opened` is the revision at which the tab was opened."""

    opened: RowId


def next_card(workspace: Workspace, body: Next) -> dict[str, Any]:
    """There is none once the step is done, or while only the learner can tell what follows."""
    with workspace.lock:
        job = workspace.required_job()
        rows = _upcoming(job, finding=body.finding)
        job.announced = rows[:2]
        for asked in job.announced:
            _prepare_reason(job, asked)
        return {
            "card": card(job, *rows[0]) if rows else None,
            "ahead": [job.file.id(asked.position) for asked in rows[1:]],
            "state": state(workspace),
        }


def one_card(workspace: Workspace, body: Row) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        return card(job, job.file.positions([body.row])[0], body.why)


def label(workspace: Workspace, body: Labeling) -> dict[str, Any]:
    """It answers only once the labels are on disk."""
    with workspace.lock:
        job, reason = workspace.required_job(body.key), reason_for(body.why)
        log, positions = job.log, job.file.positions(body.rows)
        given, waiting = None if body.label is None else log.spelled(body.label), []
        if len(positions) > 1 and body.why == "opened" and given is not None:
            # An audit's row that she has not looked at would check nothing.
            waiting = [x for x in positions if job.in_audit[x] and not log.labeled[x]]
            others = [x for x in positions if log.label_of(x) not in (None, given)]
            if others and body.existing == "ask":
                raise WouldReplace(f"{len(others):,} of these rows have another label already.")
            left_out = {*waiting, *(others if body.existing == "keep" else ())}
            positions = [x for x in positions if x not in left_out]
        rows = {x: "random" if job.in_audit[x] else reason for x in positions}
        job.learn(changes := log.label(rows, body.label, body.tab, body.seen))
        done = {"changed": len(changes), "label": given, "in_audit": len(waiting)}
        return next_card(workspace, body) | done


def skip(workspace: Workspace, body: Skipping) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job(body.key)
        [row] = job.file.positions([body.row])
        job.learn(job.log.skip(row, reason_for(body.why), body.tab))
        return next_card(workspace, body)


def undo(workspace: Workspace, body: Undoing) -> dict[str, Any]:
    """Where the action was about one row, that row is the next card."""
    with workspace.lock:
        job = workspace.required_job(body.key)
        changes, undone = job.log.undo(body.tab, body.opened)
        job.learn(changes)
        found = next_card(workspace, body) | {"changed": len(changes), "undone": None}
        if len(changes) == 1:
            [row], [answer] = changes, undone
            why = {"reviewed": "opened"}.get(answer.reason, answer.reason)
            was = {"line": answer.line, "label": answer.label, "skipped": bool(answer.skipped)}
            found |= {"card": card(job, row, why), "undone": was}
        return found


def reason(workspace: Workspace, body: Guess) -> dict[str, Any] | None:
    with workspace.lock:
        job = workspace.required_job()
        [row] = job.file.positions([body.row])
        if guess_of(job, row) is None:
            return None
        future = job.learner.ask(Question("explanation", (row, body.label)))
    return answer_of(future)


def _upcoming(job: Job, *, finding: bool) -> list[Asked]:
    plan = job.learner.plan if finding else job.plan
    step = plan.step if plan else None
    if finding:
        step = plan.search if plan and plan.find == job.settings.find else None
    if step is None and job.learner.predictions and job.learner.is_behind:
        return []  # she has just chosen this goal, and its first plan is moments away
    if step and step.action == "stop" and job.learner.error:
        step = None
    return upcoming(step, job, AHEAD, job.announced)


def _prepare_reason(job: Job, asked: Asked) -> None:
    """So that it is there when the row is."""
    guess = None if asked.why == "random" else guess_of(job, asked.position)
    if guess is not None and not job.learner.error:
        label = None if job.settings.numeric else guess
        job.learner.ask(Question("explanation", (asked.position, label)))


ROUTES = [
    route("next", next_card),
    route("card", one_card),
    route("label", label),
    route("skip", skip),
    route("undo", undo),
    route("reason", reason),
]
