"""Files that were labeled before: their rows teach the model, and their settings carry over."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.files import Document, Notice
from headstart.files.cells import show
from headstart.rules.parsing import parse
from headstart.workflows.opening import open_journal
from headstart.workflows.options import COLUMN_LISTS, NO_NUMBERS, Columns, File
from headstart.workflows.reading.column_names import quoted, same_name
from headstart.workflows.reading.pictures import with_full_paths
from headstart.workflows.reading.table import Table, open_file
from headstart.workflows.store.database import Store
from headstart.workflows.store.earlier_formats import upgrade
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.location import store_path
from headstart.workflows.store.row_ids import RowIds

# What a prediction that was accepted unseen counts for, beside a label of the user's.
ACCEPTED_WEIGHT = 0.25


@dataclass(frozen=True)
class EarlierFile:
    """
    Attributes
    ----------
    labels : by position, the user's labels and the predictions that were `accepted`, as text.
    columns, classes, rules, accuracy : what its job had. `classes` are definitions by name.
    """

    document: Document
    labels: pd.Series
    accepted: pd.Index
    columns: Columns
    classes: dict[str, str]
    rules: str
    accuracy: float | None

    @property
    def name(self) -> str:
        return self.document.path.name

    def columns_for(self, given: Columns, document: Document, guesses: bool) -> Columns:
        """Its word on each column about which the user has said nothing, on `guesses` too."""
        said = [
            x for field in COLUMN_LISTS for names in getattr(given, field) for x in _each(names)
        ]
        taken = {same_name(x, document.columns) for x in (*said, *given.guessing, given.group) if x}
        own = _within(self.columns, [x for x in document.columns if x not in taken])
        guessing = own if guesses and not given.guesses else given
        lists: dict[str, Any] = {x: [*getattr(given, x), *getattr(own, x)] for x in COLUMN_LISTS}
        return replace(
            given,
            **lists,
            group=given.group or own.group,
            task=own.task if given.task in (None, NO_NUMBERS) else given.task,
            missing_label=given.missing_label or own.missing_label,
            guesses=guessing.guesses,
            guess_confidence=guessing.guess_confidence,
        )

    def rules_for(self, document: Document) -> str:
        """None of them, if the `document` lacks a column that one names."""
        conditions = parse(self.rules).conditions if self.rules else ()
        return self.rules if all(x.column in document.columns for x in conditions) else ""


def stored_names(paths: Sequence[str], store: Store) -> list[str]:
    """Relative to the store where they can be, so that the folder may be moved."""
    folder, found = store.path.parent, (Path(x).expanduser().resolve() for x in paths if x)
    names = (x.relative_to(folder) if x.is_relative_to(folder) else x for x in found)
    return list(dict.fromkeys(x.as_posix() for x in names))


def read_earlier_files(
    names: Sequence[str], store: Store, target: str, task: str | None
) -> list[EarlierFile]:
    """From their `stored_names`, for the job of this store. None of them is changed."""
    found, stores = [], {store.path: "the file that you are labeling"}
    for path in (store.path.parent / name for name in names):
        if not path.exists():
            raise InputError(
                f"The earlier file {path} is not there. Name another with --learn-from, or none "
                'with --learn-from "".'
            )
        try:
            document = open_file(File(path))
            if (own := store_path(document)) in stores:
                raise InputError(f"It has the same rows as {stores[own]}.")
            stores[own] = path.name
            found.append(_read(document, own, target, None if task == NO_NUMBERS else task))
        except InputError as error:
            raise InputError(f"Nothing can be learned from {path.name}. {error}") from None
    return found


def teaching_rows(
    files: Sequence[EarlierFile], table: Table, journal: Journal
) -> tuple[list[tuple[Any, ...]], list[Notice]]:
    """The `earlier` of a session on `table.X`, with the classes' ids for their names."""
    found, notices = [], []
    wanted = [name for name in table.X if name not in table.guessing.values()]
    for file in files:
        names = {x: own for x in wanted if (own := same_name(x, file.document.columns))}
        if missing := [x for x in wanted if x not in names]:
            lack = f"{file.name} lacks {quoted(missing)}"
            if not names:
                raise InputError(f"{lack}, so nothing can be learned from it.")
            notices.append(Notice(f"{lack}, which only the new labels can teach.", warn=True))
        kinds = {own: kind for x, own in names.items() if (kind := table.rows.types[x].kind)}
        blocks = (x.frame[[*names.values()]] for x in file.document.read_as(kinds).in_blocks())
        X = pd.concat(x[x.index.isin(file.labels.index)] for x in blocks).set_axis(names, axis=1)
        X = with_full_paths(X, {*table.kinds["images"]} & {*names}, file.document.path)
        if table.labels.numeric:
            y = file.labels.astype(float)
        else:
            journal.declare(file.classes)  # in their order, so that they get the same keys
            ids = journal.ids_of(sorted(set(file.labels)))
            journal.declare(dict.fromkeys(x for y in ids for x in journal.record.codebook.parts(y)))
            y = file.labels.map(ids)
        # Some unlabeled rows are kept, which tell that the labels are not the whole file.
        rows = X.index.union(pd.RangeIndex(min(len(file.document), 2 * len(X))))
        weights = np.where(rows.isin(file.accepted), ACCEPTED_WEIGHT, 1)
        found.append((X.reindex(rows, columns=wanted), y.reindex(rows), weights))
    return found, notices


