"""What becomes of single cells in another format. `test_fidelity` has the general rule."""

import datetime
import json
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook, load_workbook

from headstart import read_table
from headstart.files import open_table


def converted(path, add, suffix):
    open_table(path).write(out := path.with_name(f"out.{suffix}"), add)
    if suffix == "xlsx":
        return [cell.value for cell in load_workbook(out).active["B"][1:]]
    if suffix == "parquet":
        return pq.read_table(out)["x"].to_pylist()
    lines = out.read_text().splitlines()
    return [json.loads(line, parse_constant=pytest.fail)["x"] for line in lines]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10", "1.2"],
        ["2E2", "3E1", "14"],
        ["+4930123456", "+33123456", "+1555123"],
        ["EU", "NA", "null"],
        ["12345678901234567", "12345678901234568", "0.5"],
        ["03/04/24", "05/06/24", "31/01/24"],
    ],
    ids=lambda cells: cells[1],
)
def test_text_that_a_value_cannot_stand_for_stays_text(save, add, cells, suffix):
    path = save("n,x\n" + "".join(f"{i}.5,{cell}\n" for i, cell in enumerate(cells)))
    assert converted(path, add, suffix) == cells


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_plain_numbers_become_numbers_to_the_last_digit(save, add, suffix):
    path = save("n;x\n1;0,30000000000000004\n2;\n3;-12\n")
    assert converted(path, add, suffix) == [0.1 + 0.2, None, -12]


@pytest.mark.parametrize(
    ("cell", "suffix", "expected"),
    [
        (Decimal("19.99"), "xlsx", 19.99),
        (Decimal("19.99"), "jsonl", 19.99),
        (Decimal("12345678901234567"), "xlsx", "12345678901234567"),
        (datetime.date(1850, 6, 1), "xlsx", "1850-06-01"),
        ("a\uffffb", "xlsx", "a_xFFFF_b"),
        (float("-inf"), "jsonl", "-inf"),
    ],
    ids=ascii,
)
def test_stored_values_that_the_other_format_lacks(tmp_path, add, cell, suffix, expected):
    pq.write_table(pa.table({"n": [1], "x": [cell]}), path := tmp_path / "t.parquet")
    assert converted(path, add, suffix) == [expected]


@pytest.mark.parametrize(
    ("cell", "out", "named"),
    [
        ("x" * 40_000, "out.xlsx", "32,767 characters"),
        ("NA", "out.parquet", "written as empty"),
        ("1.10", "out.jsonl", "do not keep their spelling"),
    ],
    ids=["long text", "marker", "amount"],
)
def test_a_cell_that_changes_is_named_in_the_summary(headstart, untrained, fruit, cell, out, named):
    cells = ["2.25"] * 40 + [cell] + ["3.75"] * 119
    fruit.assign(x=cells).to_csv("in.csv", index=False)
    options = ("--target", "kind", "--start", "logistic", "--ignore", "x", "--out", out, "--json")
    summary = headstart("label", "in.csv", *options).json
    (warning,) = (text for text in summary["warnings"] if named in text)
    assert "in 'x', " in warning
    assert warning.endswith("(row 42).")


def test_what_is_left_behind_is_named_and_excel_sees_the_accents(label, fruit):
    book = Workbook()
    for row in [["Harvest"], list(fruit), *fruit.fillna("").to_numpy().tolist()]:
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept elsewhere"
    book.save("in.xlsx")
    summary, _ = label("in.xlsx")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbflength,")
    assert any("the sheet 'Notes'; Skipped as a title: row 1" in w for w in summary["warnings"])


