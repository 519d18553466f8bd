"""How many rows each class has."""

import numpy as np
import pandas as pd

from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample, apportion, estimate_counts
from headstart.labeling.state import LabelState

# What a held-out row is worth beside a fresh one, since the model has learned from the others.
WORTH = 0.6


def class_counts(state: LabelState) -> pd.DataFrame:
    counts = unlabeled_counts(state)
    return counts.add(
        pd.Series(state.values).value_counts().reindex(counts.index, fill_value=0), axis=0
    )


def unlabeled_counts(state: LabelState) -> pd.DataFrame:
    """Without representative labels to check the model by, any count is possible."""
    probabilities = calibrated(state, state.probabilities[~state.labeled])
    rows, sample = len(probabilities), random_sample(state)
    if sample is None:
        guess = apportion(probabilities.sum(axis=0, dtype=np.float64), rows)
        found = np.column_stack([guess, np.zeros_like(guess), np.full_like(guess, rows)])
    else:
        found = estimate_counts(probabilities, sample)
    return pd.DataFrame(found, pd.Index(state.classes, name="class"), ["count", "low", "high"])


def calibrated(state: LabelState, probabilities: np.ndarray) -> np.ndarray:
    """Probabilities (rows, classes) without the favor that her class weights give."""
    if state.task is None or state.task.class_weights is None:
        return probabilities
    unweighted = probabilities / _by_class(state, state.task.class_weights, 1).clip(1e-12)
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
    probabilities = calibrated(state, _by_class(state, held_out.predictions[counted], 0))
    classes = pd.Index(state.classes).get_indexer(state.values[counted])
    return Sample(np.nan_to_num(probabilities), classes, weights)


def _by_class(state: LabelState, values: np.ndarray, otherwise: float) -> np.ndarray:
    """From a last axis over the model's classes to one that also has those it does not know."""
    assert state.task is not None
    found = np.full((*values.shape[:-1], len(state.classes)), float(otherwise))
    found[..., pd.Index(state.classes).get_indexer(state.task.classes)] = values
    return found
