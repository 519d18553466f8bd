"""Readers of what earlier releases stored: stores 1 to 3, audit column A, and check digits.

Each is turned into the present store once, and none is ever written.
docs/reference/store.md has them.
"""

import json
import re
import unicodedata
import zlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from headstart.files import Document, Notice
from headstart.files.cells import matches, trimmed
from headstart.files.formats.parquet import Parquet
from headstart.files.inference.numbers import BOUND
from headstart.labeling.annotation import Ask, why_for
from headstart.labeling.ranking import Ranking
from headstart.workflows.added_columns import Added
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.database import FORMAT, FROM_FILE, TABLES, Edition, Store
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.matching import UNMATCHED, RowHashes
from headstart.workflows.store.row_ids import cell_hashes, hash_rows, is_long

RECORD = re.compile(
    r"^A(?P<number>[1-9]\d?):(?P<rows>\d{1,9}):(?P<planned>\d{1,9}):(?P<rank>[1-9]\d{0,8})"
    r":(?P<turn>\d{1,9}):(?P<confidence>\d{1,4}):(?P<cells>[0-9a-f]{10}):(?P<key>[0-9a-f]{10})"
    r":(?P<label>.+)$",
    re.DOTALL,
)
# The cells that store 1 knows by other values: bounds, lists, and ticked options such as 9,10.
READ_ANEW = rf"(?s:{BOUND}.*|\[.*\])|\d\d?(?:[, ]\d\d?)+"
# An audit of which so small a share is left was of another table.
LEAST_SHARE = 0.1
# The accuracy of an audit that has none on record, unless one is given.
USUAL_ACCURACY = 0.95
# A confidence was 0.PPPCCCCLL, where CCCC is a hash of the class beside it and LL never ends in 0.
CLASS_MODULUS = 9973
# Digits that fit so few predictions are another program's, or were sorted apart from them.
MOST_EDITED = 0.5


class FrozenAudit(NamedTuple):
    """The arrays are by rank, surest first, and `draws` are ranks. A deleted row is `UNMATCHED`."""

    earlier: int
    draws: np.ndarray
    positions: np.ndarray
    predictions: np.ndarray
    confidence: np.ndarray
    planned: int


def upgrade(store: Store, document: Document) -> None:
    """Format 2 had no table of guesses, and 3 no annotations' authors."""
    if store.format == FORMAT:
        return
    with store.transaction():
        if store.format == FORMAT:  # another process was quicker
            return
        store.run(f"CREATE TABLE IF NOT EXISTS guesses {TABLES['guesses']}")
        if store.format == 1:
            _upgrade_first(store, document)
        else:
            store.run("ALTER TABLE annotations ADD COLUMN author TEXT NOT NULL DEFAULT ''")
        store.run(f"PRAGMA user_version = {FORMAT}")


def _upgrade_first(store: Store, document: Document) -> None:
    """Format 1 had the page's answers only, each with the file's cell at the time."""
    for name in ("annotations", "renamings", "copies", "rankings"):
        store.run(f"CREATE TABLE {name} {TABLES[name]}")
    for number, target in enumerate(store.targets(), 1):
        _upgrade_answers(store, target, -number)
    _follow_readings(store, document)
    store.run("DROP TABLE answers")
    store.run("DELETE FROM properties WHERE name IN ('stage', 'written')")


def _follow_readings(store: Store, document: Document) -> None:
    """Its hashes are of values, and some cells have other values now though nobody changed them.

    They are renewed where the file is in every other column as it was.
    """
    editions = store.editions()
    if not editions or len(editions[0].ids) != len(document) or is_long(document):
        return
    rows, old = document.passing_over(document.columns).read(), editions[0].hashes
    new, cells = cell_hashes(rows.frame), old.cells.copy()
    for i, name in enumerate(old.columns):
        if name not in new.columns:
            return
        if np.array_equal(cells[:, i], new.column(name)):
            continue
        is_time = rows.frame[name].dtype.kind == "M" and isinstance(document.source, Parquet)
        if is_time or matches(trimmed(rows.raw[name]), READ_ANEW).any():
            cells[:, i] = new.column(name)
        elif name not in store.targets():
            return
    store.put_editions([Edition(editions[0].ids, RowHashes(old.columns, cells)), *editions[1:]])


