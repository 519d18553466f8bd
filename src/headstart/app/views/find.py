"""The Find view: the class to look for, and how many of it are left."""

from typing import Any

from pydantic import BaseModel

from headstart.app.typed_labels import read_label
from headstart.app.views.routing import route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace


class Wanted(BaseModel):
    label: str | None


def choose(workspace: Workspace, body: Wanted) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        job.aim(find=body.label and read_label(body.label, job.journal, job.table))
        return state(workspace)


def search(workspace: Workspace) -> dict[str, Any]:
    """`unfound` is None until random labels can tell it."""
    with workspace.lock:
        job = workspace.required_job()
        wanted, plan = job.wanted, job.learner.plan
        plan = plan if plan and wanted and plan.find == wanted else None
        return {
            "found": job.record.counts[wanted],
            "unfound": plan and plan.unfound,
            "done": bool(plan and plan.search and plan.search.action == "stop"),
        }


ROUTES = [route("find", choose), route("search", search)]
