"""Which rows to label next."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from headstart.encoding import Column
from headstart.networks.layer import Layer, run
from headstart.networks.scaling import fit_inputs
from headstart.starts.base import check_count
from headstart.starts.fitting import predictions

# The share of suggestions drawn at random, which keeps the estimate of accuracy honest.
RANDOM_SHARE = 0.2
# Suggestions come from a sample of so many unlabeled rows.
CANDIDATES = 5000


class Suggestion(NamedTuple):
    position: int
    reason: Literal["uncertain", "unfamiliar", "random"]


def suggest_rows(
    network: Layer,
    columns: Sequence[Column],
    rows: np.ndarray,
    labeled: np.ndarray,
    n: int,
    seed: int,
) -> list[Suggestion]:
    """Up to ``n`` unlabeled rows: uncertain, unlike each other and typical of many others."""
    check_count("n", n, 0)
    rng = np.random.default_rng([seed, int(labeled.sum())])
    order = rng.permutation(np.flatnonzero(~labeled))
    drawn = round(RANDOM_SHARE * n)
    random, candidates = order[:drawn], order[drawn : drawn + CANDIDATES]
    chosen: list[int] = []
    if len(candidates) and n > drawn:
        inputs = fit_inputs(rows[candidates], [len(column.categories) for column in columns])
        features = run(inputs, rows[candidates]).numpy()
        top = np.sort(predictions(network, rows[candidates], regression=False), axis=1)
        doubt = 1.001 - (top[:, -1] - top[:, -2])
        clusters = min(n - drawn, len(np.unique(features, axis=0)))
        means = KMeans(clusters, random_state=seed).fit(features, sample_weight=doubt**4)
        nearest = pairwise_distances_argmin(means.cluster_centers_, features)
        chosen = list(dict.fromkeys([*candidates[nearest], *candidates]))[: n - drawn]
    return [Suggestion(int(position), "uncertain") for position in chosen] + [
        Suggestion(int(position), "random") for position in random
    ]
