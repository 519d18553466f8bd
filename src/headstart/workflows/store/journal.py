"""One target's record in the store, for the rows that a file has now."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from headstart.encoding.tags import check_tags, each_tag
from headstart.errors import InputError
from headstart.files import Document
from headstart.files.cells import show
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.codebook import Codebook, Renaming
from headstart.labeling.record import Record, random_keys
from headstart.workflows.reading.target_column import BITS, class_key
from headstart.workflows.store.database import FROM_FILE, Store, StoredAnnotation
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.rankings import StoredRankings
from headstart.workflows.store.row_ids import RowIds


class Journal:
    """Rows are positions in the file, and classes are text. A change is on disk before it is here.

    Attributes
    ----------
    declared : the ids of the classes that need no label.
    latest : by row, its last annotation as it is stored.
    unmatched : the labels of rows that the file does not have.
    revision : the number of the store's latest action.
    """

    def __init__(self, store: Store, target: str, document: Document, ids: RowIds) -> None:
        self.store, self.target, self.document, self.ids = store, target, document, ids
        self.rankings = StoredRankings(store, target, ids.ids)
        self.numeric, self.declared = False, list[str]()
        self.load()

    def load(self) -> None:
        store, self.revision = self.store, self.store.latest_action()
        stored, present, absent = store.annotations(self.target), [], {}
        positions = self.ids.positions([x.row for x in stored]).tolist()
        self.latest: dict[int, StoredAnnotation] = {}
        codebook = read_codebook(store, self.target)
        read_ask = cache(self.read_ask)
        for row, x in zip(positions, stored, strict=True):
            if row == UNMATCHED:
                absent[x.row] = x
                continue
            confirmed = _confirms(x, self.latest.get(row), codebook)
            how = x.source, bool(x.guess_shown), bool(x.skipped), confirmed, x.author
            self.latest[row] = x
            present.append(Annotation(row, x.label, read_ask(x.ask), *how))  # type: ignore[arg-type]
        self.unmatched = [x for x in absent.values() if x.label is not None]
        order = store.get(self.target, "order")
        gone = {row: x.label for row, x in absent.items() if read_ask(x.ask).role == "audit"}
        lost = order.get("lost", 0) + self.rankings.count_wrong(gone, codebook)
        self.record = Record.drawn(self._keys(order), codebook, lost).adding(present)
        if self.numeric:
            self.as_numbers()

    def as_numbers(self) -> None:
        """From here on its labels are floats."""
        self.numeric, record = True, self.record
        empty, name_of = Record(record.order), record.codebook.name_of
        self.record = empty.adding(
            x._replace(label=None if x.label is None else _number(name_of(x.label)))
            for x in record.since(empty)
        )

    def is_class(self, class_id: str) -> bool:
        book = self.record.codebook
        names = book.parts(book.name_of(class_id))
        return all(x in self.record.counts or x in map(book.name_of, self.declared) for x in names)

    @property
    def classes(self) -> list[str]:
        """The ids of the present classes, in the order in which they came."""
        book = self.record.codebook
        return [x for x in book.classes if book.standing(x) == x and self.is_class(x)]

    def ids_of(self, names: Iterable[str]) -> dict[str, str]:
        """The class of each name, however it is spelled. An unknown name is a new class's id."""
        book, present = self.record.codebook, set(self.classes)
        known = {
            class_key(name): book.standing(own)
            for name, own in book.ids_by_name.items()
            if book.standing(own) in present
        }
        known |= {class_key(book.name_of(own)): own for own in present}

        def id_of(name: str) -> str:
            key = class_key(name)
            return known.get(BITS.get(key, "")) or known.setdefault(key, book.id_of(name))

        return {name: each_tag(id_of, name) if book.tags else id_of(name) for name in names}

    def declare(self, names: Iterable[str]) -> list[str]:
        """Make these classes that need no label, and give their ids."""
        names = list(names)
        self._check_tags(names)
        ids = list(dict.fromkeys(self.ids_of(names).values()))
        self.register(ids)
        self.declared += ids
        return ids

    def append(
        self, annotations: Sequence[Annotation], tab: str, excerpts: Sequence[str] = ()
    ) -> None:
        """As one action."""
        annotations, stored = [self.record.placed(x) for x in annotations], []
        for x, excerpt in zip(annotations, excerpts or [""] * len(annotations), strict=True):
            label, line = None if x.label is None else show(x.label), self.document.line(x.row)
            how = self.write_ask(x.ask), x.source, x.guess_shown, x.skipped
            row = int(self.ids.ids[x.row])
            stored.append(StoredAnnotation(row, label, *how, line, excerpt, x.by))
        if not stored:
            return
        with self.store.transaction():
            self.register([] if self.numeric else [x.label for x in annotations if x.label])
            action = self.store.append(self.target, tab, stored)
        for i, (x, new) in enumerate(zip(annotations, stored, strict=True)):
            new = new._replace(action=action, tab=tab)
            if _confirms(new, self.latest.get(x.row), self.record.codebook):
                annotations[i] = x._replace(confirmed=True)
            self.latest[x.row] = new
        self.record, self.revision = self.record.adding(annotations), action

    def rename(self, class_id: str, name: str, tab: str) -> None:
        """The name of another present class, in any spelling, merges the two."""
        book = self.record.codebook
        self._check_tags([name])
        others = {class_key(x): x for x in map(book.name_of, set(self.classes) - {class_id})}
        renaming = self.record.renaming(class_id, others.get(class_key(name), name))
        self.revision = self.store.append(self.target, tab, renamings=[renaming])
        self.record = replace(self.record, codebook=book.renamed(renaming))

    def undo(self, tab: str, opened: int) -> int:
        """Take back the tab's last action, and give its number."""
        if (action := self.store.action_to_undo(self.target, tab, opened)) is None:
            raise InputError("There is nothing to undo.")
        self.store.append(self.target, tab, undoes=action)
        self.load()
        return action

    def write_ask(self, ask: Ask) -> str:
        ask = _with_rows(ask, lambda rows: self.ids.ids[list(rows)].tolist())
        usual = Ask._field_defaults
        return json.dumps({name: x for name, x in ask._asdict().items() if x != usual[name]})

    def read_ask(self, text: str) -> Ask:
        with self.store.explaining():
            ask = Ask(**json.loads(text))
        return _with_rows(ask._replace(after=tuple(ask.after)), self.ids.positions)

    def register(self, ids: list[str]) -> None:
        """Their order is stored, so that a class keeps its key on the page."""
        if (book := self.record.codebook.including(ids)) is not self.record.codebook:
            self._check_tags([*self.classes, *(x for own in ids for x in book.parts(own))])
            stored = self.store.get(self.target, "classes") or []
            self.store.put(self.target, classes=list(dict.fromkeys([*stored, *book.classes])))
            self.record = replace(self.record, codebook=book)

    def _check_tags(self, names: list[str]) -> None:
        if self.record.codebook.tags:
            check_tags(names)

    def _keys(self, stored: dict) -> np.ndarray:
        """The audit's, by the rows' ids, so that they outlast a sort. Some may have their own."""
        ids, own = self.ids.ids, {int(row): key for row, key in stored.get("keys", {}).items()}
        keys = random_keys(stored["seed"], max([int(ids.max()), *own]) + 1)
        if own:
            below, largest = stored["below"], max(own.values())
            keys[:below] = largest + (1 - largest) * keys[:below]
            keys[list(own)] = list(own.values())
        return keys[ids]


def read_codebook(store: Store, target: str) -> Codebook:
    tags = (store.get(target, "settings") or {}).get("task") == "tags"
    codebook = Codebook(tags=tags).including(store.get(target, "classes") or [])
    for _, *renaming in store.renamings(target):
        codebook = codebook.renamed(Renaming._make(renaming))
    return codebook


def _with_rows(ask: Ask, translated: Callable[[Sequence[int]], Iterable[int]]) -> Ask:
    """From positions to ids, or back. A row that the file lacks is left out."""
    passes, refound = (
        tuple(int(row) for row in translated(rows) if row != UNMATCHED) if rows else ()
        for rows in (ask.passes, ask.refound)
    )
    return ask._replace(passes=passes, refound=refound)


def _confirms(new: StoredAnnotation, old: StoredAnnotation | None, codebook: Codebook) -> bool:
    """Whether the user gave a row on the page the label that it had."""
    if old is None or new.author != old.author:
        return False
    if new.label is None or new.source != "person" or new.tab.startswith(FROM_FILE):
        return False
    return bool(codebook.standing(old.label) == codebook.standing(new.label))


def _number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        raise InputError(f"Your label {label!r} is not a number.") from None
