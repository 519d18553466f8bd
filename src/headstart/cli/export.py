"""`headstart export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import show


def export(
    model: o.ModelFile,
    out: Annotated[Path, Option(metavar="FILE", help="The ONNX file to write.")],
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Write a saved model as ONNX, which takes raw numbers, categories and text.

    The English text encoder is inside the file. The multilingual one and those for pictures stay
    outside, and their vectors are further inputs, which the command names.

    Example: headstart export model.headstart --out model.onnx
    """
    from headstart.workflows import export as workflow

    result = workflow.export(model, out)
    lines = [f"Wrote {out}"]
    if result.vector_inputs:
        names = ", ".join(map(repr, result.vector_inputs))
        lines.append(f"Besides the columns it takes {names}, which model.encoder_vectors(X) gives.")
    show(result, lines, quiet=quiet, as_json=as_json)
