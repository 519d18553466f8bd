"""Writing a table again with added columns, in its own format or another."""

import gzip
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, cast

import pandas as pd
import pyarrow as pa

from headstart.files.atomic import STAGE_PREFIX, replacing
from headstart.files.cells import is_numeric, is_text
from headstart.files.formats.parquet import Parquet, simplified
from headstart.files.formats.workbook import Workbook
from headstart.files.patch import Patch
from headstart.files.rows import Rows
from headstart.files.source import Block, Notice, Source, format_suffix
from headstart.files.writing.convert import write_as
from headstart.files.writing.fidelity import Conversion
from headstart.files.writing.output import into_folder

Add = Callable[[Rows], pd.DataFrame]
Tally = Callable[[Rows, pd.DataFrame], Counter]
Job = Callable[["Writer"], Counter]
"""Writes one file. Its notices are among the keys of its tally, so that a `Run` carries both."""
Run = Callable[["Writer", Sequence[Job]], Iterable[Counter]]
"""Calls each job with the writer. A job may be run again, and on another machine."""

# Compresses five times faster than gzip's default of 9, to nearly the same size.
_GZIP_LEVEL = 5


class Written(Counter):
    """The tally of a finished file, with its path and the warnings about it."""

    path: Path
    notices: list[Notice]


def run_here(writer: "Writer", jobs: Sequence[Job]) -> list[Counter]:
    return [job(writer) for job in jobs]


@dataclass(frozen=True)
class Writer:
    """All that it takes to write any part of a table, and nothing of the size of the table."""

    first_row: Rows
    decimal: str
    add: Add
    like: Mapping[str, str]
    tally: Tally | None
    edits: Mapping[str, pd.Series] = field(default_factory=dict)

    def write(self, source: Source, out: Path, run: Run) -> tuple[Counter, list[Notice]]:
        jobs = [partial(_write_part, source, 0, out)]
        if isinstance(source, Parquet) and into_folder(source, out):
            jobs = []
            for part in source.parts:
                target = out / part.path.relative_to(source.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                jobs.append(partial(_write_part, source.only(part), part.start, target))
        total: Counter = Counter()
        for counts in run(self, jobs):
            total.update(counts)
        # A worker that was killed had no chance to remove what it had begun.
        for leftover in list(out.rglob(f"{STAGE_PREFIX}*")):
            shutil.rmtree(leftover, ignore_errors=True)
        notices = [key for key in total if isinstance(key, Notice)]
        return Counter({key: n for key, n in total.items() if key not in notices}), notices

    def added(self, rows: Rows, counts: Counter, *, typed: bool) -> dict[str, pa.Array | Patch]:
        """The new columns for these rows. With `typed`, the original text is becoming values."""
        # Rows are needed to learn the names and types, even for a block that has none.
        frame = self.add(rows if len(rows) else self.first_row)[: len(rows)]
        if self.tally and len(rows):
            counts.update(self.tally(rows, frame))
        patches = {
            name: Patch(_array(cells.reindex(rows.index)), rows.index.isin(cells.index))
            for name, cells in self.edits.items()
        }
        columns: dict[str, pa.Array | Patch] = {}
        for name in frame:
            column, original = _array(frame[name]), self.like.get(name, "")
            if original in patches and is_text(column):
                column = column.cast(patches[original].values.type)
            elif original in rows.types and is_text(column):
                kind, stored = rows.types[original], rows.raw[original]
                if typed and kind.convertible and not kind.drops_text:
                    column = kind.convert(column)
                elif is_numeric(stored) or stored.type in (pa.bool_(), pa.timestamp("us")):
                    column = column.cast(stored.type)
            columns[name] = column
        return columns | {
            name: patch if name in rows.types else patch.values for name, patch in patches.items()
        }


def _array(cells: pd.Series) -> pa.Array:
    return simplified(pa.table({"cells": cells})["cells"].combine_chunks())


@contextmanager
def _creating(out: Path) -> Iterator[IO[bytes]]:
    with replacing(out) as temporary, temporary.open("wb") as file:
        if out.suffix.lower() != ".gz":
            yield file
            return
        with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
            yield cast(IO[bytes], packed)


def _write_part(source: Source, start: int, out: Path, writer: Writer) -> Counter:
    """Write the rows of `source`, of which the first is row `start` of the whole table."""
    counts: Counter = Counter()
    suffix, types = format_suffix(out), writer.first_row.types
    conversion = Conversion(source, suffix, types, writer.decimal)

    def annotate(block: Block, typed: bool = False) -> dict[str, pa.Array | Patch]:
        nonlocal start
        index = pd.RangeIndex(start, start + len(block.lines))
        start = index.stop
        added = writer.added(Rows(index, block.columns, types), counts, typed=typed)
        return conversion.defused(block, added) if source.separator and not typed else added

    with _creating(out) as file, source.unchanged():
        if source.writes(suffix):
            counts.update(source.rewrite(file, annotate, writer.decimal))
        else:
            blocks = (conversion.columns(x, annotate(x, conversion.typed)) for x in source.blocks())
            write_as(suffix, file, blocks, writer.decimal, excel=isinstance(source, Workbook))
    counts.update(conversion.notices())
    return counts
