"""Reading ``y``: which rows are labeled, and with what."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils import column_or_1d

from headstart.encoding import as_frame, category_text
from headstart.encoding.columns import storable_text
from headstart.encoding.tags import MAX_TAGS
from headstart.errors import InputError, check_positive
from headstart.evaluation.targets import Targets

# Past this, the network's last layer and the trees' leaves outgrow an ordinary machine.
MAX_CLASSES = 1000


def read_target(y: Any, n_rows: int, missing_label: Any) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the labeled rows, and their values in the type that they were given in."""
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()  # which gives None for a masked label
    elif hasattr(y, "to_list") and not isinstance(y, pd.Series):
        y = y.to_list()  # polars would turn integers beside a null into floats
    if isinstance(y, list | tuple):
        y = np.array(y, dtype=object)
    elif isinstance(y, pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray):
        y = y.astype(object)
    try:
        values = column_or_1d(np.asarray(y), warn=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(values) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {len(values)}")
    if values.dtype == object:
        values = np.array([_single(value) for value in values], dtype=object)
    labeled = ~pd.isna(values)
    markers = {""} if missing_label is None else {"", category_text(missing_label)}
    labeled[labeled] = [category_text(value).strip() not in markers for value in values[labeled]]
    values = values[labeled]
    if values.dtype == object and infer_dtype(values) != "string":
        values = pd.Series(values).infer_objects().to_numpy()
        if infer_dtype(values) == "mixed-integer-float":
            values = values.astype(np.float64)
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError("y holds an infinite value")
    return labeled, values


def _single(value: Any) -> Any:
    """Labeling tools export a label as a list of one, and no label as an empty list."""
    if isinstance(value, list | tuple | np.ndarray):
        if len(value) > 1:
            raise InputError(
                f"y holds {value!r}, but a row can have only one label. For several, "
                "pass task='tags' to Session, or an indicator matrix to fit"
            )
        value = value[0] if len(value) else None
    return storable_text(value) if isinstance(value, str) else value


def read_indicators(y: Any, missing_label: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """A mask of the labeled rows, their tags (labeled rows, tags), and the tags' names.

    None unless ``y`` has several columns. A row is unlabeled if all its cells are missing.
    """
    if not hasattr(y, "shape") and not isinstance(y, list | tuple):
        return None
    if len(np.shape(y) if hasattr(y, "shape") else np.array(y, dtype=object).shape) != 2:
        return None
    if (frame := as_frame(y)).shape[1] < 2:
        return None
    is_blank = frame.isna() | frame.isin([] if missing_label is None else [missing_label])
    labeled = ~is_blank.all(axis=1).to_numpy()
    if (wrong := ~frame.isin([0, 1]).to_numpy() & labeled[:, None]).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"y has several columns, so it must hold 0 or 1 for each tag; it holds "
            f"{frame.iat[row, column]!r} at position {row}"
        )
    if frame.shape[1] > MAX_TAGS:
        raise InputError(f"y has {frame.shape[1]:,} tags; the limit is {MAX_TAGS:,}")
    if frame.columns.has_duplicates:
        raise InputError(f"y has the tag {frame.columns[frame.columns.duplicated()][0]!r} twice")
    return labeled, frame[labeled].to_numpy() == 1, frame.columns.to_numpy()


def tag_targets(
    tags: np.ndarray, names: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> Targets:
    y = np.zeros(len(tags), dtype=np.int64)
    return Targets(y=y, weights=weights, groups=groups, classes=names, tags=tags)


def row_values(name: str, values: Any, labeled: np.ndarray) -> np.ndarray | None:
    """The labeled rows' entries of an optional argument that has one for each row of X."""
    if values is None:
        return None
    if np.shape(values) != labeled.shape:
        raise InputError(f"{name} has shape {np.shape(values)}, but X has {len(labeled)} rows")
    return np.asarray(values)[labeled]


def warn_of_order(X: Any, **arguments: Any) -> None:
    """Rows are paired by position, which is hardly meant where two indexes differ only in order."""
    for name, values in arguments.items():
        if (
            isinstance(X, pd.DataFrame)
            and isinstance(values, pd.Series | pd.DataFrame)
            and len(X) == len(values)
            and not X.index.equals(values.index)
            and set(X.index) == set(values.index)
        ):
            warnings.warn(
                f"X and {name} have the same index labels in another order. Rows are paired by "
                f"position; to pair them by label, pass {name}.loc[X.index]",
                stacklevel=4,
            )


def target_name(y: Any) -> str | None:
    """The name of a pandas or polars series."""
    name = getattr(y, "name", None)
    return name if name and isinstance(name, str) else None


def class_targets(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray, own: Sequence[Any], weighting: Any
) -> Targets:
    """``own`` are the start's own classes, and ``weighting`` is the option ``class_weight``."""
    classes = read_classes(values, own)
    if not len(classes):
        raise InputError("y has no labels: every row is marked as unlabeled")
    if len(classes) == 1:
        raise InputError(f"y has only one class, '{classes[0]}'; label rows of a second class")
    y = np.searchsorted(classes, values) if len(values) else np.zeros(0, dtype=np.int64)
    _warn_of_minus_one(classes, y)
    if weighting is None:
        return Targets(y=y, weights=weights, groups=groups, classes=classes)
    factors = class_weights(weighting, classes, np.bincount(y, weights, minlength=len(classes)))
    return Targets(
        y=y, weights=weights * factors[y], groups=groups, classes=classes, class_weights=factors
    )


def number_targets(numbers: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> Targets:
    """Standardized on differences from one value, so that 1e300, or 1e9 plus a little, is safe."""
    reach = np.abs(numbers - numbers[0]).max() or 1
    unit = (numbers - numbers[0]) / reach
    center = np.average(unit, weights=weights)
    deviation = float(np.sqrt(np.average((unit - center) ** 2, weights=weights)) * reach)
    mean = float(numbers[0] + center * reach)
    y = (numbers - mean) / (deviation or 1)
    return Targets(
        y=y, weights=weights, groups=groups, classes=None, target_units=(mean, deviation)
    )


def read_numbers(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The labels of the rows at ``positions`` as float64."""
    numbers = np.full(len(values), np.nan)
    if values.dtype.kind not in "cmM":
        numbers = pd.to_numeric(values.astype(object), errors="coerce").astype(np.float64)
    if (wrong := ~np.isfinite(numbers)).any():
        raise InputError(
            f"y holds '{values[wrong][0]}' at position {positions[wrong][0]}, "
            "which is not a finite number; HeadstartClassifier predicts classes"
        )
    return numbers


def class_weights(weighting: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each class's weight, from the option ``class_weight`` and the classes' summed weights."""
    if isinstance(weighting, dict):
        given = {category_text(label): weight for label, weight in weighting.items()}
        texts = [category_text(label) for label in classes]
        # A weight for an absent class is harmless, unless it looks like a misspelling.
        if (unknown := sorted(set(given) - set(texts))) and set(texts) - set(given):
            raise InputError(f"class_weight names {unknown[0]!r}, which is not a class of y")
        for text, weight in given.items():
            check_positive(f"class_weight[{text!r}]", weight)
        return np.array([given.get(text, 1.0) for text in texts], dtype=np.float64)
    if weighting != "balanced":
        raise InputError(f"class_weight must be 'balanced' or a dictionary; got {weighting!r}")
    return np.divide(totals.mean(), totals, out=np.ones(len(totals)), where=totals > 0)


def read_classes(values: np.ndarray, own: Sequence[Any]) -> np.ndarray:
    """The sorted classes of ``values`` and of the start's ``own``."""
    if values.dtype.kind == "f" and (values % 1).any():
        raise InputError(
            f"y is continuous (it holds {values[(values % 1).argmax()]}); "
            "HeadstartRegressor predicts numbers"
        )
    try:
        classes = np.unique(_with_own(values, own))
    except TypeError:
        raise InputError(
            "y mixes text with numbers; where a number marks unlabeled rows, "
            "name it, as in missing_label=-1"
        ) from None
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}")
    return classes


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must be finite and not negative")
    if not weights.any():
        raise InputError("Every sample weight is zero, so no row is labeled")
    return weights


def _with_own(values: np.ndarray, own: Sequence[Any]) -> np.ndarray:
    """``values`` and those of ``own`` that are new, which take the type of the values."""
    seen = {category_text(value) for value in pd.unique(values)} if len(own) else set()
    new = [label for label in own if category_text(label) not in seen]
    if not new:
        return values
    merged = [*values.tolist(), *new]
    if any(isinstance(label, str) for label in merged):
        if len(values) and values.dtype.kind not in "OU":
            raise InputError(f"The start names the class {new[0]!r}, but y holds no text")
        return np.array([category_text(label) for label in merged], dtype=object)
    return np.array(merged)


def _warn_of_minus_one(classes: np.ndarray, positions: np.ndarray) -> None:
    counts = np.bincount(positions, minlength=len(classes))
    commonest = classes[counts.argmax()]
    if len(classes) > 2 and category_text(commonest) == "-1" and counts.max() > len(positions) / 2:
        warnings.warn(
            "Most rows have the label -1, which is taken as a class; "
            "pass missing_label=-1 if it marks unlabeled rows",
            stacklevel=2,
        )
