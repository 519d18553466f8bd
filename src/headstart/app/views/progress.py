"""The Progress view: the estimate's curve, the counts, confused classes and possible slips."""

from typing import Any

import numpy as np
from pydantic import BaseModel

from headstart.app.learning.messages import Question
from headstart.app.open_job import OpenJob
from headstart.app.views.routing import route
from headstart.app.views.state import state
from headstart.app.wording import in_page_words
from headstart.app.workspace import Workspace
from headstart.errors import InputError
from headstart.workflows.verdict import change_lines

# As many as a plot can tell apart.
CURVE_POINTS = 120
# Where labels came with her file and not one by one, the curve is made from parts of them.
FEWEST_POINTS, LABELS_FOR_A_CURVE = 3, 20


class Checking(BaseModel):
    clean: bool


def progress(workspace: Workspace) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        file, found = job.file, job.learner.assessment
        hidden = job.standing.hidden
        slips = {
            row: x
            for row, x in found.slips.items()
            if job.label_of(row) not in (None, x)
            and row not in job.record.checked
            and not hidden[row]
        }
        curve, growing = _curve(workspace, job)
        return {
            "curve": curve,
            "curve_pending": growing,
            "classes": [
                {
                    "name": name,
                    "labeled": job.record.counts[name],
                    "count": found.counts.get(name),
                    "recall": found.recall.get(name),
                }
                for name in job.classes
            ],
            "parents": [
                {"name": name, "labeled": labeled, "count": count}
                for name, (labeled, count) in found.parents.items()
            ],
            "given": found.given,
            "changes": change_lines(found.changes, file.document.line) if job.earlier else None,
            "wrong": found.wrong,
            "confused": found.confused,
            "slips": [
                {
                    "row": file.id(row),
                    "line": file.document.line(row),
                    "label": job.label_of(row),
                    "likelier": slips[row],
                    "excerpt": excerpt,
                }
                for row, excerpt in zip(slips, file.excerpts(list(slips), job.target), strict=True)
            ],
            "warnings": list(map(in_page_words, found.warnings)),
        }


def clean(workspace: Workspace, body: Checking) -> dict[str, Any]:
    """While it is on, the Label view shows the disputed and the doubted labels."""
    with workspace.lock:
        job = workspace.required_job()
        if job.table.labels.tags:
            raise InputError("Labels are doubted only where a row has one class.")
        job.aim(clean=body.clean)
        return state(workspace)


def _curve(workspace: Workspace, job: OpenJob) -> tuple[list[Any], bool]:
    """Its points, and whether more are on their way."""
    points = [x for x in workspace.store.estimates(job.target) if x[0] <= len(job.record.labels)]
    short = 0 < len(points) < FEWEST_POINTS and len(job.record.labels) >= LABELS_FOR_A_CURVE
    if short and not job.learner.error:
        if not (future := job.learner.ask(Question("curve", ()))).done():
            return points, True
        workspace.store.add_estimates(job.target, earlier := (future.result() or [])[:-1])
        points = sorted({*map(tuple, earlier), *points})
    kept = np.unique(np.linspace(0, len(points) - 1, min(len(points), CURVE_POINTS)).round())
    return [points[int(i)] for i in kept], False


ROUTES = [route("progress", progress), route("clean", clean)]
