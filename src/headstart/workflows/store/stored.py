"""What the store says of the rows that her file has now: their labels, and the audit."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.files import Document, Notice
from headstart.files.source import listing
from headstart.labeling.audit import DELETED, Audit
from headstart.workflows.audit_column import LEAST_SHARE
from headstart.workflows.reading.column_names import quoted, same_name
from headstart.workflows.reading.edits import Edits
from headstart.workflows.reading.missing_labels import declare_missing
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.database import Answer, Store
from headstart.workflows.store.location import store_path
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.row_ids import RowIds


@dataclass(frozen=True)
class Stored:
    """Each row's last answer for one target.

    Attributes
    ----------
    standing : by position in the file.
    unmatched : labels of rows that the file no longer has. They stay in the store.
    overruled : by position, labels in place of which she has since typed another into her file.
    edited : positions of the rows that kept their label although a cell of theirs has changed.
    """

    standing: dict[int, Answer]
    unmatched: list[Answer]
    overruled: dict[int, Answer]
    edited: list[int]

    @classmethod
    def read(cls, store: Store, target: str, ids: RowIds, cells: pd.Series) -> "Stored":
        """`cells` are those of her file's target column that hold a label."""
        last = {answer.row: answer for answer in store.answers(target)}
        standing, unmatched, overruled, typed = {}, [], {}, cells.to_dict()
        for position, answer in zip(ids.positions(list(last)).tolist(), last.values(), strict=True):
            cell = typed.get(position)
            if position == UNMATCHED:
                unmatched += [answer] * (answer.label is not None)
            elif answer.label is not None and _same(cell, answer.label):
                standing[position] = answer
            elif cell is None or _same(cell, answer.cell):
                # An answer that only repeated her file's label goes with that label.
                if answer.label is None or not _same(answer.label, answer.cell):
                    standing[position] = answer
            elif answer.label is not None and not _same(answer.label, answer.cell):
                overruled[position] = answer
        edited = [row for row, x in standing.items() if x.label is not None and ids.edited[row]]
        return cls(standing, unmatched, overruled, sorted(edited))

    def warnings(self, document: Document) -> list[str]:
        texts = []
        if count := len(self.unmatched):
            lines = listing(sorted(answer.line for answer in self.unmatched), count)
            texts.append(
                f"{count:,} of the page's labels could not be matched, since their rows were "
                f"deleted or changed (formerly row{'s' * (count > 1)} {lines}). They are kept, and "
                "count again if those rows come back."
            )
        if count := len(self.overruled):
            lines = listing(sorted(map(document.line, self.overruled)), count)
            texts.append(
                f"Your file now has another label than you gave on the page, in "
                f"row{'s' * (count > 1)} {lines}. The file's label counts."
            )
        if count := len(self.edited):
            lines = listing([document.line(row) for row in self.edited], count)
            texts.append(
                f"Cells have changed in row{'s' * (count > 1)} {lines} since you labeled on the "
                "page. The labels were kept. They and any audit are about the cells as they were."
            )
        return texts


def target_cells(document: Document, target: str) -> pd.Series:
    """The filled ones by position, as she typed them."""
    if target not in document.columns:
        return pd.Series(dtype=str)
    return document.passing_over(document.columns).read().cells(target).dropna()


def other_targets(document: Document, target: str) -> list[Notice]:
    """Labels under a name that is no column may be those of a column that she has renamed."""
    if not (path := store_path(document)).is_file():
        return []
    with closing(Store(path)) as store:
        absent = [name for name in store.targets() if name not in (target, *document.columns)]
        absent = [name for name in absent if store.labels_as_met(name)]
        own = store.labels_as_met(target)
    text = (
        f"The page has labels under the name {quoted(absent)}, and none under {target!r}. To use "
        "them, make that name the target."
    )
    return [Notice(text, warn=True)] * bool(absent and not own)


def page_edits(document: Document, target: str, missing_label: Sequence[str]) -> Edits | None:
    """What she did on the page with this file and target, if anything."""
    if not (path := store_path(document)).is_file():
        return None
    with closing(Store(path)) as store:
        if (name := same_name(" ".join(target.split()), store.targets())) is None:
            return None
        ids = RowIds.of(document, store)
        cells = target_cells(declare_missing(document, name, missing_label), name)
        stored, audit = Stored.read(store, name, ids, cells), load_audit(store, name, ids)
        numeric = store.get(name, "settings")["task"] == "regression"
    answers = {
        row: answer
        for row, answer in sorted(stored.standing.items())
        if answer.label is not None or row in cells.index
    }
    notices = [Notice(text, warn=True) for text in stored.warnings(document)]
    if count := sum(answer.label is not None for answer in answers.values()):
        notices.append(Notice(f"Labels from 'headstart open' are included: {count:,} in {path}."))
    if not (answers or notices or audit):
        return None
    index = pd.Index(list(answers), dtype=np.int64)
    return Edits(
        target=name,
        numeric=numeric,
        labels=pd.Series([answer.label for answer in answers.values()], index, dtype=str),
        reasons=pd.Series([answer.reason for answer in answers.values()], index, dtype=str),
        audit=audit,
        notices=notices,
    )


def audit_records(store: Store, target: str, ids: RowIds, audit: Audit) -> list[dict[str, Any]]:
    """What to store for a new audit. One of other rows is kept, in case those rows come back."""
    others = [record for record in store.get(target, "audits") or [] if not _is_of(record, ids)]
    record = {
        "rows": np.where(audit.positions == DELETED, DELETED, ids.ids[audit.positions]).tolist(),
        "predictions": [None if x is None else category_text(x) for x in audit.predictions],
        "confidence": audit.confidence.astype(np.float64).round(6).tolist(),
        "draws": audit.draws.tolist(),
        "planned": audit.planned,
        "earlier": audit.earlier,
    }
    return [record, *others]


def load_audit(store: Store, target: str, ids: RowIds) -> Audit | None:
    """Its predictions are text."""
    records = store.get(target, "audits") or []
    if (record := next((record for record in records if _is_of(record, ids)), None)) is None:
        return None
    positions = ids.positions(record["rows"])
    return Audit(
        positions=np.where(positions == UNMATCHED, DELETED, positions),
        predictions=np.array(record["predictions"], dtype=object),
        confidence=np.array(record["confidence"]),
        draws=np.array(record["draws"], dtype=np.int64),
        planned=record["planned"],
        earlier=record["earlier"],
    )


def _is_of(record: dict[str, Any], ids: RowIds) -> bool:
    """An audit of whose rows hardly any is left was of another table."""
    return bool(np.mean(ids.positions(record["rows"]) != UNMATCHED) >= LEAST_SHARE)


def _same(one: str | None, other: str | None) -> bool:
    if one is None or other is None:
        return one is other
    return class_key(one.replace(",", ".")) == class_key(other.replace(",", "."))
