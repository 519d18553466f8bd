"""Reading the rows and the values that a session is given."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like, is_scalar

from headstart.encoding.columns import category_text, storable_text
from headstart.encoding.tags import (
    NO_TAGS,
    cells_with_several,
    check_tag,
    joined,
    labels_of,
    read_cells,
)
from headstart.errors import InputError, check_choice
from headstart.estimators.targets import read_indicators, read_target
from headstart.labeling.annotation import Reason

# Classes that an error has room for.
LISTED_CLASSES = 10


def read_positions(rows: Any, n_rows: int) -> list[int]:
    """From one position, several, or a mask with a flag for each row."""
    items = pd.Series(_items("rows", rows), dtype=object)
    kind = infer_dtype(items, skipna=False)
    if kind == "boolean":
        if len(items) != n_rows:
            raise InputError(f"rows has {len(items):,} flags, but the table has {n_rows:,} rows")
        return np.flatnonzero(items.to_numpy(bool)).tolist()
    for item in items:
        if isinstance(item, bool) or not isinstance(item, int | np.integer):
            raise InputError(f"rows must be positions, which are whole numbers; got {item!r}")
        if not 0 <= item < n_rows:
            raise InputError(f"Row {item} is out of range: positions are from 0 to {n_rows - 1}")
    if len(items) == n_rows > 2 and items.max() <= 1:
        raise InputError("rows has a 0 or a 1 for each row; a mask must hold True and False")
    return [int(item) for item in items]


def read_new_labels(positions: list[int], values: Any, missing_label: Any) -> dict[int, Any]:
    """Each row's label, or None where it is to have none. One value stands for all rows."""
    items = _one_for_each("values", values, len(positions))
    items = [storable_text(item) if isinstance(item, str) else item for item in items]
    labeled = read_target(items, len(items), missing_label)[0]
    labels: dict[int, Any] = {}
    for row, item, present in zip(positions, items, labeled, strict=True):
        value = item if present else None
        if labels.setdefault(row, value) != value:
            raise InputError(f"Row {row} is given twice, as {labels[row]!r} and as {value!r}")
    return labels


def read_reasons(positions: list[int], reasons: Any) -> dict[int, Reason | None]:
    items = _one_for_each("reason", reasons, len(positions))
    for item in set(items):
        check_choice("reason", item, (None, *get_args(Reason)))
    return dict(zip(positions, items, strict=True))


def warn_of_index(index: pd.Index, positions: list[int], rows: Any, values: Any) -> None:
    """Where the table's ``index`` does not count its rows, its labels are easily taken for them."""
    if index.equals(pd.RangeIndex(len(index))):
        return
    mask = isinstance(rows, pd.Series) and rows.dtype == bool
    for name, given, expected in (
        ("rows", mask and rows, index),
        ("values", values, index[positions]),
    ):
        if (
            isinstance(given, pd.Series)
            and not isinstance(given.index, pd.RangeIndex)
            and not given.index.equals(expected)
            and given.index.isin(index).all()
        ):
            warnings.warn(
                f"By its index, {name} is about other rows of X than those that are being labeled. "
                "A session takes positions, not index labels: look rows up with .iloc",
                stacklevel=3,
            )


def read_tag_labels(values: Any, names: Collection[str], missing_label: Any) -> list[str | None]:
    """From a list of names or a text for each row, or an indicator matrix, to a job's labels."""
    if getattr(values, "ndim", 1) == 2 and (found := read_indicators(values, missing_label)):
        labeled, marked, own = found
        rows = np.full(len(labeled), None)
        rows[labeled] = labels_of(marked, list(map(category_text, own)))
        return rows.tolist()
    items = list(values.to_list() if hasattr(values, "to_list") else values)
    texts = [storable_text(x) if is_scalar(x) and not pd.isna(x) else "" for x in items]
    blanks = ("", None if missing_label is None else category_text(missing_label))
    cells = read_cells({x for x in texts if x.strip() not in blanks}, names)
    found_tags = (
        _listed(x) if is_list_like(x) else cells.get(y) for x, y in zip(items, texts, strict=True)
    )
    return [None if tags is None else joined(tags) for tags in found_tags]


def _listed(names: Any) -> list[str]:
    if not all(is_scalar(x) and not pd.isna(x) for x in names):
        raise InputError(f"A row's tags must be names; got {names!r}")
    tags = [text for x in names if (text := storable_text(x).strip()) not in ("", NO_TAGS)]
    for tag in tags:
        check_tag(tag)
    return tags


def warn_of_tags(labels: Iterable[Any]) -> None:
    if several := cells_with_several({x for x in labels if isinstance(x, str)}):
        warnings.warn(
            f"The label {min(several)!r} looks like several tags, and counts as one class. Pass "
            "task='tags', or task='classification' if it is one",
            stacklevel=4,
        )


def read_codebook(classes: Any, task: str | None) -> tuple[list[Any], dict[Any, str]]:
    """The classes' names, and the definitions that a dictionary gives."""
    names = _read_class_names(classes)
    texts = list(classes.values()) if isinstance(classes, Mapping) else [None] * len(names)
    names = list(map(category_text, names)) if task == "tags" else names
    pairs = zip(names, texts, strict=True)
    return names, {
        name: text.strip() for name, text in pairs if isinstance(text, str) and text.strip()
    }


def _read_class_names(classes: Any) -> list[Any]:
    if classes is None:
        return []
    if not _is_sequence(classes):
        raise InputError(f"classes must be a list of labels; got {classes!r}")
    names = _items("classes", list(classes))
    if not read_target(names, len(names), None)[0].all():
        raise InputError("classes holds a missing or blank value, which marks an unlabeled row")
    return names


def read_class_name(name: str, value: Any) -> Any:
    """A name that a class can have."""
    is_label = is_scalar(value) and read_target([value], 1, None)[0].all()
    if not is_label or (isinstance(value, float | np.floating) and value % 1):
        raise InputError(f"{name} must be a text or a whole number; got {value!r}")
    return value


def read_class(name: str, value: Any, classes: np.ndarray) -> Any:
    """One of ``classes``, in their own type."""
    known = classes.tolist()
    if is_scalar(value) and value in known:
        return known[known.index(value)]
    listed = ", ".join(map(repr, known[:LISTED_CLASSES])) + ", ..." * (len(known) > LISTED_CLASSES)
    raise InputError(
        f"{name} must be one of the classes{f' ({listed})' * bool(known)}; got {value!r}. "
        "Label a row with it first, or name it in classes"
    )


def _one_for_each(name: str, values: Any, count: int) -> list[Any]:
    items = _items(name, values) * (1 if _is_sequence(values) else count)
    if len(items) != count:
        raise InputError(f"rows has length {count:,}, but {name} has {len(items):,}")
    return items


def _is_sequence(values: Any) -> bool:
    return is_list_like(values) or hasattr(values, "to_list")


def _items(name: str, values: Any) -> list[Any]:
    if isinstance(values, dict | pd.DataFrame | set):  # which give their keys, or have no order
        raise InputError(f"{name} must be a sequence; got a {type(values).__name__}")
    if isinstance(values, np.ndarray) and values.ndim == 0:
        values = values[()]
    items = list(values) if _is_sequence(values) else [values]
    for item in items:
        if not is_scalar(item):
            raise InputError(f"{name} must hold single values; got {item!r}")
    return items
