"""The part of Progress about several people: their agreement, disputed rows, and their links."""

from typing import Any

from pydantic import BaseModel

from headstart.app.open_job import OpenJob
from headstart.app.views.routing import route
from headstart.app.workspace import Workspace
from headstart.labeling.agreement import agreement, disputed_rows, labels_by_person
from headstart.labeling.readings import votes
from headstart.workflows.label_quality import NO_NAME, agreement_figures, agreement_lines

LISTED_DISPUTES, LISTED_PEOPLE = 10, 100


class Person(BaseModel):
    name: str


def team(workspace: Workspace) -> dict[str, Any] | None:
    """None for someone who works alone."""
    with workspace.lock:
        job, invited = workspace.required_job(), workspace.team.names
        record = job.record
    # The record never changes, so nobody's label waits for this.
    found = agreement(record)
    disputed = found.disputed if found else disputed_rows(record)
    if found is None and not invited and not len(disputed):
        return None
    figures, labeled = agreement_figures(found), labels_by_person(record).rename({"": NO_NAME})
    people = {x["person"]: x for x in figures["people"]} if figures else {}
    with workspace.lock:
        rows = disputed[:LISTED_DISPUTES].tolist()
        disputes = [_dispute(job, row) for row in rows if row in job.record.readings.by_row]
    return {
        "lines": agreement_lines(figures),
        "people": [
            {"person": name, "labeled": int(labeled.get(name, 0)), "invited": name in invited}
            | people.get(name, {})
            for name in list(dict.fromkeys([*invited, *labeled.index]))[:LISTED_PEOPLE]
        ],
        "disputes": disputes,
    }


def withdraw(workspace: Workspace, body: Person) -> dict[str, Any]:
    with workspace.lock:
        workspace.team.withdraw(body.name)
        return {}


def answers_of(job: OpenJob, row: int) -> list[dict[str, Any]]:
    """Each class that the row was given, with who gave it."""
    found: dict[str, list[str]] = {}
    for x in votes(job.record.readings.by_row.get(row, ())):
        found.setdefault(str(job.record.codebook.name_of(x.label)), []).append(x.by or NO_NAME)
    return [{"label": label, "people": list(dict.fromkeys(own))} for label, own in found.items()]


def _dispute(job: OpenJob, row: int) -> dict[str, Any]:
    return {
        "row": job.file.id(row),
        "line": job.file.document.line(row),
        "excerpt": job.file.excerpts([row], job.target)[0],
        "answers": answers_of(job, row),
    }


ROUTES = [route("team", team), route("withdraw", withdraw)]
