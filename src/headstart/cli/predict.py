"""`headstart predict`."""

from typing import Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import show, table
from headstart.importing import loading_libraries
from headstart.workflows.options import File

# What a screen has room for.
SHOWN_CLASSES = 15


def predict(
    model: o.ModelFile,
    file: o.TableFile,
    out: o.Out = None,
    target: Annotated[
        str | None,
        Option(metavar="NAME", help="Names the added columns. By default the model's target."),
    ] = None,
    probabilities: o.Probabilities = False,
    tag_columns: o.TagColumns = False,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Predict every row of a table with a saved model. Columns are found by name.

    Example: headstart predict model.headstart new_patients.csv --out answers.csv
    """
    with loading_libraries():
        from headstart.workflows import predict as workflow

    source = File(file, sheet, encoding, decimal, header)
    result = workflow.predict(
        model, source, out, target, scheduler, probabilities=probabilities, tags=tag_columns
    )
    counts = [[label, f"{count:,}"] for label, count in result.counts.items()]
    lines = table([["class", "predicted"], *counts[:SHOWN_CLASSES]]) if counts else []
    if rest := counts[SHOWN_CLASSES:]:
        lines.append(f"  ({len(rest)} more)")
    if result.unfamiliar:
        lines.append(f"Rows unlike the training rows: {result.unfamiliar:,}, each with a note")
    lines.append(f"Wrote {result.rows:,} row{'s' * (result.rows > 1)} to {result.out}")
    show(result, lines, quiet=quiet, as_json=as_json)
