"""Columns of paths, which a file gives relative to its own folder."""

from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

import pandas as pd


def with_full_paths(X: pd.DataFrame, columns: Iterable[str], table: Path) -> pd.DataFrame:
    """``X`` with the paths in these columns absolute, so that any process finds the pictures."""
    folder = table.absolute().parent

    def full(cell: str) -> str:
        if "://" in cell:
            return cell
        path = str(folder / cell)
        return path if isfile(path) else str(folder / cell.replace("\\", "/"))  # noqa: PTH113

    X = X.copy(deep=False)
    for name in columns:
        X[name] = X[name].map(full, na_action="ignore")
    return X
