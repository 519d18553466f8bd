"""The way to a promise, one label at a time.

The planner is asked once a round, as on the command line. Asked after every label, it would waver
between stages, and would look at an audit whose rows are not all in.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from headstart.app.learning.messages import Plan, Stage, Update
from headstart.labeling import insight
from headstart.labeling.audit import Audit, TableLabels
from headstart.labeling.planning import Progress
from headstart.labeling.session import Session
from headstart.labeling.steps import Step


def going_on(
    stage: Stage, audit: Audit, labels: TableLabels, skipped: Collection[int], serial: int
) -> Plan | None:
    """The rest of an audit or a review, which takes no model. None once it is over."""
    decision = audit.decide(labels, stage.accuracy)
    if stage.action == "audit" and not np.isin(decision.skipped, list(skipped)).all():
        return Plan(serial, _step("audit", decision.skipped, "random"), stage, None, decision)
    if stage.action in ("review", "stop") and not len(decision.review):
        return Plan(serial, Step.of("stop"), stage._replace(action="stop"), None, decision)
    if stage.action == "review":
        return Plan(serial, _step("review", decision.review, "review"), stage, None, decision)
    return None


def progress_with(session: Session, audit: Audit | None) -> Progress:
    """No row is accepted as a class that has no label, which `label` may not be told of."""
    progress = insight.progress(session)
    labels = progress.labels._replace(classes=pd.unique(progress.labels.values.to_numpy(object)))
    return replace(progress, labels=labels, audit=audit)


def toward_promise(
    session: Session, update: Update, stage: Stage | None, audit: Audit | None, n: int
) -> Plan:
    """`n` rows are asked for in teaching."""
    accuracy, progress = update.accuracy, progress_with(session, audit)
    assert accuracy is not None
    labels, drawn = progress.labels, None
    stage = stage if stage and stage.accuracy == accuracy else None
    if stage and audit and (plan := going_on(stage, audit, labels, update.skipped, update.serial)):
        return plan
    if stage is None or stage.action != "teach" or len(labels.values) >= stage.until:
        index = pd.RangeIndex(labels.n_rows)
        step, found = insight.finishing_step(session, progress, accuracy, None, index)
        until = len(labels.values) + len(step.rows) if step.action == "teach" else 0
        stage, drawn = Stage(accuracy, step.action, until), None if found is audit else found
        if step.action != "teach":
            decision = found.decide(labels, accuracy) if found else None
            return Plan(update.serial, step, stage, drawn, decision)
    return Plan(update.serial, Step.of("teach", insight.teaching_rows(session, n)), stage, drawn)


def _step(action: str, rows: np.ndarray, reason: str) -> Step:
    return Step.of(action)._replace(rows=rows, reasons=(reason,) * len(rows))
