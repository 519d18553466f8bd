"""Hashes of her cells, which show whether a record is still in the row that it was written to.

One is of the columns that the model uses. The other is of a single key column, such as an ID, and
so outlasts changes to the rest.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from headstart.files import Rows
from headstart.workflows.reading.table import Table

DIGITS = 10
# A column that is filled on fewer rows may be her comments, which grow from round to round.
LEAST_FILLED = 0.5
# Hashes of which fewer are found on any row are those of cells that have since changed.
LEAST_FOUND = 0.5
# Fewer records than this share can have another row's hash through an edit, or by chance.
LEAST_MOVED = 0.001


@dataclass(frozen=True)
class RowHasher:
    columns: list[str]
    key: str

    @classmethod
    def of(cls, table: Table, keys: pd.Series | None = None) -> "RowHasher":
        """The key is her most varied column, or the one that has most of these earlier hashes."""
        frame = table.rows.frame
        own = frame[[name for name in frame if name in table.X or name in table.left_out]]
        if keys is None:
            scores = own.nunique()
        else:
            scores = pd.Series({name: keys.isin(cell_hashes(own[[name]])).sum() for name in own})
        filled = [name for name in table.X if frame[name].notna().mean() >= LEAST_FILLED]
        return cls(sorted(filled or table.X), str(scores.idxmax()))

    def __call__(self, rows: Rows) -> pd.DataFrame:
        """The hashes of each row's "cells" and of its "key"."""
        frame = rows.frame
        return pd.DataFrame(
            {"cells": cell_hashes(frame[self.columns]), "key": cell_hashes(frame[[self.key]])}
        )


def have_moved(recorded: pd.Series, hashes: pd.Series) -> bool | None:
    """Whether recorded hashes stand in other rows than their own. None if they cannot tell."""
    found = recorded.isin(hashes)
    if found.mean() < LEAST_FOUND:
        return None
    strays = found & (recorded != hashes[recorded.index])
    return bool(strays.sum() >= max(2, LEAST_MOVED * len(recorded)))


def cell_hashes(frame: pd.DataFrame) -> pd.Series:
    cells = {name: _rounded(x) if is_numeric_dtype(x) else x for name, x in frame.items()}
    hashes = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
    return (hashes % 16**DIGITS).astype(np.int64)


def _rounded(numbers: pd.Series) -> pd.Series:
    """Fractions keep only the digits that any spreadsheet keeps."""
    exact = numbers.astype(np.float64)
    with np.errstate(over="ignore"):
        return exact.where(exact == exact.round(), exact.astype(np.float32))
