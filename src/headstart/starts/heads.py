"""Output layers that are constructed on given features, not trained."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from headstart.networks.dense import Dense
from headstart.starts.task import Task

MAX_ITERATIONS = 500
# Ridge penalties, in units of the features' total variance; leave-one-out picks one.
RIDGE_PENALTIES = np.logspace(-4, 2, 13)


def logistic_head(features: np.ndarray, task: Task, C: float = 1.0) -> Dense:
    """scikit-learn's logistic regression on ``features`` (labeled rows, width), as a layer."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the last iterate serves as well
        warnings.filterwarnings("ignore", "The number of unique classes")  # few labels a class
        model = LogisticRegression(C=C, max_iter=MAX_ITERATIONS)
        model.fit(features.astype(np.float64), task.y, sample_weight=task.weights)
    if task.n_outputs > 2:
        return Dense(model.coef_, model.intercept_)
    halves = np.array([-0.5, 0.5])
    return Dense(halves[:, None] * model.coef_, halves * model.intercept_)


def ridge_head(features: np.ndarray, task: Task) -> Dense:
    """Ridge regression on ``features`` (labeled rows, width), as a layer."""
    features = features.astype(np.float64)
    if len(features) < 2:
        return Dense(np.zeros((1, features.shape[1])), task.y)
    penalties = RIDGE_PENALTIES * (features.var(axis=0).sum() or 1)
    model = RidgeCV(penalties).fit(features, task.y, sample_weight=task.weights)
    return Dense(model.coef_[None], [model.intercept_])