@pytest.mark.parametrize(
    "moments",
    [
        pa.array(
            [datetime.datetime(9999, 12, 31), None, datetime.datetime(2020, 1, 1, 0, 0, 0, 7)]
        ),
        pa.array([datetime.datetime(1, 1, 1), None, datetime.datetime(2020, 1, 1, 0, 0, 0, 7)]),
        pa.array([-400_000_000_123_456, 0, None], pa.timestamp("us")),
    ],
    ids=["late", "early", "before 1970"],
)
def test_int96_timestamps_pass_through(tmp_path, add, moments):
    table = pa.table({"x": moments, "nested": pa.ListArray.from_arrays([0, 1, 2, 3], moments)})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, path := tmp_path / "t.parquet", **options)
    open_table(path).write(out := tmp_path / "out.parquet", add)
    assert pq.read_table(out, columns=["x", "nested"]).to_pylist() == table.to_pylist()


def test_nanoseconds_in_int96_are_read_to_the_microsecond_with_a_notice(tmp_path):
    table = pa.table({"x": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    document = open_table(tmp_path / "t.parquet")
    assert document.read().frame["x"][0] == pd.Timestamp("2023-11-14 22:13:20.123456")
    assert any("to the microsecond: 'x'" in notice.text for notice in document.notices)


@pytest.mark.parametrize("other", [1.5, "a"])
def test_the_error_that_means_missing_is_kept_or_named(tmp_path, add, other):
    book = Workbook()
    for row in [["n", "x"], [1, other], [2, "#N/A"], [5, other]]:
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert read_table(path)["x"].isna().tolist() == [False, True, False]
    assert converted(path, add, "jsonl") == [other, "#N/A", other]
    assert "2,#N/A," in open_table(path).write(tmp_path / "out.csv", add).path.read_text("utf-8")
    written = open_table(path).write(tmp_path / "out.parquet", add)
    kept = pq.read_table(written.path)["x"][1].as_py() == "#N/A"
    assert kept != any("'#N/A' (row 3)" in notice.text for notice in written.notices)


def test_padding_is_kept_also_in_a_row_with_quotes(save, add):
    path = save('n,x\n1,a\n2, b\n"3", c\n4,d\n5,e\n')
    assert converted(path, add, "jsonl") == ["a", " b", " c", "d", "e"]


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [("xlsx", [1.5, "<0.1"]), ("jsonl", [1.5, "<0.1"]), ("parquet", ["1.5", "<0.1"])],
)
def test_a_bound_keeps_its_sign(save, add, suffix, expected):
    assert converted(save("n,x\n1,1.5\n2,<0.1\n"), add, suffix) == expected


def test_a_second_round_keeps_the_spelling_of_numbers_in_json(save):
    before = '{"a": 1.10, "y": "old", "b": {"y": 1E400}}\n'
    path = save(before, "t.jsonl")
    out = path.with_name("out.jsonl")
    open_table(path).write(out, lambda rows: pd.DataFrame({"y": ["new"]}))
    assert out.read_text() == '{"a": 1.10, "y": "new", "b": {"y": 1E400}}\n'


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"])
def test_a_cell_that_opens_with_a_quotation_keeps_its_marks(save, add, suffix):
    titles = ['"Never again": a review', "plain", '"Dune" or "Emma"', 'said "no"']
    rows = "".join(f"{title}\t{2000 + i}\n" for i, title in enumerate(titles))
    path = save(f'title\tyear\n{rows}"in\tquotes" \t1999\n', "in.tsv")
    open_table(path).write(out := path.with_name(f"out{suffix}"), add)
    for file in (path, out):
        assert read_table(file)["title"].tolist() == [*titles, "in\tquotes"]


def test_a_sheet_s_cell_is_measured_in_the_units_of_utf_16(save, add):
    path = save(f"n,text\n1,{'😀' * 16_384}\n2,{'😀' * 16_383}!\n")
    written = open_table(path).write(path.with_name("out.xlsx"), add)
    assert read_table(written.path)["text"].tolist() == ["😀" * 16_383, "😀" * 16_383 + "!"]
    [notice] = written.notices
    assert notice.warn and "cut" in notice.text and notice.text.endswith("...' (row 2).")
