"""`headstart export`: a saved model as ONNX."""

from dataclasses import dataclass
from pathlib import Path

from headstart.errors import InputError
from headstart.estimators import load
from headstart.estimators.vector_inputs import text_inputs, vector_inputs
from headstart.files import check_writable, private_as


@dataclass(frozen=True)
class Exported:
    """`vector_inputs` are the names of the file's inputs other than the columns."""

    out: str
    vector_inputs: list[str]


def export(model_path: Path, out: Path) -> Exported:
    check_writable(out, model_path)
    model = load(model_path)
    try:
        with private_as(model_path):
            model.to_onnx(out)
    except ImportError as error:  # the extra is not installed
        raise InputError(str(error)) from None
    return Exported(str(out), [*vector_inputs(model._encoder), *text_inputs(model._encoder)])
