"""The user's labels: classes or numbers, however they were typed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from headstart.encoding.spelling import folded, without_outer_marks
from headstart.errors import InputError
from headstart.estimators.targets import MAX_CLASSES
from headstart.files import Document, Notice, Rows
from headstart.files.source import listing
from headstart.labeling.setup import why_amounts
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.label_lists import listed_labels, with_combinations
from headstart.workflows.reading.missing_labels import doubted_markers, doubted_placeholders

# A label is taken for a typo only of one that is so many times as common.
TYPO_RATIO = 3
# Each further class costs a comparison with all others, and so many are no longer typed by hand.
MAX_PROOFREAD_CLASSES = 300
# Among TRUE and FALSE, these are typed for them.
BITS = {"1": "true", "0": "false"}


@dataclass(frozen=True)
class Labels:
    """The labels of the rows that have one, indexed by position in the file."""

    values: pd.Series
    numeric: bool
    typos: dict[str, str]
    """Rare labels, each with the common one that was probably meant."""
    notices: list[Notice]


def read_labels(document: Document, rows: Rows, target: str, task: str | None) -> Labels:
    """`task` is "classification", "regression", or None to tell by the labels."""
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
        notices = [Notice(said + "--task classification.")] if why else []
        values = typed.astype("float64")
        return Labels(values, True, {}, notices + doubts)
    cells = cells.map({cell: without_outer_marks(cell) for cell in cells.unique()}).astype(str)
    cells = cells[~cells.isin(rows.types[target].missing)] if len(cells) else cells
    cells, several = with_combinations(cells, listed_labels(rows, target))
    if cells.str.fullmatch(r"-?\d+([.,]0)?").all():  # as pandas writes whole numbers beside blanks
        cells = cells.str.replace(r"[.,]0$", "", regex=True)
    values, notices = _merge_spellings(cells)
    notices += several + doubts
    notices += doubted_markers(document, target) if len(cells) and not numbers else []
    if values.nunique() > MAX_CLASSES:
        raise InputError(
            f"Column {target!r} has {values.nunique():,} different labels; "
            f"the limit is {MAX_CLASSES:,} classes.{advice}"
        )
    typos = _likely_typos(values.value_counts())
    for typo, meant in typos.items():
        positions = values.index[values == typo]
        places = listing([document.place(row, target) for row in positions[:2]], len(positions))
        text = f"{typo!r} ({places}) may be a typo for {meant!r}. It counts as a class of its own."
        notices.append(Notice(text, warn=True))
    if cast := label_type(rows, target, values.unique().tolist()):
        values = values.map(cast).astype(np.int64 if cast is int else bool)
    return Labels(values, False, typos, notices)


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
