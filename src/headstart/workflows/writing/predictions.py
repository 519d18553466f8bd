"""A model's predictions as the columns that are added to a file."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding.tags import PARENT_MARK, indicators, parent_of, split
from headstart.estimators import HeadstartClassifier
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import Added
from headstart.workflows.reading.pictures import with_full_paths

# Of a probability. A rare class's small ones still tell rows apart.
DECIMALS = 6
# A confidence of 1 is kept for the user's own labels.
CONFIDENCE_DECIMALS, SUREST = 3, 0.999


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
    model: Model, rows: np.ndarray, index: pd.Index, added: Added, probabilities: bool = False
) -> pd.DataFrame:
    """For encoded rows, the prediction with its confidence, or for a number its 90% interval.

    With `probabilities`, each class gets a column too.
    """
    if not isinstance(model, HeadstartClassifier):
        margin = np.nan if model.evaluation_ is None else model.evaluation_.margin
        return number_columns(model._values(rows), margin, index, added)
    answers, confidence, found = model._decide(rows)
    frame = class_columns(np.asarray(answers), confidence, index, added)
    if probabilities:
        names = [added.probability(label) for label in model.classes_.tolist()]
        frame = frame.join(pd.DataFrame(found.astype(np.float64).round(DECIMALS), index, names))
    return frame


def class_columns(
    classes: Any, confidence: np.ndarray, index: pd.Index, added: Added
) -> pd.DataFrame:
    return pd.DataFrame({added.predicted: classes, added.confidence: rounded(confidence)}, index)


def tag_columns(labels: pd.Series, tags: Sequence[str], added: Added) -> pd.DataFrame:
    """A 1 or a 0 for each tag, and blanks where there is no label."""
    found = pd.DataFrame(indicators(labels.to_numpy(), tags), labels.index, map(added.tag, tags))
    return found.astype("Int64").mask(labels.isna(), axis=0)


def class_counts(labels: pd.Series, *, tags: bool, parents: bool = False) -> Counter[str]:
    """The rows of each class, or with each tag. A parent's key ends in its mark."""
    counts = Counter[str]()
    for label, count in labels.value_counts().items():
        own = split(label) if tags else [str(label)]
        own += [parent + PARENT_MARK for x in own if parents and (parent := parent_of(x))]
        counts.update(dict.fromkeys(own, count))
    return counts


def rounded(confidence: np.ndarray) -> np.ndarray:
    return confidence.astype(np.float64).round(CONFIDENCE_DECIMALS).clip(max=SUREST)


def number_columns(
    values: np.ndarray, margin: float, index: pd.Index, added: Added
) -> pd.DataFrame:
    columns = {added.predicted: values, added.low: values - margin, added.high: values + margin}
    frame = pd.DataFrame(columns, index)
    # Digits beyond a thousandth of the interval are noise.
    return frame.round(3 - math.floor(math.log10(margin))) if 0 < margin < math.inf else frame
