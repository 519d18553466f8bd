"""Cluster centers as hidden units, after Duch, Adamczak and Jankowski (1997)."""

import numpy as np

from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense
from headstart.networks.layer import run
from headstart.networks.sphere import Sphere
from headstart.starts.base import Plan, Start, check_count
from headstart.starts.clusters import Clusters
from headstart.starts.construction import labeled_features, plane_layer, refinement, tempered
from headstart.starts.heads import ridge_head
from headstart.starts.task import Task

LEARNING_RATE = 0.02
# A unit's input is this on its own rows, on average, and minus this on its nearest rival's.
MARGIN = 2.0
# A numeric target is cut into so many bands of equal size, which stand in for classes.
BANDS = 5
# Clusters nearer than this share of the sphere's radius coincide, as far as float32 can tell.
LEAST_GAP = 1e-4


class Prototypes(Start):
    """A sigmoid unit for each cluster, which fires near its center; a class adds up its units.

    Rows get one more feature that puts them on a sphere. There the nearness to a center is a
    scalar product, so that an ordinary unit with the center as its weights measures it.

    Parameters
    ----------
    clusters_per_class : found by k-means. A numeric target counts as five classes, from its low
        values to its high ones, and its output is fitted to the units by ridge regression.
    """

    regresses = True

    def __init__(self, *, clusters_per_class: int = 3) -> None:
        self.clusters_per_class = clusters_per_class

    def plan(self, task: Task) -> Plan:
        check_count("clusters_per_class", self.clusters_per_class)
        inputs, schedule = task.inputs(), refinement(task, LEARNING_RATE)
        sphere = Sphere(float(run(inputs, task.pool).norm(dim=1).max()) or 1.0)
        points = labeled_features([inputs, sphere], task)
        y, seed = _bands(task.y) if task.regression else task.y, task.seed_for("clusters")
        clusters = Clusters.fit(points, y, task.weights, self.clusters_per_class, seed)
        units = plane_layer(prototype_planes(clusters, sphere.radius))
        body = [inputs, sphere, units, Activation("logistic")]
        if task.regression:
            return Plan(Chain([*body, ridge_head(labeled_features(body, task), task)]), schedule)
        output = Dense(clusters.membership, np.zeros(task.n_outputs))
        return Plan(tempered([*body, output], task), schedule)


def prototype_planes(clusters: Clusters, radius: float) -> np.ndarray:
    """A plane (clusters, d + 1) that faces each center.

    It lies halfway between the cluster's own rows and those of the nearest cluster of another
    class, each taken on average.
    """
    lengths = np.linalg.norm(clusters.centers, axis=1, keepdims=True)
    directions = clusters.centers / np.maximum(lengths, LEAST_GAP * radius)
    nearness = directions @ clusters.centers.T
    own = nearness.diagonal()
    is_rival = (clusters.classes[:, None] != clusters.classes) & (nearness < own[:, None])
    rival = np.where(is_rival, nearness, 0).max(axis=1)
    slopes = 2 * MARGIN / np.maximum(own - rival, LEAST_GAP * radius)
    return slopes[:, None] * np.column_stack([directions, -(own + rival) / 2])


def _bands(values: np.ndarray) -> np.ndarray:
    edges = np.quantile(values, np.arange(1, BANDS) / BANDS)
    return np.unique(edges.searchsorted(values), return_inverse=True)[1]
