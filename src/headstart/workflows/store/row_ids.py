"""Each row of a file has an id in the store, which it keeps when the file is sorted or grows."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from headstart.files import Document
from headstart.labeling.screening import holds_text, screen
from headstart.workflows.added_columns import earlier_output
from headstart.workflows.store.database import Edition, Store
from headstart.workflows.store.matching import (
    UNMATCHED,
    Roles,
    RowHashes,
    match_exactly,
    match_rows,
)

# A larger table has one hash for each row in place of one for each cell, and no page.
MAX_ROWS, MAX_CELLS = 500_000, 20_000_000
WHOLE_ROW = ["low half of the row's hash", "high half of the row's hash"]
# A target with fewer blanks is not being filled in, and tells rows apart like any other column.
LEAST_BLANK = 0.1
# Of so many earlier editions all rows are kept, and of older ones those with an annotation.
WHOLE_EDITIONS = 3


def is_long(document: Document) -> bool:
    rows = len(document)
    return (
        rows > MAX_ROWS
        or rows * (len(document.columns) - len(earlier_output(document))) > MAX_CELLS
    )


@dataclass(frozen=True, eq=False)
class RowIds:
    """
    Attributes
    ----------
    hashes, ids : by position in the file. A row that the store has not met gets a new id.
    first_new : the lowest of the new ids.
    known_rows : how many rows the store's latest edition had.
    older : the editions of rows that the file lacks, or has in another form.
    successors : by its former id, the new id of each row whose cells have changed.
    hashed : the columns of a long file's hashes.
    """

    hashes: RowHashes
    ids: np.ndarray
    first_new: int
    known_rows: int
    older: list[Edition]
    successors: dict[int, int] = field(default_factory=dict)
    hashed: list[str] | None = None

    @classmethod
    def of(
        cls,
        document: Document,
        store: Store,
        targets: Collection[str] = (),
        ignored: Collection[str] = (),
        *,
        keep_changed: bool = False,
    ) -> "RowIds":
        """`targets` are columns of labels that the store does not know of yet.

        A row that has changed in a column that a model would use is another row, unless the user
        says to `keep_changed` ones, or has edited it in a copy that came with its label.
        """
        results, targets = earlier_output(document), {*store.targets(), *targets}
        document = document.passing_over(document.columns)  # whatever the options are
        earlier, hashed, frame = store.editions(), None, None
        if is_long(document):
            hashed = store.get("", "hashed")
            if not hashed or not set(hashed) <= set(document.columns):
                hashed = [x for x in document.columns if x not in (*results, *targets)]
            new, roles = _row_hashes(document, hashed), Roles((), (), ())
        else:
            frame = document.read().frame.drop(columns=results)
            new, roles = cell_hashes(frame), _roles(frame, targets)
        ids, older, changed = np.full(len(new), UNMATCHED, np.int32), list[Edition](), {}
        for age, (known, hashes) in enumerate(earlier):
            edited = np.zeros(len(known), dtype=bool)
            if age or frame is None:
                found = match_exactly(hashes, new, roles.labels, ids == UNMATCHED)
                found[np.isin(known, ids) if age else edited] = UNMATCHED
            else:
                found, edited = match_rows(hashes, new, roles)
                if results and roles.counting and (found == UNMATCHED).any():
                    # A copy is no other table, so its row numbers may stand in for a column.
                    numbered = match_rows(hashes, new, roles._replace(counting=()))
                    if np.sum(numbered[0] != UNMATCHED) > 2 * np.sum(found != UNMATCHED):
                        found, edited = numbered
                if edited.any() and not results:
                    unused = {*ignored, *_unused(frame, store)}
                    edited = match_rows(hashes, new, roles._replace(unused=unused))[1]
                    changed = dict(zip(known[edited].tolist(), found[edited].tolist(), strict=True))
                    found[edited] = UNMATCHED
            lost = found == UNMATCHED
            ids[found[~lost]] = known[~lost]
            kept = lost | edited
            if frame is None or len(older) >= WHOLE_EDITIONS:
                kept &= np.isin(known, store.annotated_rows())
            older += [Edition(known[kept], hashes.take(kept))] if kept.any() else []
        first = max([store.get("", "ids") or 0, *(int(x.ids.max()) + 1 for x in earlier)])
        fresh = ids == UNMATCHED
        ids[fresh] = np.arange(first, first + fresh.sum(), dtype=np.int32)
        successors = {int(old): new for old, new in (store.get("", "successors") or {}).items()}
        successors |= {old: int(ids[row]) for old, row in changed.items() if fresh[row]}
        if keep_changed:
            _restore(ids, successors, store.annotated_rows())
        known_rows = len(earlier[0].ids) if earlier else 0
        return cls(new, ids, first, known_rows, older, successors, hashed)

    def save(self, store: Store) -> None:
        """The store must hold them before any id is used."""
        count = max(store.get("", "ids") or 0, self.first_new, int(self.ids.max()) + 1)
        present = self.positions(list(self.successors.values())) != UNMATCHED
        successors = [
            pair for pair, kept in zip(self.successors.items(), present, strict=True) if kept
        ]
        with store.transaction():
            store.put_editions([Edition(self.ids, self.hashes), *self.older])
            store.put("", ids=count, hashed=self.hashed, successors=dict(successors))

    def positions(self, ids: Collection[int] | np.ndarray) -> np.ndarray:
        """`UNMATCHED` for a row that the file no longer has."""
        wanted = np.asarray(ids, dtype=np.int32)
        return self._positions[np.minimum(wanted, len(self._positions) - 1)]

    def contents(self, rows: Collection[int], target: str) -> list[bytes | None]:
        """Equal for the rows at these positions that are alike but for their labels."""
        others = [i for i, name in enumerate(self.hashes.columns) if name != target]
        return [None if x == UNMATCHED else self.hashes.cells[x, others].tobytes() for x in rows]

    def following(self, then: Mapping[int, Any], now: Mapping[int, Any], target: str) -> "RowIds":
        """Among rows that are alike, each id goes to the row that has its mark, such as a label.

        The marks `then` are by id, and those `now` by position.
        """
        marked = sorted({*now, *self.positions(list(then)).tolist()} - {UNMATCHED})
        rows = [row for row in marked if now.get(row) != then.get(self.ids[row])]
        groups, new = defaultdict(list), self.ids.copy()
        for row, content in zip(rows, self.contents(rows, target), strict=True):
            groups[content].append(row)
        for group in groups.values():
            free, left = defaultdict(list), []
            for row in reversed(group):
                free[then.get(self.ids[row])].append(self.ids[row])
            for row in group:
                if alike := free[now.get(row)]:
                    new[row] = alike.pop()
                else:
                    left.append(row)
            new[left] = sorted(own for alike in free.values() for own in alike)
        return self if np.array_equal(new, self.ids) else replace(self, ids=new)

    def without_hashes(self) -> "RowIds":
        """Once they are saved, those of a long file are not worth their memory."""
        return replace(self, hashes=self.hashes.take(np.arange(0)))

    @cached_property
    def _positions(self) -> np.ndarray:
        positions = np.full(self.ids.max() + 2, UNMATCHED, dtype=np.int32)
        positions[self.ids] = np.arange(len(self.ids), dtype=np.int32)
        return positions


def hash_rows(frame: pd.DataFrame) -> np.ndarray:
    """Stored hashes are compared with these, so the recipe may not change."""
    cells = {name: _rounded(x) if is_numeric_dtype(x) else x for name, x in frame.items()}
    return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()


def _rounded(numbers: pd.Series) -> pd.Series:
    """Fractions keep only the digits that any spreadsheet keeps."""
    exact = numbers.astype(np.float64)
    with np.errstate(over="ignore"):
        return exact.where(exact == exact.round(), exact.astype(np.float32))


def cell_hashes(frame: pd.DataFrame) -> RowHashes:
    cells = [hash_rows(frame[[name]]).astype(np.uint32) for name in frame]
    return RowHashes(list(frame), np.array(cells, np.uint32).reshape(len(cells), len(frame)).T)


def _row_hashes(document: Document, columns: list[str]) -> RowHashes:
    hashes = np.zeros(len(document), dtype="<u8")
    for rows in filter(len, document.in_blocks()):
        hashes[rows.index] = hash_rows(rows.frame[columns])
    return RowHashes(WHOLE_ROW, hashes.view("<u4").reshape(-1, 2))


def _roles(frame: pd.DataFrame, targets: set[str]) -> Roles:
    counting = [
        name
        for name, values in frame.items()
        if is_integer_dtype(values) and not values.hasnans and (values.diff()[1:] == 1).all()
    ]
    labels = [x for x in targets if x not in frame or frame[x].isna().mean() >= LEAST_BLANK]
    prose = [name for name, values in frame.items() if holds_text(values)]
    return Roles(labels, counting, prose, targets)


def _unused(frame: pd.DataFrame, store: Store) -> set[str]:
    """The columns that no target's model uses, and guesses, which do not make a row another."""
    left_out = set(screen(frame, np.zeros(len(frame), dtype=bool)).left_out)
    kinds = [store.get(target, "settings").get("kinds", {}) for target in store.targets()] or [{}]
    unused = {
        x for x in frame if all(y.get(x, "ignore" * (x in left_out)) == "ignore" for y in kinds)
    }
    return unused | {*store.targets(), *store.guess_columns()}


def _restore(ids: np.ndarray, successors: dict[int, int], annotated: np.ndarray) -> None:
    """Give changed rows their former ids, unless they have been labeled as they are now."""
    former = pd.Series(list(successors), list(successors.values()), dtype=np.int64)
    former = former[~former.isin(ids) & ~former.index.isin(annotated) & ~former.index.duplicated()]
    rows = np.isin(ids, former.index)
    ids[rows] = former[ids[rows]]
