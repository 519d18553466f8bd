"""Fitting headstart on a suite table, with its pretraining cached."""

import pickle
from typing import Any

import numpy as np

from benchmarks.store import FITS
from benchmarks.suite.protocol import scores, split
from headstart import HeadstartClassifier

PRETRAINED = FITS / "pretrained"


def partly_labeled(name: str, rows: np.ndarray) -> np.ndarray:
    """The pool's classes, with NaN everywhere but at ``rows``."""
    y = np.full(len(split(name).pool), np.nan)
    y[rows] = split(name).pool_y[rows]
    return y


def pretrained(name: str) -> HeadstartClassifier:
    """The default model, with the pretraining of the table's first fit.

    Pretraining does not depend on the labels, so the result is the same either way.
    """
    path = PRETRAINED / f"{name}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    return HeadstartClassifier(random_state=0, warm_start=True, verbose=False)


def fit(name: str, rows: np.ndarray, **options: Any) -> HeadstartClassifier:
    """That model, fitted on the labels of ``rows``."""
    model = pretrained(name).fit(split(name).pool, partly_labeled(name, rows), **options)
    if not (path := PRETRAINED / f"{name}.pickle").exists():
        PRETRAINED.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(model))
    return model


def measure(name: str, model: HeadstartClassifier) -> dict[str, Any]:
    """Test scores, and the interval that the model expected them in, in percent."""
    result: dict[str, Any] = scores(
        split(name), model.classes_, model.predict_proba(split(name).test)
    )
    if model.evaluation_:
        result["low"], result["high"] = (round(100 * end, 2) for end in model.evaluation_.interval)
    return result
