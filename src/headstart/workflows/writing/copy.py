"""Writing the next copy of a file, and remembering in the store what it was written with."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from headstart.encoding import category_text
from headstart.encoding.tags import BETWEEN
from headstart.files import Notice
from headstart.files.cells import is_text, show, to_text
from headstart.files.writing.writer import Run, Written
from headstart.labeling.goals import Step
from headstart.labeling.job import Job
from headstart.workflows.raters import remember_answers
from headstart.workflows.reading.label_lists import as_lists, listed_labels
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.copies import Copy, Results, remember_copy
from headstart.workflows.store.intake import own_cells
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.location import lead_to
from headstart.workflows.store.row_ids import is_long
from headstart.workflows.writing.annotator import Annotator, BlockResults


def write_copy(
    table: Table,
    journal: Journal,
    job: Job,
    annotator: Annotator,
    step: Step,
    out: Path | None,
    run: Run,
) -> Written:
    """Its column of labels gets every label that the store has."""
    text = show if table.labels.numeric else category_text
    labels, own = annotator.labels, own_cells(table)
    cells = dict(zip(labels.index.tolist(), map(text, labels.tolist()), strict=True))
    lists, tags = listed_labels(table.rows, table.target), table.labels.tags
    # An empty list is a label only while some cell is blank, so it is spelled out.
    own |= dict.fromkeys(own.keys() & lists.index[lists.map(len) == 0], "")
    same = _tag_keys if tags else str
    rows = sorted(
        row for row in {*cells, *own} if same(cells.get(row, "")) != same(own.get(row, ""))
    )
    like, edits = {} if tags else {table.added.predicted: table.target}, {}
    if rows and 2 * len(lists) > len(own):
        stored = table.rows.raw[table.target].type
        changed = labels.convert_dtypes().reindex(rows)
        like, edits[table.target] = {}, as_lists(changed, lists, stored, tags=tags)
    elif rows:
        edits[table.target] = _stored_like(
            table, labels, rows, labels.tolist() if tags else job.unscreened.classes.tolist()
        )
    elif table.labels.values.dtype.kind == "i" and labels.dtype.kind != "i":
        like = {}  # a named class would not fit among the stored numbers
    document, ids = table.document, journal.ids.ids
    written = document.write(out, annotator, like=like, edits=edits, tally=annotator.tally, run=run)
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse it for a long file's results
    blocks = sorted((x for x in written if isinstance(x, BlockResults)), key=lambda x: x.start)
    for block in blocks:
        del written[block]
    copy = Copy(
        id=0,
        name=written.path.resolve().name,
        cells={int(ids[row]): cell for row, cell in cells.items()},
        asks={int(ids[row]): journal.write_ask(ask) for row, ask in step.by_row.items()},
    )
    results = Results.joined(block.results for block in blocks)
    long = is_long(document)
    number = remember_copy(journal.store, table.target, copy, results, journal.ids, long=long)
    remember_answers(journal, number)
    lead_to(journal.store, written.path)
    rows = [row for row in rows if row not in annotator.hidden]
    if rows and table.target in document.columns:
        store = journal.store.path.name
        said = (
            f"Cells of {table.target!r} that were brought up to date from {store}: {len(rows):,}."
        )
        written.notices.append(Notice(said))
    return written


def _tag_keys(label: str) -> set[str]:
    return set(map(class_key, label.split(BETWEEN)))


def _stored_like(table: Table, labels: pd.Series, rows: list[int], classes: list[Any]) -> pd.Series:
    """These rows' cells, in the type that the file stores if all classes fit it."""
    numeric, target = table.labels.numeric, table.target
    values = (labels.astype("Float64") if numeric else labels.convert_dtypes()).reindex(rows)
    if target not in table.rows.types:
        return values
    stored = table.rows.raw[target]
    if numeric:
        floats = pa.types.is_floating(stored.type)
        return values.astype(pd.ArrowDtype(stored.type)) if floats else values
    if is_text(stored):
        return values.astype("string") if len(table.labeled) else values
    names = pa.array(map(category_text, classes), pa.string())
    with suppress(pa.ArrowException):
        if to_text(names.cast(stored.type)).equals(names):
            return values.astype("string").astype(pd.ArrowDtype(stored.type))
    return values
