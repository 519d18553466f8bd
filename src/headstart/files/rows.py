"""Some or all rows of a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa

from headstart.files.inference.kinds import ColumnType


@dataclass(frozen=True)
class Rows:
    """Rows of a table, indexed by their position in the whole of it."""

    index: pd.Index
    raw: Mapping[str, pa.Array]
    types: Mapping[str, ColumnType]

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every column with its real dtype."""
        columns = {name: kind.series(self.raw[name]) for name, kind in self.types.items()}
        return pd.DataFrame(columns).set_axis(self.index)

    def cells(self, column: str) -> pd.Series:
        """One column as she typed it, less padding: ``01`` and ``1``, and NaN where missing."""
        cells = self.types[column].text(self.raw[column])
        return cells.to_pandas().set_axis(self.index).rename(column)
