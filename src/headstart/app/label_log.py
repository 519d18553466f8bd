"""Her labels for one target: those in her file, and over them the page's, which are on disk."""

import math
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headstart.app.open_file import OpenFile
from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.estimators.targets import MAX_CLASSES
from headstart.files.cells import MISSING, show, tidy
from headstart.files.inference.numbers import parse_numbers, tally_numbers
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import BITS, class_key
from headstart.workflows.store.database import Answer, Store
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.stored import Stored, target_cells

# A longer label was pasted by mistake.
MAX_CHARACTERS = 200
# As many of the latest labels as the share of random rows is kept over.
RECENT = 10


class Entry(NamedTuple):
    """A row's label, which is text for numbers too. `action` and `tab` tell who last changed it."""

    label: str | None
    reason: str
    skipped: bool = False
    action: int = 0
    tab: str = ""


class Conflict(InputError):
    """Another tab has changed these rows since this one showed them."""


class WouldReplace(InputError):
    """Of many rows, some have another label, and she has not said what is to become of it."""


class LabelLog:
    """Rows are positions. A change is in memory only once it is in the store.

    Attributes
    ----------
    skipped : in the order of skipping.
    named : the classes that she has named. Like those of her rules, they need no label.
    recent : the reasons of the latest labels.
    revision : the number of the latest action.
    """

    def __init__(
        self, store: Store, file: OpenFile, table: Table, named: Sequence[str], ruled: Sequence[str]
    ) -> None:
        self._store, self._file, self._target = store, file, table.target
        self._numeric = table.labels.numeric
        self._cells = target_cells(table.document, table.target)
        evidence = table.document.survey.evidence.get(table.target)
        self._missing = evidence.missing if evidence else MISSING
        self.stored = Stored.read(store, table.target, file.ids, self._cells)
        self.revision = store.latest_action()
        self.entries: dict[int, Entry] = {}
        self.labeled = np.zeros(len(file), dtype=bool)
        self.skipped: dict[int, None] = {}
        self._declared: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.recent: deque[str] = deque(maxlen=RECENT)

        texts = table.labels.values.map(show if self._numeric else category_text)
        met = [] if self._numeric else [*sorted(set(texts)), *store.labels_as_met(table.target)]
        self._spellings = {class_key(name): name for name in met}
        self._spellings |= {class_key(name): name for name in set(texts) & set(met)}
        self._own = {
            row: Entry(text, reason)
            for row, text, reason in zip(table.labeled, texts, table.reasons, strict=True)
        }
        answers = sorted(self.stored.standing.items(), key=lambda pair: pair[1].action)
        self._remember(self._own)
        self._remember({row: self._entry(answer) for row, answer in answers})
        for name in map(self.spelled, [*named, *ruled]):
            self._spellings[class_key(name)] = name
            self._declared.add(name)
        self.named = list(dict.fromkeys(map(self.spelled, named)))

    @property
    def classes(self) -> list[str]:
        """Those that she named, and then the others as they came, so that a key keeps its class."""
        met = (name for name in self._spellings.values() if self.is_class(name))
        return list(dict.fromkeys([*self.named, *met]))

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.labeled))

    def is_class(self, name: str) -> bool:
        return name in self.counts or name in self._declared

    def label_of(self, row: int) -> str | None:
        return self.entries[row].label if row in self.entries else None

    def spelled(self, typed: str) -> str:
        """The label that she means, as it is kept."""
        text = " ".join(tidy(typed).split())
        if self._numeric:
            return show(_number(text))
        key = class_key(text)
        known = self._spellings.get(key) or self._spellings.get(BITS.get(key, ""))
        if known and self.is_class(known):
            return known
        if text in self._missing:
            raise InputError(
                f"{text!r} cannot be a class, since in your file it would count as no label."
            )
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"A label has at most {MAX_CHARACTERS} characters.")
        return text

    def label(
        self, rows: Mapping[int, str], typed: str | None, tab: str, seen: int
    ) -> dict[int, Entry]:
        """Give rows, each with its reason, one label or none. `seen` is the tab's revision."""
        label = None if typed is None else self.spelled(typed)
        if label and not self._numeric and len({*self.classes, label}) > MAX_CLASSES:
            raise InputError(f"The limit is {MAX_CLASSES:,} classes.")
        changing = (row for row in rows if self.label_of(row) != label)
        self._check_unseen([row for row in changing if self._is_foreign(row, tab, seen)])
        # Mending a label does not change why it was given.
        reasons = {row: self.entries[row].reason for row in rows if self.labeled[row]}
        return self._record({row: Entry(label, reasons.get(row, rows[row])) for row in rows}, tab)

    def skip(self, row: int, reason: str, tab: str) -> dict[int, Entry]:
        return self._record({} if self.labeled[row] else {row: Entry(None, reason, True)}, tab)

    def undo(self, tab: str, opened: int) -> tuple[dict[int, Entry], list[Answer]]:
        """Take back the tab's last action. Gives the changes, and what that action had done."""
        if (action := self._store.action_to_undo(self._target, tab, opened)) is None:
            raise InputError("There is nothing to undo.")
        pairs = self._store.before_and_after(self._target, action)
        rows, changes, undone = self._file.ids.positions([x.row for _, x in pairs]).tolist(), {}, []
        for row, (before, after) in zip(rows, pairs, strict=True):
            # What she has typed into her file since is not this action's to undo.
            if row != UNMATCHED and self.label_of(row) == self._entry(after).label:
                usual = self._own.get(row, Entry(None, after.reason))
                same_cell = before is not None and before.cell == after.cell
                changes[row] = self._entry(before) if before and same_cell else usual
                undone.append(after)
        recent = list(self.recent)[: -1 if undone and undone[0].label else None]
        changes = self._record(changes, tab, undoes=action)
        self.recent = deque(recent, RECENT)
        return changes, undone

    def _entry(self, answer: Answer) -> Entry:
        label = answer.label
        if label is not None and self._numeric:
            try:
                label = show(float(label))
            except ValueError:
                raise InputError(f"Your label {label!r} is not a number.") from None
        elif label is not None:
            label = self._spellings.setdefault(class_key(label), label)
        return Entry(label, answer.reason, bool(answer.skipped), answer.action)

    def _is_foreign(self, row: int, tab: str, seen: int) -> bool:
        entry = self.entries.get(row)
        return bool(entry and entry.action > seen and entry.tab != tab and not entry.skipped)

    def _check_unseen(self, rows: list[int]) -> None:
        if len(rows) > 1:
            raise Conflict(f"Another tab has changed the labels of {len(rows):,} of these rows.")
        for row in rows:
            line, label = self._file.document.line(row), self.label_of(row)
            done = f"labeled row {line} as “{label}”" if label else f"unlabeled row {line}"
            raise Conflict(f"Another tab has {done}.")

    def _record(
        self, changes: dict[int, Entry], tab: str, undoes: int | None = None
    ) -> dict[int, Entry]:
        if not changes and undoes is None:
            return {}
        file, rows = self._file, list(changes)
        cells = self._cells.reindex(rows).to_numpy(object, na_value=None)
        answers = [
            Answer(0, file.id(row), *changes[row][:3], cell, file.document.line(row), excerpt)
            for row, cell, excerpt in zip(
                rows, cells, file.excerpts(rows, self._target), strict=True
            )
        ]
        self.revision = self._store.append(self._target, tab, answers, undoes)
        changes = {row: x._replace(action=self.revision, tab=tab) for row, x in changes.items()}
        self._remember(changes)
        return changes

    def _remember(self, changes: Mapping[int, Entry]) -> None:
        for row, entry in changes.items():
            if (old := self.label_of(row)) is not None:
                self.counts[old] -= 1
            self.entries[row], self.labeled[row] = entry, entry.label is not None
            self.skipped.pop(row, None)
            if entry.skipped:
                self.skipped[row] = None
            if entry.label is not None:
                self.counts[entry.label] += 1
                self.recent.append(entry.reason)
        self.counts = +self.counts
        if not self._numeric:
            new = {entry.label: None for entry in changes.values() if entry.label is not None}
            self._spellings |= {class_key(label): label for label in new}


def _number(text: str) -> float:
    """It may be spelled as in a file, with a decimal comma or a percent sign."""
    cell = pa.array([text])
    found, spelling = tally_numbers(cell, np.ones(1, dtype=np.int64))
    if spelling["1,234"]:
        raise InputError(
            f"The comma in {text} may mark thousands or decimals. Use a point or none."
        )
    number = parse_numbers(cell, "," if spelling[","] else ".", whole=False)[0].as_py()
    if not found[0] or not math.isfinite(number):
        raise InputError(f"{text!r} is not a number, and these labels are numbers.")
    return number
