"""What every format provides: blocks of raw cells, and a way to write them again."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files.patch import Patch

# As many rows or cells as a one-line notice has room for.
NAMED_IN_A_NOTICE = 5


@dataclass(frozen=True)
class Notice:
    """One line on how a file was read. `warn` marks a doubtful guess or a dropped cell."""

    text: str
    warn: bool = False
    column: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass
class Block:
    """Consecutive rows of a table, before any typing."""

    columns: dict[str, pa.Array]
    """Text as it stands in the file, or values of the type that the format stores."""
    lines: np.ndarray
    """The number that each row has in her sheet, from 1."""
    remarks: list[tuple[Notice, int]] = field(default_factory=list)
    """What was unusual in this stretch of the file, and on which of her rows."""
    exact: Callable[[], Mapping[str, "Cells"]] | None = None
    """Gives the cells as they are stored, where `columns` may hold them in a simpler type."""


Cells: TypeAlias = pa.Array | list[Any]
"""A column. It is a list where every cell has a type of its own."""
Annotate = Callable[[Block], dict[str, pa.Array | Patch]]
"""Gives the columns to add to a block. It is called once a block, in the file's order."""


class Source(ABC):
    """A table in one format."""

    separator: str | None = None
    copy_suffix: str | None = None
    """The extension of a copy, where it cannot be that of the file."""
    block: Block
    """The whole table, in a format that is held in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] = []
        self.unnamed: set[str] = set()
        self.categories: set[str] = set()
        self.notices: list[Notice] = []
        self.untyped: set[str] = set()
        """The columns that are text only because the format has nothing else."""
        self.extras: list[str] = []
        """What the file holds besides the table, such as other sheets."""
        self.checksums: dict[Path, bytes] = {}
        """One for each file that is read again instead of being held in memory."""

    def blocks(self) -> Iterable[Block]:
        """The table from its first row to its last."""
        return [self.block]

    @abstractmethod
    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        """Write the file again in its own format, with columns added or replaced."""

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Guards a second reading, whose rows and errors mean nothing if the file has changed."""
        try:
            yield
        finally:
            for path, before in self.checksums.items():
                if not path.exists() or checksum(path) != before:
                    raise InputError(
                        f"{path.name} was changed during the run, so the answers might land on "
                        "the wrong rows. Nothing was written. Run the command again."
                    )

    def writes(self, suffix: str) -> bool:
        """Whether a file with this extension is written by `rewrite` and not converted."""
        return suffix == format_suffix(self.path)

    def place(self, line: int, name: str) -> str:
        return f"row {line}, column {name!r}"

    def positions(self, added: Sequence[str]) -> list[int]:
        """Where each added column goes: over the column of its name, or on the right."""
        names = list(dict.fromkeys([*self.names, *added]))
        return [names.index(name) for name in added]


def checksum(path: Path) -> bytes:
    """Of the content, since a sorted file can have the same size and the same time."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def format_suffix(path: Path) -> str:
    """The extension that tells the format: ``.csv`` for ``Table.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def cited(cell: str, line: int) -> str:
    """A cell for a notice: ``'see note' (row 14)``."""
    return f"{cell if len(cell) <= 40 else cell[:37] + '...'!r} (row {line})"


def rows_listing(lines: list[int], total: int = 0) -> str:
    """Such as "row 7", or "rows" and the first of several."""
    return f"{'rows' if len(lines) > 1 else 'row'} {listing(lines, total or len(lines))}"


def listing(items: Sequence[object], total: int) -> str:
    """The first few of `total` items, and how many more there are."""
    shown = items[:NAMED_IN_A_NOTICE]
    more = f" and {total - len(shown):,} more" if total > len(shown) else ""
    return ", ".join(map(str, shown)) + more