def _upgrade_answers(store: Store, target: str, first_action: int) -> None:
    """The cells that answers replaced become the first action, which undo goes back to."""
    query = "SELECT answers.* FROM answers JOIN actions ON action = id WHERE target = ?"
    settings, cells, started = store.get(target, "settings"), {}, set()
    spellings = {class_key(name): name for name in reversed(settings.get("classes", []))}
    store.run("INSERT INTO actions VALUES (?, ?, ?, '', NULL)", first_action, target, FROM_FILE)

    def insert(action: int, row: int, label: str | None, why: str, *rest: object) -> None:
        label = label and spellings.setdefault(class_key(label), label)
        ask = json.dumps({"why": why_for(why)})
        values = action, row, label, ask, "person", why in ("reviewed", "suggested"), *rest
        store.run("INSERT INTO annotations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '')", *values)

    for action, row, label, why, skipped, cell, *place in store.run(f"{query} ORDER BY 1", target):
        if cell is not None and row not in started:
            insert(first_action, row, cell, why, False, *place)
        started.add(row)
        insert(action, row, label, why, skipped, *place)
        cells[row] = cell
    named = map(class_key, settings.get("classes", []))
    classes = [spellings[key] for key in dict.fromkeys([*named, *spellings])]
    seen = {row: x for row, x in cells.items() if x is not None}
    store.put(target, classes=classes if settings["task"] == "classification" else [])
    store.put(target, seen=seen)


def adopt_audit(journal: Journal, table: Table, accuracy: float | None) -> list[Notice]:
    """Go on with an audit of store 1 or of the column A, whichever is further.

    Its draws become the head of the random order, and its answers the first round's ranking.
    """
    store, target = journal.store, journal.target
    order = store.get(target, "order")
    if any(x.ask.round for x in journal.record.answers.values()):
        return []
    in_file, notices = _column_audit(table)
    audits = [x for x in (_stored_audit(journal), in_file) if x is not None]
    audit = max(audits, key=lambda x: (x.earlier, len(x.draws)), default=None)
    if audit is None or not len(audit.draws):
        return notices
    ids, pool, drawn = journal.ids.ids, audit.positions, audit.positions[audit.draws]
    pool, lost, drawn = (
        pool[pool != UNMATCHED],
        np.sum(drawn == UNMATCHED),
        drawn[drawn != UNMATCHED],
    )
    # Unlabeled rows that came after the draw fall among the drawn ones by chance.
    share, rng = len(drawn) / len(pool), np.random.default_rng(order["seed"])
    later = np.setdiff1d(np.arange(len(ids)), [*pool.tolist(), *journal.record.labels])
    keys = dict(zip(ids[drawn].tolist(), np.linspace(0, share, len(drawn)).tolist(), strict=True))
    keys |= {int(ids[row]): key for row in later if (key := rng.random()) < share}
    is_begun = bool(set(drawn.tolist()) & set(journal.record.read))
    head = {"keys": keys, "below": int(ids.max()) + 1, "lost": int(lost) if is_begun else 0}
    store.put(target, order=order | head)
    if not is_begun:
        journal.load()
        return notices  # it has shown nothing, so a new one begins with its rows
    drawing = Ask("random", "audit", 1, (), accuracy or USUAL_ACCURACY, audit.planned, len(keys))
    update = (
        "UPDATE annotations SET ask = ? WHERE action IN (SELECT id FROM actions WHERE target = ?)"
    )
    for rows, ask in ((pool, Ask("review", "aside", 1)), (drawn, drawing)):
        annotated = json.dumps([int(ids[row]) for row in rows.tolist() if row in journal.latest])
        among = "AND row IN (SELECT value FROM json_each(?))"
        store.run(f"{update} {among}", journal.write_ask(ask), target, annotated)
    journal.load()
    if not len(later):
        journal.rankings.keep(journal.record, 1, _ranking(audit, journal))
    return notices


def _ranking(audit: FrozenAudit, journal: Journal) -> Ranking:
    present, rows = audit.positions != UNMATCHED, len(journal.record)
    positions, (found, names) = audit.positions[present], pd.factorize(audit.predictions[present])
    codes, confidence = np.zeros(rows, np.int16), np.ones(rows, np.float32)
    codes[positions], confidence[positions] = found, audit.confidence[present]
    classes = tuple(journal.ids_of(names).values())
    queue = positions[::-1].astype(np.int32)
    return Ranking(queue, (), classes, codes, confidence, False, 1, audit.earlier)


def _stored_audit(journal: Journal) -> FrozenAudit | None:
    for x in journal.store.get(journal.target, "audits") or []:
        rows = np.array(x["rows"])
        positions = np.where(rows < 0, UNMATCHED, journal.ids.positions(rows))
        if np.mean(positions != UNMATCHED) >= LEAST_SHARE:
            arrays = positions, np.array(x["predictions"], dtype=object), np.array(x["confidence"])
            return FrozenAudit(x["earlier"], np.array(x["draws"], np.int64), *arrays, x["planned"])
    return None


