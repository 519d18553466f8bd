"""The model file: tensors in safetensors, with everything else as JSON in its header."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as to_bytes
from sklearn.base import BaseEstimator

from headstart.encoding import Column, Encoder
from headstart.encoding.vectors.block import VECTORIZERS, Block
from headstart.errors import InputError
from headstart.estimators.calibration import Calibration
from headstart.estimators.pruning import prune_categories
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.files.atomic import replacing
from headstart.networks.layer import Layer, describe, rebuild
from headstart.representation.profile import Profile
from headstart.representation.profile.combinations import Combinations
from headstart.rules.parsing import parse
from headstart.rules.syntax import RuleSet
from headstart.starts.base import Start
from headstart.starts.registry import STARTS, name_of

FORMAT_VERSION = 3
HEADER_KEY = "headstart"
# The only classes that a file can ask for, besides starts, layers and vectorizers.
ESTIMATOR_NAMES = ("Embedder", "HeadstartClassifier", "HeadstartRegressor")
RECORDS: dict[str, type] = {"Evaluation": Evaluation, "RegressionEvaluation": RegressionEvaluation}
# What constructors, NumPy and PyTorch raise for values of the wrong type, shape or size.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


@dataclass(frozen=True)
class SavedModel:
    """What a file holds. ``estimator`` is the name of a class."""

    version: int
    estimator: str
    parameters: dict[str, Any]
    attributes: dict[str, Any]
    encoder: Encoder
    network: Layer
    profile: Profile | None
    calibration: Calibration | None


def write_model(model: BaseEstimator, path: str | PathLike[str]) -> None:
    tensors: dict[str, torch.Tensor] = {}
    encoder, network = prune_categories(model._encoder, model.network_)
    ancestors = (kind.__name__ for kind in type(model).__mro__)
    header = {
        "format_version": FORMAT_VERSION,
        "estimator": next(name for name in ancestors if name in ESTIMATOR_NAMES),
        "parameters": _pack_all(model.get_params(deep=False)),
        "attributes": _pack_all(_fitted(vars(model))),
        "columns": [asdict(column) for column in encoder.columns],
        "network": describe(network, tensors),
        "blocks": [_pack_block(block, tensors) for block in encoder.blocks],
    }
    for key in ("profile", "calibration"):
        if summary := getattr(model, f"_{key}", None):
            header[key] = _pack_summary(summary, tensors)
    header["checksum"] = checksum(header, tensors)
    with replacing(Path(path)) as temporary:
        temporary.write_bytes(to_bytes(tensors, {HEADER_KEY: json.dumps(header)}))


def read_model(path: str | PathLike[str]) -> SavedModel:
    Path(path).open("rb").close()  # the usual errors for a missing file or a folder
    with refusing_damage(path), safe_open(path, "pt") as file:
        header = json.loads(file.metadata()[HEADER_KEY])
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if header["format_version"] <= FORMAT_VERSION:
            # Not every file of format 1 has a checksum.
            if "checksum" in header and header.pop("checksum") != checksum(header, tensors):
                raise ValueError("The checksum does not match the contents")
            return SavedModel(
                header["format_version"],
                header["estimator"],
                _unpack_all(header["parameters"]),
                _unpack_all(_fitted(header["attributes"])),
                _unpack_encoder(header, tensors),
                rebuild(header["network"], tensors).eval(),
                _unpack_summary(Profile, header.get("profile"), tensors),
                _unpack_summary(Calibration, header.get("calibration"), tensors),
            )
    raise InputError(
        f"{path} was saved by a newer version of headstart (format {header['format_version']}; "
        f"this one reads up to {FORMAT_VERSION}): upgrade headstart"
    )


@contextmanager
def refusing_damage(path: str | PathLike[str]) -> Iterator[None]:
    """A context in which a failure is the fault of this file's contents."""
    try:
        yield
    except (SafetensorError, *MALFORMED) as error:
        raise InputError(f"{path} is not a headstart model, or is cut short or damaged") from error


