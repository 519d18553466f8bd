"""Which store is that of a table."""

import glob
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np

from headstart.files import Document
from headstart.files.formats.workbook import Workbook
from headstart.workflows.store.database import Store
from headstart.workflows.store.row_ids import RowIds

SUFFIX = ".headstart.db"
# A sheet of another name is the one that a store was made for if so many of the rows match.
LEAST_MATCHED = 0.5


def sheet_of(document: Document) -> str | None:
    return document.source.sheet if isinstance(document.source, Workbook) else None


def store_path(document: Document) -> Path:
    """Beside her file. Each sheet has its own, and keeps it when the sheet is renamed."""
    table = document.path.resolve()
    plain = table.with_name(table.name + SUFFIX)
    if not isinstance(source := document.source, Workbook):
        return plain
    sheets = {}
    for path in [plain, *sorted(table.parent.glob(f"{glob.escape(table.name)}.*{SUFFIX}"))]:
        if path.is_file():
            with closing(Store(path)) as store:
                sheets[path] = store.get("", "sheet")
    own = [path for path, sheet in sheets.items() if sheet == source.sheet]
    orphans = (path for path, sheet in sheets.items() if sheet not in source.sheets)
    for path in own or orphans:
        if own or len(source.sheets) == 1 or _knows(path, document):
            return path
    if not plain.exists():
        return plain
    named = table.with_name(f"{table.name}.{quote(source.sheet, safe=' ')}{SUFFIX}")
    while named.exists():  # its sheet had this name once
        named = named.with_name(f"{named.name.removesuffix(SUFFIX)}_{SUFFIX}")
    return named


def _knows(path: Path, document: Document) -> bool:
    with closing(Store(path)) as store:
        editions, ids = store.editions(), RowIds.of(document, store).ids
    if not editions:
        return True
    matched = np.isin(ids, editions[0].ids).sum()
    return bool(matched >= LEAST_MATCHED * min(len(ids), len(editions[0].ids)))
