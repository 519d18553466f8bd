"""What every format provides: blocks of raw cells, and a way to write them again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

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


Annotate = Callable[[Block], dict[str, pa.Array]]
"""Gives the columns to add to a block. It is called once a block, in the file's order."""


class Source(ABC):
    """A table in one format."""

    separator: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] = []
        self.unnamed: set[str] = set()
        self.categories: set[str] = set()
        self.notices: list[Notice] = []

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """The table from its first row to its last."""

    @abstractmethod
    def rewrite(self, out: Path, annotate: Annotate, decimal: str) -> None:
        """Write the file again in its own format, with columns added or replaced."""

    def writes(self, suffix: str) -> bool:
        """Whether a file with this extension is written by `rewrite` and not converted."""
        return suffix == format_suffix(self.path)

    def check_rewrite(self) -> None:  # noqa: B027
        """Raise if `rewrite` would have to damage something."""

    def place(self, line: int, name: str) -> str:
        return f"row {line}, column {name!r}"

    def positions(self, added: Sequence[str]) -> list[int]:
        """Where each added column goes: over the column of its name, or on the right."""
        names = list(dict.fromkeys([*self.names, *added]))
        return [names.index(name) for name in added]


def format_suffix(path: Path) -> str:
    """The extension that tells the format: ``.csv`` for ``Table.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def listing(items: Sequence[object], total: int) -> str:
    """The first few of `total` items, and how many more there are."""
    shown = items[:NAMED_IN_A_NOTICE]
    more = f" and {total - len(shown):,} more" if total > len(shown) else ""
    return ", ".join(map(str, shown)) + more
