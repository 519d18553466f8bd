"""What is new in a file's cells becomes annotations, so that the store has every label."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from headstart.encoding import category_text
from headstart.files import Document
from headstart.files.cells import show
from headstart.labeling.annotation import Annotation, Ask
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.copies import Typed
from headstart.workflows.store.database import FROM_FILE, Store, StoredAnnotation
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.row_ids import RowIds

# If all of at least so many labels of a class have become one other text, it was renamed.
LEAST_RENAMED = 5
_WHYS = {"reviewed": "review"}


def own_cells(table: Table) -> dict[int, str]:
    """The file's labels as text, by position."""
    text = show if table.labels.numeric else category_text
    return dict(zip(table.labeled.tolist(), map(text, table.labels.values.tolist()), strict=True))


def cells_before(store: Store, target: str, document: Document, typed: Typed) -> dict[int, str]:
    """By row id, what the file held when it was last read, or else when it was written."""
    seen = store.get(target, f"seen {document.path.resolve().name}")
    if not seen and store.path.name.startswith(f"{document.path.resolve().name}."):
        seen = store.get(target, "seen")  # by store 1, which did not know its table's name
    if typed.source and (not seen or seen["source"] != typed.source.id):
        return typed.source.cells
    return {int(row): text for row, text in seen["cells"].items()} if seen else {}


def following_cells(ids: RowIds, table: Table, typed: Typed, before: dict[int, str]) -> RowIds:
    """Rows that are alike but for their labels and turns get the ids that go with those."""
    then = {row: class_key(text) for row, text in before.items()}
    now = {row: class_key(text) for row, text in own_cells(table).items()}
    if typed.source and typed.turns:
        then |= {row: f" {turn}" for turn, row in enumerate(typed.source.asks, 1)}
        now |= {row: f" {turn}" for row, turn in typed.turns.items()}
    rows = sorted({*now, *ids.positions(list(then)).tolist()} - {UNMATCHED})
    others = [i for i, name in enumerate(ids.hashes.columns) if name != table.target]
    groups, new = defaultdict(list), ids.ids.copy()
    for row in rows:
        if now.get(row) != then.get(ids.ids[row]):
            groups[ids.hashes.cells[row, others].tobytes()].append(row)
    for group in groups.values():
        free, left = defaultdict(list), []
        for row in reversed(group):
            free[then.get(ids.ids[row])].append(ids.ids[row])
        for row in group:
            if alike := free[now.get(row)]:
                new[row] = alike.pop()
            else:
                left.append(row)
        new[left] = sorted(own for alike in free.values() for own in alike)
    return ids if np.array_equal(new, ids.ids) else replace(ids, ids=new)


def take_in(journal: Journal, table: Table, typed: Typed, before: dict[int, str]) -> list[str]:
    """Gives what the user should be told of it."""
    ids, name = journal.ids, table.document.path.resolve().name
    tab, now = FROM_FILE + name, own_cells(table)
    then = dict(zip(ids.positions(list(before)).tolist(), before.values(), strict=True))
    then.pop(UNMATCHED, None)
    # What was typed into the column of labels goes before what was typed over the prediction.
    written = typed.source.cells if typed.source else before
    for row, text in typed.corrections.items():
        if row not in now or _same(
            now[row], written.get(ids.ids[row], now[row] * (not typed.source))
        ):
            now[row] = text
    told = [] if table.labels.numeric else _take_renamings(journal, then, now, tab)
    changed = [row for row in sorted({*then, *now}) if not _same(now.get(row), then.get(row))]
    texts = sorted({now[row] for row in changed if row in now})
    labels = dict(zip(texts, texts, strict=True)) if table.labels.numeric else journal.ids_of(texts)
    journal.register([] if table.labels.numeric else list(labels.values()))
    asks, record = typed.source.asks if typed.source else {}, journal.record
    reasons, annotations = table.reasons.to_dict(), []
    for row in changed:
        label, standing = labels.get(now.get(row, "")), record.labels.get(row)
        if standing and label is None and not _same(record.name_at(row), then[row], journal):
            continue  # the cell that was emptied was out of date
        if label != (standing and record.codebook.standing(standing.label)):
            why = reasons.get(row, "reviewed")
            ask = (
                journal.read_ask(asks[x])
                if (x := ids.ids[row]) in asks
                else Ask(_WHYS.get(why, why))
            )
            shown = not ask.checks_model and ask.why != "chosen"
            annotations.append(Annotation(row, label, ask, guess_shown=shown))
    journal.append(annotations, tab)
    _skip_deleted(journal, asks, tab)
    cells = {int(ids.ids[row]): text for row, text in now.items()}
    seen = {"source": typed.source and typed.source.id, "cells": cells}
    journal.store.put(journal.target, **{f"seen {name}": seen})
    return told


def _take_renamings(
    journal: Journal, then: dict[int, str], now: dict[int, str], tab: str
) -> list[str]:
    """The work of find and replace, or of a spreadsheet that reads ``1-2`` as a date."""
    became, left, told = defaultdict[str, Counter](Counter), set(map(class_key, now.values())), []
    for row, text in then.items():
        became[text][now.get(row)] += 1
    for old, texts in became.items():
        [(new, count), *others] = texts.most_common()
        if others or new is None or new == old:
            continue
        class_id = journal.ids_of([old])[old]
        replaced = count >= LEAST_RENAMED and class_key(old) not in left
        if (replaced or _same(old, new)) and journal.record.codebook.name_of(class_id) == old:
            journal.rename(class_id, new, tab)
            told.append(f"Every {old!r} has become {new!r}, so the class was renamed.")
    return told


def _skip_deleted(journal: Journal, asks: dict[int, str], tab: str) -> None:
    """A row of the audit that was deleted in place of a label counts like one that was skipped."""
    positions = journal.ids.positions(list(asks)).tolist()
    gone = [row for row, position in zip(asks, positions, strict=True) if position == UNMATCHED]
    new = set(gone) - set(journal.store.annotated_rows().tolist()) if gone else ()
    drawn = [row for row in sorted(new) if journal.read_ask(asks[row]).role == "audit"]
    if drawn:
        skips = [
            StoredAnnotation(row, None, asks[row], "person", False, True, 0, "") for row in drawn
        ]
        journal.store.append(journal.target, tab, skips)
        journal.load()


def _same(one: str | None, other: str | None, journal: Journal | None = None) -> bool:
    """With a journal, also by a class's earlier names."""
    if one is None or other is None:
        return one is other
    if journal:
        return len(set(journal.ids_of([one, other]).values())) == 1
    return class_key(one) == class_key(other)
