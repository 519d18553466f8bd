"""A fitted model as an ONNX file: raw columns in, predictions out."""

from collections.abc import Container
from os import PathLike

import numpy as np
from numpy.typing import DTypeLike
from onnx import TensorProto, ValueInfoProto, helper
from sklearn.base import BaseEstimator, is_classifier, is_regressor

from headstart import __version__
from headstart.encoding import category_text
from headstart.estimators.onnx import decisions, trees  # noqa: F401 (they register layers)
from headstart.estimators.onnx.graph import MICROSOFT, ML, Graph
from headstart.estimators.onnx.inputs import encode, takes_strings
from headstart.estimators.onnx.layers import translate
from headstart.estimators.onnx.pretrained import describe
from headstart.estimators.pruning import prune_categories
from headstart.estimators.vector_inputs import text_inputs, vector_inputs
from headstart.files.atomic import replacing

# Those of ONNX 1.12, from 2022, which runtimes have long supported.
OPSETS = {"": 17, ML: 3}
IR_VERSION = 8
ROWS = "rows"


def export(model: BaseEstimator, path: str | PathLike[str]) -> None:
    encoder, network = prune_categories(model._encoder, model.network_)
    columns = encoder.columns
    names = [column.name for column in columns]
    names = [name or _free("unnamed", names) for name in names]  # to ONNX "" means no input
    inputs = [
        helper.make_tensor_value_info(
            name, TensorProto.STRING if takes_strings(column) else TensorProto.DOUBLE, [ROWS]
        )
        for name, column in zip(names, columns, strict=True)
    ]
    vectors = vector_inputs(encoder)
    inputs += [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [ROWS, len(block.axes)])
        for name, block in vectors.items()
    ]
    texts = text_inputs(encoder)
    inputs += [helper.make_tensor_value_info(name, TensorProto.STRING, [ROWS]) for name in texts]
    graph = Graph([*names, *vectors, *texts])
    for name, position in texts.items():
        names[position] = name
    result = translate(network, graph, encode(encoder, names, graph))
    outputs = _outputs(model, graph, result, [x.name for x in inputs])
    # Only ONNX Runtime knows its own domain, so other runtimes would refuse a file that names it.
    opsets = OPSETS | {MICROSOFT: 1} if MICROSOFT in graph.domains else OPSETS
    written = helper.make_model(
        helper.make_graph(
            graph.nodes,
            type(model).__name__,
            inputs,
            outputs,
            graph.constants,
            value_info=graph.declared,
        ),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        ir_version=IR_VERSION,
        producer_name="headstart",
        producer_version=__version__,
    )
    helper.set_model_props(
        written, {name: describe(block, names[block.column]) for name, block in vectors.items()}
    )
    with replacing(path) as temporary:
        temporary.write_bytes(written.SerializeToString())


def _outputs(
    model: BaseEstimator, graph: Graph, result: str, taken: Container[str]
) -> list[ValueInfoProto]:
    def output(name: str, x: str, dtype: DTypeLike, *widths: int) -> ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        name = graph.op("Identity", x, output=_free(name, taken))
        return helper.make_tensor_value_info(name, kind, [ROWS, *widths])

    if is_regressor(model):
        return [output("value", graph.op("Squeeze", result, [1]), np.float64)]
    if not is_classifier(model):
        return [output("features", result, np.float32, len(model.get_feature_names_out()))]
    classes = model.classes_
    if (thresholds := model._thresholds) is not None:
        probabilities = graph.op("Sigmoid", result)
        tags = graph.cast(
            graph.op("Greater", probabilities, thresholds.astype(np.float32)), np.int64
        )
        return [
            output("label", tags, np.int64, len(classes)),
            output("probabilities", probabilities, np.float32, len(classes)),
        ]
    if classes.dtype.kind not in "biuf":
        classes = np.array([category_text(label) for label in classes], dtype=object)
    probabilities = graph.op("Softmax", result)
    best = graph.op("ArgMax", probabilities, axis=1, keepdims=0)
    return [
        output("label", graph.op("Gather", classes, best), classes.dtype),
        output("probabilities", probabilities, np.float32, len(classes)),
    ]


def _free(name: str, taken: Container[str]) -> str:
    """``name``, with underscores after it while a column has the same."""
    while name in taken:
        name += "_"
    return name
