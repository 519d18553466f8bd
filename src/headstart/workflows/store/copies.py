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
from headstart.workflows.store.row_ids import RowIds

# A file in which a larger share of the confidences differs from a copy's is not that copy.
MOST_DIFFERENT = 0.2
# The user may clear or renumber some of the rows to label next, but hardly most of them.
LEAST_SHARED_TURNS = 0.5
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

    @property
    def turns(self) -> dict[int, int]:
        return {row: turn for turn, row in enumerate(self.asks, 1)}


@dataclass(frozen=True)
class Typed:
    """What a file shows of the copy that it was, by position.

    Attributes
    ----------
    turns : the numbers of the rows to label next.
    corrections : what was typed over a prediction.
    is_whole : whether its predictions are still the `source`'s, so that corrections can be told.
    """

    source: Copy | None = None
    turns: dict[int, int] = field(default_factory=dict)
    corrections: dict[int, str] = field(default_factory=dict)
    is_whole: bool = False

    @property
    def written(self) -> dict[int, str]:
        """By row id, the labels that the file was written with."""
        return self.source.cells if self.source else {}


def remember_copy(
    store: Store, target: str, copy: Copy, results: Results, ids: RowIds, *, long: bool
) -> int:
    """Gives its id."""
    predicted, arrays = results.predicted, {"ids": ids.ids, "beside": results.beside}
    if isinstance(predicted, pd.Categorical):
        arrays |= {"codes": predicted.codes, "classes": np.array(predicted.categories, dtype=str)}
    else:
        arrays["numbers"] = predicted
    row = target, copy.name, json.dumps(copy.cells), json.dumps(copy.asks), pack(**arrays)
    same = "target = ? AND name = ? AND cells = ? AND asks = ? AND predictions = ?"
    with store.transaction():
        [(number,)] = store.run(f"SELECT max(id) FROM copies WHERE {same}", *row)
        if number is None:
            store.run("INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?)", *row)
            [(number,)] = store.run("SELECT last_insert_rowid()")
        if long:
            latest = "SELECT id FROM copies WHERE target = ?1 ORDER BY id DESC LIMIT ?2"
            older = (
                f"UPDATE copies SET predictions = x'' WHERE target = ?1 AND id NOT IN ({latest})"
            )
            store.run(older, target, LONG_COPIES)
    return number


def read_typed(
    store: Store, target: str, document: Document, ids: RowIds, *, numeric: bool
) -> Typed:
    """The source is told by the turns, then by the results, and only then by the file's name."""
    added, name = Added.of(target, document.columns), document.path.resolve().name
    copies = _copies(store, target)
    if not copies or not added.is_output(document.columns):
        named = (x for x in copies if x.name == name and added.among(document.columns))
        return Typed(next(named, None))
    results, turns, labeled = _read_results(document, target, added, numeric=numeric)
    shares = [_shared_turns(copy, turns, ids, target) for copy in copies]
    by_turns = max(shares) >= LEAST_SHARED_TURNS
    if by_turns:
        copies = [copy for copy, share in zip(copies, shares, strict=True) if share == max(shares)]
    distances = {x.id: _distance(results, _results(store, x.id, ids, numeric)) for x in copies}

    def unlikeness(copy: Copy) -> tuple[float, int, bool]:
        """Of copies that look the same, it is the one by which fewest labels were taken back."""
        emptied = set(ids.positions(list(copy.cells)).tolist()) - labeled
        return distances[copy.id], len(emptied), copy.name != name

    possible = [x for x in copies if by_turns or distances[x.id] < np.inf or x.name == name]
    source = min(possible, key=unlikeness, default=None)
    # Without confidences, only the turns keep another copy's predictions from passing as typed.
    is_sure = by_turns or not turns or np.isfinite(results.beside).any()
    if source is None or distances[source.id] == np.inf or not is_sure:
        return Typed(source, turns)
    written = _results(store, source.id, ids.following(source.turns, turns, target), numeric)
    assert written is not None
    corrections = _corrections(results, *written, asked=list(turns))
    return Typed(source, turns, corrections or {}, is_whole=corrections is not None)


