"""An audit as a column of her file, from which the next run takes it up again.

Each row that was unlabeled when the audit began has a record such as
``A1:3950:184:12:0:873:5e0c91d2f7:03b8a47c19:cat``: the audit's number, its rows, its planned size,
the row's rank, its turn in the draw or 0, its confidence in thousandths, the hashes of its cells
and of its key, and the audited class. A record stands in its own row, so she may sort, add and
delete rows. Later releases read this column, so another layout needs another letter.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from headstart.files import Notice, Rows
from headstart.labeling.audit import DELETED, Audit
from headstart.workflows.reading.knowledge import as_spelled
from headstart.workflows.reading.table import Table
from headstart.workflows.row_hashes import RowHasher, have_moved

RECORD = re.compile(
    r"^A(?P<number>[1-9]\d?):(?P<rows>\d{1,9}):(?P<planned>\d{1,9}):(?P<rank>[1-9]\d{0,8})"
    r":(?P<turn>\d{1,9}):(?P<confidence>\d{1,4}):(?P<cells>[0-9a-f]{10}):(?P<key>[0-9a-f]{10})"
    r":(?P<label>.+)$",
    re.DOTALL,
)
SHARED = ["number", "rows", "planned"]
# An audit of which so small a share is left was of another table than this one.
LEAST_SHARE = 0.1
SORTED_APART = "{!r} was sorted apart from its rows"
UNDO = "To keep the audit, undo that sort or go back to the file from before it."


@dataclass(frozen=True)
class AuditColumn:
    """An audit by position in the file, for any block of rows."""

    audit: Audit
    accepted: np.ndarray
    review: np.ndarray
    hasher: RowHasher

    @cached_property
    def _frame(self) -> pd.DataFrame:
        audit, turns = self.audit, np.zeros(len(self.audit.positions), dtype=np.int64)
        turns[audit.draws] = np.arange(len(audit.draws)) + 1
        columns = {
            "rank": np.arange(len(turns)) + 1,
            "turn": turns,
            "confidence": audit.confidence,
            "label": audit.predictions,
            "accepted": np.isin(audit.positions, self.accepted),
            "review": np.isin(audit.positions, self.review),
        }
        return pd.DataFrame(columns, audit.positions).drop(DELETED, errors="ignore")

    def rows(self, index: pd.Index) -> pd.DataFrame:
        """Those that the audit has, with its "label" and "confidence", "accepted" and "review"."""
        return self._frame.loc[index[self._frame.index.get_indexer(index) >= 0]]

    def records(self, block: Rows) -> pd.Series:
        audit, rows = self.audit, self.rows(block.index).join(self.hasher(block))
        shared = f"A{audit.earlier + 1}:{len(audit.positions)}:{audit.planned}"
        texts = [
            f"{shared}:{x.rank}:{x.turn}:{round(1000 * x.confidence)}"
            f":{x.cells:010x}:{x.key:010x}:{x.label}"
            for x in rows.itertuples()
        ]
        return pd.Series(texts, rows.index, dtype=str)


def read_audit(table: Table, classes: np.ndarray) -> tuple[Audit | None, list[Notice]]:
    """A row whose record is missing, damaged or found twice is not part of the audit."""
    name, document = table.added.audit, table.document
    if not table.added.has_audit(document):
        return None, []
    hasher = RowHasher.of(table, _parsed(table.rows.cells(name))["key"])
    whole = len(table.rows) == len(document)
    blocks = [table.rows] if whole else filter(len, document.in_blocks())
    found = [(rows.cells(name).dropna(), hasher(rows)) for rows in blocks]
    cells, hashes = map(pd.concat, zip(*found, strict=True))
    if cells.empty:
        return None, []
    records = _parsed(cells)
    moved, placed = _placed(records, hashes)
    audit, apart = _audit_of(placed, classes), SORTED_APART.format(name)
    if audit is None:
        cause = apart if moved else f"Too little of the audit in {name!r} is left"
        text = f"{cause}. It is void." + f" {UNDO}" * bool(moved)
    elif moved:
        lost = f" {len(records) - len(placed):,} could not be. {UNDO}" * (
            len(placed) < len(records)
        )
        text = f"{apart}. Check that your labels are in theirs. Records were put back.{lost}"
    elif moved is None:
        text = (
            f"The cells have changed so much that the records in {name!r} cannot be checked "
            "against their rows. The promise holds only if every sort took all columns with it."
        )
    else:
        return audit, []
    return audit, [Notice(text, warn=True)]


def _parsed(cells: pd.Series) -> pd.DataFrame:
    records = cells.dropna().astype(str).str.extract(RECORD).dropna()
    hashes = {name: [int(text, 16) for text in records[name]] for name in ("cells", "key")}
    return records.assign(**hashes)


def _placed(records: pd.DataFrame, hashes: pd.DataFrame) -> tuple[bool | None, pd.DataFrame]:
    """Whether records have left their rows, if the hashes tell, and those whose row is known.

    A key moves no record, since she may have numbered the rows anew.
    """
    moved = have_moved(records["cells"], hashes["cells"])
    if moved is None and records["key"].nunique() > len(records) / 2:
        moved = have_moved(records["key"], hashes["key"])
        return moved, records[:0] if moved else records
    if not moved:
        return moved, records
    strays = records["cells"] != hashes["cells"][records.index]
    unique = hashes["cells"].drop_duplicates(keep=False)
    homes = records.loc[strays, "cells"].map(pd.Series(unique.index, unique)).dropna()
    records = pd.concat([records[~strays], records.loc[homes.index].set_axis(homes.astype(int))])
    return True, records[~records.index.duplicated(keep=False)]


def _audit_of(records: pd.DataFrame, classes: np.ndarray) -> Audit | None:
    if records.empty:
        return None
    records = records.astype(dict.fromkeys(records.columns.drop("label"), np.int64))
    number, rows, planned = shared = records[SHARED].value_counts().index[0]
    records = records[(records[SHARED] == list(shared)).all(axis=1) & (records["rank"] <= rows)]
    if len(records) < LEAST_SHARE * rows:
        return None
    single = records.drop_duplicates("rank", keep=False).reset_index(names="position")
    by_rank = single.set_index(single["rank"] - 1).reindex(range(rows))
    audit = Audit(
        positions=by_rank["position"].fillna(DELETED).to_numpy(np.int64),
        predictions=by_rank["label"].to_numpy(object, na_value=None),
        confidence=by_rank["confidence"].bfill().fillna(0).to_numpy() / 1000,
        draws=_draws(records[records["turn"].between(1, rows)], by_rank["position"].isna()),
        planned=int(planned),
        earlier=int(number) - 1,
    )
    return with_classes(audit, classes)


def with_classes(audit: Audit, classes: np.ndarray) -> Audit:
    """An audit whose predictions are text, with each as the class that it stands for."""
    labels = [label for label in set(audit.predictions) if label is not None]
    spelled = dict(zip(labels, as_spelled(labels, classes.tolist()), strict=True))
    return replace(audit, predictions=np.array([*map(spelled.get, audit.predictions)], object))


def _draws(drawn: pd.DataFrame, deleted: pd.Series) -> np.ndarray:
    """A turn that no row has was that of a deleted row, and is given the highest such rank."""
    ranks = drawn.drop_duplicates("turn").set_index("turn")["rank"] - 1
    turns = range(1, int(ranks.index.max()) + 1 if len(ranks) else 1)
    return ranks.reindex(turns, fill_value=int(deleted.argmax())).to_numpy(np.int64)
