"""The tools that headstart is measured against."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from benchmarks.suite.protocol import Split

PEERS: dict[str, Callable[[int], Any]] = {
    "CatBoost": lambda seed: import_module("catboost").CatBoostClassifier(
        random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False
    ),
    "extra trees": lambda seed: ExtraTreesClassifier(200, random_state=seed),
    "random forest": lambda seed: RandomForestClassifier(200, random_state=seed),
    "logistic regression": lambda seed: LogisticRegression(max_iter=500),
    "self-training": lambda seed: SelfTrainingClassifier(LogisticRegression(max_iter=500)),
    "scikit-learn's MLP": lambda seed: MLPClassifier(max_iter=300, random_state=seed),
    "label spreading": lambda seed: LabelSpreading("knn", n_neighbors=10, alpha=0.9),
    "RealMLP-TD": lambda seed: import_module("pytabkit").RealMLP_TD_Classifier(
        random_state=seed, n_threads=1, device="cpu", verbosity=0
    ),
}
if find_spec("tabpfn"):
    PEERS["TabPFN"] = lambda seed: import_module("tabpfn").TabPFNClassifier(random_state=seed)
if find_spec("tabicl"):
    PEERS["TabICL"] = lambda seed: import_module("tabicl").TabICLClassifier(random_state=seed)

SEMI_SUPERVISED = ("self-training", "label spreading")


def standard_inputs() -> ColumnTransformer:
    """Median-filled, standardized numbers and one-hot categories."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("categories", one_hot, make_column_selector(dtype_exclude="number")),
        ]
    )


def catboost_inputs(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The raw table, and its text columns, in which CatBoost allows no missing value."""
    text = list(table.select_dtypes(exclude="number"))
    return table.fillna(dict.fromkeys(text, "missing")), text


def run_peer(name: str, data: Split, rows: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Fit on the labels of ``rows``; return the classes seen and their test probabilities."""
    model, y = PEERS[name](seed), data.pool_y[rows]
    if name == "CatBoost":
        (pool, text), (test, _) = catboost_inputs(data.pool), catboost_inputs(data.test)
        model.fit(pool.iloc[rows], y, cat_features=text)
        return model.classes_, model.predict_proba(test)
    inputs = standard_inputs()
    pool, test = inputs.fit_transform(data.pool), inputs.transform(data.test)
    if name in SEMI_SUPERVISED:
        marked = np.full(len(pool), -1)
        marked[rows] = y
        model.fit(pool, marked)
    else:
        model.fit(pool[rows], y)
    return model.classes_, model.predict_proba(test)
