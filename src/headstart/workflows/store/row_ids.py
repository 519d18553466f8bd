"""Each row of her file has an id in the store, which it keeps when the file is sorted or grows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from headstart.files import Document
from headstart.workflows.added_columns import earlier_output
from headstart.workflows.reading.table import holds_text
from headstart.workflows.row_hashes import cell_hashes
from headstart.workflows.store.database import Edition, Store
from headstart.workflows.store.matching import (
    UNMATCHED,
    Roles,
    RowHashes,
    match_exactly,
    match_rows,
)

# A target with fewer blanks is not being filled in, and tells rows apart like any other column.
LEAST_BLANK = 0.1


@dataclass(frozen=True)
class RowIds:
    """
    Attributes
    ----------
    ids : by position in the file. A row that the store has not met gets a new one.
    edited : marks the rows that kept their id although a cell has changed.
    editions : what the store must hold before any of those is used.
    """

    ids: np.ndarray
    edited: np.ndarray
    editions: list[Edition]

    @classmethod
    def of(cls, document: Document, store: Store, targets: Collection[str] = ()) -> "RowIds":
        """`targets` are columns of labels that the store does not know of yet."""
        frame = document.passing_over(document.columns).read().frame  # whatever her options are
        frame = frame.drop(columns=earlier_output(document))
        new, roles = _hashes(frame), _roles(frame, {*store.targets(), *targets})
        ids, edited = np.full(len(new), UNMATCHED), np.zeros(len(new), dtype=bool)
        earlier, left = store.editions(), []
        for age, (known, hashes) in enumerate(earlier):
            if age:
                found = match_exactly(hashes, new, roles.labels, ids == UNMATCHED)
            else:
                found, changed = match_rows(hashes, new, roles)
                edited[found[changed]] = True
            lost = found == UNMATCHED
            ids[found[~lost]] = known[~lost]
            left += [Edition(known[lost], hashes.take(lost))] * bool(lost.any())
        fresh, first = ids == UNMATCHED, max((x.ids.max() for x in earlier), default=-1) + 1
        ids[fresh] = first + np.arange(fresh.sum())
        return cls(ids, edited, [Edition(ids, new), *left])

    def positions(self, ids: Collection[int]) -> np.ndarray:
        """`UNMATCHED` for a row that the file no longer has."""
        return self._index.get_indexer(np.array(ids, dtype=np.int64))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.ids)


def _hashes(frame: pd.DataFrame) -> RowHashes:
    cells = [cell_hashes(frame[[name]]).to_numpy().astype(np.uint32) for name in frame]
    return RowHashes(list(frame), np.array(cells, np.uint32).reshape(len(cells), len(frame)).T)


def _roles(frame: pd.DataFrame, targets: set[str]) -> Roles:
    counting = [
        name
        for name, values in frame.items()
        if is_integer_dtype(values) and not values.hasnans and (values.diff()[1:] == 1).all()
    ]
    labels = [x for x in targets if x not in frame or frame[x].isna().mean() >= LEAST_BLANK]
    return Roles(labels, counting, [name for name, values in frame.items() if holds_text(values)])
