"""A target whose cells are lists, as labeling tools export it: ``["spam"]``, or ``[]``."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa

from headstart.encoding.tags import BETWEEN, cells_with_several
from headstart.files import Rows
from headstart.files.cells import list_items, trimmed

# So many of the commonest tell whether labels are tags. The page asks that of any column.
JUDGED_LABELS = 5000


def listed_labels(rows: Rows, target: str) -> pd.Series:
    """The items of each cell that is a list, by position."""
    if target not in rows.raw:
        return pd.Series(dtype=object)
    cells = trimmed(rows.raw[target]).to_pandas().set_axis(rows.index)
    return cells[cells.str.startswith("[", na=False)].astype(object).map(list_items).dropna()


def with_combinations(cells: pd.Series, lists: pd.Series) -> pd.Series:
    """The labels, with the same class for the same items in any order."""
    several = lists[lists.map(len) > 1].map(_combination)
    return cells.mask(cells.index.isin(several.index), several)


def with_several(cells: pd.Series, lists: pd.Series) -> pd.Series:
    """Those of the labels that look like several tags."""
    is_listed = cells.index.isin(lists.index)
    common = cells[~is_listed].value_counts().index[:JUDGED_LABELS].tolist()
    texts = cells.isin(cells_with_several(common)) & ~is_listed
    return cells[texts | cells.index.isin(lists.index[lists.map(len) > 1])]


def as_lists(labels: pd.Series, lists: pd.Series, stored: pa.DataType, *, tags: bool) -> pd.Series:
    """New cells that are like the `lists` of a column whose type is `stored`."""
    known = {_combination(items): items for items in lists if len(items) > 1}
    known = {x: x.split(BETWEEN) for x in labels.dropna()} if tags else known
    cells = pa.array([[] if pd.isna(x) else known.get(x, [x]) for x in labels.tolist()])
    if pa.types.is_nested(stored):
        with suppress(pa.ArrowException):  # such as for a word among numbers
            cells = cells.cast(stored)
    return pd.Series(pd.arrays.ArrowExtensionArray(cells), labels.index)


def _combination(items: list[str]) -> str:
    return ", ".join(sorted(set(items)))
