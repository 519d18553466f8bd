"""`headstart export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import show


@dataclass(frozen=True)
class Exported:
    out: str


def export(
    model: o.ModelFile,
    out: Annotated[Path, Option(metavar="FILE", help="The ONNX file to write.")],
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Write a saved model as ONNX, which takes raw numbers, categories and text.

    A pretrained encoder stays outside, and its vectors are a further input.

    Example: headstart export model.headstart --out model.onnx
    """
    from headstart.workflows import export as workflow

    workflow.export(model, out)
    show(Exported(str(out)), [f"Wrote {out}"], quiet=quiet, as_json=as_json)
