"""How many rows `predict` calls unfamiliar: in fresh rows, and after each kind of shift.

    python -m benchmarks.unfamiliar [TRAINING_ROWS]

Each table is shuffled and split. A shift changes one column of the fresh rows, and its figure is
the mean over up to three columns drawn at random: the percentage of changed rows that got a note,
and after the slash the percentage of files whose warning named the column.
"""

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from headstart import HeadstartClassifier, predict_file

TABLES = [
    *(f"suite/{name}" for name in ("adult", "credit_g", "htru2", "segment", "spambase")),
    "suite/telco_churn",
    "suite/wine_quality_white",
    *(f"business/{name}" for name in ("heloc", "hotel_cancellation")),
    *(f"text/{name}" for name in ("airline_tweets", "financial_phrasebank", "purchase_card")),
]
FRESH_ROWS, LABELS, COLUMNS = 1000, 100, 3
# Numbers with fewer distinct values are codes, which have no unit.
DISTINCT = 20
RNG = np.random.default_rng(0)


def read(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(os.environ["HEADSTART_DATA"]) / f"{name}.csv.gz")
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def texts_of(name: str, column: str) -> Callable[[pd.Series], pd.Series]:
    texts = read(name)[column]
    return lambda cells: texts[: len(cells)]


def noted(model: HeadstartClassifier, table: pd.DataFrame, path: Path) -> tuple[pd.Series, str]:
    """A mask of the rows with a note, and the warning about them."""
    table.assign(row=table.index).to_parquet(path)
    with warnings.catch_warnings(record=True, action="always") as caught:
        answers = predict_file(model, path)
    texts = [str(x.message).partition("unlike the training rows")[2] for x in caught]
    return answers.reindex(columns=["class_note"])["class_note"].notna(), "".join(texts)


def main(training_rows: int, path: Path) -> None:
    shifts = {
        "x100": ("number", lambda cells: cells * 100),
        "/100": ("number", lambda cells: cells / 100),
        "+3 sd": ("number", lambda cells: cells + 3 * cells.std()),
        "blank": ("any", lambda cells: cells.where(cells.index < 0)),
        "new": ("category", lambda cells: cells + "_"),
        "shuffled": ("number", lambda cells: pd.Series(RNG.permutation(cells))),
        "Chinese": ("text", texts_of("text/chinese_takeaway_reviews", "review")),
        "medical": ("text", texts_of("text/screening_depression", "title")),
    }
    print("| table | fresh |", " | ".join(shifts), "|")
    for name in TABLES:
        X = read(name)
        y, split = X.pop("class"), min(training_rows, len(X) // 2)
        model = HeadstartClassifier("logistic", epochs=0, text_encoder="ngrams", random_state=0)
        model.fit(X[:split], y[:split].astype(str).where(y.index[:split] < LABELS))
        fresh = X[split : split + FRESH_ROWS].reset_index(drop=True)
        mask, warning = noted(model, fresh, path)
        line = [name.partition("/")[2], f"{100 * mask.mean():.1f}{' (warned)' * bool(warning)}"]
        for kind, shift in shifts.values():
            columns = [x.name for x in model._encoder.columns if kind in (x.kind, "any")]
            columns = [x for x in columns if kind != "number" or X[x].nunique() >= DISTINCT]
            found = []
            for column in RNG.permutation(columns)[:COLUMNS].tolist():
                cells = shift(fresh[column])
                mask, warning = noted(model, fresh.assign(**{column: cells}), path)
                changed = (cells != fresh[column]) & fresh[column].notna()
                found.append((mask[changed].mean(), repr(column) in warning))
            line.append("{:.0f} / {:.0f}".format(*100 * np.mean(found, axis=0)) if found else "")
        print("|", " | ".join(line), "|", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 2000, Path(folder) / "rows.parquet")
