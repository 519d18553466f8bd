"""The memory of a fit on many texts."""

import os
import tempfile

import numpy as np
import pandas as pd

from benchmarks.processes import peak_mb
from benchmarks.text.spliced import spliced_texts
from headstart import HeadstartClassifier, starts

MEMORY_TEXTS, MEMORY_LABELS = 50_000, 50


def memory() -> dict[str, int]:
    """A fit with an empty cache and without tuning, and a prediction of every row."""
    X, y = spliced_texts(MEMORY_TEXTS, "assistant_commands")
    labels = pd.Series(y).str.partition(" > ")[0].where(np.arange(len(y)) < MEMORY_LABELS)
    with tempfile.TemporaryDirectory() as os.environ["HEADSTART_CACHE"]:
        model = HeadstartClassifier(starts.Auto(tune_encoder=False), random_state=0)
        model.fit(X, labels).predict(X)
    return {"peak_mb": peak_mb()}
