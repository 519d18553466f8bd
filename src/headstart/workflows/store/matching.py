"""Record linkage between two readings of her file, from a hash of each cell.

A label on the wrong row is worse than one that is reported as unmatched, so every step that
ignores a column asks for evidence that the others are enough.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

UNMATCHED = -1
# A column of whose earlier values fewer are left has been recomputed, rounded or replaced.
LEAST_SURVIVING = 0.5
# Columns that hold less of the table's information may agree by accident, as reused IDs do.
LEAST_INFORMATION = 0.6
# So many of the rows must agree before columns are trusted to be the same table's.
LEAST_AGREEING = 0.8
# Columns identify a row that was edited only if they tell so many of all rows apart.
LEAST_DISTINCT = 0.9


@dataclass(frozen=True)
class RowHashes:
    """`cells` (rows, columns) are 32-bit hashes."""

    columns: list[str]
    cells: np.ndarray

    def __len__(self) -> int:
        return len(self.cells)

    def column(self, name: str) -> np.ndarray:
        return self.cells[:, self._places[name]]

    def take(self, rows: np.ndarray) -> "RowHashes":
        return RowHashes(self.columns, self.cells[rows])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.columns)}


class Roles(NamedTuple):
    """Columns of the new table that are not matched like the others.

    Attributes
    ----------
    labels : those that she is filling in, so that they are expected to change.
    counting : those that run 1, 2, 3, so that she may have numbered the rows anew.
    prose : those of free text. Other texts make another table, whatever else is the same.
    unused : those whose cells may change without making a row another one to the model.
    """

    labels: Collection[str]
    counting: Collection[str]
    prose: Collection[str]
    unused: Collection[str] = ()


def match_rows(old: RowHashes, new: RowHashes, roles: Roles) -> tuple[np.ndarray, np.ndarray]:
    """For each old row its new position or `UNMATCHED`, and whether a cell of it has changed."""
    own = [name for name in old.columns if name not in roles.labels]
    names = _new_names(old, new, own, roles.labels)
    names |= {name: name for name in roles.labels if name in old.columns and name in new.columns}
    linkage = _Linkage(old, new, names)
    if names.keys() >= set(own):
        linkage.add(linkage.pairs(list(names)))
        linkage.add(linkage.pairs(own))
    telling = [name for name in own if names.get(name) not in roles.counting] or own
    if not linkage.is_done:
        _match_changed(linkage, telling, roles.prose)
    before, after = linkage.keys(
        [x for x in telling if x in names and names[x] not in roles.unused]
    )
    return linkage.found, (linkage.found != UNMATCHED) & (before != after[linkage.found])


def _match_changed(linkage: "_Linkage", telling: list[str], prose: Collection[str]) -> None:
    old, new, names = linkage.old, linkage.new, linkage.names
    information = {name: np.log(len(np.unique(old.column(name)))) for name in telling}
    enough = LEAST_INFORMATION * sum(information.values())
    stable = [x for x in telling if x in names and _survives(old.column(x), new.column(names[x]))]
    kept = sum(information[name] for name in stable)
    replaced = any(names.get(name) in prose for name in telling if name not in stable)
    if not stable or kept < enough or replaced:
        return
    # Rows that are alike only without the changed columns cannot be told apart.
    sure = _copies(_keys(old, stable)) == _copies(_keys(old, telling))
    pairs = linkage.pairs(stable, sure)
    if len(stable) == len(telling) or linkage.agrees(pairs):
        linkage.add(pairs)
    same_table, keys = linkage.agrees(), linkage.keys(stable)
    for name in stable if len(stable) > 1 else ():
        if not linkage.is_done:
            pairs = linkage.unique_pairs(*map(np.subtract, keys, linkage.keys([name])))
            if same_table or (kept - information[name] >= enough and linkage.agrees(pairs)):
                linkage.add(pairs)


def match_exactly(
    old: RowHashes, new: RowHashes, ignored: Collection[str], free: np.ndarray
) -> np.ndarray:
    """For rows that were missing at the last reading, among the new rows of the mask `free`."""
    if old.columns == new.columns and free.all() and np.array_equal(old.cells, new.cells):
        return np.arange(len(old), dtype=np.int32)
    own = [name for name in old.columns if name not in ignored]
    linkage = _Linkage(old, new, {name: name for name in own})
    linkage.free &= free
    if set(own) <= set(new.columns):
        linkage.add(linkage.pairs(own))
    return linkage.found


Pairs = tuple[np.ndarray, np.ndarray]


class _Linkage:
    """`names` gives each old column that is still there its new name."""

    def __init__(self, old: RowHashes, new: RowHashes, names: dict[str, str]) -> None:
        self.old, self.new, self.names = old, new, names
        self.found = np.full(len(old), UNMATCHED, dtype=np.int32)
        self.free = np.ones(len(new), dtype=bool)

    @property
    def is_done(self) -> bool:
        return not (self.free.any() and (self.found == UNMATCHED).any())

    def add(self, pairs: Pairs) -> None:
        self.found[pairs[0]], self.free[pairs[1]] = pairs[1], False

    def agrees(self, pairs: Pairs | None = None) -> bool:
        matched = np.sum(self.found != UNMATCHED) + (len(pairs[0]) if pairs else 0)
        return bool(matched >= LEAST_AGREEING * min(len(self.old), len(self.new)))

    def keys(self, columns: list[str]) -> Pairs:
        """Of the old rows and of the new ones. A row's key is a sum over its columns."""
        return _keys(self.old, columns), _keys(self.new, columns, self.names)

    def pairs(self, columns: list[str], among: np.ndarray | bool = True) -> Pairs:
        """Rows that agree in these columns. Copies are paired in their order."""
        return self._joined(*self.keys(columns), among, True)

    def unique_pairs(self, old: np.ndarray, new: np.ndarray) -> Pairs:
        """Rows whose key no other row has, where keys tell nearly all rows apart."""
        if not np.isin(old[self.found == UNMATCHED], new[self.free]).any():
            return self.found[:0], self.found[:0]
        single = _copies(old) == 1
        return self._joined(old, new, single & (single.mean() >= LEAST_DISTINCT), _copies(new) == 1)

    def _joined(
        self, old: np.ndarray, new: np.ndarray, olds: np.ndarray | bool, news: np.ndarray | bool
    ) -> Pairs:
        sides = []
        for keys, mask in ((old, (self.found == UNMATCHED) & olds), (new, self.free & news)):
            rows = np.flatnonzero(mask).astype(np.int32)
            rows = rows[np.argsort(keys[rows], kind="stable")]
            sides.append((keys[rows], rows))
        (before, old_rows), (after, new_rows) = sides
        # Each row's place among its copies, counted on from where its key begins on the other side.
        places = np.arange(len(before), dtype=np.int32)
        places -= np.searchsorted(before, before)
        places += np.searchsorted(after, before)
        paired = places < np.searchsorted(after, before, side="right")
        return old_rows[paired], new_rows[places[paired]]


