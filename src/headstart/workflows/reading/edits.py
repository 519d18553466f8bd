"""Labels that she gave on the page, which stand in place of her file's cells."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.files import Notice, Rows
from headstart.files.cells import is_text, to_text
from headstart.labeling.audit import Audit
from headstart.workflows.options import Columns


@dataclass(frozen=True)
class Edits:
    """
    Attributes
    ----------
    labels : text by position in the file, and missing where she took her file's label back.
    reasons : why each of those rows was labeled, as a session has it.
    audit : the page's, with its predictions as text.
    """

    target: str
    numeric: bool
    labels: pd.Series
    reasons: pd.Series
    audit: Audit | None = None
    notices: list[Notice] = field(default_factory=list)

    def settling(self, columns: Columns) -> Columns:
        """With the target and the task that the page had."""
        task = "regression" if self.numeric else "classification"
        if columns.task not in (None, task):
            kind = "numbers" if self.numeric else "classes"
            raise InputError(
                f"On the page, {self.target!r} was labeled with {kind}. To change that, run "
                f"'headstart open' with --task {columns.task} first."
            )
        return replace(columns, target=self.target, task=task)

    def over(self, own: pd.Series) -> pd.Series:
        """Her file's labels, as text or as numbers like the page's, with these in their place."""
        new = self.labels.dropna().astype(own.dtype)
        return pd.concat([own.drop(self.labels.index, errors="ignore"), new]).sort_index()

    def cells(self, labels: pd.Series, classes: Iterable[Any], rows: Rows) -> pd.Series:
        """The cells of the target to write, in the type that her file stores if all classes fit.

        `labels` are those of all rows, after `over`. A cell that has its label already is left out.
        """
        values = labels.astype("Float64") if self.numeric else labels.convert_dtypes()
        values = values.reindex(self.labels.index)
        if self.target not in rows.types:
            return values
        own, stored = rows.cells(self.target), rows.raw[self.target]
        before = own[values.index].fillna("")
        values = values[before != ["" if pd.isna(x) else category_text(x) for x in values]]
        if self.numeric:
            floats = pa.types.is_floating(stored.type)
            return values.astype(pd.ArrowDtype(stored.type)) if floats else values
        if is_text(stored):
            return values.astype("string") if own.notna().any() else values
        names = pa.array(map(category_text, classes), pa.string())
        with suppress(pa.ArrowException):
            if to_text(names.cast(stored.type)).equals(names):
                return values.astype("string").astype(pd.ArrowDtype(stored.type))
        return values
