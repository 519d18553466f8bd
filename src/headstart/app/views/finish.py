"""The Finish view: the costs of a promise, her choice of one, and her finished files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from headstart.app.learning.messages import Question
from headstart.app.settings import Accuracy, Margin
from headstart.app.views.routing import answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace
from headstart.labeling.costs import ACCURACIES
from headstart.workflows.reading.column_names import find_column
from headstart.workflows.shares import groups_for

# The report has its style and its plots inside it, and no script.
REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Goal(BaseModel):
    accuracy: Accuracy | None = None


class Shares(BaseModel):
    margin: Margin | None
    by: str | None = None


class Saving(BaseModel):
    """The trial of tuning the text encoder takes minutes, and changes no audited answer."""

    tuning: bool = False
    tag_columns: bool = False


def costs(workspace: Workspace, body: Goal) -> dict[str, Any]:
    """Of the usual accuracies, of hers, and of one more that she is thinking of."""
    with workspace.lock:
        job = workspace.required_job()
        shown = tuple(sorted({*ACCURACIES, *filter(None, (job.accuracy, body.accuracy))}))
        unknown, predictions = [{"accuracy": x} for x in shown], job.learner.predictions
        has_figures = job.record.terms or (predictions and predictions.estimate)
        if job.settings.numeric or len(job.record.read) == len(job.file) or not has_figures:
            return {"costs": unknown}
        future = job.learner.ask(Question("costs", (shown, job.learner.serial)))
    return {"costs": answer_of(future) or unknown}


def promise(workspace: Workspace) -> list[str]:
    with workspace.lock:
        job = workspace.required_job()
        if goal := job.labeling_goal or (None if job.accuracy else job.goal):
            return advice.lines if (advice := job.advice(goal)) else []
        return job.standing.promise


def choose(workspace: Workspace, body: Goal) -> dict[str, Any]:
    with workspace.lock:
        workspace.required_job().aim(
            accuracy=body.accuracy, margin=None, searching=False, clean=False
        )
        return state(workspace)


def choose_shares(workspace: Workspace, body: Shares) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        if body.by is not None:
            groups_for(job.table, find_column("--by", body.by, job.shown), or_subjects=False)
        job.aim(margin=body.margin, by=body.by, clean=False)
        return state(workspace)


def save(workspace: Workspace, body: Saving) -> dict[str, Any]:
    with workspace.lock:
        workspace.save(replace(workspace.fitting, tuning=body.tuning), tag_columns=body.tag_columns)
        return state(workspace)


def saved_file(request: Request) -> Response:
    """One of those that the last save wrote."""
    workspace, name = request.app.state.workspace, request.path_params["name"]
    with workspace.lock:
        saved = workspace.job and workspace.store.get(workspace.job.target, "saved")
    path = saved and saved["files"].get(name)
    if not path or not Path(path).is_file():
        return PlainTextResponse("There is no such file any more. Save your file again.", 404)
    if name == "report":
        return FileResponse(path, headers={"Content-Security-Policy": REPORT_POLICY})
    return FileResponse(path, filename=Path(path).name)


ROUTES = [
    route("costs", costs),
    route("promise", promise),
    route("accuracy", choose),
    route("shares", choose_shares),
    route("save", save),
    Route("/saved/{name}", saved_file),
]
