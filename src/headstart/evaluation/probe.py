"""A quick model for comparing labeled rows with the others. It needs no pretraining."""

import numpy as np

from headstart.representation.distances import distances

# The labeled rows and the others that a comparison samples, which keeps it to milliseconds.
LABELED_ROWS, OTHER_ROWS = 300, 600
# A heavy penalty: smooth scores tell two samples apart better than accurate ones do.
PENALTY = 3.0


def probe_scores(
    points: np.ndarray, targets: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge regression of ``targets`` (n, k) on float32 ``points`` (n, features).

    It gives the leave-one-out scores of the points, and the scores of the ``others``. Features
    are weighted by their correlation with the targets.
    """
    standardized = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-9)
    deviations = np.sqrt((points.var(axis=0) + others.var(axis=0)) / 2) + 1e-6
    correlations = standardized.T @ points / len(points) / deviations
    gains = np.sqrt(np.mean(correlations**2, axis=0) + 1 / len(points)).astype(np.float32)
    points, others = points * gains, others * gains
    squares = distances(points, points).astype(np.float64) ** 2
    width = float(squares.mean()) or 1.0
    inverse = np.linalg.inv(np.exp(-squares / width) + 1 + PENALTY * np.eye(len(points)))
    coefficients = inverse @ targets
    kernel = np.exp(-(distances(others, points) ** 2) / width) + 1
    return targets - coefficients / inverse.diagonal()[:, None], kernel @ coefficients


def independent_sample(groups: np.ndarray, seed: int) -> np.ndarray:
    """Positions among the labeled rows, in random order, with at most one of each group."""
    order = np.random.default_rng(seed).permutation(len(groups))
    return order[np.sort(np.unique(groups[order], return_index=True)[1])][:LABELED_ROWS]
