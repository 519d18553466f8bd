"""Reading the trees out of scikit-learn's fitted models."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from headstart.starts.nodes import Nodes

BOOSTED = (GradientBoostingClassifier, GradientBoostingRegressor)


@dataclass(frozen=True)
class Ensemble:
    """Trees on a model's own features, whose leaves add up to its output; see ``tree_layer``."""

    trees: list[Nodes]
    votes: bool = False
    groups: int = 1


def read_ensemble(model: Any) -> Ensemble:
    """The trees of a decision tree, a random forest, extra trees or gradient boosting."""
    if isinstance(model, BOOSTED):
        trees = [_read_tree(tree, model.learning_rate) for tree in model.estimators_.flat]
        # scikit-learn has no public name for the constant that boosting starts from.
        start = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
        halved = is_classifier(model) and model.loss == "exponential"
        return boosted(trees, start, is_classifier(model), 2.0 if halved else 1.0)
    members = getattr(model, "estimators_", [model])
    votes = is_classifier(model)
    # Votes are left undivided, so that a tie stays exact.
    return Ensemble([_read_tree(t, 1.0 if votes else 1 / len(members)) for t in members], votes)


def boosted(trees: list[Nodes], start: np.ndarray, classifies: bool, gain: float = 1.0) -> Ensemble:
    """Rounds of one tree for each entry of ``start``, which is folded into the first round."""
    groups = len(start)
    # Two classes have one score, which is the difference between their logits.
    spread = gain * np.array([-0.5, 0.5] if classifies and groups == 1 else [1.0])
    return Ensemble(
        [
            replace(tree, value=(tree.value + (start[i] if i < groups else 0)) * spread)
            for i, tree in enumerate(trees)
        ],
        groups=groups,
    )


def _read_tree(model: Any, gain: float) -> Nodes:
    tree = model.tree_
    return Nodes(
        column=tree.feature,
        threshold=tree.threshold,
        equals=np.zeros(tree.node_count, dtype=bool),
        missing_right=tree.missing_go_to_left == 0,
        left=tree.children_left,
        right=tree.children_right,
        value=tree.value[:, 0] * gain,
    )
