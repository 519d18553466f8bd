"""`headstart compare`: the starts and two plain models on her table, on the same folds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from headstart.errors import InputError
from headstart.evaluation.bias import describe_bias
from headstart.evaluation.held_out import MIN_HELD_OUT, cross_validate
from headstart.evaluation.ranking import Entry, Trial, rank
from headstart.labeling import insight
from headstart.labeling.setup import FOLDS
from headstart.labeling.state import LabelState
from headstart.starts.registry import STARTS
from headstart.workflows.options import Columns, File, Fitting
from headstart.workflows.peers import peers
from headstart.workflows.reading.table import Table, open_file, prepare_table
from headstart.workflows.sessions import check_fitting, open_session

# Random weights are one idea, for which "he" stands.
OTHER_RANDOM_STARTS = ("glorot", "orthogonal", "lsuv", "uniform", "hyperplanes", "restarts")

Contestant = Callable[[np.ndarray], np.ndarray]
"""Fits without the labels that a mask holds out, and predicts those rows."""


@dataclass(frozen=True)
class Comparison:
    """Its fields are the keys of ``--json``."""

    measure: str
    labeled: int
    held_out: int
    left_out: dict[str, str]
    entries: list[Entry]
    verdict: str
    warnings: list[str]
    notices: list[str]


def compare(file: File, columns: Columns, fitting: Fitting, starts: Sequence[str]) -> Comparison:
    """Without `starts`, one of every kind that suits the target."""
    for name in starts or [fitting.start]:
        check_fitting(replace(fitting, start=name))
    table = prepare_table(open_file(file, columns), columns, fitting.seed)
    table.require_labels()
    session, numeric = open_session(table, replace(fitting, start="auto")), table.labels.numeric
    state = session._job.state
    assert state.task is not None
    folds, groups = list(state.task.folds(FOLDS)), state.task.groups
    if len(folds) < 2 or np.sum(folds) < MIN_HELD_OUT:
        raise InputError(
            f"Column {table.target!r} has too few labels to compare on: it takes {MIN_HELD_OUT} "
            "that can be held out, and the only row or group of a class cannot."
        )
    truth, losses, seconds = table.labels.values.to_numpy(), {}, {}
    warnings = _cautions(state)
    for name in starts or _usual_starts(table):
        try:
            contestant = _start(table, replace(fitting, start=name))
            losses[name], seconds[name] = _try(contestant, truth, folds, numeric=numeric)
        except InputError as error:
            if starts:
                raise
            warnings.append(f"{name} is left out: {error}")
    points = insight.standardized_rows(state, state.positions)
    for name, peer in peers(fitting.seed, fitting.class_weight, numeric=numeric).items():
        contestant = _peer(peer, points, truth)
        losses[name], seconds[name] = _try(contestant, truth, folds, numeric=numeric)

    held = ~np.isnan(list(losses.values())).any(axis=0)
    trials = {name: Trial(losses[name][held], seconds[name]) for name in losses}
    entries = rank(trials, groups[held], numeric=numeric)
    return Comparison(
        measure="mean error" if numeric else "accuracy",
        labeled=len(table.labeled),
        held_out=int(held.sum()),
        left_out=table.left_out,
        entries=entries,
        verdict=verdict(entries),
        warnings=[notice.text for notice in table.notices if notice.warn] + warnings,
        notices=[notice.text for notice in table.notices if not notice.warn],
    )


def _usual_starts(table: Table) -> list[str]:
    suited = (name for name, kind in STARTS.items() if kind.regresses or not table.labels.numeric)
    return [name for name in suited if name not in OTHER_RANDOM_STARTS]


def verdict(entries: list[Entry]) -> str:
    level = [entry.name for entry in entries if not entry.clearly_behind]
    if len(level) == 1:
        return f"{level[0]} is clearly ahead on these labels."
    which = "them" if len(level) == len(entries) else f"the best {len(level)}"
    stay = " Keep the default, auto." if "auto" in level else ""
    return f"These labels cannot tell {which} apart: their order may be chance.{stay}"


def _start(table: Table, fitting: Fitting) -> Contestant:
    session = open_session(table, fitting, cv=None)
    rows, labels = session.labels.index.to_numpy(), table.labels.values.astype(object)

    def predict(held: np.ndarray) -> np.ndarray:
        # The held-out rows stay in the table, unlabeled, like the rows that `label` predicts.
        session.label(rows, labels.mask(held))
        return session.model().predict(table.X.iloc[rows[held]])

    return predict


def _peer(model: BaseEstimator, points: np.ndarray, y: np.ndarray) -> Contestant:
    return lambda held: model.fit(points[~held], y[~held]).predict(points[held])


def _try(
    contestant: Contestant, truth: np.ndarray, folds: list[np.ndarray], *, numeric: bool
) -> tuple[np.ndarray, float]:
    """Each labeled row's loss, or NaN if it was not held out, and the seconds of one fit."""
    seconds = []

    def losses(held: np.ndarray) -> np.ndarray:
        began = time.perf_counter()
        predicted = contestant(held)
        seconds.append(time.perf_counter() - began)
        return np.abs(predicted - truth[held]) if numeric else predicted != truth[held]

    # Later folds reuse the pretraining of the first, which alone costs what a fit does.
    return cross_validate(losses, folds, truth.shape), seconds[0]


def _cautions(state: LabelState) -> list[str]:
    """Why the figures may not hold on the unlabeled rows, whatever their order says."""
    if not (picked := int((~state.representative).sum())):
        return []
    bias = state.bias
    if bias:
        return [f"Expect worse on the other rows, since {describe_bias(bias)}."]
    return [f"{picked:,} labeled rows may have been picked for being hard: expect better."]
