"""python -m benchmarks.waiting. The machine should be idle and have two cores."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import median
from typing import Any

from benchmarks.store import Store, markdown, write_section
from benchmarks.waiting import commands, encoders, memory
from benchmarks.waiting.process import call

PAGE = "benchmarks/speed.md"
TURNS = 3


def _run(work: Callable[..., Any], turn: int = 0, **arguments: Any) -> dict[str, Any]:
    measure = partial(call, work, **arguments)
    return Store("waiting").run(measure, part=work.__name__, turn=turn, **arguments)


def speeds() -> str:
    found = defaultdict(list)
    for turn, threads, reader in product(range(TURNS), (1, 2), encoders.READERS):
        if turn == 0 or reader == "texts":
            run = _run(encoders.measure, turn, threads=threads, reader=reader)
            found[reader, threads].append(run["a_second"])
    titles = {"texts": "texts, headstart", "pictures": "pictures, headstart"}
    lines = [
        [titles.get(x, f"texts, {x}"), median(found[x, 1]), median(found[x, 2])]
        for x in encoders.READERS
    ]
    return markdown(["read in a second", "one thread", "two threads"], lines)


def waits() -> str:
    options = {"threads": None, "encoder": "auto"}
    opened = [_run(commands.first_guess, x, **options, to_the_end=x == 0) for x in range(TURNS)]
    lines = [
        ["the page's first guess on 5,000 new tweets", median(run["first"] for run in opened)],
        ["until the encoder has read them all", opened[0]["last"]],
        ["a later round of `label` on 2,000 tweets", _run(commands.later_rounds)["new_labels"]],
    ]
    peak = f"A fit on 50,000 new short texts peaks at {_run(memory.memory)['peak_mb']:,} MB."
    return f"{markdown(['', 'seconds'], lines)}\n\n{peak}"


if __name__ == "__main__":
    write_section(PAGE, "waits", waits())
    write_section(PAGE, "encoders", speeds())
