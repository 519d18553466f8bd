"""The Label view: the next row, and labeling, skipping and undoing."""

import time
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from headstart.app.class_search import matching_classes
from headstart.app.learning.messages import Question
from headstart.app.next_row import AHEAD_ASK, ask_for, next_rows
from headstart.app.open_job import Asked, OpenJob
from headstart.app.team import HOST
from headstart.app.typed_labels import MAX_CHARACTERS, read_label
from headstart.app.views.cards import card, guess_of
from headstart.app.views.routing import Conflict, WouldReplace, answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace
from headstart.errors import InputError
from headstart.files.cells import show
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.record import FURTHER
from headstart.workflows.store.database import FROM_GUEST

Why = Literal[
    "opened",
    "skipped",
    "ahead",
    "audit",
    "review",
    "random",
    "typical",
    "uncertain",
    "unfamiliar",
    "likely",
    "doubt",
    "dispute",
]
RowId = Annotated[int, Field(ge=0, lt=2**63)]
# Rows whose pictures the page loads ahead.
AHEAD = 3


class Next(BaseModel):
    """With `finding`, the rows are those of the Find view."""

    finding: bool = False


class Row(BaseModel):
    row: RowId
    why: Why = "opened"


class Guess(BaseModel):
    row: RowId
    label: str | None


class Typed(BaseModel):
    text: Annotated[str, Field(max_length=MAX_CHARACTERS)]


class Action(Next):
    """`key` is the job's, and `tab` is a name that the browser's tab has given itself."""

    key: str
    tab: str


class Labeling(Action):
    """`seen` is the revision at which the tab showed these rows. Where they are several, or are
    to have no label, `existing` says what becomes of the labels that they have.
    """

    rows: list[RowId]
    label: str | None
    why: Why = "opened"
    seen: int
    existing: Literal["ask", "replace", "keep"] = "ask"


class Skipping(Action, Row):
    pass


class Renaming(Action):
    old: str
    new: str


class Undoing(Action):
    """`opened` is the revision at which the tab was opened."""

    opened: RowId


def next_card(workspace: Workspace, body: Next, person: str = HOST) -> dict[str, Any]:
    """There is none once the step is done, or while only the learner can tell what follows."""
    with workspace.lock:
        job = workspace.required_job()
        rows = next_rows(job, workspace.team, person, AHEAD, finding=body.finding)
        job.announced[person], job.shown_at[person] = rows[:2], time.monotonic()
        for asked in rows[:2]:
            _prepare_reason(job, asked)
        return {
            "card": card(job, *rows[0], person) if rows else None,
            "ahead": [job.file.id(asked.position) for asked in rows[1:]],
            "state": state(workspace, person),
        }


def one_card(workspace: Workspace, body: Row, person: str = HOST) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        return card(job, job.file.positions([body.row])[0], body.why, person)


def label(workspace: Workspace, body: Labeling, person: str = HOST) -> dict[str, Any]:
    """It answers only once the labels are on disk."""
    with workspace.lock:
        job = workspace.required_job(body.key)
        positions, record = job.file.positions(body.rows), job.record
        if person != HOST and (len(positions) != 1 or body.label is None):
            raise InputError("An invited person labels one row at a time.")
        given = None if body.label is None else read_label(body.label, job.journal, job.table)
        name = None if given is None else show(record.codebook.name_of(given))
        if given is None:
            annotations, waiting = _removals(job, positions, body), list[int]()
        elif len(positions) == 1:
            [row], waiting = positions, []
            shown = guess_of(job, row, body.why)[0] is not None
            ask = ask_for(job, row, body.why, person)
            annotations = [Annotation(row, given, ask, guess_shown=shown, by=person)]
        else:
            # A row that is to check the model has to be read.
            waiting = [x for x in positions if job.standing.hidden[x]]
            rows = _to_label_in_bulk(job, sorted({*positions} - {*waiting}), name, body)
            annotations = [Annotation(x, given, Ask("review"), "bulk", True) for x in rows]
        if person == HOST:  # another person's answer replaces nobody's
            replacing = (x for x in annotations if x.ask.role != "again")
            _check_unseen(job, [x.row for x in replacing if job.label_of(x.row) != name], body)
        job.annotate(annotations, _tab(body, person))
        job.asks.pop((person, positions[0] if positions else -1), None)
        done = {"changed": len(annotations), "label": name, "in_audit": len(waiting)}
        return next_card(workspace, body, person) | done


def _tab(body: Action, person: str) -> str:
    """An invited person can undo all that they did, and nothing else."""
    return body.tab if person == HOST else FROM_GUEST + person


def _removals(job: OpenJob, rows: list[int], body: Labeling) -> list[Annotation]:
    """Of the labels that are shown."""
    rows = [x for x in dict.fromkeys(rows) if x in job.record.labels and not job.standing.hidden[x]]
    if rows and body.existing == "ask":
        whose = "1 row loses its" if len(rows) == 1 else f"{len(rows):,} rows lose their"
        raise WouldReplace(f"{whose} label. You can undo it.")
    return [Annotation(row, None) for row in rows]


