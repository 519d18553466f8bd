"""Labeled rows of other tables, which teach the model and are no part of the job."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from headstart.encoding import as_frame
from headstart.encoding.spelling import folded
from headstart.errors import InputError
from headstart.estimators.targets import read_target
from headstart.labeling.arguments import read_tag_labels

# Of a table's accepted predictions, so many are learned from. More only make each fit slower.
MOST_ACCEPTED = 2000
# The labels of a table with a smaller share of them may have been picked, and tell no shares.
LEAST_LABELED = 0.9


@dataclass(frozen=True, eq=False)
class Earlier:
    """``frame`` has the job's columns. A label of ``weights`` below 1 is an accepted prediction.

    ``sizes`` are the rows of its table that each stands for, or 0 if that cannot be told.
    """

    frame: pd.DataFrame
    labels: list[Any]
    weights: np.ndarray
    sizes: np.ndarray


def read_earlier(
    earlier: Any, frame: pd.DataFrame, unused: Collection[str], missing_label: Any, tags: Any
) -> Earlier | None:
    """From ``(X, y)``, ``(X, y, weights)`` or a list of these, in the columns of ``frame``.

    ``tags`` are the known ones, or None unless the labels are tags.
    """
    tables = earlier if isinstance(earlier, list) else [] if earlier is None else [earlier]
    frames, labels, weights, sizes = [], [], [], []
    for table in tables:
        if not isinstance(table, tuple) or len(table) not in (2, 3):
            raise InputError("earlier must be a tuple (X, y), or a list of such tuples")
        X, y = as_frame(table[0]), table[1]
        if isinstance(y, str):
            if y not in X:
                raise InputError(f"The earlier table has no column {y!r} of labels")
            y = X[y]
        if len(y) != len(X):
            raise InputError(f"The earlier table has {len(X):,} rows, and {len(y):,} labels")
        y = y if tags is None else read_tag_labels(y, tags, missing_label)
        labeled, values = read_target(y, len(X), missing_label)
        if not labeled.any():
            raise InputError("The earlier table has no labels to learn from")
        own = np.asarray(table[2], dtype=float) if table[2:] else np.ones(len(X))
        if own.shape != (len(X),) or not ((own > 0) & (own <= 1)).all():
            raise InputError("An earlier table's weights must be one for each row, from 0 to 1")
        weak = np.random.default_rng(0).permutation(np.flatnonzero(own[labeled] < 1))
        kept = np.delete(np.arange(len(values)), weak[MOST_ACCEPTED:])
        frames.append(_like(frame, X[labeled].iloc[kept], unused))
        labels += values[kept].tolist()
        weights.append(own[labeled][kept])
        size = np.where(weights[-1] < 1, max(len(weak) / MOST_ACCEPTED, 1), 1)
        sizes.append(size * (labeled.mean() >= LEAST_LABELED))
    if not frames:
        return None
    return Earlier(pd.concat(frames), labels, np.concatenate(weights), np.concatenate(sizes))


def _like(frame: pd.DataFrame, other: pd.DataFrame, unused: Collection[str]) -> pd.DataFrame:
    """Columns are matched by name. One that ``other`` lacks is empty."""
    names = {folded(str(name)): name for name in other} | {name: name for name in other}
    found = {x: names.get(x, names.get(folded(str(x)))) for x in frame}
    used = [x for x in frame if str(x) not in unused]
    if missing := [repr(x) for x in used if found[x] is None]:
        lack = f"The earlier table lacks {', '.join(missing)}"
        if len(missing) == len(used):
            raise InputError(f"{lack}, so nothing can be learned from it")
        warnings.warn(f"{lack}, which only the new rows can teach", stacklevel=6)
    columns = frame.iloc[:0].reindex(range(len(other)))
    for name in (x for x in used if found[x] is not None):
        cells = other[found[name]].reset_index(drop=True)
        if cells.notna().any():
            if is_numeric_dtype(frame[name]) and not is_numeric_dtype(cells.infer_objects()):
                raise InputError(f"{name!r} holds numbers, but not in the earlier table")
            columns[name] = cells
    return columns
