"""What every view shows, which the page asks for twice a second."""

from pathlib import Path
from typing import Any

from headstart.app.export import Export
from headstart.app.open_job import OpenJob
from headstart.app.team import HOST
from headstart.app.views.routing import route
from headstart.app.wording import in_page_words
from headstart.app.workspace import Workspace
from headstart.encoding.vectors.pretrained import is_installed
from headstart.labeling.audit import percent
from headstart.labeling.goals import RECALL, Recall
from headstart.workflows.advice import NOTHING_LEFT, bound_text
from headstart.workflows.options import Fitting

# With fewer labels the costs of a promise are too rough to choose by.
LABELS_BEFORE_CHOOSING = 40
COLUMNS_TO_COUNT_BY = 100


def state(workspace: Workspace, person: str = HOST) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.job and workspace.required_job()
        found = {"file": workspace.file.name, "rows": len(workspace.file), "guest": person}
        if person != HOST:
            return found | {"job": job and _job(job, workspace.fitting) | _for_a_guest(job)}
        return found | {
            "outdated": workspace.is_outdated,
            "job": job and _job(job, workspace.fitting),
            "export": job and _export(workspace, job),
        }


def _for_a_guest(job: OpenJob) -> dict[str, Any]:
    """Without the messages that only the host can act on, which may quote labels and paths."""
    advice, step = job.advice(job.labeling_goal), job.standing.step
    step = (advice and advice.step) if job.labeling_goal else step
    is_done = (step and step.action == "stop") or len(job.record.read) == len(job.record)
    text = (
        "Nothing is left to label. Thank you." if is_done else "Label the rows that you are shown."
    )
    action = "stop" if is_done else "teach"
    own = {"action": action, "text": text, "view": "label", "promise": [], "owed": []}
    return {"step": own, "changes": [], "error": None, "asking": None, "unasked": ""}


def _job(job: OpenJob, fitting: Fitting) -> dict[str, Any]:
    record, learner, settings, bound = job.record, job.learner, job.settings, job.standing.bound
    plan, predictions = learner.plan, learner.predictions
    activity = learner.preparing or (learner.activity if learner.is_behind else None)
    return {
        "key": job.key,
        "target": job.target,
        "numeric": settings.numeric,
        "tags": settings.task == "tags",
        "classes": job.classes,
        "definitions": job.definitions,
        "keys": job.keys,
        "named": bool(settings.classes or settings.guesses or settings.learn_from),
        "tunable": _is_tunable(job, fitting),
        "labeled": len(record.labels),
        "skipped": len(record.skipped),
        "changes": list(map(in_page_words, job.changes)) if job.changes != job.dismissed else [],
        "unmatched": len(job.opened.unmatched),
        "changed": job.opened.changed,
        "range": job.range,
        "revision": job.journal.revision,
        "accuracy": None if job.labeling_goal else job.accuracy,
        "margin": settings.margin,
        "clean": settings.clean,
        "by": settings.by,
        "columns": job.shown[:COLUMNS_TO_COUNT_BY],
        "recall": settings.recall or RECALL,
        "searching": isinstance(job.labeling_goal, Recall),
        "bound": None if bound is None else bound_text(bound),
        "ranked": job.standing.step is not None,
        "find": job.wanted if job.wanted in job.classes else None,
        "planned": plan.serial if plan else 0,
        "learned": predictions.serial if predictions else 0,
        "assessed": learner.assessment.serial,
        "estimate": predictions and predictions.estimate,
        "activity": activity and activity._asdict(),
        "error": learner.error and in_page_words(learner.error),
        "given": job.has_given_guesses,
        "asking": job.announced_requests if learner.consulting.activity else None,
        "unasked": learner.consulting.trouble,
        "ask_again": learner.consulting.has_failed,
        "step": _step(job),
    }


def _is_tunable(job: OpenJob, fitting: Fitting) -> bool:
    """Only the default start tunes a pretrained text encoder, and only for classes."""
    pretrained = job.table.kinds["text"] and fitting.encoder != "ngrams" and is_installed("text")
    return bool(pretrained) and fitting.start == "auto" and job.settings.task == "classification"


