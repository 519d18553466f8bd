"""The groups in a file's unlabeled rows, written as a codebook to begin with."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from headstart.encoding.markup import visible_cells
from headstart.errors import InputError, check_count
from headstart.files import Notice, numbered_names
from headstart.files.cells import trimmed
from headstart.files.inference.layout import unique_names
from headstart.labeling.discovery.names import Sketch, naming_notice, written_names
from headstart.workflows.options import Columns, File, Fitting, Knowledge
from headstart.workflows.reading.codebook_file import check_codebook_path, write_codebook_file
from headstart.workflows.reading.knowledge import language_model
from headstart.workflows.reading.table import Table, open_file, prepare_table
from headstart.workflows.sessions import check_fitting, collecting_warnings, open_session

WRITTEN_EXAMPLES, EXAMPLE_CHARACTERS = 3, 300


@dataclass(frozen=True)
class FoundGroup:
    """`example_lines` are the numbers that its `examples` have in the user's sheet."""

    name: str
    count: int
    words: list[str]
    examples: list[str]
    example_lines: list[int]
    is_new: bool


@dataclass(frozen=True)
class Discovery:
    """Of a file that is too long to hold, only a sample of the unlabeled rows is `grouped`."""

    rows: int
    grouped: int
    columns: list[str]
    groups: list[FoundGroup]
    out: str
    left_out: dict[str, str]
    notices: list[str]
    warnings: list[str]


def discover(
    file: File,
    columns: Columns,
    fitting: Fitting,
    knowledge: Knowledge,
    out: Path | None = None,
    count: int | None = None,
    tell: Callable[[str], None] = print,
) -> Discovery:
    """With an empty target no row has a label. `tell` is told before anything is sent."""
    check_fitting(fitting)
    check_count("--groups", count, optional=True)
    llm, document = language_model(knowledge, columns), open_file(file, columns)
    names = numbered_names(document.path, "codebook", ".csv")
    out = out or next(name for name in names if not os.path.lexists(name))
    check_codebook_path(out, document.path)
    absent = unique_names([*document.columns, "groups"], [])[-1]
    named = replace(columns, target=columns.target or absent)
    table = prepare_table(document, named, fitting.seed, exact=not columns.target)
    if len(table.labeled) == len(document):
        raise InputError(f"Every row has a label in {table.target!r}. To group all, --ignore it.")
    notices = list(table.notices)
    with collecting_warnings(notices):
        groups = open_session(table, fitting).discover(count)
    pictures = table.kinds["images"]
    read = [*table.kinds["text"], *pictures] or list(table.X)
    examples = [_excerpts(table, read, x.examples.tolist()) for x in groups]
    titles = [group.name for group in groups]
    if llm:
        sent = [name for name in read if name not in pictures]
        tell(naming_notice(llm, sent, len(groups)))
        sketches = [
            Sketch(x.name, x.words, _excerpts(table, sent, x.examples.tolist())) for x in groups
        ]
        titles, trouble = written_names(llm, sketches)
        notices += [Notice(trouble, warn=True)] if trouble else []
    found = [
        FoundGroup(
            name,
            len(group.rows),
            group.words,
            texts,
            [document.line(row) for row in table.X.index[group.examples]],
            group.is_new,
        )
        for group, name, texts in zip(groups, titles, examples, strict=True)
    ]
    write_codebook_file(out, _codebook(found), document.path)
    return Discovery(
        rows=len(document),
        grouped=sum(group.count for group in found),
        columns=read,
        groups=found,
        out=str(out),
        left_out=table.left_out,
        notices=[notice.text for notice in notices if not notice.warn],
        warnings=[notice.text for notice in notices if notice.warn],
    )


def _excerpts(table: Table, columns: list[str], positions: list[int]) -> list[str]:
    cells = (trimmed(table.rows.raw[name].take(positions)).fill_null("") for name in columns)
    rows = zip(*(visible_cells(column).to_pylist() for column in cells), strict=True)
    return [excerpt(dict(zip(columns, row, strict=True))) for row in rows]


def excerpt(cells: dict[str, str]) -> str:
    """A row in one line. Several cells each have their column's name."""
    parts = [f"{name}: {x}" if len(cells) > 1 else x for name, x in cells.items() if x]
    text = " ".join("; ".join(parts).split())
    return text if len(text) <= EXAMPLE_CHARACTERS else text[: EXAMPLE_CHARACTERS - 3] + "..."


def _codebook(groups: list[FoundGroup]) -> pd.DataFrame:
    rows = [
        {"name": x.name, "definition": ", ".join(x.words), "count": x.count}
        | {f"example {i}": text for i, text in enumerate(x.examples[:WRITTEN_EXAMPLES], 1)}
        for x in groups
    ]
    return pd.DataFrame(rows)