def _copies(store: Store, target: str) -> list[Copy]:
    """The latest first."""
    query, found = "SELECT id, name, cells, asks FROM copies WHERE target = ? ORDER BY id DESC", []
    for number, name, *texts in store.run(query, target):
        with store.explaining():
            cells, asks = ({int(row): x for row, x in json.loads(text).items()} for text in texts)
        found.append(Copy(number, name, cells, asks))
    return found


def _shared_turns(copy: Copy, turns: dict[int, int], ids: RowIds, target: str) -> float:
    """The share of the file's turns that stand in rows like those to which the copy gave them."""
    written = set(enumerate(ids.contents(ids.positions(list(copy.asks)).tolist(), target), 1))
    read = set(zip(turns.values(), ids.contents(list(turns), target), strict=True))
    return len(read & written) / max(len(read), 1)


def _distance(read: Results, written: tuple[Results, np.ndarray] | None) -> float:
    """The number of cells that differ, or infinity if these cannot be the results written."""
    if written is None:
        return np.inf
    beside, predicted = _differences(read, *written)
    overwritten = predicted & pd.notna(written[0].predicted)
    telling = beside if np.isfinite(read.beside).any() else overwritten
    if telling.sum() > max(MOST_TYPED, MOST_DIFFERENT * len(telling)):
        return np.inf
    return float(beside.sum() + predicted.sum())


def _results(
    store: Store, number: int, ids: RowIds, numeric: bool
) -> tuple[Results, np.ndarray] | None:
    """A copy's results by the file's positions, and a mask of the rows that it had."""
    [(packed,)] = store.run("SELECT predictions FROM copies WHERE id = ?", number)
    if not packed or ("numbers" in (arrays := unpack(store, packed))) != numeric:
        return None
    positions, places = ids.positions(arrays["ids"]), np.full(len(ids.ids), -1, dtype=np.int32)
    places[positions[positions >= 0]] = np.arange(len(positions), dtype=np.int32)[positions >= 0]
    if numeric:
        predicted = arrays["numbers"][places]
    else:
        predicted = pd.Categorical.from_codes(arrays["codes"][places], arrays["classes"].tolist())
    return Results(predicted, arrays["beside"][places]), places >= 0


def _read_results(
    document: Document, target: str, added: Added, *, numeric: bool
) -> tuple[Results, dict[int, int], set[int]]:
    """With the turns, and the rows that have a label."""
    parts, turns, labeled = [], dict[int, int](), set[int]()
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
        own = pd.Series(_numbers(rows, added.label_next), rows.index)
        turns |= own[np.isfinite(own)].astype(int).to_dict()
        if target in rows.types:
            labeled.update(rows.cells(target).dropna().index.tolist())
    return Results.joined(parts), turns, labeled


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


def _corrections(
    read: Results, written: Results, known: np.ndarray, asked: list[int]
) -> dict[int, str] | None:
    """What was typed, by position, or None if the edits are too many for that."""
    beside, edited = _differences(read, written, known)
    # Another program that writes a prediction, such as `predict`, also writes its confidence.
    # The user may set that to 1, but a 1 that has left a labeled row was moved here by a sort.
    if not (beside & (written.beside == 1)).any():
        beside &= read.beside != 1
    rows = np.flatnonzero(edited & ~beside)
    edits = pd.DataFrame({"old": written.predicted[rows], "new": read.predicted[rows]}, rows)
    if isinstance(written.predicted, pd.Categorical):
        edits = edits.astype(object)
        pairs = edits.groupby(["old", "new"])["new"].transform("size")
        sizes = edits["old"].map(written.predicted.value_counts().to_dict())
        edits = edits[~((pairs >= LEAST_RESPELLED) & (pairs >= RESPELLED_SHARE * sizes))]
    unasked = edits.drop(asked, errors="ignore")
    shuffled = Counter(edits["old"]) == Counter(edits["new"])
    if len(unasked) > MOST_TYPED and (shuffled or len(unasked) > MOST_TYPED_SHARE * len(known)):
        return None
    return edits["new"].map(str).to_dict()
