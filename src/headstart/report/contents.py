"""What a report shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headstart.labeling.insight import CurvePoint


@dataclass(frozen=True)
class RowToCheck:
    line: int
    answer: str
    confidence: str
    note: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Contents:
    """
    Attributes
    ----------
    summary : the result of ``label``, whose fields are the keys of ``--json``.
    points : a sample of rows with x and y on a map, a class or number as value, and labeled.
    spread : (unlabeled rows,) confidences, or for a numeric target predictions.
    confusion : counts of held-out rows, by her label (rows) and the prediction (columns).
    held_out : for a numeric target, each label as given and as predicted without it.
    importance : each column's share, the largest first.
    curve : accuracy or R squared against the number of labels.
    """

    file: str
    summary: Any
    points: pd.DataFrame
    spread: np.ndarray
    confusion: pd.DataFrame | None
    held_out: pd.DataFrame | None
    importance: pd.Series
    curve: list[CurvePoint]
    rows: list[RowToCheck]