def _step(job: OpenJob) -> dict[str, Any]:
    """The one next step: its `action`, its `text`, and the `view` in which it is taken.

    Only a stop has the `promise`, whose forecasts would otherwise hold up every label.
    """
    record, accuracy, found = job.record, job.accuracy, job.standing.step

    def step(action: str, text: str, view: str = "label", **more: Any) -> dict[str, Any]:
        return {"action": action, "text": text, "view": view, "promise": [], "owed": [], **more}

    is_full = len(record.read if accuracy or job.goal else record.labels) == len(record)
    if is_full and not job.settings.clean:
        return step(
            "stop", "Every row has a label. Save your file.", "finish", promise=[NOTHING_LEFT]
        )
    if job.goal:
        if (advice := job.advice(job.goal)) is None:
            return step("wait", "Working out the next rows.")
        if advice.step.action == "stop":
            return step("stop", "You may stop. Save your file.", "finish", promise=advice.lines)
        return step(advice.step.action, " ".join(advice.lines[:2]))
    if len(record.counts) < 2 and job.earlier and accuracy is None:
        return step("teach", "Label a few rows. They tell how well the earlier files' model does.")
    if len(record.counts) < 2 and job.has_given_guesses:
        return step("teach", "Label a few rows. They tell how good the given guesses are.")
    if len(record.counts) < 2 and not job.earlier:
        if job.settings.numeric:
            return step("teach", "Label a few rows. Once two numbers differ, the model learns.")
        return step("teach", "Label a few rows. Once two classes have a label, the model learns.")
    if accuracy is None:
        predictions = job.learner.predictions
        if len(record.labels) < LABELS_BEFORE_CHOOSING or not (
            predictions and predictions.estimate
        ):
            return step("teach", "Label more rows. Each one teaches the model.")
        if job.settings.numeric:
            return step("choose", "Label until the error is small enough, then save.", "finish")
        text = "Choose how accurate your file must be, to learn when you may stop."
        return step("choose", text, "finish")
    if found is None and job.learner.preparing:
        busy = "the texts are being read" if job.learner.reading else "the language model is asked"
        return step("teach", f"Label the rows that you are shown, while {busy}.")
    if found is None:
        return step("wait", f"Working out the next rows on the way to {percent(accuracy)}.")
    if found.action == "stop":
        return step("stop", "You may stop. Save your file.", "finish", promise=job.standing.promise)
    left, owed = len(found.rows), [job.file.id(row) for row in job.standing.skipped_audit]
    texts = {
        "teach": "Label the rows that you are shown, until you are told that you may stop.",
        "audit": f"Label {_rows(left)} drawn at random, to check the model.",
        "review": f"Label {_rows(left)} to finish.",
    }
    if job.standing.slips.have_shown and any(ask.role == "again" for ask in found.asks):
        texts[found.action] += " Some come back, since two answers to one row have differed."
    return step(found.action, texts[found.action], left=left, owed=owed)


def _export(workspace: Workspace, job: OpenJob) -> dict[str, Any]:
    """Of this target's files. What they promise is shown only while it is still the job's."""
    run, saved = workspace.export, workspace.store.get(job.target, "saved")
    run = run if run and run.target == job.target else None
    found = {
        "activity": run and run.activity and run.activity._asdict(),
        "error": run and run.error and in_page_words(run.error),
    }
    if not saved or not Path(saved["files"]["out"]).exists():
        return found
    if saved.pop("state") != Export.state_of(job):
        return found | saved | {"behind": True, "verdict": None, "warnings": []}
    verdict, *warnings = map(in_page_words, [saved["verdict"], *saved["warnings"]])
    return found | saved | {"behind": False, "verdict": verdict, "warnings": warnings}


def _rows(count: int) -> str:
    return "1 more row" if count == 1 else f"{count:,} more rows"


ROUTES = [route("state", state)]
