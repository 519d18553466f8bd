"""The blocks whose encoders stay outside an ONNX file, which then takes their vectors as inputs."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.encoding.columns import distinct_cells
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.estimators.plain_bert import plain_bert
from headstart.networks.runtime import Runtime

# Bytes of encoders' weights in one file. Protobuf allows 2 GiB, and the network needs room too.
MAX_WEIGHTS = 1_800_000_000


def vector_inputs(encoder: Encoder) -> dict[str, Block]:
    """Those blocks, each under a name that no column has."""
    inputs: dict[str, Block] = {}
    for block in _outside(encoder):
        inputs[_free_name(encoder, block.column, "vectors", inputs)] = block
    return inputs


def text_inputs(encoder: Encoder) -> dict[str, int]:
    """The positions of the columns of HTML, which ONNX cannot parse, by the input of their text."""
    inputs: dict[str, int] = {}
    for position in (i for i, column in enumerate(encoder.columns) if column.html):
        inputs[_free_name(encoder, position, "text", inputs)] = position
    return inputs


def input_vectors(encoder: Encoder, table: pd.DataFrame, runtime: Runtime) -> dict[str, np.ndarray]:
    """What their encoders give for each row, or NaN, before the blocks' axes, and the text
    that each cell of HTML shows.
    """
    found = {
        name: encoder.columns[i].read(table.iloc[:, i]).fillna("").to_numpy(object)
        for name, i in text_inputs(encoder).items()
    }
    for name, block in vector_inputs(encoder).items():
        values = encoder.columns[block.column].read(table.iloc[:, block.column])
        codes, cells = distinct_cells(values)
        vectors = np.full((len(cells) + 1, len(block.axes)), np.nan, dtype=np.float32)
        if cells:
            vectors[:-1] = block.vectorizer.vectors(cells, runtime)
        found[name] = vectors[codes]
    return found


def _free_name(encoder: Encoder, position: int, ending: str, taken: Collection[str]) -> str:
    name = f"{encoder.columns[position].name}.{ending}"
    while name in taken or any(column.name == name for column in encoder.columns):
        name += "_"
    return name


def _outside(encoder: Encoder) -> Iterator[Block]:
    room, stored = MAX_WEIGHTS, set()
    for block in encoder.blocks:
        sentences = block.vectorizer
        if isinstance(sentences, SentenceEncoder) and (bert := plain_bert(sentences)):
            size = sum(weight.nbytes for weight in sentences.tuned.values())
            size += 0 if sentences.name in stored else bert.size
            if size <= room:
                room -= size
                stored.add(sentences.name)
                continue
        if block.pretrained:
            yield block
