"""The vectors of pretrained encoders: their projection, and the metadata of an input."""

import json

import numpy as np

from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.images import ImageEncoder
from headstart.encoding.vectors.items import Items
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.estimators.onnx.graph import Graph


def project(block: Block, graph: Graph, vectors: str) -> str:
    """The block's cells (rows, width). A row of NaN stays one.

    They are rounded to float32 as the encoder's are, since trees compare them with thresholds.
    """
    product = graph.op("MatMul", *(graph.cast(x, np.float64) for x in (vectors, block.axes)))
    cells = graph.op("Sub", product, block.center.astype(np.float64))
    return graph.cast(graph.cast(cells, np.float32), np.float64)


def describe(block: Block, column: str) -> str:
    """As JSON, what it takes to make the block's vectors from the input named ``column``."""
    encoder = block.vectorizer
    if isinstance(encoder, Items):
        return json.dumps({"column": column, "kind": "tags", "names": encoder.names})
    assert isinstance(encoder, SentenceEncoder | ImageEncoder)
    described: dict[str, object] = {
        "column": column,
        "kind": "text" if isinstance(encoder, SentenceEncoder) else "image",
        "encoder": encoder.name,
        "revision": encoder.revision,
        "prompt": None,
        "max_tokens": None,
        "max_characters": None,
        "piece_characters": None,
        "tuned": False,
    }
    if isinstance(encoder, SentenceEncoder):
        for key in ("prompt", "max_tokens", "max_characters", "piece_characters"):
            described[key] = getattr(encoder, key)
        described["tuned"] = bool(encoder.tuned)
    else:
        described["intermediate"] = encoder.intermediate
    return json.dumps(described)
