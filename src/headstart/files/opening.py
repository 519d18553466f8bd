"""Opening a file in whichever format it has."""

import os
import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import pandas as pd

from headstart.errors import InputError
from headstart.files.document import Document
from headstart.files.formats.arff import Arff
from headstart.files.formats.citations import Citations, holds_citations
from headstart.files.formats.delimited import Delimited
from headstart.files.formats.jsonl import Json
from headstart.files.formats.parquet import Parquet
from headstart.files.formats.workbook import Workbook
from headstart.files.inference.survey import Survey
from headstart.files.source import Block, Source, format_suffix
from headstart.files.text import TextFile

_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    text: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table as people save it, with every column and real dtypes.

    Title rows, empty rows and repeated headers are skipped. A warning names every cell that is
    dropped and every guess that could be wrong.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook, ARFF, JSON, Parquet, a folder of Parquet files, or
        citations in RIS or PubMed's format.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. By default the first that holds a table.
    encoding : str, optional
        By default UTF-8, UTF-16 or Windows-1252, as the bytes show.
    decimal : {".", ","}, optional
        The decimal mark. By default the numbers in the file settle it.
    header : bool, optional
        Whether the table has a row of names. Without one, columns are named "1", "2", ...
    text : str or list of str
        Columns that stay text whatever they look like.

    Returns
    -------
    pandas.DataFrame of shape (n_rows, n_columns)
    """
    document = open_table(path, sheet=sheet, encoding=encoding, decimal=decimal, header=header)
    names = [text] if isinstance(text, str) else list(text)
    for name in names:
        if name not in document.columns:
            raise InputError(f"text= names {name!r}, which is no column of {document.path.name}.")
    document = document.read_as(dict.fromkeys(names, "text"))
    for notice in document.notices:
        if notice.warn:
            warnings.warn(notice.text, stacklevel=2)
    return document.read().frame


def open_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    check: Callable[[Block], None] | None = None,
) -> Document:
    """Survey a file in one pass. The options are those of `read_table`.

    `check` sees the first block, and may refuse the table before the long work on it.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    if not (header is None or isinstance(header, bool)):
        raise InputError(f"header must be True, False or None, not {header!r}.")
    # Windows would take a name such as ~$book.xlsx for a user's folder.
    path = Path(path if os.path.lexists(path) else os.path.expanduser(path))  # noqa: PTH111
    # A source may be sent to a process with another working directory.
    source = _source(path.absolute(), sheet, encoding, header)
    survey = Survey(source, check)
    if not (survey.n_rows and source.names):
        part = f"The sheet {source.sheet!r} of " if isinstance(source, Workbook) else ""
        raise InputError(f"{part}{source.path.name} has no rows of data.")
    return Document(path, source, survey, decimal)


def _source(
    path: Path, sheet: str | int | None, encoding: str | None, header: bool | None
) -> Source:
    """The format is told by content first, since files are often misnamed."""
    magic = _PARQUET
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
        with path.open("rb") as stream:
            magic = stream.read(4)
    if magic in (_ZIP, _OLD_EXCEL):
        return Workbook(path, sheet, header)
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {path.name} is not one.")
    suffix = format_suffix(path)
    if magic == _PARQUET or suffix == ".parquet":
        return Parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        raise InputError(f"{path.name} is not a workbook: it is empty, damaged or misnamed.")
    file = TextFile.open(path, encoding)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return Json(file)
    if suffix in (".ris", ".nbib") or holds_citations(file):
        return Citations(file)
    filled = (line.strip() for line in islice(file.lines(), 1_000))
    first = next((line for line in filled if line and not line.startswith("%")), "")
    if suffix == ".arff" or first.lower().startswith("@relation"):
        return Arff(file)
    is_json = first == "[" or first.startswith(('{"', '[{"'))
    return Json(file) if is_json else Delimited(file, header)
