"""What is new in a file's cells becomes annotations, so that the store has every label."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import count

from headstart.encoding import category_text
from headstart.encoding.tags import joined, read_cells
from headstart.files import Notice
from headstart.files.cells import show
from headstart.files.source import rows_listing
from headstart.labeling.annotation import Annotation, Ask, why_for
from headstart.labeling.record import Record
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.copies import Typed
from headstart.workflows.store.database import FROM_FILE, Store, StoredAnnotation
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.row_ids import RowIds

# If all of at least so many labels of a class have become one other text, it was renamed.
LEAST_RENAMED = 5


def own_cells(table: Table) -> dict[int, str]:
    """The file's labels as text, by position."""
    text = show if table.labels.numeric else category_text
    return dict(zip(table.labeled.tolist(), map(text, table.labels.values.tolist()), strict=True))


def cells_before(store: Store, table: Table, typed: Typed) -> dict[int, str] | None:
    """By row id, what the file held when it was last read. None if it never was."""
    name = table.document.path.resolve().name
    seen = store.get(table.target, _seen_key(typed, name))
    if seen is None and not typed.source and store.path.name.startswith(f"{name}."):
        seen = store.get(table.target, "seen")  # by store 1, which did not know its table's name
    return None if seen is None else {int(row): text for row, text in seen.items()}


def following_cells(
    ids: RowIds, table: Table, typed: Typed, before: dict[int, str] | None
) -> RowIds:
    """Rows that are alike but for their labels and turns get the ids that go with those."""
    cells = typed.written if before is None else before
    then: dict[int, object] = {row: class_key(text) for row, text in cells.items()}
    now: dict[int, object] = {row: class_key(text) for row, text in own_cells(table).items()}
    if typed.source and typed.turns:
        then |= typed.source.turns
        now |= typed.turns
    return ids.following(then, now, table.target)


def take_in(
    journal: Journal,
    table: Table,
    typed: Typed,
    before: dict[int, str] | None,
    names: Collection[str],
    *,
    blank: bool,
) -> list[Notice]:
    """A `blank` column, as in a fresh export, says nothing about the labels and takes none back.

    `names` are those of the classes that are about to be declared.
    """
    ids, name = journal.ids.ids, table.document.path.resolve().name
    tab, now, notices = FROM_FILE + name, own_cells(table), []
    # What was typed into the column of labels goes before what was typed over the prediction.
    corrections = {
        row: text
        for row, text in typed.corrections.items()
        if row not in now or not typed.source or _same(now[row], typed.written.get(ids[row]))
    }
    if table.labels.tags:
        known = [*journal.record.codebook.ids_by_name, *names]
        tags = read_cells(list(corrections.values()), known)
        corrections = {row: joined(tags[text]) for row, text in corrections.items()}
    if corrections:
        now |= corrections
        where = _where(table, corrections)
        notices.append(
            Notice(f"What you typed into {table.added.predicted!r} is your label, in {where}.")
        )
    if before is None:
        before = typed.written | _read_elsewhere(journal, typed, now)
    positions = dict(zip(before, journal.ids.positions(list(before)).tolist(), strict=True))
    then = {row: before[own] for own, row in positions.items() if row != UNMATCHED}
    if blank:
        then = {row: text for row, text in then.items() if row in now}
    changed = [row for row in sorted({*then, *now}) if not _same(now.get(row), then.get(row))]
    labels = {now[row]: now[row] for row in changed if row in now}
    if table.labels.task == "classification":
        notices += _take_renamings(journal, then, now, tab)
        _revive_names(journal, labels, then, tab)
    if not table.labels.numeric:
        labels = journal.ids_of(sorted(labels))
        journal.register(
            [*sorted({x.label for x in journal.record.labels.values()}), *labels.values()]
        )
    news, roles = {}, _roles(journal, typed)
    for row in changed:
        label, record = labels.get(now.get(row, "")), journal.record
        standing = (
            record.codebook.standing(record.labels[row].label) if row in record.labels else None
        )
        # A cell that was out of date when it was emptied takes no later label back.
        is_new = label != standing and (label or _same(record.name_at(row), then[row], journal))
        if is_new or (label and roles.get(row) == "again"):
            news[row] = label
    if table.added.label_next in table.rows.types:
        # A label is confirmed by deleting its turn.
        kept = (row for row, role in roles.items() if role == "decision" and row not in typed.turns)
        labeled = journal.record.labels
        fresh = (x for x in kept if x in labeled and x not in journal.record.checked)
        news = {row: labeled[row].label for row in fresh} | news
    if emptied := [row for row, label in news.items() if label is None]:
        notices.append(
            Notice(f"An emptied cell took your label back, in {_where(table, emptied)}.")
        )
    _append(journal, table, typed, news, tab)
    absent = {own: before[own] for own, row in positions.items() if row == UNMATCHED}
    cells = absent | {int(ids[row]): text for row, text in now.items()}
    journal.store.put(journal.target, **{_seen_key(typed, name): cells})
    return notices


