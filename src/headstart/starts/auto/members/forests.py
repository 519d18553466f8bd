"""Members that are trees. They stay constructed networks, since distillation blurs thresholds."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from headstart.networks.layer import Layer
from headstart.starts.auto.members.base import (
    FEW_FOLDS,
    FEWEST_FOLDS,
    MemberScores,
    as_scores,
    constructed,
    cross_validated,
    log_floored,
)
from headstart.starts.task import Task
from headstart.starts.trees.grown import ForestGrower, grow

# Trees in the final forest, and in each fold's, which only has to show the forest's worth.
TREES, FOLD_TREES = 100, 25
# With fewer labels of ordinary columns, the trees are so alike that half as many are enough.
FULL_FOREST_LABELS = 100
# A forest's leaves hold at most so many numbers, which bounds memory with many rows and classes.
LEAF_VALUES = 10_000_000
MIN_TREES = 20
# With so many of the columns to choose from, a split finds the few that matter.
COLUMN_SHARE = 0.4
# But no more than this, or a wide table takes minutes.
MAX_COLUMNS_TRIED = 50
# Boosting grows at most so many trees over all classes.
BOOSTING_ROUNDS, BOOSTED_TREES = 40, 200
# A regression tree would grow a leaf for every label. These bound its size and its cost.
REGRESSION_LEAVES, REGRESSION_ROWS = 1000, 20_000
# From so many numeric labels on, boosting takes larger trees and more of them.
MANY_LABELS = 300


def random_forest(task: Task) -> MemberScores:
    tree = partial(DecisionTreeRegressor, max_features=_column_share(task))
    few = len(task.y) < FULL_FOREST_LABELS and not task.representation.encoder.blocks
    return _class_forest(task, tree, TREES // 2 if few else TREES, bootstrap=True)


def extra_trees(task: Task) -> MemberScores:
    return _class_forest(
        task, partial(ExtraTreeRegressor, max_features="sqrt"), TREES, bootstrap=False
    )


def boosted_trees(task: Task) -> MemberScores:
    model = HistGradientBoostingClassifier(
        max_iter=min(BOOSTING_ROUNDS, BOOSTED_TREES // task.n_outputs),
        learning_rate=0.24,
        max_leaf_nodes=int(np.clip(np.sqrt(len(task.y)) / 3, 4, 31)),
        min_samples_leaf=5,
        l2_regularization=1.0,
        max_features=_column_share(task),
        early_stopping=False,
    )
    return constructed(task, partial(grow, model), FEWEST_FOLDS)


def extra_regression_trees(task: Task) -> MemberScores:
    leaves = REGRESSION_LEAVES if len(task.y) > REGRESSION_LEAVES else None
    tree = partial(ExtraTreeRegressor, max_features=0.8, max_leaf_nodes=leaves)
    sample = np.arange(len(task.y)) % (1 + len(task.y) // REGRESSION_ROWS) == 0
    return _forest(task, ForestGrower(task, tree, bootstrap=False), TREES, sample)


def boosted_regression_trees(task: Task) -> MemberScores:
    def build(part: Task) -> Layer:
        if len(task.y) < MANY_LABELS:
            model = GradientBoostingRegressor(
                n_estimators=50,
                max_leaf_nodes=4,
                min_samples_leaf=3,
                max_features=0.5,
                subsample=0.7 if len(part.y) > 1 else 1.0,
            )
            return grow(model, part)
        model = HistGradientBoostingRegressor(
            max_iter=200,
            max_leaf_nodes=int(np.clip(len(part.y) // 100, 6, 31)),
            min_samples_leaf=5,
            max_features=0.5,
            learning_rate=0.06,
            early_stopping=False,
        )
        return grow(model, part)

    return constructed(task, build, FEW_FOLDS)


def _column_share(task: Task) -> float:
    return min(COLUMN_SHARE, MAX_COLUMNS_TRIED / task.representation.geometry.inputs.width)


def _class_forest(
    task: Task, tree: Callable[..., Any], size: int, *, bootstrap: bool
) -> MemberScores:
    leaves = LEAF_VALUES // task.n_outputs
    most = max(MIN_TREES, leaves // len(task.y))
    if leaves // most < len(task.y):
        tree = partial(tree, max_leaf_nodes=leaves // most)
    grower = ForestGrower(task, tree, bootstrap=bootstrap)
    return _forest(task, grower, min(size, most), np.ones(len(task.y), dtype=bool))


def _forest(task: Task, grower: ForestGrower, size: int, used: np.ndarray) -> MemberScores:
    """``used`` marks the labeled rows that trees may be grown on."""
    scores = np.asarray if task.regression else log_floored
    final = cache(lambda: grower.grow(size, used))

    def fold(held: np.ndarray) -> np.ndarray:
        return scores(
            grower.predict_labeled(grower.grow(min(FOLD_TREES, size), used & ~held), held)
        )

    return MemberScores(
        cross_validated(task, FEW_FOLDS, fold),
        lambda at: scores(final().predict(task.representation.rows[at])),
        lambda: as_scores(final().layer(), task),
    )
