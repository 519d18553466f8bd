"""`headstart compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import show, table
from headstart.cli.summary import left_out_lines
from headstart.workflows.options import Columns, File, Fitting

if TYPE_CHECKING:
    from headstart.workflows.compare import Comparison


def compare(
    file: o.TableFile,
    target: o.Target,
    start: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Only these starts: a,b or repeated. By default every kind."),
    ] = None,
    ignore: o.Ignore = None,
    use: o.Use = None,
    categorical: o.Categorical = None,
    text: o.Text = None,
    images: o.Images = None,
    group: o.Group = None,
    task: o.TaskKind = None,
    missing_label: o.MissingLabel = None,
    encoder: o.EncoderName = "auto",
    class_weight: o.ClassWeight = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Compare headstart's methods, logistic regression and a forest on your labels.

    Example: headstart compare patients.xlsx --target diagnosis --start auto,fisher,tree
    """
    from headstart.workflows import compare as workflow

    result = workflow.compare(
        File(file, sheet, encoding, decimal, header),
        Columns.given(target, ignore, use, categorical, group, task, missing_label, text, images),
        Fitting(
            "auto",
            seed,
            class_weight and class_weight.value,
            device,
            False if quiet else None,
            encoder,
        ),
        [name.strip() for names in start or () for name in names.split(",")],
    )
    show(result, _lines(result), quiet=quiet, as_json=as_json)


def _lines(result: "Comparison") -> Iterator[str]:
    yield f"Each model predicted {result.held_out:,} of your labels without having seen them."
    yield from left_out_lines(result.left_out)
    yield ""
    spell = ("{:.0%}" if result.measure == "accuracy" else "{:,.5g}").format
    rows = [
        [
            entry.name,
            spell(entry.score),
            " to ".join(map(spell, entry.interval)),
            f"{entry.seconds:.2f} s",
            "behind" * entry.clearly_behind,
        ]
        for entry in result.entries
    ]
    yield from table([["model", result.measure, "90% interval", "fit", ""], *rows])
    yield ""
    yield result.verdict
