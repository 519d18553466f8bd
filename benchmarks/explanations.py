"""How often an explanation names a planted cause first, and what it costs.

python -m benchmarks.explanations
"""

import os
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.processes import timed
from benchmarks.store import Store, markdown, read_data, write_section
from headstart import Session
from headstart.labeling.explanation import Explanation, explain_rows

ROWS, TEXT_ROWS = 1000, 500
# Unlabeled rows that are explained, half from each class. The pretrained encoder gets fewer.
EXPLAINED, EXPLAINED_WITH_ENCODER = 60, 24
LABELS, LABELS_FOR_WORDS = (30, 200), (30, 80, 200)
SEED = 1
# The share of the rows that have the cause.
SHARE = 0.35
PLANTED = "planted"


class Case(NamedTuple):
    """``column`` is the table's own, or ``PLANTED`` for a new one. ``word`` is put into it."""

    table: str
    cause: str
    column: str = PLANTED
    word: str = ""
    encoder: str = "ngrams"
    noise_columns: int = 0


CASES = (
    Case("suite/adult", "threshold"),
    Case("suite/telco_churn", "category"),
    Case("suite/mfeat_factors", "threshold"),
    Case("suite/wine_quality_white", "threshold", noise_columns=1000),
    Case("business/heloc", "threshold", "AverageMInFile"),
    Case("business/hotel_cancellation", "category", "arrival_date_month"),
    Case("business/student_dropout", "number"),
    Case("text/purchase_card", "threshold", "amount"),
    Case("text/airline_tweets", "word", "text", "voucher"),
    Case("text/banking_intents", "word", "text", "urgent"),
    Case("text/chinese_takeaway_reviews", "word", "review", "发票"),
    Case("text/airbnb_room_type", "word", "listing_title", "balcony", "auto"),
    Case("text/sms_spam", "word", "message", "refund", "auto"),
)


def plant(case: Case, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """A sample of the table without its own classes, and labels that follow from the cause."""
    X = read_data(case.table).drop(columns="class")
    count = min(len(X), TEXT_ROWS if case.table.startswith("text") else ROWS)
    X = X.sample(count, random_state=rng).reset_index(drop=True)
    X = X.join(pd.DataFrame(rng.normal(size=(count, case.noise_columns))).add_prefix("noise "))
    if case.column == PLANTED:
        new = rng.choice(list("abcde"), count) if case.cause == "category" else rng.random(count)
        X.insert(int(rng.integers(X.shape[1])), PLANTED, new)
    values = X[case.column]
    if case.cause == "number":
        return X, 100 * values + rng.normal(0, 5, count)
    if case.cause == "threshold":
        present = values > values.quantile(1 - SHARE)
    elif case.cause == "category":
        levels = rng.permutation(values.dropna().unique().tolist())
        present = values.isin(levels[: round(SHARE * len(levels))])
    else:
        texts, chosen = values.fillna(""), rng.random(count) < SHARE
        X[case.column] = texts.mask(chosen, [_inserted(case.word, x, rng) for x in texts])
        present = X[case.column].str.contains(case.word, case=False)
    return X, present.map({True: "yes", False: "no"})


def _inserted(word: str, text: str, rng: np.random.Generator) -> str:
    parts, space = (text.split(), " ") if word.isascii() else (list(text), "")
    parts.insert(rng.integers(len(parts) + 1), word)
    return space.join(parts)


def names_cause(found: Explanation, case: Case, label: Any) -> bool:
    """The column must be first, and on a row that has the word, that must be first too."""
    word = next(iter(found.words), "").lower() if case.word and label == "yes" else case.word
    return next(iter(found.columns)) == case.column and word == case.word


def measure(case: Case, labels: int, seed: int) -> dict[str, Any]:
    rng, numeric = np.random.default_rng(seed), case.cause == "number"
    X, y = plant(case, rng)
    known = y[:labels].reindex(y.index)
    # The planted cause may tell every label, and would then be left out as a leak.
    options = {"use": [case.column], "text_encoder": case.encoder, "verbose": False}
    session = Session(X, known, random_state=seed, **options)
    session.predict()
    count = EXPLAINED if case.encoder == "ngrams" else EXPLAINED_WITH_ENCODER
    others = y[labels:]
    rows = (others.head(count) if numeric else others.groupby(others).head(count // 2)).index
    first = timed(lambda: explain_rows(session._job.state, [0]))[1]
    # An empty cache, so that the encoder reads every edited text.
    with TemporaryDirectory() as folder, patch.dict(os.environ, HEADSTART_CACHE=folder):
        found, seconds = timed(lambda: explain_rows(session._job.state, rows))
    named = np.array([names_cause(x, case, y[x.row]) for x in found])
    right = np.array([x.prediction == y[x.row] for x in found])
    return {
        "columns": X.shape[1],
        "explained": len(rows),
        "named": int(named.sum()),
        "right": None if numeric else int(right.sum()),
        "named_and_right": None if numeric else int((named & right).sum()),
        "first_seconds": round(first, 3),
        "row_seconds": round(seconds / len(rows), 3),
    }


def main() -> None:
    store = Store("explanations")
    for case in CASES:
        for labels in LABELS_FOR_WORDS if case.word else LABELS:
            key = case._asdict() | {"labels": labels, "seed": SEED}
            store.run(partial(measure, case, labels, SEED), **key)
    runs = store.frame()
    shares = runs.assign(share=runs["named"] / runs["explained"]).groupby(["cause", "labels"])
    lines = [
        [*key, len(share), f"{share.mean():.0%}", f"{share.min():.0%}"]
        for key, share in shares["share"]
    ]
    header = ["cause", "labels", "tables", "named first", "on the worst table"]
    write_section("benchmarks/checks.md", "planted", markdown(header, lines))


if __name__ == "__main__":
    main()