def _column_audit(table: Table) -> tuple[FrozenAudit | None, list[Notice]]:
    """A row whose record is missing, damaged or found twice is not part of the audit."""
    name, document = table.added.audit, table.document
    if not table.added.has_audit(document) or not document.survey.evidence[name].tally["filled"]:
        return None, []
    records = _placed_records(table)
    shared = ["number", "rows", "planned"]
    number, rows, planned = records[shared].value_counts().index[0] if len(records) else (1, 1, 0)
    records = records[(records[shared] == [number, rows, planned]).all(axis=1)]
    records = records[records["rank"] <= rows]
    if len(records) < LEAST_SHARE * rows:
        text = f"The audit in {name!r} is void: its records were lost or sorted apart from their"
        return None, [Notice(f"{text} rows. Your labels are kept.", warn=True)]
    single = records.drop_duplicates("rank", keep=False).reset_index(names="position")
    by_rank = single.set_index(single["rank"] - 1).reindex(range(rows))
    positions = by_rank["position"].fillna(UNMATCHED).to_numpy(np.int64)
    turns = records[records["turn"].between(1, rows)].drop_duplicates("turn").set_index("turn")
    # A turn that no row has was that of a deleted row.
    every = range(1, int(turns.index.to_numpy().max(initial=0)) + 1)
    draws = (turns["rank"] - 1).reindex(every, fill_value=positions.argmin()).to_numpy(np.int64)
    answers = by_rank["label"].to_numpy(object), by_rank["confidence"].to_numpy() / 1000
    return FrozenAudit(int(number) - 1, draws, positions, *answers, int(planned)), []


def _placed_records(table: Table) -> pd.DataFrame:
    """By position, the records whose hashes show which row they were written to."""
    frame, name = table.rows.frame, table.added.audit
    cells = sorted([x for x in table.X if frame[x].notna().mean() >= 0.5] or table.X)
    keys = table.rows.cells(name).str.extract(RECORD)["key"].dropna()
    own = [x for x in frame if x in table.X or x in table.left_out]
    key = max(own, key=lambda x: keys.isin(_hex(frame[[x]])).sum())
    texts, hashes = [], []
    for rows in filter(len, table.document.in_blocks()):
        texts.append(rows.cells(name).dropna().astype(str))
        found = {"cells": _hex(rows.frame[cells]), "key": _hex(rows.frame[[key]])}
        hashes.append(pd.DataFrame(found, rows.index))
    records, now = pd.concat(texts).str.extract(RECORD).dropna(), pd.concat(hashes)
    records = records.astype(dict.fromkeys(records.columns.drop(["label", *now]), np.int64))
    for kind in now:
        known = records[kind].isin(now[kind])
        strays = known & (records[kind] != now[kind][records.index])
        if known.mean() < 0.5 or (kind == "key" and records[kind].nunique() <= len(records) / 2):
            continue
        if strays.sum() < max(2, 0.001 * len(records)):
            return records
        if kind == "key":  # it moves no record, since the rows may have been numbered anew
            break
        unique = now[kind].drop_duplicates(keep=False)
        homes = records.loc[strays, kind].map(pd.Series(unique.index, unique)).dropna()
        records = pd.concat(
            [records[~strays], records.loc[homes.index].set_axis(homes.astype(int))]
        )
        return records[~records.index.duplicated(keep=False)]
    return records[:0]


def _hex(frame: pd.DataFrame) -> list[str]:
    return [f"{x % 16**10:010x}" for x in hash_rows(frame).tolist()]


def corrections_by_check_digits(document: Document, target: str) -> dict[int, str]:
    """The predictions that are not the class which the digits of their confidence stand for."""
    added, parts = Added.of(target, document.columns), []
    if not {added.predicted, added.confidence} <= set(document.columns):
        return {}
    for rows in filter(len, document.in_blocks()):
        cells = rows.cells(added.confidence).str.replace(",", ".")
        scaled = pd.to_numeric(cells, errors="coerce") * 10**9
        whole = scaled[(scaled - scaled.round()).abs() < 1e-5].round().astype(np.int64)
        digits = whole[whole % 10 != 0] % 10**6 // 100
        parts.append(pd.DataFrame({"digits": digits, "text": rows.cells(added.predicted)}).dropna())
    found = pd.concat(parts)
    now = found["text"].map({text: _class_digits(text) for text in found["text"].unique()})
    # A class that has another text throughout was respelled.
    usual = now.groupby(found["digits"]).transform(lambda x: x.mode()[0])
    respelled = (now == usual) & (found.groupby("digits")["text"].transform("size") > 2)
    edited = (now != found["digits"]) & ~respelled
    if edited.mean() > MOST_EDITED:
        return {}
    return found["text"][edited].to_dict()


def _class_digits(label: str) -> int:
    text = "".join(unicodedata.normalize("NFKC", label).casefold().split())
    with suppress(ValueError):
        text = repr(float({"true": "1", "false": "0"}.get(text, text).replace(",", ".")))
    return zlib.crc32(text.encode(errors="replace")) % CLASS_MODULUS
