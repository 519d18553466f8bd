"""How well a row's tags match the true ones: their F1 score, which for one tag each is accuracy."""

import numpy as np

from headstart.evaluation.accuracy import Outcomes, Unlabeled, expected_accuracy
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.held_out import MIN_HELD_OUT, HeldOut
from headstart.evaluation.targets import Targets

# A tag's threshold is so much its own, and for the rest that of all tags, which is less noisy.
OWN_SHARE = 0.4
LEAST_THRESHOLD, ROUNDS = 0.05, 6
# Of the commonest sets of tags, so many are tried as the one answer for every row.
BASELINES = 10


def row_scores(true: np.ndarray, given: np.ndarray) -> np.ndarray:
    """From two masks (rows, tags). Two rows without any tag match."""
    sizes = true.sum(axis=-1) + given.sum(axis=-1)
    return np.where(sizes > 0, 2 * (true & given).sum(axis=-1) / sizes.clip(1), 1)


def expected_scores(probabilities: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Nearly those of the mask ``given``, if a row's tags are independent."""
    sizes, others = given.sum(axis=1), probabilities.sum(axis=1, keepdims=True) - probabilities
    hits = (given * 2 * probabilities / (sizes[:, None] + 1 + others)).sum(axis=1)
    return np.where(sizes > 0, hits, np.prod(1 - probabilities, axis=1)).clip(0, 1)


def thresholds(probabilities: np.ndarray) -> np.ndarray:
    """(tags,) The best threshold is half the F1 score that it gives (Lipton and others, 2014)."""

    def settled(axis: int | None) -> np.ndarray:
        found = np.array(0.3)
        for _ in range(ROUNDS):
            given = probabilities > found
            sizes = given.sum(axis) + probabilities.sum(axis)
            found = np.maximum((probabilities * given).sum(axis) / (sizes + 1e-9), LEAST_THRESHOLD)
        return found

    return settled(None) ** (1 - OWN_SHARE) * settled(0) ** OWN_SHARE


def evaluate_tags(
    held_out: HeldOut, targets: Targets, eligible: np.ndarray, cuts: np.ndarray, sampled: np.ndarray
) -> Evaluation | None:
    """Its accuracy is the rows' mean score. ``cuts`` are the thresholds, and ``sampled`` the
    probabilities of unlabeled rows.
    """
    assert targets.tags is not None and targets.classes is not None
    if (counted := eligible & ~np.isnan(held_out.predictions[:, 0])).sum() < MIN_HELD_OUT:
        return None
    true, probabilities = targets.tags[counted], held_out.predictions[counted]
    given, count = probabilities > cuts, len(true)
    confidence = expected_scores(probabilities, given)
    outcomes = Outcomes(row_scores(true, given), confidence, np.zeros(count, bool), np.ones(count))
    sure = expected_scores(sampled, sampled > cuts)
    unlabeled = Unlabeled(len(sampled), np.zeros(len(sampled), bool), sure)
    accuracy, interval = expected_accuracy(outcomes, unlabeled, len(targets.y), 1)
    sets, sizes = np.unique(true, axis=0, return_counts=True)
    baseline = max(row_scores(true, x).mean() for x in sets[np.argsort(-sizes)[:BASELINES]])
    columns = zip(targets.classes.tolist(), true.T, given.T, strict=True)
    recall = {tag: float(found[has].mean()) for tag, has, found in columns if has.any()}
    return Evaluation(
        interval, accuracy, float(baseline), recall, (), {}, count, held_out.predictions
    )
