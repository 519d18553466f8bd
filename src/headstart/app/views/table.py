"""The Table view: every row, and her rules."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from headstart.app.job import Job
from headstart.app.learning.messages import Question
from headstart.app.rules import rule_classes
from headstart.app.search import Query, as_condition, matching_rows
from headstart.app.views.cards import guess_of
from headstart.app.views.label import RowId
from headstart.app.views.routing import answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace
from headstart.errors import InputError
from headstart.rules.syntax import Condition, Rule

# What a grid has room for. A row's card has more.
MOST_COLUMNS, CELL_CHARACTERS = 60, 200
ROWS_AT_ONCE = 500


class Rows(BaseModel):
    rows: Annotated[list[RowId], Field(max_length=ROWS_AT_ONCE)]


class Rules(BaseModel):
    text: str
    apply: bool = False


class Draft(BaseModel):
    query: Query
    label: str


def order(workspace: Workspace, body: Query) -> dict[str, Any]:
    """The ids of all rows that match. The page keeps them, so that no label moves a row."""
    with workspace.lock:
        job, future = workspace.required_job(), None
        if body.like is not None:
            future = job.learner.ask(Question("distances", tuple(job.file.positions([body.like]))))
        answers, revision = _answers(job), job.log.revision
    positions = matching_rows(body, job.file, answers, answer_of(future) if future else None)
    return {
        "rows": job.file.ids.ids[positions].tolist(),
        "revision": revision,
        "columns": [
            {"name": name, "kind": _kind(job, name), "length": job.file.lengths[name]}
            for name in job.shown[:MOST_COLUMNS]
        ],
        "all_columns": job.shown,
    }


def rows(workspace: Workspace, body: Rows) -> list[dict[str, Any]]:
    with workspace.lock:
        job = workspace.required_job()
        return [_row(job, position) for position in job.file.positions(body.rows)]


def stored_rules(workspace: Workspace) -> dict[str, Any]:
    with workspace.lock:
        return {"text": workspace.required_job().settings.rules}


def try_rules(workspace: Workspace, body: Rules) -> dict[str, Any]:
    """Counts the rows that each rule decides. With `apply`, the model starts again with them."""
    with workspace.lock:
        current = workspace.required_job().settings
        settings = current.changed(rules=body.text)
        if body.apply and settings != current:
            workspace.start(settings)
        job = workspace.required_job() if body.apply else workspace.prepare(settings)
        log = job.log
        known = {*log.counts, *log.named}
        new = [
            name for name in dict.fromkeys(rule_classes(job.rules)) if known and name not in known
        ]
        return {"coverage": job.coverage, "new_classes": new, "state": state(workspace)}


def draft_rule(workspace: Workspace, body: Draft) -> dict[str, str]:
    """The search and the filters as a rule, and an ending for rules that have none yet."""
    with workspace.lock:
        job, words = workspace.required_job(), body.query.search.split()
        conditions = [as_condition(condition, job.file) for condition in body.query.filters]
        conditions += [Condition(_column_with(job, word), "contains", (word,)) for word in words]
        if not conditions:
            raise InputError("Search or add a filter first. The rule then says the same.")
        others = (name for name, _ in job.log.counts.most_common() if name != body.label)
        usual = next(others, next((x for x in job.log.classes if x != body.label), body.label))
        return {"rule": str(Rule(tuple(conditions), body.label)), "ending": str(Rule((), usual))}


def _column_with(job: Job, word: str) -> str:
    """The column of words in which this one is found most often."""
    frame = job.file.rows.frame
    names = [name for name in job.shown if frame[name].dtype.kind not in "biufmM"]
    counts = {x: job.file.rows.cells(x).str.contains(word, False, regex=False).sum() for x in names}
    if not any(counts.values()):
        raise InputError(f"No column of words contains {word!r}. Add a filter in its place.")
    return max(counts, key=counts.__getitem__)


def _kind(job: Job, name: str) -> str:
    if name in job.pictures:
        return "picture"
    return "text" if name in job.table.kinds["text"] else "number" * (name in job.file.numbers)


def _answers(job: Job) -> pd.DataFrame:
    """As `matching_rows` takes them. No search or sort gives away a guess that is hidden."""
    found, log, index = job.learner.predictions, job.log, pd.RangeIndex(len(job.file))
    answers, confidence = pd.Series(None, index, object), pd.Series(np.nan, index)
    if found is not None and found.values is not None:
        answers = found.values.astype(object).mask(job.in_audit)
        confidence = pd.Series(found.confidence).mask(job.in_audit | log.labeled)
    labels = job.table_labels().values
    answers[labels.index] = labels
    return pd.DataFrame(
        {
            "answer": answers.astype(float if job.settings.numeric else "str"),
            "confidence": confidence,
            "labeled": log.labeled,
            "unlabeled": ~log.labeled,
            "skipped": index.isin(list(log.skipped)),
            "unfamiliar": index.isin(job.learner.assessment.unfamiliar) & ~log.labeled,
            "accepted": index.isin(job.plan.accepted if job.plan else []) & ~log.labeled,
        }
    )


def _row(job: Job, position: int) -> dict[str, Any]:
    found, guess = job.learner.predictions, guess_of(job, position)
    return {
        "row": job.file.id(position),
        "line": job.file.document.line(position),
        "label": job.log.label_of(position),
        "guess": guess,
        "confidence": None if found is None or guess is None else float(found.confidence[position]),
        "in_audit": bool(job.in_audit[position]),
        "cells": [job.file.text(position, x)[:CELL_CHARACTERS] for x in job.shown[:MOST_COLUMNS]],
    }


ROUTES = [
    route("order", order),
    route("rows", rows),
    route("rules", stored_rules),
    route("try-rules", try_rules),
    route("draft-rule", draft_rule),
]
