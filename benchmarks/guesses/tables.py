"""The tables with a language model's real guesses."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.store import read_data
from headstart import Session

TABLES = ("bank_queries", "central_bank_stance", "misinformation_headlines", "restaurant_stars")
ROWS, DRAWS = 2000, 3


@cache
def table(name: str, rows: int = ROWS) -> pd.DataFrame:
    found = read_data(f"guesses/{name}")
    return found.sample(min(len(found), rows), random_state=0).reset_index(drop=True)


def truth(name: str, rows: int = ROWS) -> np.ndarray:
    return table(name, rows)["class"].to_numpy(object)


def session(name: str, seed: int = 0) -> Session:
    """It is told nothing of the classes."""
    X = table(name).drop(columns="class")
    confidence = "confidence" if "confidence" in X else None
    return Session(
        X, guesses="guess", guess_confidence=confidence, random_state=seed, verbose=False
    )


def split(rows: int, draw: int, labels: int) -> list[np.ndarray]:
    """The labeled rows, and the others."""
    return np.split(np.random.default_rng(draw).permutation(rows), [labels])


def percent(right: np.ndarray) -> float:
    return round(100 * float(np.mean(right)), 2)


def score_quality(session: Session, y: np.ndarray) -> dict[str, Any]:
    """Whether the interval holds the accuracy of the guesses that name a class, and its width."""
    guesses, quality = session.guesses, session.guess_quality()
    assert quality is not None
    true, (low, high) = np.mean((guesses == y)[pd.notna(guesses)]), quality.interval
    return {"covers": bool(low - 1e-9 <= true <= high + 1e-9), "width": round(high - low, 4)}
