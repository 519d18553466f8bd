"""A model's predictions as the columns that are added to a file."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from headstart.estimators import HeadstartClassifier
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import Added
from headstart.workflows.reading.pictures import with_full_paths
from headstart.workflows.writing.check_digits import with_check_digits

# Of a probability. A rare class's small ones still tell rows apart.
DECIMALS = 6


def encoded_parts(
    model: Model, X: pd.DataFrame, table: Path
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """The rows of `X`, which come from the file `table`, a part at a time with their encoding."""
    encoder = model._encoder
    pictures = [name for name, x in zip(X, encoder.columns, strict=True) if x.kind == "image"]
    for chunk in model._chunks(X):
        part = with_full_paths(chunk, pictures, table)
        yield part, encoder.transform(part, model._runtime())


def predicted_columns(
    model: Model,
    rows: np.ndarray,
    index: pd.Index,
    added: Added,
    labels: Iterable[object] = (),
    *,
    probabilities: bool = False,
) -> pd.DataFrame:
    """For encoded rows, the prediction with its confidence, or for a number its 90% interval.

    `labels` are those that the whole file will show with a confidence of 1. With
    `probabilities`, each class gets a column too.
    """
    if isinstance(model, HeadstartClassifier):
        chosen, found = model._decide(rows)
        classes, own = model.classes_[chosen], found[np.arange(len(chosen)), chosen]
        confidence = with_check_digits(own.astype(np.float64), pd.Series(classes), labels)
        answers = {added.predicted: classes, added.confidence: confidence}
        if probabilities:
            names = map(added.probability, model.classes_.tolist())
            answers |= zip(names, found.astype(np.float64).round(DECIMALS).T, strict=True)
        return pd.DataFrame(answers, index)
    values = model._values(rows)
    margin = np.nan if model.evaluation_ is None else model.evaluation_.margin
    columns = {added.predicted: values, added.low: values - margin, added.high: values + margin}
    frame = pd.DataFrame(columns, index)
    # Digits beyond a thousandth of the interval are noise.
    return frame.round(3 - math.floor(math.log10(margin))) if 0 < margin < math.inf else frame
