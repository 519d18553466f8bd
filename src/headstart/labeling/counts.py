"""How many unlabeled rows each class has."""

import numpy as np
import pandas as pd

from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample, apportion, estimate_counts
from headstart.labeling.state import LabelState

# What a held-out row is worth beside a fresh one, since the model has learned from the others.
WORTH = 0.6


def unlabeled_counts(
    state: LabelState, rows: int, checked: tuple[np.ndarray, Sample] | None = None
) -> pd.DataFrame:
    """For so many ``rows``, of which the state's unlabeled ones are a sample.

    ``checked`` are those rows' probabilities and an audit of them, in place of the state's model
    and labels. Without random labels to check the model by, any count is possible.
    """
    probabilities, sample = checked or (
        calibrated(state, state.probabilities[~state.labeled]),
        random_sample(state),
    )
    if sample is None:
        likely = apportion(probabilities.sum(axis=0, dtype=np.float64), rows)
        low, high = np.zeros_like(likely), np.full_like(likely, rows)
    else:
        found = estimate_counts(probabilities, sample)
        likely = apportion(found[:, 0], rows)
        low, high = (found[:, 1:].T * rows / max(len(probabilities), 1)).round().astype(np.int64)
    columns = {"count": likely, "low": np.minimum(low, likely), "high": np.maximum(high, likely)}
    return pd.DataFrame(columns, pd.Index(state.classes, name="class"))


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
    classes = pd.Index(state.classes).get_indexer(state.values[counted])
    return Sample(np.nan_to_num(probabilities), classes, weights)
