"""Each row of a file has an id in the store, which it keeps when the file is sorted or grows."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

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
            new, roles = _cell_hashes(frame), _roles(frame, targets)
        ids, older, changed = np.full(len(new), UNMATCHED), list[Edition](), {}
        for age, (known, hashes) in enumerate(earlier):
            edited = np.zeros(len(known), dtype=bool)
            if age or frame is None:
                found = match_exactly(hashes, new, roles.labels, ids == UNMATCHED)
                found[np.isin(known, ids) if age else edited] = UNMATCHED
            else:
                found, edited = match_rows(hashes, new, roles)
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
        ids[fresh] = np.arange(first, first + fresh.sum())
        successors = {int(old): new for old, new in (store.get("", "successors") or {}).items()}
        successors |= {old: int(ids[row]) for old, row in changed.items() if fresh[row]}
        if keep_changed:
            _restore(ids, successors, store.annotated_rows())
        known_rows = len(earlier[0].ids) if earlier else 0
        return cls(new, ids, first, known_rows, older, successors, hashed)

    def save(self, store: Store) -> None:
        """The store must hold them before any id is used."""
        count = max(self.first_new, int(self.ids.max()) + 1)
        present = self.positions(list(self.successors.values())) != UNMATCHED
        successors = [
            pair for pair, kept in zip(self.successors.items(), present, strict=True) if kept
        ]
        with store.transaction():
            store.put_editions([Edition(self.ids, self.hashes), *self.older])
            store.put("", ids=count, hashed=self.hashed, successors=dict(successors))

    def positions(self, ids: Collection[int] | np.ndarray) -> np.ndarray:
        """`UNMATCHED` for a row that the file no longer has."""
        wanted = np.asarray(ids, dtype=np.int64)
        return self._positions[np.minimum(wanted, len(self._positions) - 1)]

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


def _cell_hashes(frame: pd.DataFrame) -> RowHashes:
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
    """The columns that no target's model uses."""
    left_out = set(screen(frame, np.zeros(len(frame), dtype=bool)).left_out)
    kinds = [store.get(target, "settings").get("kinds", {}) for target in store.targets()] or [{}]
    unused = {
        x for x in frame if all(y.get(x, "ignore" * (x in left_out)) == "ignore" for y in kinds)
    }
    return unused | set(store.targets())


def _restore(ids: np.ndarray, successors: dict[int, int], annotated: np.ndarray) -> None:
    """Give changed rows their former ids, unless they have been labeled as they are now."""
    former = pd.Series(list(successors), list(successors.values()), dtype=np.int64)
    former = former[~former.isin(ids) & ~former.index.isin(annotated) & ~former.index.duplicated()]
    rows = np.isin(ids, former.index)
    ids[rows] = former[ids[rows]]
