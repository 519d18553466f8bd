"""Where benchmarks find tables, keep raw results and write into the docs."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.provenance import RESULTS, SOURCES, code_of

CACHE = Path(__file__).parent / "cache"
DOCS = Path(__file__).parent.parent / "docs"


def data_folder() -> Path:
    if "HEADSTART_DATA" not in os.environ:
        raise SystemExit("Set HEADSTART_DATA to the folder that holds the benchmark tables.")
    return Path(os.environ["HEADSTART_DATA"])


def read_data(name: str) -> pd.DataFrame:
    """A public table by folder and name, such as ``suite/adult``."""
    return pd.read_csv(data_folder() / f"{name}.csv.gz", keep_default_na=False, na_values=[""])


class Store:
    """Raw results, a JSON line a run, each with the fingerprint of the code that made it.

    A run that today's code has made is not repeated. Other code's are dropped by the first new run.
    """

    def __init__(self, name: str, folder: Path = RESULTS) -> None:
        self.path, self.code = folder / f"{name}.jsonl", code_of(SOURCES[name])
        self.rows = [row for row in self._read() if row.get("code") == self.code]

    def run(self, measure: Callable[[], dict[str, Any]], **key: Any) -> dict[str, Any]:
        """The stored row for ``key``, measured first if there is none."""
        for row in self.rows:
            if key.items() <= row.items():
                return row
        row = key | measure() | {"code": self.code}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        current = all(stored.get("code") == self.code for stored in self._read())
        with self.path.open("a" if current else "w") as file:
            file.writelines(json.dumps(x) + "\n" for x in ([row] if current else [*self.rows, row]))
        self.rows.append(row)
        print(row, flush=True)
        return row

    def _read(self) -> list[dict[str, Any]]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return [json.loads(line) for line in lines]

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows).drop(columns="code", errors="ignore")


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
