"""Which store is that of a table. A copy that `label` has written shares its original's."""

import glob
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from headstart.errors import InputError
from headstart.files import Document, check_writable
from headstart.files.formats.workbook import Workbook
from headstart.workflows.added_columns import earlier_output
from headstart.workflows.store.database import Store
from headstart.workflows.store.earlier_formats import upgrade
from headstart.workflows.store.row_ids import RowIds

SUFFIX = ".headstart.db"
# A store was made for a table of another name if so many of the rows match.
LEAST_MATCHED = 0.5
# So much of a sheet's name is in its store's, since a name and a path have a limited length.
SHEET_LETTERS = 16
_COPY_ENDING = re.compile(r"_labeled(_\d+)?(\..*)?$")


def sheet_of(document: Document) -> str | None:
    return document.source.sheet if isinstance(document.source, Workbook) else None


def store_path(document: Document, out: Path | None = None) -> Path:
    """A new one lies beside the table, or beside `out` if only that folder can be written."""
    own = _own_path(document)
    if own.is_file() and (home := _home(own)):
        return home
    if _may_be_copy(document) and (found := _shared_path(document, own.parent)):
        return found
    if out and not _is_writable(own):
        return _shared_path(document, store_beside(out).parent) or store_beside(out)
    return own


def _is_writable(path: Path) -> bool:
    """By trying, since `os.access` calls every folder writable on Windows."""
    try:
        check_writable(path)
    except InputError:
        return False
    return True


@contextmanager
def open_store(path: Path, document: Document) -> Iterator[Store]:
    """A new store is not left behind if it holds no target, or after an error only the file."""
    check_writable(path, option="The store of your labels,")
    unused, is_new = False, not path.exists()
    store = Store(path, like=document.path)
    try:
        upgrade(store, document)
        if path == _own_path(document):
            store.put("", sheet=sheet_of(document), home=None)
        yield store
        unused = is_new and not store.targets()
    except BaseException:
        unused = is_new and not _holds_work(store)
        raise
    finally:
        store.close()
        if unused:
            path.unlink(missing_ok=True)


def _holds_work(store: Store) -> bool:
    """Whether a copy leads to it or a page has used it, which another process may have seen to, or
    it has answers that were paid for.
    """
    is_used = store.get("", "copies") or store.get("", "target")
    return bool(is_used or store.run("SELECT row FROM guesses LIMIT 1"))


def lead_to(store: Store, copy: Path) -> None:
    """Let this copy find the store, through a small one beside it if its folder is another."""
    with store.transaction():
        store.put("", copies=(store.get("", "copies") or {}) | {copy.name: time.time()})
    pointer = store_beside(copy)
    if pointer.parent != store.path.parent or pointer.exists():
        with closing(Store(pointer, like=store.path)) as other:
            if not other.targets():
                other.put("", home=str(store.path))


def unread_copy(store: Store, table: Path) -> str | None:
    """The name of the latest copy, if it has been saved since and is not this table."""
    written = store.get("", "copies") or {}
    copy = store.path.with_name(max(written, key=written.__getitem__)) if written else None
    if copy is None or not copy.is_file() or copy.samefile(table):
        return None
    return copy.name if copy.stat().st_mtime > written[copy.name] else None


def store_beside(table: Path) -> Path:
    table = table.resolve()
    return table.with_name(table.name + SUFFIX)


def _home(path: Path) -> Path | None:
    """The store itself, or the one that it leads to if that is still there."""
    with closing(Store(path)) as store:
        home = store.get("", "home")
    if home is None:
        return path
    return Path(home) if Path(home).is_file() else None


def _may_be_copy(document: Document) -> bool:
    return bool(_COPY_ENDING.search(document.path.resolve().name) or earlier_output(document))


def _shared_path(document: Document, folder: Path) -> Path | None:
    """Of the stores in the folder that have its rows, the one that wrote this file last."""
    name, found, damage = document.path.resolve().name, [], None
    stem, renamed = _COPY_ENDING.subn("", name)
    for beside in folder.glob(f"*{SUFFIX}"):
        named = bool(renamed) and beside.name.startswith(f"{stem}.")
        try:
            if (path := _home(beside)) is None:
                continue
            with closing(Store(path)) as store:
                copies = store.get("", "copies") or {}
        except InputError as error:
            if named:
                raise
            damage = error
            continue
        if named or copies:
            found.append((copies.get(name, 0), named, max(copies.values(), default=0), path))
    path = next((x[-1] for x in sorted(found, reverse=True) if _knows(x[-1], document)), None)
    if path is None and damage:
        raise damage  # it may well be this table's
    return path


def _own_path(document: Document) -> Path:
    """Each sheet has its own, and keeps it when the sheet is renamed."""
    table, plain = document.path.resolve(), store_beside(document.path)
    if not isinstance(source := document.source, Workbook):
        return plain
    sheets = {}
    for path in [plain, *sorted(table.parent.glob(f"{glob.escape(table.name)}.*{SUFFIX}"))]:
        if path.is_file() and (home := _home(path)):
            with closing(Store(home)) as store:
                sheets[path] = store.get("", "sheet")
    own = [path for path, sheet in sheets.items() if sheet == source.sheet]
    orphans = (path for path, sheet in sheets.items() if sheet not in source.sheets)
    for path in own or orphans:
        if own or len(source.sheets) == 1 or _knows(path, document):
            return path
    if plain not in sheets:
        return plain
    short = re.sub(r"[^\w ]", "_", source.sheet[:SHEET_LETTERS])
    named = table.with_name(f"{table.name}.{short}{SUFFIX}")
    while named.exists():  # another sheet begins alike, or had this name once
        named = named.with_name(f"{named.name.removesuffix(SUFFIX)}_{SUFFIX}")
    return named


def _knows(path: Path, document: Document) -> bool:
    with closing(Store(path)) as store:
        upgrade(store, document)
        found = RowIds.of(document, store)
    if not found.known_rows:
        return True
    matched = np.sum(found.ids < found.first_new)
    return bool(matched >= LEAST_MATCHED * min(len(found.ids), found.known_rows))
