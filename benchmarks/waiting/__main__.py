"""python -m benchmarks.waiting [PART ...]. The machine should be idle and have two cores."""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import median
from typing import Any

from benchmarks.releases import RELEASE, TODAY, call
from benchmarks.store import Store, markdown, write_section
from benchmarks.waiting import commands, encoders, sessions

VERSIONS = (RELEASE, TODAY)
STEP_TABLES = ("adult", "satimage", "letter")
# The versions take turns, since a machine's speed drifts.
TURNS = 3
Table = tuple[list[str], list[list[Any]]]


def _run(version: str, work: Callable[..., Any], turn: int = 0, **arguments: Any) -> dict[str, Any]:
    measure = partial(call, version, work, **arguments)
    return Store("waiting").run(
        measure, part=work.__name__, version=version, turn=turn, **arguments
    )


def speeds() -> Table:
    others = [name for name in encoders.READERS if name not in ("texts", "pictures")]
    cases = [(f"texts, {name}", TODAY, name) for name in others]
    cases += [
        (f"{x}, {version}", version, x) for x in ("texts", "pictures") for version in VERSIONS
    ]
    found = defaultdict(list)
    for turn, threads, (title, version, reader) in product(range(TURNS), (1, 2), cases):
        if turn == 0 or reader == "texts":
            run = _run(version, encoders.measure, turn, threads=threads, reader=reader)
            found[title, threads].append(run["a_second"])
    lines = [[title, median(found[title, 1]), median(found[title, 2])] for title, *_ in cases]
    return ["read in a second", "one thread", "two threads"], lines


def first_guess() -> Table:
    def opened(version: str, encoder: str, turn: int = 0) -> dict[str, Any]:
        to_the_end = (version, encoder, turn) == (TODAY, "auto", 0)
        options = {"threads": None, "encoder": encoder, "to_the_end": to_the_end}
        return _run(version, commands.first_guess, turn, **options)

    runs = [opened(TODAY, x, turn) for turn, x in product(range(TURNS), ("auto", "ngrams"))]
    today = [median(run["first"] for run in runs[i::2]) for i in (1, 0)]
    released = [opened(RELEASE, encoder)["first"] for encoder in ("ngrams", "auto")]
    header = ["seconds", "first guess, n-grams alone", "first guess, default", "every vector"]
    return header, [[RELEASE, *released, released[1]], [TODAY, *today, runs[0]["last"]]]


def rounds() -> Table:
    cases = {f"{RELEASE}, `--no-tuning`": (RELEASE, ["--no-tuning"]), TODAY: (TODAY, [])}
    runs = {x: _run(v, commands.later_rounds, options=options) for x, (v, options) in cases.items()}
    lines = [[title, run["new_labels"], run["unchanged"]] for title, run in runs.items()]
    return ["seconds", "after ten new labels", "on the same file again"], lines


def steps() -> Table:
    lines = []
    for table, version in product(STEP_TABLES, VERSIONS):
        run = _run(version, sessions.steps, table=table)
        lines.append([table, version, *(f"{run[x]:.2f}" for x in ("first", "mean", "longest"))])
    return ["table", "seconds", "first call", "mean step", "longest step"], lines


def memory() -> Table:
    lines = [[x, f"{_run(x, sessions.memory)['peak_mb']:,}"] for x in VERSIONS]
    return ["", "peak memory, MB"], lines


PARTS = {part.__name__: part for part in (speeds, first_guess, rounds, steps, memory)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        write_section("speed.md", name, markdown(*PARTS[name]()))
