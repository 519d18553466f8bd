"""A table in its file: typed rows out, and the same file with more columns back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from headstart.files.atomic import HELD, claim, private_as, publish, staging
from headstart.files.cells import holds
from headstart.files.inference.kinds import Kind, Spellings, Typing
from headstart.files.inference.roles import ASIDES
from headstart.files.inference.survey import Survey
from headstart.files.rows import Rows
from headstart.files.source import Block, Notice, Source
from headstart.files.writing.output import choose_output, converts
from headstart.files.writing.writer import Add, Run, Tally, Writer, Written, run_here


@dataclass(frozen=True)
class Document:
    """A surveyed table. Rows are named by their position among the rows of data, from 0."""

    path: Path
    source: Source
    survey: Survey
    decimal: str | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    remembered: Spellings = field(default_factory=dict)

    def __len__(self) -> int:
        return self.survey.n_rows

    @cached_property
    def columns(self) -> list[str]:
        """Every column that has a name or a cell."""
        evidence, unnamed = self.survey.evidence, self.source.unnamed
        return [name for name in evidence if name not in unnamed or evidence[name].tally["filled"]]

    @cached_property
    def _typing(self) -> Typing:
        evidence = {name: self.survey.evidence[name] for name in self.columns}
        return Typing(self.source, evidence, self.kinds, self.decimal, self.remembered)

    @property
    def notices(self) -> list[Notice]:
        """What was skipped, guessed or dropped in reading."""
        return self.source.notices + self.survey.notices() + self._typing.notices

    def read_as(self, kinds: Mapping[str, Kind]) -> "Document":
        """The same table with the kind of some columns given. Absent columns are passed over."""
        return replace(self, kinds={**self.kinds, **kinds})

    @property
    def spellings(self) -> Spellings:
        """The decimal marks and orders of day and month that this file settles, as plain JSON."""
        return self._typing.spellings

    def spelled_like(self, spellings: Spellings) -> "Document":
        """The same table, read with another file's `spellings` where it leaves a doubt itself."""
        return replace(self, remembered=spellings)

    def with_missing(self, names: Sequence[str], markers: Iterable[str]) -> "Document":
        """The same table where just these texts mark a missing cell in the named columns."""
        blocks = (block for _, block in self._blocks())
        return replace(self, survey=self.survey.recounted(blocks, names, frozenset(markers)))

    def passing_over(self, names: Iterable[str]) -> "Document":
        """The same table where these unused columns cannot stop a run with an unsettled 1,234."""
        unsettled = [name for name in names if self.survey.evidence[name].tally["1,234"]]
        return self.read_as(dict.fromkeys(unsettled, "text"))

    def place(self, row: int, column: str) -> str:
        """A cell as she finds it in her sheet: ``row 14, column 'age'``."""
        return self.source.place(self.line(row), column)

    def line(self, row: int) -> int:
        """The number that a row has in her sheet."""
        return self.survey.line(int(row))

    def _blocks(self) -> Iterator[tuple[np.ndarray, Block]]:
        start = 0
        with nullcontext() if self.survey.kept else self.source.unchanged():
            for block in self.survey.kept or self.source.blocks():
                yield np.arange(len(block.lines)) + start, block
                start += len(block.lines)

    def _joined(self, index: pd.Index, blocks: Iterable[Mapping[str, pa.Array]]) -> Rows:
        blocks = list(blocks)
        raw = {name: pa.concat_arrays([block[name] for block in blocks]) for name in self.columns}
        return Rows(index, raw, self._typing.types)

    def read(self) -> Rows:
        """All rows."""
        return self._joined(pd.RangeIndex(len(self)), (b.columns for _, b in self._blocks()))

    def in_blocks(self) -> Iterator[Rows]:
        """All rows, a block at a time."""
        return (self._joined(pd.Index(rows), [block.columns]) for rows, block in self._blocks())

    def sample(
        self,
        size: int,
        rng: np.random.Generator,
        keep: Sequence[str] = (),
        also: Sequence[int] = (),
    ) -> Rows:
        """The rows with a cell in a column of `keep`, those at `also`, and `size` random others.

        Rows keep their order. The draw does not depend on the format or on how the file is cut.
        """
        if len(self) <= size:
            return self.read()
        keep, evidence = [name for name in keep if name in self.columns], self.survey.evidence
        # The first `size` of these that are not kept anyway are a uniform draw from the others.
        spare = sum(evidence[name].tally["filled"] for name in keep) + len(also)
        drawn = rng.choice(len(self), min(size + spare, len(self)), replace=False)
        positions, labeled, blocks = [], [], []
        for rows, block in self._blocks():
            filled = np.isin(rows, also)
            for name in keep:
                filled |= holds(self._typing.types[name].text(block.columns[name]).is_valid())
            wanted = filled | np.isin(rows, drawn)
            positions.append(rows[wanted])
            labeled.append(rows[filled])
            blocks.append({name: block.columns[name].filter(wanted) for name in self.columns})
        found = self._joined(pd.Index(np.concatenate(positions)), blocks)
        chosen = ~found.index.isin(drawn[~np.isin(drawn, np.concatenate(labeled))][size:])
        columns = {name: column.filter(chosen) for name, column in found.raw.items()}
        return Rows(found.index[chosen], columns, found.types)

    def output(self, out: Path | None, tag: str = "labeled") -> Path:
        """The path to write: `out` if it can be written, or a free name beside the input."""
        return choose_output(self.path, self.source, len(self), out, tag)

    def write(
        self,
        out: Path | None,
        add: Add,
        *,
        tag: str = "labeled",
        like: Mapping[str, str] | None = None,
        edits: Mapping[str, pd.Series] | None = None,
        tally: Tally | None = None,
        run: Run = run_here,
    ) -> Written:
        """Write her file again at `out`, with the columns that `add` gives for each block.

        Without `out`, the file gets a name with `tag` that is free when it is finished. A column
        that she already has is replaced where it stands, and any other goes on the right. `like`
        maps an added column of text to the original column that its cells came from, so that
        labels stored as numbers in a workbook are written as numbers. `edits` are new values by
        position for some cells of a column, whose other cells stay as they are. Returns the sum
        over all blocks of ``tally(rows, added)``. `run` carries out the writing, which is one job
        for each file of a folder.
        """
        path = out or self.output(None, tag)  # `output` has accepted `out`, before the long work
        first = Rows(pd.RangeIndex(1), self.survey.first_row, self._typing.types)
        writer = Writer(first, self._typing.decimal, add, like or {}, tally, edits or {})
        with private_as(self.path), staging(path) as temporary:
            counts, notices = writer.write(self.source, temporary, run)
            if out is None:
                while not claim(temporary, path):
                    path = self.output(None, tag)
            elif (path := publish(temporary, out)) != out:
                notices.append(Notice(HELD.format(out, path), warn=True))
        if converts(self.source, path):
            rows = [notice.text.removesuffix(".") for notice in self.survey.notices(ASIDES)]
            if behind := "; ".join([*self.source.extras, *rows]):
                text = f"{path.name} holds the table alone. It lacks these: {behind}."
                notices.append(Notice(text, warn=True))
        written = Written(counts)
        written.path, written.notices = path, notices
        return written
