"""`headstart export`: a saved model as ONNX."""

from pathlib import Path

from headstart.estimators import load
from headstart.files import check_writable


def export(model_path: Path, out: Path) -> None:
    check_writable(out, model_path)
    load(model_path).to_onnx(out)
