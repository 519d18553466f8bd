"""Rows to label that are unlike each other and typical of many others."""

import numpy as np
from sklearn.metrics import euclidean_distances

from headstart.networks.layer import Layer, run

# The choice is made within a sample of so many rows, whose distances are all held at once.
SAMPLE_ROWS = 1500
# Each pick costs a pass over those distances, and after so many a random row is nearly as good.
MAX_PICKS = 200


def varied_rows(
    features: Layer, rows: np.ndarray, candidates: np.ndarray, known: np.ndarray, n: int
) -> np.ndarray:
    """Up to ``n`` of the positions ``candidates``, which come in random order, the best first.

    Each pick is the row that most shortens the distances from all candidates to their nearest
    picked or ``known`` row, measured on ``features`` (greedy facility location).
    """
    sample = candidates[:SAMPLE_ROWS]
    if not len(sample):
        return sample
    points = run(features, rows[sample]).numpy()
    distances = euclidean_distances(points)
    nearest = np.full(len(sample), distances.max())
    if len(known):
        landmarks = run(features, rows[known[:SAMPLE_ROWS]]).numpy()
        nearest = euclidean_distances(points, landmarks).min(axis=1)
    picks: list[int] = []
    for _ in range(min(n, len(sample), MAX_PICKS)):
        remaining = np.minimum(distances, nearest).sum(axis=1)
        remaining[picks] = np.inf
        picks.append(int(remaining.argmin()))
        nearest = np.minimum(nearest, distances[picks[-1]])
    return np.concatenate([sample[picks], np.delete(candidates, picks)])[:n]
