"""Columns that each hold one person's answers."""

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.labeling.annotation import Annotation
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import read_labels
from headstart.workflows.store.copies import Copy
from headstart.workflows.store.database import FROM_FILE
from headstart.workflows.store.journal import Journal


def take_in_answers(journal: Journal, table: Table, source: Copy | None) -> None:
    """The cells that have changed since this file was read or written become annotations."""
    if not table.raters:
        return
    if table.labels.numeric:
        raise InputError("--raters is for classes, and these labels are predicted as numbers.")
    store, ids, name = journal.store, journal.ids.ids, table.document.path.resolve().name
    written = f"answers {source.id if source else 0}"
    seen = (
        store.get(journal.target, f"{written} {name}") or store.get(journal.target, written) or {}
    )
    for person in table.raters:
        names = list(journal.record.codebook.ids_by_name)
        values = read_labels(table.document, table.rows, person, table.labels.task, names).values
        now = {int(ids[row]): category_text(x) for row, x in zip(values.index, values, strict=True)}
        if not now:  # a blank column, as in a fresh export, takes nothing back
            continue
        before = {int(row): text for row, text in seen.get(person, {}).items()}
        changed = sorted(row for row in {*now, *before} if now.get(row) != before.get(row))
        classes = journal.ids_of(sorted(set(now.values())))
        pairs = list(zip(journal.ids.positions(changed).tolist(), changed, strict=True))
        answers = [Annotation(at, classes.get(now.get(row, "")), by=person) for at, row in pairs]
        journal.append([x for x in answers if x.row >= 0], FROM_FILE + name)
        seen[person] = {row: before[row] for at, row in pairs if at < 0} | now
    store.put(journal.target, answers=seen, **{f"{written} {name}": seen})


def remember_answers(journal: Journal, copy: int) -> None:
    """A new copy has those of the file that was read last."""
    if answers := journal.store.get(journal.target, "answers"):
        journal.store.put(journal.target, **{f"answers {copy}": answers})
