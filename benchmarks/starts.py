"""Every constructed start over the suite at 500 labels, before and after training.

Run ``python -m benchmarks.starts``, with names of starts to run only those.
"""

import sys
import time
from functools import partial

import numpy as np

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.protocol import draw, scores, split, tables
from headstart import HeadstartClassifier

LABELS = 500
CONSTRUCTED = (
    *("fisher", "least_squares", "ho_kashyap", "logistic", "quadratic", "dipol", "prototypes"),
    *("tree", "forest", "rules"),
)
# `he` means nothing untrained, and `shuffle` by default does not train on the labels.
RUNS = dict.fromkeys(CONSTRUCTED, (False, True)) | {"he": (True,), "shuffle": (False,)}


def measure(table: str, start: str, trained: bool) -> dict[str, float]:
    data = split(table)
    rows, y = draw(data.pool_y, LABELS, 0), np.full(len(data.pool_y), np.nan)
    y[rows] = data.pool_y[rows]
    model = HeadstartClassifier(start, epochs=None if trained else 0, device="cpu", random_state=0)
    began = time.process_time()
    model.fit(data.pool, y)
    return scores(data, model.classes_, model.predict_proba(data.test)) | {
        "seconds": round(time.process_time() - began, 2),
        "kept": trained and not model.loss_curve_,
    }


def write_table(store: Store) -> None:
    results, lines = store.frame(), []
    for start in RUNS:
        runs = results[results.start == start]
        before, after = runs[~runs.trained], runs[runs.trained]
        cells = [
            f"{part.accuracy.mean():.1f} / {part.log_loss.mean():.3f}" if len(part) else ""
            for part in (before, after)
        ]
        both = len(before) and len(after)
        gain = f"{after.accuracy.mean() - before.accuracy.mean():+.2f}" if both else ""
        seconds = " / ".join(
            f"{part.seconds.median():.2f}" for part in (before, after) if len(part)
        )
        if len(runs) == len(tables()) * len(RUNS[start]):  # a mean over fewer would mislead
            lines.append([f"`{start}`", *cells, gain, after.kept.sum() if both else "", seconds])
    header = ["start", "untrained", "trained", "gain", "kept by the guard", "seconds"]
    write_section("benchmarks/accuracy.md", "starts", markdown(header, lines))


def main(starts: list[str]) -> None:
    store = Store("starts")
    for start in starts or RUNS:
        for table in tables():
            for trained in RUNS[start]:
                key = {"table": table, "start": start, "trained": trained}
                store.run(partial(measure, table, start, trained), **key)
    write_table(store)


if __name__ == "__main__":
    main(sys.argv[1:])
