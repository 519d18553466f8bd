"""Cells and archives that only workbooks have."""

import datetime
import struct
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from headstart import read_table
from headstart.errors import InputError
from headstart.files import open_table


@pytest.fixture
def book():
    book = Workbook()
    for row in [["site", "size", "y"], *(["north", i + 0.5, "a"] for i in range(6))]:
        book.active.append(row)
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def test_a_merged_cell_has_its_value_on_each_of_its_rows(book, path):
    book.active["A5"] = "south"
    for cells in ("A2:A4", "A5:A7"):
        book.active.merge_cells(cells)
    book.save(path)
    assert read_table(path)["site"].tolist() == ["north"] * 3 + ["south"] * 3


def test_a_remark_that_is_merged_across_columns_does_not_become_a_label(book, path):
    book.active["B3"] = "sample lost"
    book.active.merge_cells("B3:C3")
    book.save(path)
    assert read_table(path, text=["size"])["y"].fillna("").tolist() == ["a", "", *"aaaa"]


def test_durations_shorter_and_longer_than_a_day(book, path):
    hours = [0.5, 7, 23.75, 24, 49.25, 300]
    for row, length in enumerate(hours, 2):
        book.active.cell(row, 2, datetime.timedelta(hours=length))
    book.save(path)
    assert (read_table(path)["size"].dt.total_seconds() / 3600).tolist() == hours


@pytest.mark.parametrize("header", [None, True])
def test_a_header_with_half_of_its_names_is_a_header(book, path, header):
    book.active.insert_cols(1)
    book.active["B1"] = None
    for row in range(2, 8):
        book.active.cell(row, 1, row * row)
    book.save(path)
    table = read_table(path, header=header)
    assert (list(table), len(table)) == (["1", "2", "size", "y"], 6)


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("XFD3000", "column XFD or row 3000"),
        ("XFD2", "column XFD"),
        ("B1000000", "row 1000000"),
        ("ZZ1000000", "column ZZ or row 1000000"),
    ],
)
def test_a_far_cell_is_named_and_on_another_sheet_does_not_matter(book, path, cell, named):
    book.copy_worksheet(book.active)[cell] = "stray"
    book.save(path)
    assert len(read_table(path, sheet=1)) == 6
    with pytest.raises(ValueError, match=f"far from the others, .*{named}"):
        read_table(path, sheet=2)


def test_an_archive_whose_two_headers_differ_in_their_times(book, path):
    book.save(path)
    content = bytearray(path.read_bytes())
    with ZipFile(path) as archive:
        for info in archive.infolist():
            struct.pack_into("<HH", content, info.header_offset + 10, 1, 33)
    path.write_bytes(content)
    assert len(read_table(path)) == 6


def test_a_password_is_named_as_the_cause(path):
    # Such a workbook is a compound file that holds a stream of this name.
    magic, name = bytes.fromhex("d0cf11e0a1b11ae1"), "EncryptedPackage".encode("utf-16-le")
    path.write_bytes(magic.ljust(1024, b"\0") + name.ljust(1024, b"\0"))
    with pytest.raises(ValueError, match=r"has a password\. Save a copy without one"):
        read_table(path)


def test_damage_in_a_part_that_only_writing_needs_is_bad_input(book, path, add):
    book.save(path)
    path.write_bytes(path.read_bytes().replace(b"xl/theme/", b"xl/thyme/", 1))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        open_table(path).write(path.with_name("out.xlsx"), add)


def test_merged_cells_of_a_header_do_not_make_its_second_row_data(book, path):
    book.active.insert_rows(2)
    book.active["B2"] = "cm"
    for cells in ("A1:A2", "C1:C2"):
        book.active.merge_cells(cells)
    book.save(path)
    with pytest.warns(UserWarning, match="units: row 2"):
        assert len(read_table(path)) == 6