def _read(document: Document, path: Path, target: str, task: str | None) -> EarlierFile:
    """Through a copy of its store, which takes in whatever has been typed into the file since."""
    with TemporaryDirectory(prefix="headstart-") as folder:
        copy = Path(folder, path.name)
        if has_store := path.exists():
            shutil.copyfile(path, copy)
        with closing(Store(copy, like=document.path)) as store:
            upgrade(store, document)
            known = list(dict.fromkeys([*store.targets(), *document.columns]))
            if (own := same_name(target, known)) is None:
                raise InputError(f"It has no labels under {target!r}, only {quoted(known)}.")
            columns = Columns(**(store.get(own, "columns") or {"target": own}))
            columns = replace(_within(columns, document.columns), target=own)
            ids = RowIds.of(document, store, [own], [*columns.ignore, *columns.guessing])
            opened = open_journal(document, store, ids, replace(columns, task=task), 0)
            settings = store.get(own, "settings")
            rules = store.get(own, "rules") or settings.get("rules", "")
    table, journal = opened.table, opened.journal
    record, book = journal.record, journal.record.codebook
    if not record.labels:
        raise InputError(f"It has no labels in {own!r}.")
    text = show if table.labels.numeric else category_text
    labels = pd.Series({row: text(record.name_at(row)) for row in record.labels}, dtype=str)
    # Predictions that no audit has checked are only a weaker model's guesses.
    if (record.terms or not has_store) and table.added.predicted in table.rows.types:
        predicted = table.rows.cells(table.added.predicted).dropna()
        present = {x: book.name_of(y) for x, y in journal.ids_of(predicted.unique()).items()}
        known_classes = predicted.map(lambda x: journal.is_class(book.id_of(present[x])))
        labels = labels.combine_first(predicted[known_classes].map(present))
    definitions = settings.get("definitions", {})
    journal.declared += [x for x in settings.get("classes", []) if book.standing(x) == x]
    if rules.strip():
        rules = str(parse(rules).renamed(lambda x: book.name_of(book.id_of(category_text(x)))))
    return EarlierFile(
        document=table.document,
        labels=labels.sort_index(),
        accepted=labels.index.difference(list(record.read)),
        columns=replace(columns, task=table.labels.task),
        classes={book.name_of(x): definitions.get(x, "") for x in journal.classes},
        rules=rules.strip(),
        accuracy=settings.get("accuracy") or (record.terms.accuracy if record.terms else None),
    )


def _within(columns: Columns, names: Sequence[str]) -> Columns:
    """With only the columns that are among these `names`, as those spell them."""

    def own(name: str | None) -> str | None:
        return name and same_name(name, names)

    lists: dict[str, Any] = {
        x: [*filter(None, map(own, getattr(columns, x)))] for x in COLUMN_LISTS
    }
    guesses = own(columns.guesses)
    return replace(
        columns,
        **lists,
        group=own(columns.group),
        guesses=guesses,
        guess_confidence=guesses and own(columns.guess_confidence),
    )


def _each(names: str) -> list[str]:
    return [names, *names.split(",")]
