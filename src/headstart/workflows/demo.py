"""`headstart demo`: hide most labels of two tables that need no download, and get them back."""

from dataclasses import dataclass, replace
from importlib import import_module
from inspect import cleandoc, isfunction
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from headstart.labeling.insight import standardized_rows
from headstart.labeling.session import Session
from headstart.workflows.options import Fitting
from headstart.workflows.peers import peers
from headstart.workflows.sessions import check_fitting, session_options
from headstart.workflows.summary import estimate_of

LABELS = 50
# The parts of SciPy whose functions are sorted by their descriptions, and what is read of each.
SUBPACKAGES = ("linalg", "ndimage", "optimize", "signal", "special", "stats")
DESCRIPTION_WORDS = 60
# As in the benchmarks. scikit-learn's default penalty is far too strong for TF-IDF.
TF_IDF_C = 100


@dataclass(frozen=True)
class Demo:
    """Its fields are the keys of ``--json``."""

    table: str
    rows: int
    labeled: int
    estimate: dict[str, Any] | None
    accuracy: dict[str, float]
    """Of each model, on the rows whose labels were hidden."""
    text: "Demo | None" = None
    """The same for a table with text."""


def demo(fitting: Fitting) -> Demo:
    check_fitting(fitting)
    return replace(_digits(fitting), text=_descriptions(fitting))


def _digits(fitting: Fitting) -> Demo:
    X, truth = load_digits(return_X_y=True, as_frame=True)
    y, options = _hiding(truth, fitting.seed), session_options(fitting)
    session, shown = Session(X, y, **options), y.notna()
    options |= {"start": "he", "cv": None}
    at_random = Session(X, y, **options)
    points = standardized_rows(session._job.state, np.arange(len(X)))
    logistic = peers(fitting.seed)["logistic regression"].fit(points[shown], truth[shown])
    others = {
        "a network from a random start": at_random.predict(),
        "logistic regression": logistic.predict(points),
    }
    return _scored("scikit-learn's handwritten digits", session, truth, others)


def _descriptions(fitting: Fitting) -> Demo:
    """With n-grams alone, so that nothing is downloaded whatever is installed."""
    texts = {
        " ".join(cleandoc(item.__doc__).split()[:DESCRIPTION_WORDS]): name
        for name in SUBPACKAGES
        for item in vars(import_module(f"scipy.{name}")).values()
        if (isfunction(item) or isinstance(item, np.ufunc)) and item.__doc__
    }
    X, truth = pd.DataFrame({"description": list(texts)}), pd.Series(texts.values())
    y = _hiding(truth, fitting.seed)
    session, shown = Session(X, y, text_encoder="ngrams", **session_options(fitting)), y.notna()
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    logistic = LogisticRegression(C=TF_IDF_C).fit(words[shown.to_numpy()], truth[shown])
    others = {"TF-IDF and logistic regression": logistic.predict(words)}
    return _scored("SciPy's descriptions of its functions, by subpackage", session, truth, others)


def _hiding(truth: pd.Series, seed: int) -> pd.Series:
    shown = train_test_split(truth, train_size=LABELS, stratify=truth, random_state=seed)[0]
    return shown.reindex(truth.index)


def _scored(table: str, session: Session, truth: pd.Series, others: dict[str, np.ndarray]) -> Demo:
    hidden = truth.index.difference(session.labels.index)
    accuracy = {
        name: float(np.mean(found[hidden] == truth[hidden]))
        for name, found in ({"headstart": session.predict()} | others).items()
    }
    return Demo(table, len(truth), LABELS, estimate_of(session.evaluation), accuracy)