def _to_label_in_bulk(job: OpenJob, rows: list[int], name: str | None, body: Labeling) -> list[int]:
    rows = [row for row in rows if job.label_of(row) != name]
    free = [row for row in rows if row not in job.record.labels]
    if len(free) < len(rows) and body.existing == "ask":
        count = len(rows) - len(free)
        have = "has" if count == 1 else "have"
        raise WouldReplace(f"{count:,} of these rows {have} another label already.")
    return free if body.existing == "keep" else rows


def _check_unseen(job: OpenJob, rows: list[int], body: Labeling) -> None:
    """No tab overwrites a label that it has not shown."""
    latest = ((row, job.journal.latest.get(row)) for row in rows)
    rows = [
        row
        for row, x in latest
        if x and x.action > body.seen and x.tab != body.tab and not x.skipped
    ]
    if len(rows) > 1:
        raise Conflict(f"Another tab has changed the labels of {len(rows):,} of these rows.")
    for row in rows:
        line, name = job.file.document.line(row), job.label_of(row)
        done = f"labeled row {line} as “{name}”" if name else f"unlabeled row {line}"
        raise Conflict(f"Another tab has {done}.")


def skip(workspace: Workspace, body: Skipping, person: str = HOST) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job(body.key)
        [row] = job.file.positions([body.row])
        ask = ask_for(job, row, body.why, person)
        if row in job.record.skipped or ask.role == "decision":
            job.put_off = {x: None for x in job.put_off if x != row} | {row: None}
        if row not in job.record.read or ask.role == "again":
            skipping = Annotation(row, None, ask, skipped=True, by=person)
            job.annotate([skipping], _tab(body, person))
        return next_card(workspace, body, person)


def classes(workspace: Workspace, body: Typed) -> dict[str, Any]:
    """Those that the text means, the best first, and those that are only like it."""
    with workspace.lock:
        job, text = workspace.required_job(), body.text.strip()
        names, keys = job.classes, job.keys
        own = job.record.codebook.name_of(job.journal.ids_of([text])[text])
    meant, alike = matching_classes(text, names)
    first = [name for name in names if name == own] + [x for x in keys if keys[x] == text]
    meant = list(dict.fromkeys([*first, *meant]))
    return {"meant": meant, "alike": [x for x in alike if x not in meant], "new": own not in names}


def rename(workspace: Workspace, body: Renaming) -> dict[str, Any]:
    """To another class's name, it merges the two."""
    with workspace.lock:
        job = workspace.required_job(body.key)
        return {"name": job.rename(body.old, body.new, body.tab), "state": state(workspace)}


def undo(workspace: Workspace, body: Undoing, person: str = HOST) -> dict[str, Any]:
    """Where the action was about one row, that row is the next card."""
    with workspace.lock:
        job = workspace.required_job(body.key)
        stored, classes = job.journal.store.annotations(job.target), job.classes
        name_of = job.record.codebook.name_of
        action = job.journal.undo(_tab(body, person), body.opened if person == HOST else 0)
        job.learn()
        undone = [x for x in stored if x.action == action]
        rows = [row for row in job.file.ids.positions([x.row for x in undone]).tolist() if row >= 0]
        if not rows and not job.is_set_up_for_its_classes():
            workspace.start(job.settings)
            job = workspace.required_job()
        restored = [name for name in job.classes if name not in classes and not rows]
        done = {"changed": len(rows), "undone": None, "restored": restored}
        found = next_card(workspace, body, person) | done
        if len(rows) == len(undone) == 1:
            [row], [x] = rows, undone
            label, ask = x.label and name_of(x.label), job.journal.read_ask(x.ask)
            found["undone"] = {"line": x.line, "label": label, "skipped": bool(x.skipped)}
            why = _why_shown(ask) if x.label or x.skipped else "opened"
            if ask.sought or ask.margin or ask.role in FURTHER:
                job.asks[person, row] = ask
            job.announced[person] = [Asked(row, why)]
            found["card"] = card(job, row, why, person)
        return found


def _why_shown(ask: Ask) -> str:
    """So that the row's next label is given on the same terms."""
    if ask.why in ("chosen", "review"):
        return "opened"
    return "ahead" if ask._replace(after=()) == AHEAD_ASK else ask.why


def reason(workspace: Workspace, body: Guess) -> dict[str, Any] | None:
    with workspace.lock:
        job = workspace.required_job()
        [row] = job.file.positions([body.row])
        if guess_of(job, row)[0] is None:
            return None
        future = job.learner.ask(Question("explanation", (row, body.label)))
    return answer_of(future)


def _prepare_reason(job: OpenJob, asked: Asked) -> None:
    """So that it is there when the row is."""
    guess, _ = guess_of(job, *asked)
    if guess is not None and not job.learner.error:
        label = None if job.settings.numeric else guess
        job.learner.ask(Question("explanation", (asked.position, label)))


ROUTES = [
    route("next", next_card),
    route("card", one_card),
    route("label", label),
    route("skip", skip),
    route("undo", undo),
    route("classes", classes),
    route("rename", rename),
    route("reason", reason),
]
