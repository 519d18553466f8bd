"""The copies of a table that `label` has written, and what was typed over their predictions."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from headstart.files import Document, Rows
from headstart.workflows.added_columns import Added
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.database import Store
from headstart.workflows.store.rankings import pack, unpack
from headstart.workflows.store.row_ids import RowIds, is_long

# A file in which a larger share of the confidences differs from a copy's is not that copy.
MOST_DIFFERENT = 0.2
# More edits than so many, and than this share of the rows, were not typed one by one.
MOST_TYPED, MOST_TYPED_SHARE = 20, 0.25
# A class of so many predictions, nearly all of which have become one other text, was respelled.
LEAST_RESPELLED, RESPELLED_SHARE = 3, 0.9
# A spreadsheet's general number format keeps ten digits.
SPREADSHEET_ROUNDING = 1e-9
# Of a long file, the predictions of only so many copies are kept.
LONG_COPIES = 2


class Results(NamedTuple):
    """By row, `predicted` as categories or numbers, and `beside` it the confidence or low end."""

    predicted: pd.Categorical | np.ndarray
    beside: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Results"]) -> "Results":
        predicted, beside = zip(*parts, strict=True)
        classes = isinstance(predicted[0], pd.Categorical)
        join = pd.api.types.union_categoricals if classes else np.concatenate
        return cls(join(predicted), np.concatenate(beside))


@dataclass(frozen=True)
class Copy:
    """As it was written. Its `cells` of the target and its `asks`, in their turn, are by row id."""

    id: int
    name: str
    cells: dict[int, str]
    asks: dict[int, str]


@dataclass(frozen=True)
class Typed:
    """What a file shows of the copy that it was, by position.

    Attributes
    ----------
    turns : the numbers of the rows to label next.
    corrections : what was typed over a prediction. `too_many` such cells are not taken.
    is_whole : whether its predictions are still the `source`'s, so that corrections can be told.
    """

    source: Copy | None = None
    turns: dict[int, int] = field(default_factory=dict)
    corrections: dict[int, str] = field(default_factory=dict)
    too_many: int = 0
    is_whole: bool = False


def remember_copy(
    store: Store, target: str, copy: Copy, results: Results, ids: RowIds, *, long: bool
) -> None:
    predicted, arrays = results.predicted, {"ids": ids.ids, "beside": results.beside}
    if isinstance(predicted, pd.Categorical):
        arrays |= {"codes": predicted.codes, "classes": np.array(predicted.categories, dtype=str)}
    else:
        arrays["numbers"] = predicted
    row = target, copy.name, json.dumps(copy.cells), json.dumps(copy.asks), pack(**arrays)
    same = "target = ? AND name = ? AND cells = ? AND asks = ? AND predictions = ?"
    with store.transaction():
        if not store.run(f"SELECT 1 FROM copies WHERE {same}", *row):
            store.run("INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?)", *row)
        if long:
            latest = "SELECT id FROM copies WHERE target = ?1 ORDER BY id DESC LIMIT ?2"
            older = (
                f"UPDATE copies SET predictions = x'' WHERE target = ?1 AND id NOT IN ({latest})"
            )
            store.run(older, target, LONG_COPIES)


def read_typed(
    store: Store, target: str, document: Document, ids: RowIds, *, numeric: bool
) -> Typed:
    """The source is the copy whose results are nearest, whatever the file is called now."""
    added, name = Added.of(target, document.columns), document.path.resolve().name
    stored = store.run("SELECT id, name FROM copies WHERE target = ? ORDER BY id DESC", target)
    named = [number for number, own in stored if own == name]
    if not stored or not added.is_output(document.columns):
        return Typed(_copy(store, named[0])) if named and added.among(document.columns) else Typed()
    results, turns = _read_results(document, added, numeric=numeric)
    asked = {int(ids.ids[row]): turn for row, turn in turns.items()}
    distances = []
    for number, own in stored[: LONG_COPIES if is_long(document) else None]:
        if (written := _results(store, number, ids, numeric=numeric)) is not None:
            beside, predicted = _differences(results, *written)
            there = {row: turn for turn, row in enumerate(_copy(store, number).asks, 1)}
            telling = beside if np.isfinite(results.beside).any() else predicted
            moved = len(asked.items() ^ there.items()) if turns else 0
            distance = beside.sum() + predicted.sum() + moved
            if telling.mean() <= MOST_DIFFERENT or telling.sum() <= MOST_TYPED:
                distances.append((distance, own != name, -number))
    if not distances:
        return Typed(_copy(store, named[0]) if named else None, turns)
    number = -min(distances)[2]
    written = _results(store, number, ids, numeric=numeric)
    assert written is not None
    corrections, too_many = _corrections(results, *written)
    return Typed(_copy(store, number), turns, corrections, too_many, is_whole=True)


def _copy(store: Store, number: int) -> Copy:
    [(name, *texts)] = store.run("SELECT name, cells, asks FROM copies WHERE id = ?", number)
    with store.explaining():
        cells, asks = ({int(row): x for row, x in json.loads(text).items()} for text in texts)
    return Copy(number, name, cells, asks)


def _results(
    store: Store, number: int, ids: RowIds, *, numeric: bool
) -> tuple[Results, np.ndarray] | None:
    """A copy's results by the file's positions, and a mask of the rows that it had."""
    [(packed,)] = store.run("SELECT predictions FROM copies WHERE id = ?", number)
    if not packed or ("numbers" in (arrays := unpack(store, packed))) != numeric:
        return None
    positions, places = ids.positions(arrays["ids"]), np.full(len(ids.ids), -1, dtype=np.int32)
    places[positions[positions >= 0]] = np.flatnonzero(positions >= 0)
    if numeric:
        predicted = arrays["numbers"][places]
    else:
        predicted = pd.Categorical.from_codes(arrays["codes"][places], arrays["classes"].tolist())
    return Results(predicted, arrays["beside"][places]), places >= 0


def _read_results(
    document: Document, added: Added, *, numeric: bool
) -> tuple[Results, dict[int, int]]:
    parts, turns = [], dict[int, int]()
    document = document.passing_over(document.columns)
    for rows in filter(len, document.in_blocks()):
        beside = _numbers(rows, added.low if numeric else added.confidence).astype(np.float32)
        if numeric:
            predicted = _numbers(rows, added.predicted)
        elif added.predicted in rows.types:
            predicted = pd.Categorical(rows.cells(added.predicted).astype(str))
        else:
            predicted = pd.Categorical(pd.Series(index=rows.index, dtype=str))
        parts.append(Results(predicted, beside))
        own = pd.Series(_numbers(rows, added.label_next), rows.index).dropna()
        turns |= own.astype(int).to_dict()
    return Results.joined(parts), turns


def _numbers(rows: Rows, name: str) -> np.ndarray:
    if name not in rows.types:
        return np.full(len(rows), np.nan)
    values = rows.types[name].series(rows.raw[name])
    if not is_numeric_dtype(values):
        values = pd.to_numeric(rows.cells(name).str.replace(",", "."), errors="coerce")
    return values.to_numpy(np.float64, na_value=np.nan)


def _differences(
    read: Results, written: Results, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the filled cells that differ: those beside the predictions, and the predictions."""
    beside = _other_numbers(read.beside, written.beside, float(np.finfo(np.float32).eps))
    if isinstance(read.predicted, pd.Categorical) and isinstance(written.predicted, pd.Categorical):
        keys = {class_key(name): code for code, name in enumerate(written.predicted.categories)}
        codes = [keys.get(class_key(name), len(keys) + 1) for name in read.predicted.categories]
        same = np.array([*codes, -1], np.int32)[read.predicted.codes] == written.predicted.codes
        return beside & known, ~same & (read.predicted.codes >= 0) & known
    return beside & known, _other_numbers(read.predicted, written.predicted) & known


