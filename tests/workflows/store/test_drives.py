"""The store on a network drive, in a synced folder, and where names are short or ignore case."""

import os
import shutil
from contextlib import closing
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest

from headstart.errors import InputError
from headstart.workflows.store.database import Store, address

LABEL = ("--target", "kind", "--start", "logistic", "--json")
replaceable = pytest.mark.skipif(os.name != "posix", reason="Windows replaces no open file")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "größe #1 %41.db", like=tmp_path)) as store:
        store.append("kind", "first")
        yield store


def tabs(path):
    with closing(Store(path)) as store:
        return [tab for (tab,) in store.run("SELECT tab FROM actions ORDER BY id")]


def test_a_network_drive_s_server_is_part_of_the_path():
    path = PureWindowsPath(r"\\server\share\größe #1.db")
    parts = urlsplit(address(path))
    assert (parts.netloc, unquote(parts.path)) == ("", str(path))


def test_a_label_is_flushed_from_the_drive_s_cache(store):
    assert store.run("PRAGMA fullfsync") == [(1,)] and store.run("PRAGMA synchronous") == [(3,)]


@replaceable
@pytest.mark.parametrize("more", [[], ["elsewhere"]])
def test_a_store_that_a_sync_replaces_goes_on_in_the_new_file(store, tmp_path, more):
    with closing(Store(shutil.copyfile(store.path, tmp_path / "download"))) as synced:
        for tab in more:
            synced.append("kind", tab)
    synced.path.replace(store.path)
    store.append("kind", "second")
    assert tabs(store.path) == ["first", *more, "second"]


@replaceable
def test_a_store_that_lacks_the_latest_labels_is_named_and_left_as_it_is(store, tmp_path):
    older = shutil.copyfile(store.path, tmp_path / "older")
    store.append("kind", "second")
    kept = store.path.rename(tmp_path / "conflicted copy")
    with pytest.raises(InputError, match="moved or deleted"):
        store.append("kind", "third")
    older.rename(store.path)
    with pytest.raises(InputError, match="replaced by one that lacks your latest labels"):
        store.append("kind", "third")
    assert tabs(store.path) == ["first"]
    kept.replace(store.path)
    store.append("kind", "third")
    assert tabs(store.path) == ["first", "second", "third"]


@pytest.fixture
def run_on_sheets(headstart, untrained, whole):
    """Gives a function that counts a sheet's labels, once only the stores have them."""

    def prepare(*sheets):
        def save(labeled):
            with pd.ExcelWriter("book.xlsx") as book:
                for number, name in enumerate(sheets):
                    rows = whole[50 * number :][:50]
                    kinds = rows["kind"][: labeled * (10 + number)]
                    rows.assign(kind=kinds).to_excel(book, sheet_name=name, index=False)

        def count(path, sheet):
            return headstart("label", path, *LABEL, "--sheet", sheet).json["labeled"]

        save(labeled=True)
        for sheet in sheets:
            count("book.xlsx", sheet)
        save(labeled=False)
        return count

    return prepare


def test_sheets_with_long_names_that_begin_alike_have_a_store_each(run_on_sheets):
    sheets = ["first", "売" * 30 + "一", "売" * 30 + "二"]
    count = run_on_sheets(*sheets)
    assert [count("book.xlsx", sheet) for sheet in sheets[1:]] == [11, 12]


def test_a_name_that_is_typed_in_another_case_leads_to_the_same_store(run_on_sheets, monkeypatch):
    count, glob = run_on_sheets("May", "June"), Path.glob
    if not Path("BOOK.xlsx").exists():  # a second name that the folder does not list
        Path("BOOK.xlsx").hardlink_to("book.xlsx")
        monkeypatch.setattr(
            Path, "glob", lambda *pattern: (x for x in glob(*pattern) if x.name != "BOOK.xlsx")
        )
    assert count("BOOK.xlsx", "June") == 11
