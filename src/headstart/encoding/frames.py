"""Whatever holds a table, as a pandas DataFrame."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from headstart.errors import InputError

MAX_COLUMNS = 10_000
# A sparse matrix is made dense, and then encoded: two copies of 0.8 GB at this size.
MAX_SPARSE_CELLS = 100_000_000
PICKING_COLUMNS = (
    "X[model.feature_names_in_] picks the model's columns, and "
    "headstart.predict_file(model, path) predicts a file as the command does."
)


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame from pandas, polars, NumPy, SciPy or nested lists. The input is not changed."""
    if issparse(table):
        if table.ndim == 2:  # any other is refused below
            _check_sparse_size(*table.shape)
        table = table.toarray()
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if isinstance(table, pd.DataFrame):
        if 0 in table.shape:
            raise InputError(f"X needs at least one row and one column; its shape is {table.shape}")
        return table
    if not isinstance(table, list | tuple) and not hasattr(table, "__array__"):
        raise InputError(
            f"X must be a DataFrame, an array or nested lists; got a {type(table).__name__}"
            + ". read_table reads a file" * isinstance(table, str | PathLike)
        )
    with as_input_error():
        # As objects, nested lists keep the numbers that stand beside text.
        cells = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
    if cells.ndim == 1 and any(isinstance(cell, str) for cell in cells):
        raise InputError(
            "X must be a table, even for one column of text: pass frame[['message']] or "
            "pandas.DataFrame({'message': texts})"
        )
    with as_input_error():
        array = check_array(cells, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind not in "OUS":
        return pd.DataFrame(array, copy=False)
    try:
        frame = pd.DataFrame(array if array.dtype == object else array.astype(str), copy=False)
    except UnicodeError:  # pandas' own strings cannot hold half of an emoji
        frame = pd.DataFrame(array, dtype=object)
    if array.dtype == object:
        return frame
    for name in frame:  # NumPy turns every column to text as soon as one of them is
        with suppress(ValueError):
            frame[name] = frame[name].to_numpy(dtype=np.float64)
    return frame


@contextmanager
def as_input_error() -> Iterator[None]:
    """A context for scikit-learn's checks of X, whose refusals are the user's to mend."""
    try:
        yield
    except (TypeError, ValueError) as error:
        other_columns = str(error).startswith("The feature names should match")
        raise InputError(str(error) + PICKING_COLUMNS * other_columns) from None


def _check_sparse_size(rows: int, columns: int) -> None:
    fewer = "keep fewer columns, as with a vectorizer's max_features or with TruncatedSVD"
    if columns > MAX_COLUMNS:
        raise InputError(f"X has {columns:,} columns; the limit is {MAX_COLUMNS:,}: {fewer}")
    if rows * columns > MAX_SPARSE_CELLS:
        raise InputError(
            f"A sparse X is made dense, and this one has {rows:,} rows of {columns:,} columns; "
            f"the limit is {MAX_SPARSE_CELLS:,} cells: pass fewer rows at a time, or {fewer}"
        )
