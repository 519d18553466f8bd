"""The kind of each column as `label` would take it, and the other kinds that she may give it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_string_dtype

from headstart.app.open_file import OpenFile
from headstart.app.settings import ColumnKind
from headstart.encoding.strings import string_role
from headstart.encoding.vectors.pretrained import is_installed
from headstart.labeling.screening import screen

NO_PICTURES = 'learning from pictures takes pip install "headstart[images]"'


@dataclass(frozen=True)
class ColumnGuess:
    """
    Attributes
    ----------
    kind : what `label` makes of it without an option, and `why` if that is to leave it out.
    pictures : whether its cells look like paths of pictures, which the page then shows.
    """

    kind: ColumnKind
    why: str | None
    choices: list[ColumnKind]
    pictures: bool


@lru_cache(maxsize=4)
def guess_columns(file: OpenFile, target: str) -> dict[str, ColumnGuess]:
    frame = file.rows.frame[[name for name in file.columns if name != target]]
    labeled = np.zeros(len(file), dtype=bool)
    if target in file.columns:
        labeled = file.rows.cells(target).notna().to_numpy()
    screened = screen(frame, labeled)
    guesses = {}
    for name, values in frame.items():
        choices, pictures = _choices(file, name, values), names_pictures(file, name)
        kind: ColumnKind = "text" if name in screened.text else choices[0]
        why = screened.left_out.get(name)
        if why and pictures and not is_installed("images"):
            why = NO_PICTURES
        guesses[name] = ColumnGuess("ignore" if why else kind, why, choices, pictures)
    return guesses


def _choices(file: OpenFile, name: str, values: pd.Series) -> list[ColumnKind]:
    """That which goes with its cells is the first."""
    if is_datetime64_any_dtype(values):
        return ["date", "category", "ignore"]
    if is_bool_dtype(values):
        return ["category", "ignore"]
    if not (is_string_dtype(values.dropna()) or values.dtype == "category"):
        return ["number", "category", "ignore"]
    has_numbers = file.document.survey.evidence[name].tally["number"]
    numbers: list[ColumnKind] = ["number"] if has_numbers else []
    return ["category", "text", *numbers, "picture", "ignore"]


def names_pictures(file: OpenFile, name: str) -> bool:
    filled = file.rows.frame[name].dropna()
    if filled.empty or not is_string_dtype(filled):
        return False
    return string_role(name, filled) == "picture"
