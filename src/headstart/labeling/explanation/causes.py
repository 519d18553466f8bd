"""A row's main causes as short phrases, such as ``amount 412`` or ``"refund" in message``."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from headstart.encoding import Column
from headstart.labeling.explanation.result import number_text, shortened
from headstart.labeling.setup import Setup

Key = TypeVar("Key")

# So many columns are named, and so many words of each, if they have this share of the top effect.
NAMED, LEADING_SHARE = 3, 0.3
# A word with less than this share of its column's effect would be named by chance.
WORD_SHARE = 0.05
# An effect below this is rounding noise, as a probability or in deviations of the labels.
NEGLIGIBLE = 1e-4


def main_causes(
    setup: Setup,
    row: np.ndarray,
    columns: Mapping[int, float],
    words: Mapping[int, Mapping[str, float]],
    deviation: float | None,
) -> tuple[str, ...]:
    """From effects by the columns' positions. ``deviation`` is that of labels that are numbers."""
    causes = []
    sizes = {i: abs(effect) if deviation else effect for i, effect in columns.items()}
    for i in _leading(sizes, NEGLIGIBLE * (deviation or 1)):
        column, sign = setup.table.encoder.columns[i], np.sign(columns[i])
        alike = {word: sign * effect for word, effect in words.get(i, {}).items()}
        least = WORD_SHARE * sizes[i]
        if named := _leading(alike, least):
            quoted = ", ".join(f'"{shortened(word)}"' for word in named)
            cause = f"{quoted} in {shortened(column.name)}"
        else:
            cause = _cell(column, row[i], setup.frame.iloc[:1, i])
        # On a doubtful row, the word that weighs most may speak against the prediction.
        strongest = max(alike, key=lambda word: abs(alike[word]), default=None)
        if strongest and alike[strongest] < -least:
            cause += f', despite "{shortened(strongest)}"'
        causes.append(f"{cause} ({'raises' if sign > 0 else 'lowers'} it)" if deviation else cause)
    return tuple(causes)


def _leading(sizes: Mapping[Key, float], least: float) -> list[Key]:
    least = max(least, LEADING_SHARE * max(sizes.values(), default=0))
    return sorted((key for key in sizes if sizes[key] >= least), key=lambda x: -sizes[x])[:NAMED]


def _cell(column: Column, value: float, original: pd.Series) -> str:
    """The encoded ``value`` as she knows it. ``original`` has the type of her column."""
    name = shortened(column.name)
    if np.isnan(value) or (column.has_codes and not column.categories[int(value)].strip()):
        return f"{name} is empty"
    if column.has_vectors:
        return f"the {'wording of' if column.kind == 'text' else 'picture in'} {name}"
    if column.has_codes:
        return f"{name} {shortened(column.categories[int(value)])}"
    if column.kind == "date":
        moment = pd.Timestamp(np.datetime64(round(value * 86_400), "s"), tz="UTC")
        local = moment.tz_convert(getattr(original.dtype, "tz", None)).tz_localize(None)
        return f"{name} {str(local).removesuffix(' 00:00:00')}"
    if (found := infer_dtype(original)) == "boolean":
        return f"{name} {bool(value)}"
    return f"{name} {number_text(value, 5)}" + " seconds" * found.startswith("timedelta")
