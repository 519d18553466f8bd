"""Time and memory of the default fit as rows, columns and classes grow tenfold.

python -m benchmarks.growth
"""

import time
from functools import partial

import numpy as np

from benchmarks.processes import in_a_new_process, peak_mb
from benchmarks.store import Store, markdown, write_section
from headstart import HeadstartClassifier

BASE = {"rows": 5000, "columns": 20, "classes": 3}
GROWN = {"rows": 100_000, "columns": 2000, "classes": 300}


def fit_and_predict(rows: int, columns: int, classes: int) -> dict[str, float]:
    """Gaussian classes with 50 labels, or 5 a class."""
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    centers = rng.normal(scale=4 / np.sqrt(columns), size=(classes, columns))
    X = centers[y] + rng.normal(size=(rows, columns))
    labeled, started = np.arange(rows) < max(50, 5 * classes), time.process_time()
    model = HeadstartClassifier(random_state=0, verbose=False).fit(X, np.where(labeled, y, np.nan))
    accuracy = np.mean(model.predict(X)[~labeled] == y[~labeled])
    return {
        "seconds": round(time.process_time() - started, 1),
        "peak_mb": peak_mb(),
        "accuracy": round(100 * float(accuracy), 1),
    }


def main() -> None:
    store, lines = Store("growth"), []
    for what, count in GROWN.items():
        sizes = BASE | {what: count // 10}, BASE | {what: count}
        small, large = (
            store.run(partial(in_a_new_process, fit_and_predict, **size), **size) for size in sizes
        )
        seconds = [small["seconds"], large["seconds"], f"{large['seconds'] / small['seconds']:.1f}"]
        lines.append([f"{count:,} {what}", *seconds, f"{large['peak_mb']:,}"])
    header = ["size", "seconds at a tenth", "seconds", "ratio", "peak memory, MB"]
    write_section("benchmarks/speed.md", "growth", markdown(header, lines))


if __name__ == "__main__":
    main()
