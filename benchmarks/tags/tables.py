"""The tables with tags, and how answers on them are scored."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.guesses.tables import ROWS
from benchmarks.store import read_data
from headstart import Session

TABLES = ("bank_requests", "cancer_hallmarks", "comment_emotions", "restaurant_aspects")


@cache
def table(name: str) -> pd.DataFrame:
    """Its "class" is a list of tags."""
    found = read_data(f"tags/{name}")
    found = found.sample(min(len(found), ROWS), random_state=0).reset_index(drop=True)
    lists = [
        [x for x in cell.split("; ") if x not in ("", "none")] for cell in found["class"].fillna("")
    ]
    return found.assign(**{"class": lists})


def tags(name: str) -> list[str]:
    return sorted({tag for own in table(name)["class"] for tag in own})


def matrix(name: str, lists: Any = None) -> np.ndarray:
    """The indicators of these lists of tags, or of the true ones."""
    lists = table(name)["class"] if lists is None else lists
    return MultiLabelBinarizer(classes=tags(name)).fit_transform(lists)


def session(name: str, seed: int = 0, *, named: bool = True) -> Session:
    classes = tags(name) if named else None
    return Session(
        table(name)[["text"]], task="tags", classes=classes, random_state=seed, verbose=False
    )


def scores(true: np.ndarray, found: np.ndarray) -> dict[str, float]:
    """F1 in percent. "samples" is the mean over the rows, of which the promise speaks."""
    return {
        kind: round(
            100 * f1_score(true, found, average=kind, zero_division=1 * (kind == "samples")), 2
        )
        for kind in ("micro", "macro", "samples")
    }