def _roles(journal: Journal, typed: Typed) -> dict[int, str]:
    """By position, what the copy has asked for each row for."""
    asks = typed.source.asks if typed.source else {}
    pairs = zip(journal.ids.positions(list(asks)).tolist(), asks.values(), strict=True)
    return {row: journal.read_ask(ask).role for row, ask in pairs if row != UNMATCHED}


def part_combinations(journal: Journal, before: Record, names: Collection[str], tab: str) -> None:
    """The labels that a job had `before` it was one of tags become tags: "a, b" two of them."""
    old = {row: before.name_at(row) for row in before.labels}
    tags = read_cells(set(old.values()), names)
    whole = [x for x in before.codebook.classes if tags.get(x, [x]) == [x]]
    journal.store.put(journal.target, classes=whole)
    journal.load()
    parted = {row: joined(tags[x]) for row, x in old.items() if tags[x] != [x]}
    ids = journal.ids_of(sorted(set(parted.values())))
    journal.append([before.labels[row]._replace(label=ids[x]) for row, x in parted.items()], tab)


def _seen_key(typed: Typed, name: str = "") -> str:
    """One name may be that of the original and of any number of copies."""
    return f"seen {typed.source.id if typed.source else 0} {name}"


def _read_elsewhere(journal: Journal, typed: Typed, now: dict[int, str]) -> dict[int, str]:
    """By row id, the cells of a file under a new name that were taken in under another one."""
    store, target, ids = journal.store, journal.target, journal.ids.ids
    if typed.source:
        query = "SELECT name FROM properties WHERE target = ? AND name LIKE ?"
        files = (store.get(target, x) for (x,) in store.run(query, target, f"{_seen_key(typed)}%"))
        past = [(int(row), text) for cells in files for row, text in cells.items()]
    else:
        past = store.past_labels(target)
    classes = journal.ids_of({*now.values(), *(text for _, text in past)})
    known = {(row, classes[text]) for row, text in past}
    return {int(ids[row]): text for row, text in now.items() if (ids[row], classes[text]) in known}


def _append(
    journal: Journal, table: Table, typed: Typed, labels: dict[int, str | None], tab: str
) -> None:
    """The rows that were asked for come first, so that an audit they begin holds out the rest."""
    asks, reasons = typed.source.asks if typed.source else {}, table.reasons.to_dict()
    asked, others, added = [], [], table.added
    beside = added.low if table.labels.numeric else added.confidence
    guessed = set(table.rows.cells(beside).dropna().index) if beside in table.rows.types else set()
    if table.labels.values.nunique() == 1:  # they were picked by their class
        reasons = {row: why for row, why in reasons.items() if why != "chosen"}
    for row, label in labels.items():
        annotation = Annotation(row, label, guess_shown=row in guessed)
        if label is not None and (ask := asks.get(journal.ids.ids[row])):
            asked.append(annotation._replace(ask=journal.read_ask(ask)))
        else:
            others.append(annotation._replace(ask=Ask(why_for(reasons.get(row, "reviewed")))))
    journal.append(asked, tab)
    journal.append(others, tab)
    _skip_deleted(journal, asks, tab)


def _where(table: Table, rows: Collection[int]) -> str:
    return rows_listing(sorted(map(table.document.line, rows)))


def _take_renamings(
    journal: Journal, then: dict[int, str], now: dict[int, str], tab: str
) -> list[Notice]:
    """The work of find and replace, or of a spreadsheet that reads ``1-2`` as a date."""
    became, left, told = defaultdict[str, Counter](Counter), set(map(class_key, now.values())), []
    for row, text in then.items():
        became[text][now.get(row)] += 1
    for old, texts in became.items():
        [(new, cells), *others] = texts.most_common()
        if others or new is None or new == old:
            continue
        class_id, other_id = journal.ids_of([old, new]).values()
        replaced = cells >= LEAST_RENAMED and class_key(old) not in left
        if other_id != class_id and journal.is_class(other_id):
            # A file that has only some of a class's labels may well have had just those wrong.
            replaced &= cells >= journal.record.counts[old]
        if (replaced or _same(old, new)) and journal.record.codebook.name_of(class_id) == old:
            journal.rename(class_id, new, tab)
            told.append(Notice(f"Every {old!r} has become {new!r}, so the class was renamed."))
    return told


def _revive_names(journal: Journal, typed: Collection[str], then: dict[int, str], tab: str) -> None:
    """A class's earlier name means a new class in a file that already had its present one."""
    had = set(map(class_key, then.values()))
    for text in sorted(typed):
        book = journal.record.codebook
        present = book.name_of(journal.ids_of([text])[text])
        is_earlier = text in book.ids_by_name and not _same(text, present)
        if is_earlier and class_key(present) in had and class_key(text) not in had:
            class_id = next(x for n in count(2) if (x := f"{text} ({n})") not in book.ids_by_name)
            journal.rename(class_id, text, tab)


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
