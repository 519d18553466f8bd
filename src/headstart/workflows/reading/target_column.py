"""The user's labels: classes, tags or numbers, however they were typed."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from headstart.encoding.spelling import folded, without_outer_marks
from headstart.encoding.tags import PARENT_MARK, check_tag, joined, parent_of, read_cells
from headstart.errors import InputError
from headstart.estimators.targets import MAX_CLASSES
from headstart.files import Document, Notice, Rows
from headstart.files.source import listing
from headstart.labeling.setup import why_amounts
from headstart.workflows.options import NO_NUMBERS
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.label_lists import listed_labels, with_combinations, with_several
from headstart.workflows.reading.missing_labels import doubted_markers, doubted_placeholders

# A label is taken for a typo only of one that is so many times as common.
TYPO_RATIO = 3
# Each further class costs a comparison with all others, and so many are no longer typed by hand.
MAX_PROOFREAD_CLASSES = 300
# Among TRUE and FALSE, these are typed for them.
BITS = {"1": "true", "0": "false"}
# Where a smaller share of the labels looks like several tags, those are rather slips.
LEAST_WITH_SEVERAL = 0.05


@dataclass(frozen=True)
class Labels:
    """The labels of the rows that have one, indexed by position in the file."""

    values: pd.Series
    task: str
    typos: dict[str, str]
    """Rare labels, each with the common one that was probably meant."""
    notices: list[Notice]

    @property
    def numeric(self) -> bool:
        return self.task == "regression"

    @property
    def tags(self) -> bool:
        return self.task == "tags"


def read_labels(
    document: Document, rows: Rows, target: str, task: str | None, names: Collection[str] = ()
) -> Labels:
    """Without a `task`, the labels tell it. `names` are those of the known classes."""
    typed = cells = pd.Series(index=rows.index[:0], dtype=str, name=target)
    if target in rows.types:
        typed, cells = rows.frame[target].dropna(), rows.cells(target).dropna()
    numbers = is_numeric_dtype(typed) and not is_bool_dtype(typed)
    doubts = doubted_placeholders(cells, len(document))
    advice = "".join(f" {notice}" for notice in doubts)
    if task == "regression" and not numbers and len(cells):
        raise InputError(
            f"--task regression needs numbers, and {target!r} does not hold them.{advice}"
        )
    why = why_amounts(typed) if numbers and task is None else None
    if why or task == "regression":
        said = f"{target!r} has {why}, so it is predicted as a number. For classes give "
        notices = [Notice(said + "--task classification, or --task tags for lists.")] if why else []
        values = typed.astype("float64")
        return Labels(values, "regression", {}, notices + doubts)
    cells = cells.map({cell: without_outer_marks(cell) for cell in cells.unique()}).astype(str)
    cells = cells[~cells.isin(rows.types[target].missing)] if len(cells) else cells
    lists = listed_labels(rows, target)
    several = with_several(cells, lists)
    if task == "tags" or (task in (None, NO_NUMBERS) and looks_like_tags(several, cells)):
        values, typos, notices = _read_tags(document, cells, lists, names)
        if task != "tags":
            said = f"{target!r} has labels such as {several.iloc[0]!r}, so it is read as tags. "
            notices.append(Notice(said + "For one class a row, give --task classification."))
        return Labels(values, "tags", typos, notices + doubts)
    cells = _with_parents(with_combinations(cells, lists), names)
    if cells.str.fullmatch(r"-?\d+([.,]0)?").all():  # as pandas writes whole numbers beside blanks
        cells = cells.str.replace(r"[.,]0$", "", regex=True)
    values, notices = _merge_spellings(cells)
    if len(several):
        text = (
            f"{len(several):,} rows have several labels in {target!r}, such as "
            f"{cells[several.index[0]]!r}. Each combination counts as a class of its own. "
            "For any number of classes a row, give --task tags."
        )
        notices.append(Notice(text, warn=True))
    notices += doubts
    notices += doubted_markers(document, target) if len(cells) and not numbers else []
    if values.nunique() > MAX_CLASSES:
        raise InputError(
            f"Column {target!r} has {values.nunique():,} different labels; "
            f"the limit is {MAX_CLASSES:,} classes.{advice}"
        )
    typos, warnings = _proofread(document, values)
    if cast := label_type(rows, target, values.unique().tolist()):
        values = values.map(cast).astype(np.int64 if cast is int else bool)
    return Labels(values, "classification", typos, notices + warnings)


def looks_like_tags(several: pd.Series, cells: pd.Series) -> bool:
    return len(several) > LEAST_WITH_SEVERAL * len(cells)


def tags_by_row(cells: pd.Series, lists: pd.Series, names: Collection[str]) -> pd.Series:
    """An entry for each tag of each of these cells, by the row's position."""
    texts = lists.map(json.dumps).reindex(cells.index).fillna(cells)
    found = texts.map(read_cells(texts.unique().tolist(), names).__getitem__).explode().dropna()
    return _with_parents(found.map(without_outer_marks).astype(str).rename(cells.name), names)