def _new_names(
    old: RowHashes, new: RowHashes, own: list[str], ignored: Collection[str]
) -> dict[str, str]:
    """A column that is gone was renamed, if a new one has its values."""
    before, after = set(old.columns), set(new.columns)
    names = {name: name for name in own if name in after}
    added = [name for name in new.columns if name not in before and name not in ignored]
    for name in (name for name in own if name not in after):
        values = old.column(name)
        if found := next((x for x in added if _survives(values, new.column(x))), None):
            names[name] = found
            added.remove(found)
    return names


def _survives(old: np.ndarray, new: np.ndarray) -> bool:
    """Either way round, since the table may have shrunk or grown a great deal."""
    return bool(max(np.isin(old, new).mean(), np.isin(new, old).mean()) >= LEAST_SURVIVING)


def _keys(table: RowHashes, columns: list[str], names: dict[str, str] | None = None) -> np.ndarray:
    keys = np.zeros(len(table), dtype=np.uint64)
    for name in columns:
        salt = pd.util.hash_array(np.array([name], dtype=object))
        keys += pd.util.hash_array(table.column(names[name] if names else name) ^ salt)
    return keys


def _copies(keys: np.ndarray) -> np.ndarray:
    """For each row, how many have its key."""
    codes = pd.factorize(keys)[0]
    return np.bincount(codes)[codes]
