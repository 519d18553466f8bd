"""New values for some cells of a column, whose other cells stay exactly as they are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files.cells import is_numeric, spelled

KEEP: Any = object()
"""In a list of a column's new cells, stands for one that is to be left alone."""


@dataclass(frozen=True)
class Patch:
    """Both have an item for each row of a block. A null among the `changed` empties its cell."""

    values: pa.Array
    changed: np.ndarray

    def or_else(self, new: list[Any], old: list[Any] | None = None) -> list[Any]:
        """`new` on the changed rows, and `old` or `KEEP` on the others."""
        cells = zip(new, old or [KEEP] * len(new), self.changed, strict=True)
        return [one if changed else other for one, other, changed in cells]

    def over(self, cells: pa.Array, decimal: str = ".") -> pa.Array:
        """The whole column in one type, which depends on the two types alone."""
        both = [self.values, cells]
        if self.values.type != cells.type:
            if all(map(is_numeric, both)):
                whole = all(pa.types.is_integer(column.type) for column in both)
                both = [column.cast(pa.int64() if whole else pa.float64()) for column in both]
            else:
                both = [spelled(column, decimal) for column in both]
        return pc.if_else(pa.array(self.changed), *both)


def values_of(column: pa.Array | Patch, as_list: Callable = pa.Array.to_pylist) -> list[Any]:
    """The new cells of a column, with `KEEP` for those that stay."""
    return column.or_else(as_list(column.values)) if isinstance(column, Patch) else as_list(column)
