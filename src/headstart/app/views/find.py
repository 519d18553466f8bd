"""The Find view: the class to look for, and how many of it are left."""

from typing import Any

from pydantic import BaseModel

from headstart.app.settings import Accuracy
from headstart.app.typed_labels import read_label
from headstart.app.views.routing import route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace


class Wanted(BaseModel):
    """With a `recall`, the search becomes the job's goal."""

    label: str | None
    recall: Accuracy | None = None


def choose(workspace: Workspace, body: Wanted) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        goals: dict[str, Any] = {} if body.label else {"searching": False}
        if body.label and body.recall:
            goals = {"recall": body.recall, "searching": True, "margin": None, "clean": False}
        job.aim(find=body.label and read_label(body.label, job.journal, job.table), **goals)
        return state(workspace)


def search(workspace: Workspace) -> dict[str, Any] | None:
    """None until the learner has planned for the class."""
    with workspace.lock:
        job = workspace.required_job()
        advice = job.advice(job.search)
        return advice and {"lines": advice.lines, "done": advice.step.action == "stop"}


ROUTES = [route("find", choose), route("search", search)]
