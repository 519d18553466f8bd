"""`headstart discover`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import notify, show
from headstart.cli.summary import left_out_lines
from headstart.importing import loading_libraries
from headstart.workflows.options import Columns, File, Fitting, Knowledge

if TYPE_CHECKING:
    from headstart.workflows.discover import Discovery

# The codebook and --json have more of each.
SHOWN_EXAMPLES, SHOWN_CHARACTERS = 2, 80


def discover(
    file: o.TableFile,
    out: Annotated[
        Path | None,
        Option(metavar="CODEBOOK", help="Where to write. By default a free name beside the input."),
    ] = None,
    groups: Annotated[
        int | None, Option(metavar="N", help="How many. By default the rows tell.")
    ] = None,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Group only the rows that have no label in this column."),
    ] = None,
    llm: Annotated[
        str | None, Option(metavar="MODEL", help="Send typical rows to this model for the names.")
    ] = None,
    llm_url: o.LlmUrl = None,
    ignore: o.Ignore = None,
    use: o.Use = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    text: o.Text = None,
    images: o.Images = None,
    missing_label: o.MissingLabel = None,
    encoder: o.EncoderName = "auto",
    seed: o.Seed = 0,
    device: o.Device = "auto",
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Find groups of like rows, and write them as a codebook that you can edit.

    Example: headstart discover answers.xlsx --out codebook.xlsx
    """
    with loading_libraries():
        from headstart.workflows import discover as workflow

    kinds = missing_label, text, images, numeric
    result = workflow.discover(
        File(file, sheet, encoding, decimal, header),
        Columns.given(target or "", ignore, use, categorical, None, None, *kinds),
        Fitting("auto", seed, None, device, False if quiet else None, encoder),
        Knowledge(llm=llm, llm_url=llm_url),
        out,
        groups,
        tell=notify,
    )
    show(result, _lines(result), quiet=quiet, as_json=as_json)


def _lines(result: "Discovery") -> Iterator[str]:
    some = "" if result.grouped == result.rows else f"{result.grouped:,} of the "
    by = repr(result.columns[0]) if len(result.columns) == 1 else f"{len(result.columns):,} columns"
    yield f"Groups among {some}{result.rows:,} rows, by {by}: {len(result.groups):,}."
    yield from left_out_lines(result.left_out)
    for group in result.groups:
        yield ""
        remark = ", fits none of your classes" if group.is_new else ""
        yield f"{group.name} ({group.count:,} {'row' if group.count == 1 else 'rows'}{remark})"
        if group.words:
            yield f"  {', '.join(group.words)}"
        for line, text in zip(group.example_lines, group.examples[:SHOWN_EXAMPLES], strict=False):
            cut = text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."
            yield f"  row {line}: {cut}"
    yield ""
    yield f"Wrote {result.out}"
    yield "Next: edit its names and definitions, and give it to 'headstart open' as --codebook."
