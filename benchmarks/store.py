"""Where benchmarks find tables, keep raw results and write into the docs."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

ROOT = Path(__file__).parent.parent
RESULTS, CACHE, DOCS = ROOT / "benchmarks/results", ROOT / "benchmarks/cache", ROOT / "docs"
# What was fitted on the way to a result. It is to be deleted along with the results.
FITS = CACHE / "fits"


def data_folder() -> Path:
    if "HEADSTART_DATA" not in os.environ:
        raise SystemExit("Set HEADSTART_DATA to the folder that holds the benchmark tables.")
    return Path(os.environ["HEADSTART_DATA"])


def read_data(name: str) -> pd.DataFrame:
    """A public table by folder and name, such as ``suite/adult``."""
    return pd.read_csv(data_folder() / f"{name}.csv.gz", keep_default_na=False, na_values=[""])


class Store:
    """Raw results, a JSON line a run. A stored run is not repeated until its line is deleted."""

    def __init__(self, name: str, folder: Path = RESULTS) -> None:
        self.path = folder / f"{name}.jsonl"
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        self.rows: list[dict[str, Any]] = [json.loads(line) for line in lines]

    def run(self, measure: Callable[[], dict[str, Any]], **key: Any) -> dict[str, Any]:
        """The stored row for ``key``, measured first if there is none."""
        for row in self.rows:
            if key.items() <= row.items():
                return row
        row = key | measure()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        self.rows.append(row)
        print(row, flush=True)
        return row

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def write_section(page: str, name: str, text: str) -> None:
    """Replace what stands between ``<!-- name -->`` and ``<!-- /name -->`` on a docs page."""
    path = DOCS / page
    pattern = re.compile(f"(<!-- {name} -->).*?(<!-- /{name} -->)", re.DOTALL)
    content, found = pattern.subn(lambda m: f"{m[1]}\n{text}\n{m[2]}", path.read_text())
    if not found:
        raise ValueError(f"{page} has no section marked {name!r}")
    path.write_text(content)


def write_csv(name: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """A table that is too long for its page, which links to it."""
    pd.DataFrame(list(rows), columns=header).to_csv(DOCS / name, index=False)
