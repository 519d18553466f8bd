"""One reading of her file, held whole: its cells as she sees them, and its rows' ids."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

from headstart.encoding.markup import visible_cells
from headstart.errors import InputError
from headstart.files import Document
from headstart.files.cells import trimmed
from headstart.workflows.added_columns import earlier_output
from headstart.workflows.options import File
from headstart.workflows.reading.column_names import find_columns
from headstart.workflows.reading.table import open_file
from headstart.workflows.store.location import sheet_of
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.row_ids import MAX_CELLS, MAX_ROWS, RowIds, is_long

# Enough of a row to know it by, once it has left her file.
EXCERPT_COLUMNS, EXCERPT_CHARACTERS = 8, 120


def read_document(file: File, ignore: Sequence[str]) -> Document:
    document = open_file(file)
    rows, cells = len(document), len(document) * len(document.columns)
    if is_long(document):
        raise InputError(
            f"{document.path.name} has {rows:,} rows and {cells:,} cells; the page takes at most "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. 'headstart label' takes longer files."
        )
    return document.passing_over(find_columns("--ignore", ignore, document.columns))


def signature(path: Path) -> tuple[int, int] | None:
    """Changes when the file is saved. None while there is no such file."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


class OpenFile:
    """It never changes. The page names rows by their ids, and all else by their positions.

    Attributes
    ----------
    columns : her own. Those that earlier runs added would give their predictions away, and are
        among them only if they are named as `guessing`.
    texts : each of those as she typed it, and "" where a cell is empty.
    """

    def __init__(self, document: Document, ids: RowIds, guessing: Collection[str] = ()) -> None:
        self.document, self.ids, self.rows = document, ids, document.read()
        earlier = set(earlier_output(document)) - set(guessing)
        self.columns = [name for name in document.columns if name not in earlier]
        texts = {name: trimmed(self.rows.raw[name]).fill_null("") for name in self.columns}
        self.texts = {name: visible_cells(cells) for name, cells in texts.items()}
        self.numbers = [name for name in self.columns if is_numeric_dtype(self.rows.frame[name])]
        self._searchable: dict[str, pa.Array] = {}

    def __len__(self) -> int:
        return len(self.document)

    @property
    def name(self) -> str:
        return self.document.path.absolute().name

    def with_ids(self, ids: RowIds) -> "OpenFile":
        other = copy(self)
        other.ids = ids
        return other

    def without(self, columns: Collection[str]) -> "OpenFile":
        """One in which these columns cannot be seen, searched or sorted by."""
        other = copy(self)
        other.columns = [name for name in self.columns if name not in columns]
        other.texts, other._searchable = {name: self.texts[name] for name in other.columns}, {}
        return other

    def pinned(self, file: File) -> File:
        """Names this sheet, since another may have become the one that is read by default."""
        return replace(file, sheet=sheet_of(self.document))

    def id(self, position: int) -> int:
        return int(self.ids.ids[position])

    def positions(self, ids: Sequence[int]) -> list[int]:
        positions = self.ids.positions(ids)
        if (positions == UNMATCHED).any():
            raise InputError(f"That row is no longer in {self.name}.")
        return positions.tolist()

    def text(self, position: int, column: str) -> str:
        return self.texts[column][position].as_py()

    def excerpts(self, positions: Sequence[int], without: str) -> list[str]:
        names = [name for name in self.columns if name != without][:EXCERPT_COLUMNS]
        cells = [self.texts[name].take(np.array(positions, dtype=np.int64)) for name in names]
        joined = pc.binary_join_element_wise(*cells, " | ")
        return pc.utf8_slice_codeunits(joined, 0, EXCERPT_CHARACTERS).to_pylist()

    @cached_property
    def filled(self) -> dict[str, int]:
        """Of each column, the cells that are not empty."""
        return {name: int(self.rows.frame[name].count()) for name in self.columns}

    @cached_property
    def lengths(self) -> dict[str, int]:
        """Of each column, the characters that most of its cells fit in."""
        lengths = {name: pc.utf8_length(text).to_numpy() for name, text in self.texts.items()}
        return {name: int(np.quantile(found, 0.9)) for name, found in lengths.items()}

    def searchable(self, target: str) -> pa.Array:
        """Each row's cells as one text in lower case. Those of the target are not shown."""
        if target not in self._searchable:
            cells = [x.cast(pa.large_string()) for name, x in self.texts.items() if name != target]
            between = pa.scalar("\n", pa.large_string())
            self._searchable = {target: pc.utf8_lower(pc.binary_join_element_wise(*cells, between))}
        return self._searchable[target]

    @cached_property
    def random_order(self) -> np.ndarray:
        """All positions. It goes by the ids, so that it outlasts a restart and a sort."""
        ids = self.ids.ids
        return np.argsort(np.random.default_rng(list(b"open")).random(ids.max() + 1)[ids])
