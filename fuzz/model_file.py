"""Any file gives an InputError, or a model that predicts.

An input is a list of edits to one of the fixtures: to its bytes, or past the checksum to its
header and tensors. Random bytes alone would never get through safetensors' own checks.
"""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import atheris
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.torch import save

with atheris.instrument_imports(include=["headstart"]):
    from headstart import Embedder, InputError, load
    from headstart.estimators.model_file import HEADER_KEY, checksum
    from headstart.networks.layer import Layer
    from headstart.workflows.added_columns import Added
    from headstart.workflows.writing.predictions import predicted_columns

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures"
ROWS = pd.read_csv(FIXTURES / "format-1-rows.csv", parse_dates=["day"])
MAX_EDITS = 3
# Inputs of full length from the start: libFuzzer would begin with four bytes.
OPTIONS = ["-len_control=0", "-max_len=48"]
NUMBERS = [0, 1, -1, 2, 7, 2**31, 2**62, 0.5, 1e-320, 1e308, math.inf, -math.inf, math.nan]
VALUES = [*NUMBERS, 10**400, None, True, "", [], {}, "Embedder", "U999999999", *Layer.kinds]
DTYPES = [torch.bool, torch.uint8, torch.int32, torch.int64, torch.bfloat16, torch.float64]
DTYPES += [torch.float32, torch.complex64]

Tensors = dict[str, torch.Tensor]


def read(path: Path) -> tuple[bytes, dict[str, Any], Tensors]:
    with safe_open(path, "pt") as file:
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        return path.read_bytes(), json.loads(file.metadata()[HEADER_KEY]), tensors


MODELS = [read(path) for path in sorted(FIXTURES.glob("*.headstart"))]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container within a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def edit_header(header: dict[str, Any], source: Any) -> None:
    found = list(places(header))
    (container, key), (other, other_key) = (source.PickValueInList(found) for _ in range(2))
    match source.ConsumeIntInRange(0, 4):
        case 0:
            del container[key]
        case 1:
            container[key] = deepcopy(source.PickValueInList(VALUES))
        case 2:
            container[key] = deepcopy(other[other_key])
        case 3:
            container[key] = [container[key], deepcopy(container[key])]
        case 4:
            container[key] = source.ConsumeUnicode(8)


def edit_tensor(tensors: Tensors, source: Any) -> None:
    key = source.PickValueInList(sorted(tensors))
    tensor = tensors[key].clone()
    flat, cut = tensor.view(-1), source.ConsumeIntInRange(0, tensor.numel())
    with suppress(RuntimeError, IndexError):  # not every edit suits every type and shape
        match source.ConsumeIntInRange(0, 5):
            case 0:
                flat[cut : cut + source.ConsumeIntInRange(1, 64)] = source.PickValueInList(NUMBERS)
            case 1:
                tensor = tensor.to(source.PickValueInList(DTYPES))
            case 2:
                tensor = tensor[:cut]
            case 3:
                tensor = tensor[..., :cut]
            case 4:
                tensor = tensor.unsqueeze(cut % (tensor.ndim + 1))
            case 5:
                tensor = tensor[0]
    tensors[key] = tensor.clone(memory_format=torch.contiguous_format)


def edited_file(source: Any) -> bytes:
    content, header, tensors = source.PickValueInList(MODELS)
    if source.ConsumeIntInRange(0, 3) == 0:
        start, patch = source.ConsumeIntInRange(0, len(content)), source.ConsumeBytes(64)
        return content[:start] + patch + content[start + len(patch) :]
    header, tensors = deepcopy(header), dict(tensors)
    header.pop("checksum", None)
    for _ in range(source.ConsumeIntInRange(1, MAX_EDITS)):
        if source.ConsumeBool():
            edit_header(header, source)
        else:
            edit_tensor(tensors, source)
    header["checksum"] = checksum(header, tensors)
    return save(tensors, {HEADER_KEY: json.dumps(header)})


def check(data: bytes, path: Path) -> None:
    path.write_bytes(edited_file(atheris.FuzzedDataProvider(data)))
    with suppress(InputError):
        model = load(path)
        if isinstance(model, Embedder):
            answers = model.transform(ROWS)
        else:
            answers = predicted_columns(
                model, model._encode(ROWS), ROWS.index, Added.of(model.target_name_ or "label")
            )
        assert len(answers) == len(ROWS)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        arguments = [sys.argv[0], *OPTIONS, *sys.argv[1:]]
        atheris.Setup(arguments, lambda data: check(data, Path(folder) / "model.headstart"))
        atheris.Fuzz()
