"""What a run of `label` found, as data and in plain words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.encoding.vectors.pretrained import is_installed
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.prevalence import apportion
from headstart.evaluation.regression import RegressionEvaluation
from headstart.files import Notice
from headstart.labeling import insight
from headstart.labeling.audit import Decision
from headstart.labeling.session import Session
from headstart.labeling.setup import Model
from headstart.workflows.reading.table import Table


@dataclass(frozen=True)
class ClassLine:
    label: str
    labeled: int
    predicted: int
    recall: float | None
    count: int | None
    """Its likely rows in the whole file, from `low` to `high`. None without random labels."""
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Summary:
    """Its fields are the keys of ``--json``. Rows are numbered as in her sheet."""

    target: str
    task: str
    rows: int
    labeled: int
    unlabeled: int
    columns: list[str]
    left_out: dict[str, str]
    encoders: dict[str, list[str]]
    """What reads each text or image column: pretrained encoders by name, and "ngrams"."""
    estimate: dict[str, Any] | None
    verdict: list[str]
    classes: list[ClassLine]
    unfamiliar: int
    label_next: list[int]
    doubted: list[int]
    warnings: list[str]
    notices: list[str]
    costs: list[dict[str, float]]
    promise: dict[str, float] | None
    find: dict[str, Any] | None
    action: str
    next_step: str
    out: str
    model: str | None
    report: str | None


def estimate_of(evaluation: Evaluation | RegressionEvaluation | None) -> dict[str, Any] | None:
    """The figures of an evaluation that a script may want."""
    if evaluation is None:
        return None
    found = vars(evaluation)
    names = ("interval", "accuracy", "r2", "error", "margin", "baseline", "n_labels")
    return {name: found[name] for name in (*names, "member_weights") if name in found}


def encoders_of(encoder: Encoder) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for block in encoder.blocks:
        name = getattr(block.vectorizer, "name", "ngrams")
        if name not in (names := found.setdefault(encoder.columns[block.column].name, [])):
            names.append(name)
    return found


def reading_notices(encoder: Encoder) -> list[Notice]:
    text = (
        "Text is read by its n-grams. With pip install 'headstart[text]' it is understood better."
    )
    return [Notice(text)] * (encoder.reads_text and not is_installed("text"))


def unlabeled_counts(table: Table, session: Session) -> pd.DataFrame | None:
    """By class, in the whole file. None where no labels show how far the model is off."""
    if table.labels.numeric or not insight.can_count(session):
        return None
    counts = session.counts(unlabeled=True)
    likely = apportion(counts["count"].to_numpy(), len(table.document) - len(table.labeled))
    low, high = ((table.scale * counts[end]).round().astype(int) for end in ("low", "high"))
    return counts.assign(count=likely, low=low.clip(upper=likely), high=high.clip(lower=likely))


def class_lines(
    table: Table,
    classes: Iterable[Any],
    model: Model | None,
    predicted: Counter,
    unlabeled: pd.DataFrame | None,
) -> list[ClassLine]:
    """The classes, the most often labeled first."""
    if table.labels.numeric:
        return []
    recall = getattr(model and model.evaluation_, "recall", {})
    labeled = table.labels.values.value_counts().to_dict()
    labeled |= {label: 0 for label in classes if label not in labeled}
    return [
        ClassLine(
            str(label),
            count,
            predicted[str(label)],
            recall.get(label),
            *(None if n is None else count + n for n in _counts_of(label, unlabeled)),
        )
        for label, count in labeled.items()
    ]


def costs_of(costs: pd.DataFrame | None) -> list[dict[str, float]]:
    return [] if costs is None else costs.reset_index().to_dict("records")


def promise_of(decision: Decision | None) -> dict[str, float] | None:
    """With the number of rows where the decision has the rows themselves."""
    if decision is None:
        return None
    return {name: len(x) if np.ndim(x) else x for name, x in vars(decision).items()}


def search_of(table: Table, wanted: Any, unlabeled: pd.DataFrame | None) -> dict[str, Any] | None:
    if wanted is None:
        return None
    left = dict(zip(("unfound", "low", "high"), _counts_of(wanted, unlabeled), strict=True))
    return {"label": str(wanted), "found": int((table.labels.values == wanted).sum())} | left


def _counts_of(label: Any, counts: pd.DataFrame | None) -> list[Any]:
    return [None] * 3 if counts is None else counts.iloc[counts.index.get_loc(label)].tolist()