def checksum(header: dict[str, Any], tensors: dict[str, torch.Tensor]) -> str:
    """SHA-256 of the header's other keys, and of each tensor's name, type, shape and bytes."""
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for key in sorted(tensors):
        tensor = tensors[key]
        digest.update(json.dumps([key, str(tensor.dtype), tensor.shape]).encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _fitted(attributes: dict[str, Any]) -> dict[str, Any]:
    """The public fitted attributes, apart from the network."""
    return {
        name: value
        for name, value in attributes.items()
        if name.endswith("_") and not name.startswith("_") and name != "network_"
    }


def _pack_block(block: Block, tensors: dict[str, torch.Tensor]) -> dict[str, Any]:
    def packed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: packed(item) for name, item in value.items()}
        return describe(torch.tensor(value), tensors) if isinstance(value, np.ndarray) else value

    vectorizer = block.vectorizer
    arguments = {item.name: getattr(vectorizer, item.name) for item in fields(vectorizer)}
    named = {"column": block.column, "vectorizer": type(vectorizer).__name__}
    return packed(named | {"arguments": arguments, "axes": block.axes, "center": block.center})


def _unpack_encoder(header: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Encoder:
    def unpacked(value: Any) -> Any:
        if isinstance(value, dict) and "tensor" not in value:
            return {name: unpacked(item) for name, item in value.items()}
        return tensors[value["tensor"]].numpy() if isinstance(value, dict) else value

    blocks = (
        Block(x["column"], VECTORIZERS[x["vectorizer"]](**x["arguments"]), x["axes"], x["center"])
        for x in map(unpacked, header.get("blocks", ()))
    )
    return Encoder(tuple(map(Column.from_json, header["columns"])), tuple(blocks))


def _pack_summary(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    """A dataclass as an object of its fields, which are numbers, arrays, layers or dataclasses."""
    if is_dataclass(value):
        return {x.name: _pack_summary(getattr(value, x.name), tensors) for x in fields(value)}
    return describe(torch.tensor(value) if isinstance(value, np.ndarray) else value, tensors)


def _unpack_summary(kind: type, packed: Any, tensors: dict[str, torch.Tensor]) -> Any:
    def unpacked(name: str, value: Any) -> Any:
        if name == "combinations":
            return _unpack_summary(Combinations, value, tensors)
        value = rebuild(value, tensors)
        return value.numpy() if isinstance(value, torch.Tensor) else value

    if packed is None:
        return None
    return kind(**{x.name: unpacked(x.name, packed[x.name]) for x in fields(kind)})


def _pack_all(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _pack(value) for name, value in values.items()}


def _unpack_all(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _unpack(value) for name, value in values.items()}


def _pack(value: Any) -> Any:
    """A value as JSON. What JSON has no form for becomes an object that names its type."""
    match value:
        case np.generic():
            return _pack(value.item())
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_pack(item) for item in value]
        case tuple():
            return {"tuple": _pack(list(value))}
        case dict():
            return {"dict": [_pack(list(pair)) for pair in value.items()]}
        case RuleSet():
            return {"rules": str(value)}
        case Start():
            return {"start": name_of(value), "options": _pack_all(value.get_params(deep=False))}
        case BaseEstimator() | np.random.RandomState():
            return None  # only pickle could hold them, and their work is done: it is the network
        case torch.device() | PathLike():
            return str(value)
        case _ if type(value).__name__ in RECORDS:
            kept = {item.name: getattr(value, item.name) for item in fields(value) if item.compare}
            return {"record": type(value).__name__, "fields": _pack_all(kept)}
        case _ if np.ndim(value) == 1:
            array = np.asarray(value)
            return {"array": _pack(array.tolist()), "dtype": array.dtype.str}
    raise InputError(f"A model file cannot hold {value!r}, of type {type(value).__name__}")


def _unpack(value: Any) -> Any:
    match value:
        case list():
            return [_unpack(item) for item in value]
        case {"tuple": items}:
            return tuple(_unpack(items))
        case {"dict": pairs}:
            return dict(_unpack(pairs))
        case {"rules": text}:
            return parse(text)
        case {"start": name, "options": options}:
            return STARTS[name](**_unpack_all(options))
        case {"record": name, "fields": values}:
            return RECORDS[name](**_unpack_all(values))
        case {"array": items, "dtype": dtype}:
            # The items decide the width of text, so that a file cannot ask for gigabytes.
            kind = np.dtype(dtype)
            return np.array(_unpack(items), dtype=kind if kind.kind in "Mm" else kind.char)
    return value
