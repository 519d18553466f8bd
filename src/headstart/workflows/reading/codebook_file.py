"""A codebook as a plain table: a class in each row, with its name and its definition."""

import gzip
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, cast

import pandas as pd
import pyarrow as pa

from headstart.encoding.spelling import folded, without_outer_marks
from headstart.encoding.tags import check_tag
from headstart.errors import InputError
from headstart.files import check_writable, numbered_names, open_table, private_as, replacing
from headstart.files.cells import defuse, trimmed
from headstart.files.formats.sheet_xml import storable
from headstart.files.source import Cells, format_suffix
from headstart.files.writing.convert import SUFFIXES, write_as
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.target_column import class_key

# Of several such columns, the one that is named first here is read.
NAME_COLUMNS = ("name", "class", "code", "tag", "label")
DEFINITION_COLUMNS = ("definition", "description", "meaning")


def read_codebook_file(path: Path, *, tags: bool = False) -> dict[str, str]:
    """Each class's definition, or "", by its name. A parent column gives "Parent > Child"."""
    document = open_table(path, header=True)
    headers = {folded(column): column for column in document.columns}
    if headers.keys().isdisjoint(NAME_COLUMNS):
        raise InputError(
            f"{path.name} has no column of names: its header, above row {document.line(0)}, has "
            f"{quoted(document.columns)}. Call one column {' or '.join(map(repr, NAME_COLUMNS))}."
        )
    if headers.keys().isdisjoint(DEFINITION_COLUMNS) and headers.keys() - {*NAME_COLUMNS, "parent"}:
        raise InputError(
            f"{path.name} has no column of definitions: its header, above row {document.line(0)}, "
            f"has {quoted(document.columns)}. Call one column 'definition', even if it is empty."
        )
    document = document.read_as(dict.fromkeys(document.columns, "text"))
    for notice in document.survey.notices():
        if notice.warn:
            warnings.warn(f"{path.name}: {notice}", stacklevel=2)
    raw = document.read().raw

    def cells(*wanted: str) -> list[str]:
        # Raw cells, since a class may be called NA or 01.
        found = [trimmed(raw[headers[x]]).to_pylist() for x in wanted if x in headers]
        return [cell or "" for cell in found[0]] if found else [""] * len(document)

    definitions: dict[str, str] = {}
    first_lines: dict[str, int] = {}
    # Beside a code, its label is a part of what it means.
    first, *labels = (x for x in NAME_COLUMNS if x in headers)
    parts = zip(cells(*{"label"}.intersection(labels)), cells(*DEFINITION_COLUMNS), strict=True)
    meanings = (": ".join(filter(None, own)) for own in parts)
    rows = zip(cells("parent"), cells(first), meanings, strict=True)
    for row, (parent, typed, definition) in enumerate(rows):
        line, name = document.line(row), without_outer_marks(typed)
        if not name:
            if definition:
                raise InputError(f"{path.name}, row {line}: a definition has no name beside it.")
            continue
        if parent := without_outer_marks(parent):
            name = f"{parent} > {name}"
        earlier = first_lines.setdefault(class_key(name.replace(">", " > ")), line)
        if earlier != line:
            raise InputError(
                f"{path.name}, row {line}: the name {name!r} is in row {earlier} already. "
                "Give each class one row."
            )
        definitions[name] = definition
        if tags:
            check_tag(name, f"{path.name}, row {line}: ", len(definitions))
    if not definitions:
        raise InputError(f"{path.name} names no class: its column of names is empty.")
    return definitions


def check_codebook_path(path: Path, *inputs: Path, option: str = "--out") -> None:
    """Refuse, before any long work, a path that `write_codebook_file` cannot write."""
    if format_suffix(path) not in SUFFIXES:
        raise InputError(f"{option} {path} must end in one of {', '.join(SUFFIXES)}.")
    if path.suffix.lower() == ".gz" and format_suffix(path) in (".xlsx", ".parquet"):
        raise InputError(f"{option} {path} is compressed already. Leave out .gz.")
    check_writable(path, *inputs, option=option)


def name_beside(out: Path, tag: str) -> Path:
    """A free one, since the user may have edited an earlier file."""
    suffix = ".xlsx" if out.suffix.lower() == ".xlsx" else ".csv"
    names = numbered_names(out.with_name(out.name.removesuffix(".gz")), tag, suffix)
    return next(x for x in names if not x.exists())


def write_codebook_file(path: Path, frame: pd.DataFrame, like: Path) -> None:
    """Write `frame` in the format of the suffix, as private as the table `like` that it quotes."""
    check_codebook_path(path, like, option="The codebook")
    suffix = format_suffix(path)
    columns = {str(name): _as_cells(frame[name], suffix) for name in frame}
    with private_as(like), replacing(path) as temporary, temporary.open("wb") as file:
        packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", fileobj=file) if packed else nullcontext(file) as out:
            write_as(suffix, cast(IO[bytes], out), [columns], ".", excel=True)


def _as_cells(column: pd.Series, suffix: str) -> Cells:
    values: list[Any] = [None if pd.isna(value) else value for value in column.tolist()]
    if not pd.api.types.is_numeric_dtype(column):
        safe = {".csv": defuse, ".tsv": defuse, ".xlsx": storable}.get(suffix, str)
        values = [None if value is None else safe(str(value)) for value in values]
    return values if suffix in (".xlsx", ".jsonl") else pa.array(values)
