"""`headstart demo`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from headstart.cli import options as o
from headstart.cli.printing import show, table
from headstart.workflows.options import Fitting

if TYPE_CHECKING:
    from headstart.workflows.demo import Demo


def demo(
    start: o.StartName = "auto",
    seed: o.Seed = 0,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Hide most labels of two built-in tables, predict them, and check the answers.

    Example: headstart demo
    """
    from headstart.workflows import demo as workflow

    result = workflow.demo(Fitting(start, seed, device=device, verbose=False if quiet else None))
    show(result, _lines(result), quiet=quiet, as_json=as_json)


def _lines(result: "Demo") -> Iterator[str]:
    hidden = result.rows - result.labeled
    yield f"{result.table}: {result.labeled} rows keep their label and {hidden:,} lose it."
    if result.estimate:
        low, high = result.estimate["interval"]
        yield f"From those labels alone, headstart expects an accuracy of {low:.0%} to {high:.0%}."
    yield ""
    yield "True accuracy on the hidden labels:"
    yield from table([[name, f"{accuracy:.1%}"] for name, accuracy in result.accuracy.items()])
    yield ""
    yield from (
        _lines(result.text) if result.text else ["To label a table yourself: headstart open --demo"]
    )
