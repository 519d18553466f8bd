"""Columns that would only mislead a model: IDs, names, row numbers and leaks."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype, is_string_dtype

from headstart.encoding.columns import blanks_among_dates, storable_text, strings_of
from headstart.encoding.strings import has_words, name_words, string_role

# With fewer cells, a measurement or a category can look like an ID by chance.
MIN_CELLS = 20
# A measurement would repeat a value so often, where an ID of the same range never does.
EXPECTED_REPEATS = 10
# A count that starts again is a row number if it gets further than days, weeks or minutes do.
LONGEST_CYCLE = 60
# Text on fewer rows than this, none of it repeated, is notes or a legend beside the table.
STRAY_SHARE = 0.05
# How unlikely it must be that a column is constant on the unlabeled rows by chance.
LEAK_CHANCE = 1e-4

_ID_WORDS = {"id", "uuid", "guid"}
_PERSON_WORDS = {"annotator", "coder", "judge", "labeler", "labeller", "person", "rater", "worker"}
_LAST_ID_WORDS = {"code", "index", "key", "no", "nr", "number", "ref", "row", "serial"}

PICTURES, ID_OR_NAME = "paths of pictures", "an ID or a name"
WHO_ANSWERED = "who gave each answer"
GIVES_AWAY = "gives the labels away"


class Screening(NamedTuple):
    """The columns that are ``left_out``, each with the reason, and those that hold ``text``."""

    left_out: dict[str, str]
    text: list[str]


def screen(
    frame: pd.DataFrame, labeled: np.ndarray, kept: Collection[str] = (), *, text: bool = True
) -> Screening:
    """``kept`` are the columns that the user has named. The other arguments are as below."""
    left_out = {}
    for name, cells in frame.items():
        values = _comparable(cells)
        words = text and values.dtype != "category"
        # The encoder refuses complex numbers by name.
        guessed = name not in kept and values.dtype.kind != "c"
        if guessed and (reason := reason_to_leave_out(values, labeled, text=words)):
            left_out[name] = reason
    left_out |= {name: WHO_ANSWERED for name in _answering(frame[labeled]) if name not in kept}
    found = [x for x, cells in frame.items() if text and x not in left_out and holds_text(cells)]
    if text and len(left_out) == frame.shape[1]:
        # Where nothing else is left, names that are at least words are read as text.
        names = (name for name, why in left_out.items() if why == ID_OR_NAME)
        found = [name for name in names if has_words(strings_of(frame[name]))]
    return Screening({name: why for name, why in left_out.items() if name not in found}, found)


def _answering(frame: pd.DataFrame) -> list[str]:
    """In a table with a line for each answer, the column of people. Without it, an item's lines
    are copies, and are held out together.
    """
    found = []
    for name in (x for x in frame if _PERSON_WORDS.intersection(name_words(x))):
        people, others = _comparable(frame[name]), frame.drop(columns=name).apply(_comparable)
        if others.empty or people.nunique() > len(people) / 2:
            continue
        whole = pd.util.hash_pandas_object(others, index=False)
        for items in (whole, *(others[x] for x in others)):
            # Nobody answers one item twice.
            pairs = pd.DataFrame({"item": items, "person": people})
            if MIN_CELLS <= items.nunique() <= len(items) / 2 and pairs.duplicated().mean() < 0.01:
                found.append(name)
    return found


def _comparable(cells: pd.Series) -> pd.Series:
    """Objects may be lists, which have no hash, or text that ends in half of an emoji."""
    if cells.dtype == object and infer_dtype(cells).startswith(("mixed", "string")):
        cells = cells.map(storable_text, na_action="ignore")
    return cells.infer_objects()


def holds_text(values: pd.Series) -> bool:
    filled = values.dropna()
    return (
        is_string_dtype(filled)
        and not filled.empty
        and string_role(values.name, strings_of(filled)) == "text"
    )


def reason_to_leave_out(values: pd.Series, labeled: np.ndarray, *, text: bool = True) -> str | None:
    """Why a column is of no use, in a few words. `labeled` masks the rows that have a label.

    `text` tells whether the model would read the column's words.
    """
    filled = values.dropna()
    if filled.empty:
        return "empty"
    if values.nunique(dropna=False) == 1:
        return "constant"
    if leak := _leak(values[labeled], values[~labeled]):
        return leak
    if is_string_dtype(filled) or isinstance(filled.dtype, pd.CategoricalDtype):
        if filled.is_unique and len(filled) < STRAY_SHARE * len(values):
            return "nearly empty"
        if blanks_among_dates(filled) is not None:
            return None
        return _string_reason(filled.astype(str), text=text)
    if is_numeric_dtype(filled) and not is_bool_dtype(filled) and not (filled % 1).any():
        return _whole_number_role(filled)
    return None


def _leak(labeled: pd.Series, unlabeled: pd.Series) -> str | None:
    """A column that varies only where there is a label was made along with the labels."""
    if labeled.empty or unlabeled.empty:
        return None
    # The user may also have filled it on a few rows that she looked at and then passed over.
    if unlabeled.notna().mean() <= 0.01 * (labeled.notna().mean() > 0.5):
        alike, reason = labeled.isna(), "filled on labeled rows only"
    elif unlabeled.nunique(dropna=False) == 1:
        alike = labeled.isin(unlabeled.iloc[:1])
        reason = "varies on labeled rows only, as if computed from the target"
    else:
        return None
    differing = len(labeled) - alike.sum()
    total = len(labeled) + len(unlabeled)
    # The chance that every differing cell falls on a labeled row, or the reverse.
    chance = min((len(labeled) / total) ** differing, (1 - differing / total) ** len(unlabeled))
    return reason if chance < LEAK_CHANCE else None


def _named_like_an_id(filled: pd.Series) -> bool:
    words, distinct = name_words(filled.name), filled.nunique()
    if _ID_WORDS.intersection(words):
        # One that many rows share, such as a store's, is a category like any other.
        return distinct == len(filled) or distinct >= max(MIN_CELLS, len(filled) / 20)
    unique = distinct >= max(MIN_CELLS, 0.99 * len(filled))
    return unique and bool(_LAST_ID_WORDS.intersection(words[-1:]))


def _string_reason(filled: pd.Series, *, text: bool) -> str | None:
    role = string_role(filled.name, filled)
    if role == "picture":
        return PICTURES
    if role == "text" and name_words(filled.name) == ["authors"]:
        return ID_OR_NAME
    if role == "text":
        return "free text" if not text and filled.nunique() > len(filled) / 2 else None
    if _named_like_an_id(filled):
        return "an ID"
    return ID_OR_NAME if role in ("identifier", "name") else None


def _whole_number_role(filled: pd.Series) -> str | None:
    if _named_like_an_id(filled):
        return "an ID"
    numbers = filled.to_numpy(np.float64)
    count, distinct, steps = len(numbers), filled.nunique(), np.diff(numbers)
    if count < MIN_CELLS or 1800 <= numbers.min() <= numbers.max() <= 2100:  # years
        return None
    counting = np.mean(np.abs(steps) == np.diff(filled.index)) > 0.9
    if counting and (distinct == count or distinct > LONGEST_CYCLE):
        return "a row number"
    if distinct == count and count**2 / (2 * np.ptp(numbers) + 2) > EXPECTED_REPEATS:
        return "an ID"
    # Without a header, all that tells is long numbers in the first column that tend to rise.
    serial = numbers.min() >= 10_000 and distinct > 0.9 * count and np.mean(steps >= 0) > 0.6
    return "an ID" if serial and filled.name == "1" else None
