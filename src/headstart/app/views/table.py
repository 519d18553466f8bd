"""The Table view: every row, and the user's rules."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from headstart.app.drafted_rules import drafted_rules
from headstart.app.learning.messages import Question
from headstart.app.open_job import OpenJob
from headstart.app.rules import by_present_names, coverage, present_text
from headstart.app.search import Query, matching_rows
from headstart.app.views.cards import visible_given, visible_guesses
from headstart.app.views.label import RowId
from headstart.app.views.routing import answer_of, route
from headstart.app.views.state import state
from headstart.app.workspace import Workspace
from headstart.rules.parsing import parse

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
        answers, revision = _answers(job), job.journal.revision
    distances = answer_of(future) if future else None
    positions = matching_rows(
        body, job.file, job.target, answers, distances, tags=job.table.labels.tags
    )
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
        positions = job.file.positions(body.rows)
        at = np.array(positions, dtype=np.int64)
        guesses = *visible_guesses(job, at), visible_given(job, at)
        return [_row(job, *row) for row in zip(positions, *guesses, strict=True)]


def stored_rules(workspace: Workspace) -> dict[str, Any]:
    with workspace.lock:
        job = workspace.required_job()
        return {"text": present_text(job.settings.rules, job.journal)}


def try_rules(workspace: Workspace, body: Rules) -> dict[str, Any]:
    """Counts the rows that each rule decides. With `apply`, the model starts again with them."""
    with workspace.lock:
        job, covered, new = workspace.required_job(), [], list[Any]()
        if body.text.strip():
            rules = by_present_names(parse(body.text), job.journal)
            covered = coverage(rules, job.file, job.journal)
            known = {*job.record.counts, *map(job.record.codebook.name_of, job.settings.classes)}
            new = list(
                dict.fromkeys(x.label for x in rules.rules if known and x.label not in known)
            )
        if body.apply and body.text != present_text(job.settings.rules, job.journal):
            workspace.start(job.settings.changed(rules=body.text))
        return {"coverage": covered, "new_classes": new, "state": state(workspace)}


def draft_rule(workspace: Workspace, body: Draft) -> dict[str, str]:
    with workspace.lock:
        job = workspace.required_job()
    return {"rule": str(drafted_rules(body.query, job.file, job.target, body.label))}


def _kind(job: OpenJob, name: str) -> str:
    if name in job.pictures:
        return "picture"
    return "text" if name in job.table.kinds["text"] else "number" * (name in job.file.numbers)


def _answers(job: OpenJob) -> pd.DataFrame:
    """As `matching_rows` takes them. No search or sort gives away a guess that is hidden."""
    record, standing, index = job.record, job.standing, pd.RangeIndex(len(job.file))
    (values, confidence), labeled = (
        visible_guesses(job, index.to_numpy()),
        record.mask(record.labels),
    )
    values[list(record.labels)] = [record.name_at(row) for row in record.labels]
    values[standing.hidden] = None
    given = visible_given(job, index.to_numpy())
    audit, step, accepted = standing.audit, standing.step, index[:0].to_numpy()
    if audit and standing.accuracy and step and step.action in ("review", "stop"):
        accepted = audit.decide(standing.accuracy).accepted
    return pd.DataFrame(
        {
            "answer": pd.Series(values, dtype=float if job.settings.numeric else "str"),
            "confidence": confidence,
            "labeled": labeled,
            "unlabeled": ~labeled,
            "skipped": record.mask(record.skipped),
            "unfamiliar": index.isin(job.learner.assessment.unfamiliar) & ~labeled,
            "differing": pd.notna(given) & pd.notna(values) & (given != values),
            "accepted": index.isin(accepted),
        }
    )


def _row(job: OpenJob, position: int, guess: Any, confidence: float, given: Any) -> dict[str, Any]:
    hidden = bool(job.standing.hidden[position])
    return {
        "row": job.file.id(position),
        "line": job.file.document.line(position),
        "label": None if hidden else job.label_of(position),
        "guess": guess,
        "confidence": None if guess is None else float(confidence),
        "given": given,
        "in_audit": hidden,
        "cells": [job.file.text(position, x)[:CELL_CHARACTERS] for x in job.shown[:MOST_COLUMNS]],
    }


ROUTES = [
    route("order", order),
    route("rows", rows),
    route("rules", stored_rules),
    route("try-rules", try_rules),
    route("draft-rule", draft_rule),
]
