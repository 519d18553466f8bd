"""Peak memory and CPU time of `headstart label` as the file grows.

python -m benchmarks.scale [--rows 500000 5000000] [--formats csv parquet] [--start auto]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.store import Store, markdown, write_section

LABELS = 200
NUMBERS, CATEGORIES = 16, 4
CLASSES = np.array(["alpha", "beta", "gamma"])
LEVELS = np.array(["north", "south", "east", "west", "center"])
CHUNK_ROWS = 50_000


def chunks(n_rows: int) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """A table of 20 columns and a mostly blank target, with the true class of every row."""
    rng = np.random.default_rng(0)
    centers = rng.normal(scale=0.6, size=(len(CLASSES), NUMBERS))
    labeled = rng.choice(n_rows, LABELS, replace=False)
    for start in range(0, n_rows, CHUNK_ROWS):
        rows = np.arange(start, min(start + CHUNK_ROWS, n_rows))
        truth = rng.integers(len(CLASSES), size=len(rows))
        numbers = (centers[truth] + rng.normal(size=(len(rows), NUMBERS))).round(4)
        columns = {f"x{j}": numbers[:, j] for j in range(NUMBERS)}
        for j in range(CATEGORIES):
            columns[f"c{j}"] = LEVELS[truth + rng.integers(3, size=len(rows))]
        columns["y"] = pa.array(CLASSES[truth], mask=~np.isin(rows, labeled))
        yield pa.table(columns), CLASSES[truth]


def generate(path: Path, n_rows: int) -> None:
    open_writer = pa.csv.CSVWriter if path.suffix == ".csv" else pa.parquet.ParquetWriter
    with open_writer(path, next(chunks(n_rows))[0].schema) as writer:
        for table, _ in chunks(n_rows):
            writer.write_table(table)


def predictions(path: Path) -> pa.ChunkedArray:
    if path.suffix == ".parquet":
        return pa.parquet.read_table(path, columns=["y_predicted"])[0]
    only = pa.csv.ConvertOptions(include_columns=["y_predicted"], strings_can_be_null=True)
    return pa.csv.open_csv(path, convert_options=only).read_all()[0]


def measure(n_rows: int, form: str, start: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, f"table.{form}"), Path(folder, f"labeled.{form}")
        generate(path, n_rows)
        size = path.stat().st_size
        options = ["--target", "y", "--start", start, "--out", str(out), "--quiet"]
        with subprocess.Popen([sys.executable, "-m", "headstart", "label", path, *options]) as run:
            _, status, usage = os.wait4(run.pid, 0)
        if status:
            raise SystemExit(f"headstart label failed on {n_rows:,} rows of {form}.")
        predicted = predictions(out)
    right = sum(
        int((predicted[first : first + len(truth)].to_numpy() == truth).sum())
        for first, (_, truth) in zip(range(0, n_rows, CHUNK_ROWS), chunks(n_rows), strict=True)
    )
    return {
        "file_mb": size / 1e6,
        "peak_mb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "labeled": len(predicted) - predicted.null_count,
        "accuracy": right / n_rows,
    }


def line(run: dict, smallest: dict) -> list[str]:
    def against_smallest(key: str) -> str:
        ratio = "" if run is smallest else f" ({run[key] / smallest[key]:.2f} x)"
        return f"{run[key]:,.0f}{ratio}"

    return [
        run["format"],
        f"`{run['start']}`",
        f"{run['rows']:,}",
        f"{run['file_mb']:,.0f}",
        against_smallest("peak_mb"),
        against_smallest("cpu_seconds"),
        f"{run['labeled']:,}",
        f"{run['accuracy']:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument(
        "--formats", nargs="+", choices=["csv", "parquet"], default=["csv", "parquet"]
    )
    parser.add_argument("--start", default="auto")
    options = parser.parse_args()
    store, lines = Store("scale"), []
    for form in options.formats:
        runs = [
            store.run(
                partial(measure, n, form, options.start), format=form, rows=n, start=options.start
            )
            for n in sorted(options.rows)
        ]
        lines += [line(run, runs[0]) for run in runs]
    header = ["format", "start", "rows", "file, MB", "peak memory, MB", "CPU seconds"]
    write_section(
        "benchmarks/speed.md", "scale", markdown([*header, "rows labeled", "accuracy"], lines)
    )


if __name__ == "__main__":
    main()
