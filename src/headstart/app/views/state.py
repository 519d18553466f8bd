"""What every view shows, which the page asks for twice a second."""

from typing import Any

import numpy as np

from headstart.app.export import Export
from headstart.app.job import Job
from headstart.app.views.routing import route
from headstart.app.workspace import Workspace
from headstart.encoding.vectors.pretrained import is_installed
from headstart.labeling.audit import percent
from headstart.workflows.advice import promise_lines
from headstart.workflows.next_round import Round
from headstart.workflows.options import Fitting

# With fewer labels the costs of a promise are too rough to choose by.
LABELS_BEFORE_CHOOSING = 40


def state(workspace: Workspace) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.job
        return {
            "file": workspace.file.name,
            "rows": len(workspace.file),
            "outdated": workspace.is_outdated,
            "job": job and _job(job, workspace.fitting),
            "export": job and workspace.export and _export(workspace.export, job),
        }


def _job(job: Job, fitting: Fitting) -> dict[str, Any]:
    log, learner, settings = job.log, job.learner, job.settings
    plan, predictions = learner.plan, learner.predictions
    return {
        "key": job.key,
        "target": job.target,
        "numeric": settings.numeric,
        "classes": log.classes,
        "tunable": _is_tunable(job, fitting),
        "labeled": log.count,
        "skipped": len(log.skipped),
        "changes": job.changes if job.changes != job.dismissed else [],
        "unmatched": len(log.stored.unmatched) + len(log.stored.overruled),
        "range": job.range,
        "revision": log.revision,
        "accuracy": settings.accuracy,
        "find": settings.find if settings.find in log.classes else None,
        "planned": plan.serial if plan else 0,
        "learned": predictions.serial if predictions else 0,
        "assessed": learner.assessment.serial,
        "has_model": bool(predictions and predictions.values is not None),
        "estimate": predictions and predictions.estimate,
        "activity": learner.activity._asdict() if learner.is_behind else None,
        "error": learner.error,
        "step": _step(job),
    }


def _is_tunable(job: Job, fitting: Fitting) -> bool:
    """Only the default start tunes a pretrained text encoder, and only for classes."""
    pretrained = job.table.kinds["text"] and fitting.encoder != "ngrams" and is_installed("text")
    return bool(pretrained) and fitting.start == "auto" and not job.settings.numeric


def _step(job: Job) -> dict[str, Any]:
    """The one next step: its `action`, its `text`, and the `view` in which it is taken."""
    log, plan, accuracy = job.log, job.plan, job.settings.accuracy

    def step(action: str, text: str, view: str = "label", **more: Any) -> dict[str, Any]:
        return {"action": action, "text": text, "view": view, "promise": [], **more}

    if log.count == len(job.file):
        return step("stop", "Every row has your label. Save your file.", "finish")
    if len(log.counts) < 2:
        if job.settings.numeric:
            return step("teach", "Label a few rows. Once two numbers differ, the model learns.")
        return step("teach", "Label a few rows. Once two classes have a label, the model learns.")
    if accuracy is None:
        predictions = job.learner.predictions
        if log.count < LABELS_BEFORE_CHOOSING or not (predictions and predictions.estimate):
            return step("teach", "Label more rows. Each one teaches the model.")
        if job.settings.numeric:
            return step("choose", "Label until the error is small enough, then save.", "finish")
        text = "Choose how accurate your file must be, to learn when you may stop."
        return step("choose", text, "finish")
    if plan is None or plan.stage is None:
        return step("wait", f"Working out the cheapest way to {percent(accuracy)}.")
    current, action = plan.serial == job.learner.serial, plan.step.action
    left = int(np.sum(~log.labeled[plan.step.rows]))
    if action == "teach":
        left = plan.stage.until - log.count
        if left < 1:
            return step(action, "Teach: go on labeling while the next step is worked out.", left=1)
        text = f"Teach: label {_rows(left)}. That is likely to be cheaper than an audit now."
        return step(action, text, left=left)
    if not (left or (current and action == "stop")):
        return step("wait", "Working out what is left to do.")
    if action == "audit":
        text = f"Audit: label {_rows(left)} drawn at random, to check the model."
        return step(action, text, left=left, total=int(job.in_audit.sum()))
    promise = promise_lines(Round(plan.step, decision=plan.decision)) if current else []
    if action == "review":
        text = f"Review: label {_rows(left)} that the audit cannot vouch for."
        return step(action, text, left=left, promise=promise)
    return step(action, "You may stop. Save your file.", "finish", promise=promise)


def _export(export: Export, job: Job) -> dict[str, Any]:
    summary = export.summary
    return {
        "activity": export.activity and export.activity._asdict(),
        "error": export.error,
        "behind": export.state != Export.state_of(job),
        "command": export.command,
        "files": summary and {name: getattr(summary, name) for name in ("out", "report", "model")},
        "verdict": summary and summary.verdict,
        "warnings": export.warnings,
    }


def _rows(count: int) -> str:
    return f"{count:,} more row{'s' * (count != 1)}"


ROUTES = [route("state", state)]
