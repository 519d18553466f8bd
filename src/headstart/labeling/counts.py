"""How many unlabeled rows each class has."""

import numpy as np
import pandas as pd

from headstart.encoding.tags import parent_of
from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample, apportion, estimate_counts
from headstart.labeling.state import LabelState

# What a held-out row is worth beside a fresh one, since the model has learned from the others.
WORTH = 0.6


def unlabeled_counts(
    state: LabelState,
    rows: int,
    checked: tuple[np.ndarray, Sample] | None = None,
    parents: bool = False,
) -> pd.DataFrame:
    """For so many ``rows``, of which the state's unlabeled ones are a sample.

    ``checked`` are those rows' probabilities and an audit of them, in place of the state's model
    and labels. Without random labels to check the model by, any count is possible.
    """
    probabilities, sample = checked or (
        calibrated(state, state.probabilities[~state.labeled]),
        random_sample(state),
    )
    names, probabilities = gathered(state, probabilities, parents)
    scale = rows / max(len(probabilities), 1)
    if sample is None:
        sizes = probabilities.sum(axis=0, dtype=np.float64)
        low, high = np.zeros(len(names), np.int64), np.full(len(names), rows)
    else:
        held_out, outputs = (gathered(state, x, parents)[1] for x in sample[:2])
        sample = Sample(held_out, outputs, sample.weights)
        found = estimate_counts(probabilities, sample, exclusive=not state.has_tags)
        sizes, (low, high) = found[:, 0], (found[:, 1:].T * scale).round().astype(np.int64)
    likely = (sizes * scale).round().astype(np.int64) if state.has_tags else apportion(sizes, rows)
    columns = {"count": likely, "low": np.minimum(low, likely), "high": np.maximum(high, likely)}
    return pd.DataFrame(columns, names)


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


def random_sample(state: LabelState) -> Sample | None:
    """The representative labels with their held-out probabilities, if they are enough."""
    if state.task is None or (held_out := state.scorer.held_out) is None:
        return None
    task = state.task
    # A row that is alone in its class cannot be held out, and would have been given another.
    counted = state.representative & (~np.isnan(held_out.predictions[:, 0]) | task.alone_in_class)
    if counted.sum() < MIN_HELD_OUT:
        return None
    y, weights = task.y[counted], np.full(counted.sum(), WORTH)
    if held_out.shares is not None:
        weights = held_out.shares[y] / np.bincount(y)[y]
        # Such labels show the shares only through the model, and as far as it beats chance.
        right = np.mean(held_out.predictions[counted].argmax(axis=1) == y)
        informedness = max(right - 1 / task.n_outputs, 0) / (1 - 1 / task.n_outputs)
        weights *= WORTH * informedness**2 * weights.sum() / (weights @ weights)
    probabilities = calibrated(state, state.by_class(held_out.predictions[counted], 0))
    return Sample(np.nan_to_num(probabilities), 1.0 * state.outputs(state.values[counted]), weights)