def _other_numbers(
    read: np.ndarray, written: np.ndarray, precision: float = SPREADSHEET_ROUNDING
) -> np.ndarray:
    """A number format may have rounded the whole column."""
    filled = read[np.isfinite(read)][:10_000].astype(np.float64)
    shown = (
        places
        for places in range(10)
        if len(filled) and np.isclose(filled.round(places), filled, precision, 0).mean() > 0.9
    )
    unit = 10.0 ** -next(shown, np.inf)
    near = np.abs(read - written) <= 0.501 * unit + precision * np.abs(written)
    return np.isfinite(read) & ~near


def _corrections(read: Results, written: Results, known: np.ndarray) -> tuple[dict[int, str], int]:
    """What was typed, by position, or else the number of edits that are too many for that."""
    beside, edited = _differences(read, written, known)
    # Another program that writes a prediction, such as `predict`, also writes its confidence.
    rows = np.flatnonzero(edited & (~beside | (read.beside == 1)))
    edits = pd.DataFrame({"old": written.predicted[rows], "new": read.predicted[rows]}, rows)
    if isinstance(written.predicted, pd.Categorical):
        edits = edits.astype(object)
        pairs = edits.groupby(["old", "new"])["new"].transform("size")
        sizes = edits["old"].map(written.predicted.value_counts().to_dict())
        edits = edits[~((pairs >= LEAST_RESPELLED) & (pairs >= RESPELLED_SHARE * sizes))]
    shuffled = Counter(edits["old"]) == Counter(edits["new"])
    if len(edits) > MOST_TYPED and (shuffled or len(edits) > MOST_TYPED_SHARE * len(known)):
        return {}, len(edits)
    return edits["new"].map(str).to_dict(), 0