def _with_parents(cells: pd.Series, names: Collection[str]) -> pd.Series:
    """A label may leave its parent out, if no other of the `names` ends so."""
    endings: dict[str, set[str]] = {}
    for name in names:
        endings.setdefault(class_key(name.split(PARENT_MARK, 1)[-1]), set()).add(name)
    whole = {key: x for key, (x, *others) in endings.items() if parent_of(x) and not others}
    return (
        cells.map({x: whole.get(class_key(x), x) for x in cells.unique()}).astype(str)
        if whole
        else cells
    )


def _read_tags(
    document: Document, cells: pd.Series, lists: pd.Series, names: Collection[str]
) -> tuple[pd.Series, dict[str, str], list[Notice]]:
    """With the likely typos. An empty list is a row without tags, unless no cell is blank."""
    target, empty = str(cells.name), lists.index[lists.map(len) == 0]
    tags, notices = _merge_spellings(tags_by_row(cells, lists, names))
    for count, (row, tag) in enumerate(tags.drop_duplicates().items(), 1):
        check_tag(tag, f"{document.place(row, target)}: ", count)
    typos, warnings = _proofread(document, tags)
    rows = cells.index.union(empty)
    if len(empty) and len(rows) == len(document):
        rows = cells.index
        text = f'[] in {target!r} counts as not labeled. For a row without tags, write ["none"].'
        notices.append(Notice(text))
    values = tags.groupby(level=0).agg(joined).reindex(rows, fill_value=joined([])).astype(str)
    return values, typos, notices + warnings


def _proofread(document: Document, values: pd.Series) -> tuple[dict[str, str], list[Notice]]:
    typos, notices = _likely_typos(values.value_counts()), []
    for typo, meant in typos.items():
        positions = values.index[values == typo]
        places = [document.place(row, str(values.name)) for row in positions[:2]]
        text = (
            f"{typo!r} ({listing(places, len(positions))}) may be a typo for {meant!r}. "
            "It counts as a class of its own."
        )
        notices.append(Notice(text, warn=True))
    return typos, notices


def label_type(rows: Rows, target: str, names: Sequence[str]) -> Callable[[str], Any] | None:
    """What makes numbers or truth values of these classes, if they are all such."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return int
    stored = target in rows.raw and pa.types.is_boolean(rows.raw[target].type)
    return _truth if stored and set(map(class_key, names)) <= {"true", "false"} else None


def _truth(name: str) -> bool:
    return class_key(name) == "true"


def class_key(label: str) -> str:
    """What the spellings of one class have in common: not case, spacing, or the ``.0`` of 1.0."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", folded(label))


def _merge_spellings(cells: pd.Series) -> tuple[pd.Series, list[Notice]]:
    """Every label in its class's most common spelling."""
    classes: dict[str, list[str]] = {}
    for spelling in cells.value_counts().index:
        classes.setdefault(class_key(spelling), []).append(spelling)
    numbered = {key for key in classes if key.isdigit()}
    if numbered <= BITS.keys() and classes.keys() & BITS.values():
        for bit, word in BITS.items():
            if bit in classes:
                classes.setdefault(word, []).extend(classes.pop(bit))
    notices = [
        Notice(f"The labels {quoted(spellings)} are read as one class, {spellings[0]!r}.")
        for spellings in classes.values()
        if len(spellings) > 1
    ]
    usual = {spelling: spellings[0] for spellings in classes.values() for spelling in spellings}
    return cells.map(usual).astype(str), notices


def _likely_typos(counts: pd.Series) -> dict[str, str]:
    if len(counts) > MAX_PROOFREAD_CLASSES:
        return {}
    typos = {}
    for rare, count in counts.items():
        common = counts.index[counts >= TYPO_RATIO * count]
        meant = (label for label in common if _one_slip(class_key(rare), class_key(label)))
        if label := next(meant, None):
            typos[rare] = label
    return typos


def _shared_start(one: str, other: str) -> int:
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _one_slip(typed: str, meant: str) -> bool:
    """Whether one key was added, dropped, mistaken or swapped, and not on purpose."""
    if typed.strip("?!.,;").lstrip("0") == meant.lstrip("0") != "":
        return True
    start = _shared_start(typed, meant)
    end = _shared_start(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if len(wrong) == 2 and wrong == right[::-1]:
        return wrong.isalpha() and len(meant) > 2
    # "class 1" and "class 2", or "type a" and "type b", differ in what tells them apart.
    words = zip(re.split(r"[\W_]+", typed), re.split(r"[\W_]+", meant), strict=False)
    in_a_code = any(one != other and len(other) <= 2 for one, other in words)
    meaningful = re.search(r"[\d<>=+]", wrong + right) or (wrong + right == "-" and not end)
    return max(len(wrong), len(right)) == 1 and not in_a_code and not meaningful
