"""Which of a table's columns a session's model sees."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding.encoder import chosen_positions, column_names, forced_kinds
from headstart.errors import InputError
from headstart.labeling.screening import screen
from headstart.rules.syntax import RuleSet


def take_column(frame: pd.DataFrame, argument: str, name: str) -> pd.Series:
    if (count := list(frame.columns).count(name)) != 1:
        which = "more than one column" if count else "no column"
        raise InputError(f"{argument} names {name!r}, but X has {which} of that name")
    return frame[name]


def columns_in_use(frame: pd.DataFrame, use: Any) -> set[str]:
    """The columns that are fine by her word."""
    names = column_names(frame)
    return {names[i] for i in chosen_positions("use", use, names)}


def columns_to_keep(frame: pd.DataFrame, use: Any, model: Any, rules: RuleSet | None) -> set[str]:
    """The columns that she has named in ``use``, in an option of ``model`` or in a rule."""
    names = column_names(frame)
    kinds = model.categorical_features, model.text_features, model.image_features
    named = columns_in_use(frame, use) | {names[i] for i in forced_kinds(names, *kinds)}
    return named | {x.column for x in (rules.conditions if rules else ())}


def columns_to_blank(
    frame: pd.DataFrame, labeled: np.ndarray, kept: Collection[str], *, text: bool
) -> dict[str, str]:
    """The columns that would mislead, with the reasons. None, if no other would be left."""
    named = frame.set_axis(column_names(frame), axis=1).reset_index(drop=True)
    reasons = screen(named, labeled, kept, text=text).left_out
    if len(reasons) == frame.shape[1]:
        return {}
    # A column that never varies does no harm.
    return {name: why for name, why in reasons.items() if why not in ("empty", "constant")}


def blanked(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The table with these columns empty, so that a model still takes the table as she has it."""
    frame = frame.copy(deep=False)
    for i, name in enumerate(column_names(frame)):
        if name in names:
            frame.isetitem(i, np.full(len(frame), np.nan))
    return frame
