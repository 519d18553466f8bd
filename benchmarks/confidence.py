"""Whether the confidence is a probability under balanced class weights.

    python -m benchmarks.confidence [START ...]

For the unlabeled rows that are predicted as the rarest class, it gives the percentage that are
right, beside their mean `predict_proba` and their mean confidence. The Brier scores are those of
the same two numbers over all unlabeled rows.
"""

import sys

import numpy as np

from benchmarks.unfamiliar import read
from headstart import HeadstartClassifier

TABLES = ("suite/sick", "suite/telco_churn", "business/iranian_churn")
ROWS, LABELS = 2000, 200


def main(starts: list[str]) -> None:
    print("| start | table | right | predict_proba | confidence | Brier before | after |")
    for start in starts:
        for name in TABLES:
            X = read(name)[:ROWS]
            y = X.pop("class").astype(str)
            model = HeadstartClassifier(start, class_weight="balanced", cv=5, random_state=0)
            model.fit(X, y.where(y.index < LABELS))
            answers, confidence, _ = model._decide(model._encode(X[LABELS:]))
            predicted = np.asarray(answers)
            right, rare = predicted == y[LABELS:].to_numpy(), predicted == y.value_counts().idxmin()
            both = model.predict_proba(X[LABELS:]).max(axis=1), confidence
            cells = [f"{100 * x[rare].mean():.0f}" for x in (right, *both)]
            cells += [f"{np.square(x - right).mean():.3f}" for x in both]
            print("|", " | ".join([start, name.partition("/")[2], *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["auto", "logistic", "forest"])
