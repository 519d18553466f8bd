"""How many rows each class has."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from headstart.encoding.tags import parent_of
from headstart.errors import InputError
from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample, apportion, drawn_counts, estimate_counts
from headstart.labeling.state import LabelState

# What a held-out row is worth beside a fresh one, since the model has learned from the others.
WORTH = 0.6
# With more groups, none has the random labels to be counted by.
MOST_GROUPS = 200


class Tally(NamedTuple):
    """What counts are made from. Positions are those of a state.

    Attributes
    ----------
    known : the labeled positions whose labels are taken as they are.
    probabilities : (other positions, classes) in rising order.
    sample : checks those, at the positions ``sampled``. Without one, any count is possible.
    """

    known: np.ndarray
    probabilities: np.ndarray
    sample: Sample | None
    sampled: np.ndarray
    estimate: Callable[..., np.ndarray] = estimate_counts

    @property
    def drawn(self) -> int:
        return len(self.sampled)


def class_counts(
    state: LabelState, tally: Tally, among: np.ndarray, rows: int, *, parents: bool, unlabeled: bool
) -> pd.DataFrame:
    """Of so many ``rows`` of a table, of which the state holds those in the mask ``among``."""
    known = tally.known[among[tally.known]]
    names, probabilities = gathered(state, tally.probabilities, parents)
    probabilities, rows = probabilities[np.delete(among, tally.known)], rows - len(known)
    scale = rows / max(len(probabilities), 1)
    if tally.sample is None or not len(probabilities):
        sizes = probabilities.sum(axis=0, dtype=np.float64)
        low, high = np.zeros(len(names), np.int64), np.full(len(names), rows)
    else:
        own = among[tally.sampled]
        held_out, outputs = (gathered(state, x[own], parents)[1] for x in tally.sample[:2])
        sample = Sample(held_out, outputs, tally.sample.weights[own])
        found = tally.estimate(probabilities, sample, exclusive=not state.has_tags)
        sizes, (low, high) = found[:, 0], (found[:, 1:].T * scale).round().astype(np.int64)
    likely = (sizes * scale).round().astype(np.int64) if state.has_tags else apportion(sizes, rows)
    columns = {"count": likely, "low": np.minimum(low, likely), "high": np.maximum(high, likely)}
    labels = 1 * state.outputs(state.values[np.isin(state.positions, known)])
    labeled = gathered(state, labels, parents)[1].sum(axis=0).astype(np.int64)
    return pd.DataFrame(columns, names).add(0 if unlabeled else labeled, axis=0)


def as_groups(values: pd.Series) -> pd.Series:
    """Dates go by month."""
    groups = values.dt.strftime("%Y-%m") if is_datetime64_any_dtype(values) else values
    if groups.nunique() > MOST_GROUPS:
        raise InputError(
            f"{groups.name!r} has {groups.nunique():,} different values, and classes are counted "
            f"for at most {MOST_GROUPS}. Choose a column such as a date or a region."
        )
    return groups


def gathered(state: LabelState, values: np.ndarray, parents: bool) -> tuple[pd.Index, np.ndarray]:
    """The classes and these probabilities (rows, classes), or else those of the ``parents``.

    A class that has no parent stands for itself.
    """
    if not parents:
        return pd.Index(state.classes, name="class"), values
    codes, names = pd.factorize(pd.Index([parent_of(x) or x for x in state.classes.tolist()]))
    children = [values[:, codes == i] for i in range(len(names))]
    found = [1 - np.prod(1 - x, axis=1) if state.has_tags else x.sum(axis=1) for x in children]
    return names.rename("class"), np.array(found).reshape(len(names), len(values)).T


def own_confidence(state: LabelState, probabilities: np.ndarray) -> np.ndarray:
    """Of the answers that these probabilities (rows, classes) give."""
    return state.chances(calibrated(state, probabilities), state.decide(probabilities))


def spread_over_classes(chosen: np.ndarray, confidence: np.ndarray, classes: int) -> np.ndarray:
    """Probabilities (rows, classes) from each row's answer and its confidence alone."""
    shares = np.bincount(chosen, minlength=classes) + 1.0
    others = np.where(np.eye(classes, dtype=bool), 0, shares)
    others /= others.sum(axis=1, keepdims=True).clip(1e-12)
    probabilities = others[chosen] * (1 - confidence[:, None])
    probabilities[np.arange(len(chosen)), chosen] = confidence
    return probabilities


def calibrated(state: LabelState, probabilities: np.ndarray) -> np.ndarray:
    """Probabilities (rows, classes) without the favor that her class weights give."""
    if state.task is None or state.task.class_weights is None:
        return probabilities
    unweighted = probabilities / state.by_class(state.task.class_weights, 1).clip(1e-12)
    return unweighted / unweighted.sum(axis=1, keepdims=True)


def drawn_tally(state: LabelState, read: np.ndarray, drawn: np.ndarray) -> Tally:
    """From rows that were ``drawn`` for the purpose. A label that nobody has read is a guess."""
    found = calibrated(state, state.unseen_probabilities)
    labels = state.values[np.searchsorted(state.positions, drawn)]
    sample = Sample(found[drawn], 1.0 * state.outputs(labels), np.ones(len(drawn)))
    return Tally(read, np.delete(found, read, axis=0), sample, drawn, drawn_counts)


def representative_tally(state: LabelState) -> Tally:
    """From the representative labels with their held-out probabilities, if they are enough."""
    others = calibrated(state, state.probabilities[~state.labeled])
    unchecked = Tally(state.positions, others, None, state.positions[:0])
    if state.task is None or (held_out := state.own_held_out) is None:
        return unchecked
    task = state.task
    # A row that is alone in its class cannot be held out, and would have been given another.
    counted = state.representative & (~np.isnan(held_out.predictions[:, 0]) | state.alone_in_class)
    if counted.sum() < MIN_HELD_OUT:
        return unchecked
    y, weights = task.y[counted], np.full(counted.sum(), WORTH)
    if held_out.shares is not None:
        weights = held_out.shares[y] / np.bincount(y)[y]
        # Such labels show the shares only through the model, and as far as it beats chance.
        right = np.mean(held_out.predictions[counted].argmax(axis=1) == y)
        informedness = max(right - 1 / task.n_outputs, 0) / (1 - 1 / task.n_outputs)
        weights *= WORTH * informedness**2 * weights.sum() / (weights @ weights)
    probabilities = calibrated(state, state.by_class(held_out.predictions[counted], 0))
    outputs = 1.0 * state.outputs(state.values[counted])
    sample = Sample(np.nan_to_num(probabilities), outputs, weights)
    return Tally(state.positions, others, sample, state.positions[counted])
