"""What a run of `label` asks of her, by her goal: a better model, a promise, or a rare class."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from headstart.errors import InputError, check_accuracy
from headstart.estimators import HeadstartClassifier
from headstart.files import Notice
from headstart.labeling import insight
from headstart.labeling.audit import DELETED, Audit, Decision, TableLabels
from headstart.labeling.planning import ACCURACIES, LEAST_ROUND, Progress
from headstart.labeling.session import Session
from headstart.labeling.setup import Model
from headstart.labeling.steps import Step
from headstart.workflows.audit_column import SORTED_APART, UNDO, read_audit, with_classes
from headstart.workflows.options import Goal
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.knowledge import as_spelled
from headstart.workflows.reading.table import Table
from headstart.workflows.writing.notes import tell_of_an_audit
from headstart.workflows.writing.predictions import encoded_parts

# Rows to suggest in a round, and in one that has to lay the ground for an estimate.
ROUND_ROWS = 10
FIRST_ROUND_ROWS = 20
# Two models of one table agree far more than chance would have it. Below this Cohen's kappa, the
# audit's records have left their rows, even if the cells have changed so that no hash shows it. It
# is judged only where both give so many rows another class than their commonest.
LEAST_KAPPA, LEAST_COMPARED = 0.1, 20
NEW_AUDIT = (
    "The last audit found the model wrong on {:,} of {:,} rows. A new audit has begun, of the "
    "model as it is now, since that is likely to take fewer labels than going on with the last "
    "one. Your labels are kept."
)
LOST_AUDIT = (
    "The notes tell of an audit, but {!r} is missing or empty. To keep that audit, put the column "
    "back. A promise from a new one holds only if you did not drop the last for how it came out."
)


@dataclass(frozen=True)
class Round:
    """Rows are positions in the file.

    Attributes
    ----------
    costs : as from ``Session.costs``, where there is a model of classes and rows are left.
    decision : what the ``audit`` allows so far.
    wanted : the class to find.
    """

    step: Step
    costs: pd.DataFrame | None = None
    audit: Audit | None = None
    decision: Decision | None = None
    wanted: Any = None
    notices: list[Notice] = field(default_factory=list)


def check_goal(goal: Goal) -> None:
    """Refuse a wrong option before the file is read."""
    if goal.accuracy is not None:
        check_accuracy("--accuracy", goal.accuracy)
        if goal.find is not None:
            raise InputError("--find and --accuracy are two goals. Give one of them in each run.")


def check_goal_for(table: Table, goal: Goal, classes: list[Any]) -> None:
    """Refuse, before the fit, a goal that does not suit her table or her named ``classes``."""
    given = {
        "--accuracy": goal.accuracy,
        "--find": goal.find,
        "--probabilities": goal.probabilities,
    }
    options = [name for name, value in given.items() if value is not None and value is not False]
    if options and table.labels.numeric:
        raise InputError(
            f"{options[0]} is for classes, and {table.target!r} is predicted as a number. "
            "If its labels are classes, give --task classification."
        )
    known = [*table.labels.values.unique().tolist(), *classes]
    added = table.added
    extras = [added.probability(label) for label in known] * goal.probabilities
    added.check_free(table.document, extras + [added.audit] * (goal.accuracy is not None))
    if goal.find is not None and as_spelled([goal.find], known)[0] not in known:
        have = f" The classes are {quoted(list(dict.fromkeys(map(str, known))))}." * bool(known)
        raise InputError(
            f"--find {goal.find!r}: no row has that label.{have} Label one such row first, or "
            "name all classes with --classes."
        )


def next_round(table: Table, session: Session, model: Model | None, goal: Goal) -> Round:
    if goal.accuracy is not None:
        return _finishing(table, session, model, goal.accuracy, goal.suggest)
    if goal.find is not None:
        [wanted], size = as_spelled([goal.find], session.classes.tolist()), goal.suggest
        step = insight.finding_step(
            session, wanted, LEAST_ROUND if size is None else size, table.scale
        )
        found = Round(step._replace(rows=table.X.index[step.rows].to_numpy()), wanted=wanted)
    else:
        found = _teaching(table, session, model, goal.suggest)
    if not (table.added.has_audit(table.document) or (table.edits and table.edits.audit)):
        return found
    text = "Nothing is promised without --accuracy. Give it again to go on with this file's audit."
    return replace(found, notices=[Notice(text, warn=True)])


def _teaching(table: Table, session: Session, model: Model | None, size: int | None) -> Round:
    if size is None:
        size = ROUND_ROWS if session.evaluation else FIRST_ROUND_ROWS
    rows = [(table.X.index[row], why) for row, why in session.explain_suggestions(size)]
    if table.unlabeled.empty:
        return Round(Step.of("stop"))
    if not isinstance(model, HeadstartClassifier) or model.evaluation_ is None:
        return Round(Step.of("teach", rows))
    return Round(Step.of("teach", rows), insight.progress(session).costs(ACCURACIES, table.scale))


def _finishing(
    table: Table, session: Session, model: Model | None, accuracy: float, size: int | None
) -> Round:
    labels = TableLabels(table.labels.values, session.classes, len(table.document))
    audit, notices = read_audit(table, session.classes)
    if audit is not None and model is not None and _has_moved(audit, table, session):
        text = f"{SORTED_APART.format(table.added.audit)}, it seems. It is void. {UNDO}"
        audit, notices = None, [Notice(text, warn=True)]
    if table.edits and (own := table.edits.audit) and not (audit and audit.is_further(own)):
        audit, notices = with_classes(own, session.classes), []
    if audit is None and not notices and tell_of_an_audit(table):
        notices.append(Notice(LOST_AUDIT.format(table.added.audit), warn=True))
    answers = cache(lambda: _answers(table, model))
    progress = Progress(labels, answers, insight.progress(session).picked, audit)
    step, audit = insight.finishing_step(session, progress, accuracy, size, table.X.index)
    earlier = progress.audit
    goes_on = earlier is not None and audit is not None and audit.positions is earlier.positions
    if earlier is not None:
        notices += _losses(earlier, labels)
        if not goes_on and earlier.is_begun(labels):
            last = earlier.decide(labels, accuracy)
            notices.append(Notice(NEW_AUDIT.format(last.mistakes, last.audited), warn=True))
    # The rows that this run has drawn were not skipped.
    decided = earlier if goes_on else audit
    decision = decided.decide(labels, accuracy) if decided else None
    # A lower accuracy must not tempt her once she has seen how the audit came out.
    least = accuracy if decision and decision.audited else 0
    shown = sorted(x for x in {*ACCURACIES, accuracy} if x >= least)
    costs = progress.costs(shown) if model is not None and step.action != "stop" else None
    return Round(step, costs, audit, decision, notices=notices)


def _losses(audit: Audit, labels: TableLabels) -> list[Notice]:
    """What counts against the audit though the model may have been right."""
    texts = []
    if lost := int(np.sum(audit.drawn == DELETED)):
        texts.append(
            f"The audit has lost {lost:,} of its drawn rows, which count as mistakes. They were "
            "deleted or repeated, or their records were."
        )
    classes = pd.Index(audit.predictions[audit.positions != DELETED]).unique()
    if gone := [str(name) for name in classes if name not in labels.classes.tolist()]:
        texts.append(
            f"The audit checks predictions of {quoted(gone)}, which no label has any more. They "
            "count as mistakes. If you renamed a class, rename it in the audit's column too."
        )
    return [Notice(text, warn=True) for text in texts]


def _has_moved(audit: Audit, table: Table, session: Session) -> bool:
    audited = pd.Series(audit.predictions, audit.positions)
    audited = audited[audited.index.isin(table.unlabeled) & audited.isin(session.classes)]
    both = [audited.to_numpy(), session.predict()[table.X.index.get_indexer(audited.index)]]
    codes = [pd.Index(session.classes).get_indexer(answers) for answers in both]
    varied = all(len(x) - np.bincount(x, minlength=1).max() >= LEAST_COMPARED for x in codes)
    return varied and cohen_kappa_score(*codes) < LEAST_KAPPA


def _answers(table: Table, model: Model | None) -> tuple[np.ndarray, np.ndarray]:
    """The class and the confidence that the model gives each row of the file."""
    assert isinstance(model, HeadstartClassifier)
    classes, confidence = [], []
    for rows in filter(len, table.document.in_blocks()):
        for _, encoded in encoded_parts(model, rows.frame[list(table.X)], table.document.path):
            chosen, probabilities = model._decide(encoded)
            classes.append(model.classes_[chosen])
            confidence.append(probabilities[np.arange(len(chosen)), chosen])
    return np.concatenate(classes), np.concatenate(confidence)
