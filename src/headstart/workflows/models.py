"""Fitting a model to a table, and its predictions as columns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from headstart.estimators import HeadstartClassifier, HeadstartRegressor
from headstart.networks.runtime import choose_device
from headstart.starts.base import check_choice
from headstart.starts.names import STARTS
from headstart.workflows.added import Added
from headstart.workflows.options import Fitting
from headstart.workflows.table import Table

Model = HeadstartClassifier | HeadstartRegressor

# Folds behind the estimate of a start that has none of its own.
FOLDS = 5
# A confidence of 1 is kept for her own labels.
MOST_CONFIDENT = 0.999


def check_fitting(fitting: Fitting) -> None:
    """Refuse a wrong option before the file is read."""
    check_choice("--start", fitting.start, list(STARTS))
    choose_device(fitting.device)


def new_model(table: Table, fitting: Fitting) -> Model:
    options: dict[str, Any] = {
        "cv": None if fitting.start == "auto" else FOLDS,
        "device": fitting.device,
        "random_state": fitting.seed,
        "verbose": fitting.verbose,
    }
    if not table.labels.numeric:
        return HeadstartClassifier(fitting.start, class_weight=fitting.class_weight, **options)
    if fitting.class_weight:
        raise ValueError(
            f"--class-weight is for classes, and {table.target!r} is predicted as a number."
        )
    return HeadstartRegressor(fitting.start, **options)


def fit_model(table: Table, fitting: Fitting, representative: pd.Index) -> Model:
    """A model whose `evaluation_` rests on these rows, or if there are none, on all."""
    mask = table.X.index.isin(representative) if len(representative) else None
    y = table.y.rename(table.target)
    return new_model(table, fitting).fit(table.X, y, groups=table.groups, representative=mask)


def predicted_columns(model: Model, X: pd.DataFrame, added: Added) -> pd.DataFrame:
    """The prediction with its confidence, or for a numeric target with its 90% interval."""
    if isinstance(model, HeadstartClassifier):
        probabilities = model.predict_proba(X).astype(np.float64)
        confidence = probabilities.max(axis=1).round(3).clip(max=MOST_CONFIDENT)
        classes = model.classes_[probabilities.argmax(axis=1)]
        return pd.DataFrame({added.predicted: classes, added.confidence: confidence}, X.index)
    frame = pd.DataFrame({added.predicted: model.predict(X)}, X.index)
    if model.evaluation_ is None:
        return frame.assign(**{added.low: np.nan, added.high: np.nan})
    frame[[added.low, added.high]] = model.predict_interval(X)
    margin = model.evaluation_.margin
    # Digits beyond a thousandth of the interval are noise.
    return frame.round(3 - math.floor(math.log10(margin))) if margin > 0 else frame
