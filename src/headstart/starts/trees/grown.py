"""Growing scikit-learn's trees on a task, and turning them into a layer on raw rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone

from headstart.networks.trees import Trees
from headstart.starts.task import Task
from headstart.starts.trees.ensembles import read_ensemble, read_tree
from headstart.starts.trees.nodes import tree_layer
from headstart.starts.trees.stand_ins import Feature, feature_matrix, on_raw_rows, tree_features

# A split costs time for each output. With more classes than this, a tree is grown on so many random
# sums of them, which keep the distances between classes (Joly, Geurts and Wehenkel, 2014).
MANY_CLASSES, PROJECTED = 32, 8


def grow(estimator: Any, task: Task) -> Trees:
    """Fit a copy of ``estimator`` on the labeled rows, as a layer to logits or values.

    It is an unfitted decision tree, random forest, extra trees or gradient boosting, and is
    seeded from the task unless it has a seed.
    """
    features = tree_features(task)
    matrix = feature_matrix(features, task.rows)
    model = clone(estimator)
    if model.random_state is None:
        model.set_params(random_state=task.seed_for("trees"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # few labels a class
        # Equal weights are left out, since a forest draws its rows more slowly with any.
        model.fit(matrix, task.y, sample_weight=task.weights if np.ptp(task.weights) else None)
    ensemble = read_ensemble(model)
    trees = on_raw_rows(ensemble.trees, features)
    return tree_layer(trees, task, votes=ensemble.votes, groups=ensemble.groups)


@dataclass(frozen=True)
class GrownForest:
    """Regression trees on a task's ``outputs``, which for classes split as by Gini's impurity.

    ``values`` are each tree's (nodes, outputs).
    """

    trees: list[Any]
    values: list[np.ndarray]
    features: list[Feature]
    task: Task

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The mean of the leaves (rows, outputs), several times sooner than by the layer."""
        return self.mean_leaf(feature_matrix(self.features, rows))

    def mean_leaf(self, matrix: np.ndarray) -> np.ndarray:
        matrix, total = np.ascontiguousarray(matrix), np.zeros((len(matrix), self.task.n_outputs))
        for tree, values in zip(self.trees, self.values, strict=True):
            total += values.take(tree.tree_.apply(matrix), axis=0)
        return total / len(self.trees)

    def layer(self) -> Trees:
        """From raw rows to those values, or to the logarithm of a multiple of those shares."""
        votes = not self.task.regression
        gain = 1.0 if votes else 1 / len(self.trees)
        pairs = zip(self.trees, self.values, strict=True)
        trees = [replace(read_tree(tree, gain), value=gain * values) for tree, values in pairs]
        return tree_layer(on_raw_rows(trees, self.features), self.task, votes=votes)


class ForestGrower:
    """Grows forests on parts of a task's labeled rows, tree by tree.

    With a few dozen labels, scikit-learn's own forests spend nine tenths of their time on copying
    and checking each tree's options.
    """

    def __init__(self, task: Task, tree: Callable[..., Any], *, bootstrap: bool) -> None:
        self._task, self._tree, self._bootstrap = task, tree, bootstrap
        self._features = tree_features(task)
        self._matrix = feature_matrix(self._features, task.rows)
        self._outputs = np.ascontiguousarray(task.outputs, dtype=np.float64)

    def grow(self, size: int, used: np.ndarray) -> GrownForest:
        """``size`` trees on the labeled rows of the mask ``used``."""
        random, rows = np.random.RandomState(self._task.seed_for("trees")), np.flatnonzero(used)
        trees, values = [self._tree(random_state=random) for _ in range(size)], []
        with config_context(skip_parameter_validation=True):
            for tree in trees:
                drawn = rows[random.randint(len(rows), size=len(rows))] if self._bootstrap else rows
                weights = self._task.weights * np.bincount(drawn, minlength=len(used))
                values.append(self._fit(tree, weights, random))
        return GrownForest(trees, values, self._features, self._task)

    def predict_labeled(self, forest: GrownForest, rows: np.ndarray) -> np.ndarray:
        """What one of its forests predicts for the labeled rows of the mask ``rows``."""
        return forest.mean_leaf(self._matrix[rows])

    def _fit(self, tree: Any, weights: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        """Gives the values (nodes, outputs) of its leaves."""
        classes, y = self._task.n_outputs, self._task.y
        if classes <= MANY_CLASSES:
            tree.fit(self._matrix, self._outputs, weights, check_input=False)
            return tree.tree_.value[:, :, 0]
        # Whole numbers, so that a leaf of one class has no impurity even after rounding.
        codes = random.randint(-8, 9, (classes, PROJECTED)).astype(np.float64)
        tree.fit(self._matrix, codes[y], weights, check_input=False)
        leaves = tree.tree_.apply(np.ascontiguousarray(self._matrix))
        shares = weights / tree.tree_.weighted_n_node_samples[leaves]
        shape = tree.tree_.node_count, classes
        return sparse.coo_array((shares, (leaves, y)), shape, np.float32).toarray()
