"""The Finish view: the costs of a promise, her choice of one, and her finished files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from headstart.app.export import Export
from headstart.app.learning.messages import Question
from headstart.app.settings import Accuracy
from headstart.app.views.routing import answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace
from headstart.labeling.planning import ACCURACIES

# The report has its style and its plots inside it, and no script.
REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Goal(BaseModel):
    accuracy: Accuracy | None = None


class Saving(BaseModel):
    """The trial of tuning the text encoder takes minutes, and changes no audited answer."""

    tuning: bool = False


def costs(workspace: Workspace, body: Goal) -> dict[str, Any]:
    """Of the usual accuracies, of hers, and of one more that she is thinking of."""
    with workspace.lock:
        job = workspace.required_job()
        chosen = job.settings.accuracy
        begun = bool((job.in_audit & job.log.labeled).any())
        # A lower accuracy must not tempt her once the audit has begun to come out.
        usual = [x for x in ACCURACIES if not (begun and chosen and x < chosen)]
        shown = tuple(sorted({*usual, *filter(None, (chosen, body.accuracy))}))
        predictions = job.learner.predictions
        if (
            job.settings.numeric
            or job.log.labeled.all()
            or not (predictions and predictions.estimate)
        ):
            return {"costs": [{"accuracy": x} for x in shown], "begun": begun}
        future = job.learner.ask(Question("costs", (shown, job.learner.serial)))
    return {"costs": answer_of(future) or [{"accuracy": x} for x in shown], "begun": begun}


def choose(workspace: Workspace, body: Goal) -> dict[str, Any]:
    with workspace.lock:
        workspace.required_job().aim(accuracy=body.accuracy)
        return state(workspace)


def save(workspace: Workspace, body: Saving) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        if not (workspace.export and workspace.export.activity):
            fitting = replace(workspace.fitting, tuning=body.tuning)
            workspace.export = Export(workspace.source, job, fitting, workspace.wrote)
        return state(workspace)


def saved_file(request: Request) -> Response:
    """One of the three that the last save wrote."""
    export, name = request.app.state.workspace.export, request.path_params["name"]
    path = name in ("out", "report", "model") and getattr(export and export.summary, name, None)
    if not path or not Path(path).is_file():
        return PlainTextResponse("There is no such file any more. Save your file again.", 404)
    if name == "report":
        return FileResponse(path, headers={"Content-Security-Policy": REPORT_POLICY})
    return FileResponse(path, filename=Path(path).name)


ROUTES = [
    route("costs", costs),
    route("accuracy", choose),
    route("save", save),
    Route("/saved/{name}", saved_file),
]
