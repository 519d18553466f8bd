"""Fitting and scoring headstart on a table with text or pictures."""

from typing import Any

import numpy as np

from benchmarks.processes import timed
from benchmarks.text.protocol import labeled_rows, macro_f1, scores
from benchmarks.text.tables import IMAGE_TABLES, split
from headstart import HeadstartClassifier, Session, starts

DEFAULT = "headstart"
NGRAMS = "headstart, n-grams only"
VARIANTS: dict[str, dict[str, Any]] = {DEFAULT: {}, NGRAMS: {"text_encoder": "ngrams"}}


def measure(
    table: str, labels: int, draw: int, *, variant: str = DEFAULT, meaningless_names: bool = False
) -> dict[str, Any]:
    """Test scores, CPU seconds, and the interval that the model expected, in percent."""
    data, rows = split(table), labeled_rows(table, labels, draw)
    names = [f"class {c}" if meaningless_names else name for c, name in enumerate(data.class_names)]
    y = np.full(len(data.pool), None, dtype=object)
    y[rows] = [names[c] for c in data.pool_y[rows]]
    options = VARIANTS[variant] | (
        {"image_features": list(data.pool)} if table in IMAGE_TABLES else {}
    )
    start = starts.Auto(tune_encoder=False)  # the default, but not that of the release
    model = HeadstartClassifier(start, random_state=draw, verbose=False, **options)
    _, fitting = timed(lambda: model.fit(data.pool, y))
    probabilities, predicting = timed(lambda: model.predict_proba(data.test))
    classes = np.array([names.index(name) for name in model.classes_])
    result: dict[str, Any] = scores(data, classes, probabilities)
    result |= {"fit_seconds": round(fitting, 2), "predict_seconds": round(predicting, 2)}
    if evaluation := model.evaluation_:
        low, high = (round(100 * float(end), 2) for end in evaluation.interval)
        weights = {name: round(float(w), 3) for name, w in evaluation.member_weights.items()}
        result |= {"low": low, "high": high, "covers": low <= result["accuracy"] <= high}
        result["member_weights"] = weights
    return result


def measure_names_alone(table: str) -> dict[str, float]:
    """Test scores with the classes' names and no labeled row."""
    data = split(table)
    session = Session(data.pool, classes=list(data.class_names), random_state=0, verbose=False)
    predicted, truth = session.model().predict(data.test), data.class_names[data.test_y]
    return {
        "accuracy": round(100 * float(np.mean(predicted == truth)), 3),
        "macro_f1": macro_f1(truth, predicted),
    }
