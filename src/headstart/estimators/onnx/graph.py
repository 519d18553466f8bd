"""A small builder of ONNX graphs."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor

# The domain of the operators for classical machine learning.
ML = "ai.onnx.ml"
# That of ONNX Runtime's own operators.
MICROSOFT = "com.microsoft"


class Graph:
    """Nodes and constants in the order of their use. Values are passed around by name."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.declared: list[ValueInfoProto] = []
        self.domains: set[str] = set()
        self._outermost = self
        self._weights: dict[tuple[tuple[int, ...], bytes], str] = {}
        taken = set(taken)
        self._names = (name for i in count() if (name := f"v{i}") not in taken)

    def op(self, kind: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """Add an operator and name its result. An input that is not a name is a constant."""
        names = self._named(inputs)
        return self._add(kind, names, [output or next(self._names)], attributes)[0]

    def op_with_outputs(
        self, results: int, kind: str, *inputs: Any, **attributes: Any
    ) -> list[str]:
        """The same for an operator with several ``results``."""
        names = self._named(inputs)
        return self._add(kind, names, list(islice(self._names, results)), attributes)

    def map_rows(
        self,
        columns: Sequence[str],
        function: Callable[["Graph", str], Sequence[str]],
        widths: Sequence[int],
    ) -> list[str]:
        """Float64 matrices (rows, width), whose rows ``function`` makes from the columns' cells."""
        body = Graph(())
        body._names, body.domains = self._names, self.domains
        body._outermost = self._outermost
        row, going = islice(self._names, 2)
        # From a matrix of strings, onnxruntime's Gather would copy only the row's first.
        results = function(body, body.stack([body.op("Gather", x, row) for x in columns], axis=0))
        value = helper.make_tensor_value_info
        inputs = [value(row, TensorProto.INT64, []), value(going, TensorProto.BOOL, [])]
        outputs = [value(body.op("Identity", going), TensorProto.BOOL, [])]
        outputs += [value(y, TensorProto.DOUBLE, [n]) for y, n in zip(results, widths, strict=True)]
        each_row = helper.make_graph(
            body.nodes, "row", inputs, outputs, body.constants, value_info=body.declared
        )
        rows = self.op("Gather", self.op("Shape", columns[0]), 0)
        return self.op_with_outputs(len(widths), "Loop", rows, True, body=each_row)

    def weight(self, value: Tensor) -> str:
        """A float32 constant that the file holds once, however many loops ask for it.

        It is stored in float16 where that loses nothing, as with encoders trained in that type.
        """
        graph, array = self._outermost, np.ascontiguousarray(as_array(value))
        key = (array.shape, hashlib.sha256(array.data).digest())
        if key not in graph._weights:
            half = value.detach().half()
            exact = half.float().equal(value)
            graph._weights[key] = graph.cast(half, np.float32) if exact else graph._constant(array)
        return graph._weights[key]

    def declare_strings(self, x: str, rank: int) -> str:
        self.declared.append(helper.make_tensor_value_info(x, TensorProto.STRING, [None] * rank))
        return x

    def cast(self, x: Any, dtype: Any) -> str:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def columns(self, x: str, positions: Any) -> str:
        """``x[:, positions]``."""
        return self.op("Gather", x, positions, axis=1)

    def slice(self, x: str, start: int, stop: int) -> str:
        """``x[start:stop]``."""
        return self.op("Slice", x, [start], [stop])

    def stack(self, parts: Iterable[str], axis: int) -> str:
        return self.op("Concat", *(self.op("Unsqueeze", x, [axis]) for x in parts), axis=axis)

    def unstack(self, x: str, length: int) -> list[str]:
        """``list(x)``. With a Gather for each item, onnxruntime 1.19 can fail to load the file."""
        return [self.op("Squeeze", item, [0]) for item in self.op_with_outputs(length, "Split", x)]

    def look_up(self, x: str, table: Mapping[str, int] | Mapping[int, int], default: int) -> str:
        """The int64 value of each string or integer in ``x``. The table must not be empty."""
        keys = "keys_strings" if isinstance(next(iter(table)), str) else "keys_int64s"
        entries: dict[str, Any] = {keys: list(table), "values_int64s": list(table.values())}
        return self.op("LabelEncoder", x, domain=ML, default_int64=default, **entries)

    def zero_nan(self, x: str) -> str:
        """Float64 values with 0 in place of NaN."""
        return self.op("Where", self.op("IsNaN", x), 0.0, x)

    def _add(
        self, kind: str, inputs: list[str], outputs: list[str], attributes: dict[str, Any]
    ) -> list[str]:
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        self.domains.add(self.nodes[-1].domain)
        return outputs

    def _named(self, inputs: Iterable[Any]) -> list[str]:
        return [item if isinstance(item, str) else self._constant(item) for item in inputs]

    def _constant(self, value: Any) -> str:
        """Python's floats become float64 and its integers int64; arrays keep their type."""
        name = next(self._names)
        self.constants.append(numpy_helper.from_array(as_array(value), name))
        return name


def as_array(value: Any) -> np.ndarray:
    return value.detach().cpu().numpy() if isinstance(value, Tensor) else np.asarray(value)
