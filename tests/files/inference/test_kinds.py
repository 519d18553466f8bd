"""Numbers, dates and missing cells in their usual spellings."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart import read_table
from headstart.files import open_table


def table_of(*columns, separator=","):
    text = io.StringIO()
    rows = zip(range(10, 999), *columns, strict=False)
    csv.writer(text, delimiter=separator).writerows([["row", *"xyz"[: len(columns)]], *rows])
    return text.getvalue()


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-0.25", "1000000"],
        ["1,234.50", "-.25", "1,000,000"],
        ["1.234,5", "-0,25", "1.000.000"],
        ["1 234,5", "\u22120,25", "1\u00a0000\u202f000"],
        ["1'234.5", "0.25-", "1'000'000"],
        ["1,234.5", "-0.25", "10,00,000"],
        ["$1,234.50", "($0.25)", "$ 1,000,000"],
        ["1.234,50 €", "-0,25 €", "1.000.000 €"],
        ["EUR 1234.5", "-£0.25", "£+1000000"],
        ["123450%", "-25 %", "100000000%"],
        ["1.2345E+03", "-2.5e-1", "+1e6"],
        ["\uff11234.5", " -0.25 ", "1000000."],
    ],
    ids=lambda cells: ascii(cells[0]),
)
def test_number_spellings(save, cells):
    assert read_table(save(table_of(cells)))["x"].tolist() == [1234.5, -0.25, 1e6]


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=9))
def test_floats_are_read_to_the_last_bit(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("floats") / "t.csv"
    path.write_text(table_of(map(repr, values)))
    assert read_table(path)["x"].tolist() == values


def test_the_whole_file_settles_the_decimal_mark(save):
    unsure = ["1,234", "5,678"]
    assert read_table(save(table_of(unsure, ["0.5", "1"])))["x"].tolist() == [1234, 5678]
    assert read_table(save(table_of(unsure, ["0,5", "1"])))["x"].tolist() == [1.234, 5.678]
    with pytest.raises(ValueError, match=r"'x'.*--decimal"):
        read_table(save(table_of(unsure)))
    assert read_table(save(table_of(unsure)), decimal=",")["x"].tolist() == [1.234, 5.678]
    assert read_table(save(table_of(unsure)), text="x")["x"].tolist() == unsure


def test_three_digits_after_a_point_are_doubted_only_among_semicolons(save):
    assert read_table(save(table_of(["1.234", "5.678"])))["x"][0] == 1.234
    with pytest.warns(UserWarning, match="--decimal"):
        read_table(save(table_of(["1.234", "5.678"], separator=";")))


def test_a_stored_number_keeps_its_value_among_text_with_decimal_commas(tmp_path):
    pd.DataFrame({"x": [1.234, "2,5", "3,5"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert open_table(tmp_path / "t.xlsx").read().frame["x"].tolist() == [1.234, 2.5, 3.5]


def test_a_few_remarks_leave_a_column_numeric_and_are_named(save):
    cells = [f"{i}.5" for i in range(30)]
    cells[3], cells[20] = "n.d.", "see note"
    with pytest.warns(UserWarning, match=r"'x'.*'n.d.' \(row 5\), 'see note' \(row 22\)"):
        column = read_table(save(table_of(cells)))["x"]
    assert np.flatnonzero(column.isna()).tolist() == [3, 20]
    assert column[4] == 4.5


@pytest.mark.parametrize(
    "cells",
    [
        ["<0", ">=7", "1-3", "0<=X<200"],
        ["0", "1", "2", "0", "1", "2", "0", "1", "2", "3+"] * 5,
        ["2", "4", "more"] * 9,
        ["01", "02", "10"],
        ["1" * 25, "2" * 25],
        ["10-14", "5-9", "15-19"],
        ["1.2.3", "1.10.2"],
        ["None", "Na", "none"],
        ["yes", "no"],
    ],
    ids=lambda cells: cells[0],
)
def test_text_that_resembles_numbers_stays_text(save, cells):
    assert read_table(save(table_of(cells)))["x"].tolist() == cells


def test_long_whole_numbers_keep_every_digit(save):
    column = read_table(save(table_of(["1234567890123456789", ""])))["x"]
    assert column[0] == 1234567890123456789


@pytest.mark.parametrize("marker", ["", " ", "?", "NA", "N/A", "null", "NULL", "NaN", "#N/A"])
def test_missing_markers_in_any_column(save, marker):
    table = read_table(save(table_of(["1", marker], ["a", marker], ["2024-01-31", marker])))
    assert table[["x", "y", "z"]].isna().to_numpy().tolist() == [[False] * 3, [True] * 3]
    assert table.dtypes.astype(str).tolist()[1:] == ["Int64", "str", "datetime64[us]"]


def test_cells_are_kept_as_typed_and_kinds_can_be_given(save):
    document = open_table(save(table_of([" 1 ", "", "2.50"], ["see note", "", "x"])))
    assert document.read().cells("x").fillna("-").tolist() == ["1", "-", "2.50"]
    frame = document.read_as({"x": "text", "y": "number", "absent": "text"}).read().frame
    assert frame["x"][2] == "2.50"
    assert frame["y"].dtype == float


@pytest.mark.parametrize(
    "spelling",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y"],
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y", "%Y-%m-%dT00:00:00Z"],
        *["%m/%d/%Y 12:00 AM", "%Y-%m-%d 02:30:00.000+02:30", "%d.%m.%Y 00:00", "%d-%m-%Y 00.00"],
    ],
)
def test_date_spellings(save, clean, spelling):
    column = read_table(save(table_of(clean["joined"].dt.strftime(spelling))))["x"]
    assert column.tolist() == clean["joined"].tolist()


def test_month_names_in_other_languages(save):
    cells = ["3. März 2024", "3 mars 2024", "3 de marzo de 2024", "March 3rd, 2024"]
    assert set(read_table(save(table_of(cells)))["x"]) == {pd.Timestamp("2024-03-03")}


def test_day_and_month_that_cannot_be_told_apart_give_a_notice(save):
    unsure = ["03/04/2024", "05/06/2024"]
    with pytest.warns(UserWarning, match="'x' does not tell day from month"):
        assert read_table(save(table_of(unsure)))["x"][0].month == 3
    assert read_table(save(table_of(unsure, ["31/01/2024"] * 2)))["x"][0].month == 4


@pytest.mark.usefixtures("small_blocks")
def test_a_type_is_decided_for_the_whole_file(save):
    late = [["1"] * 60 + ["2.5"], ["7"] * 30 + list("abc") * 10 + ["d"], ["1,234"] * 60 + [""]]
    document = open_table(save(table_of(*late)))
    seen = set()
    document.write(
        document.output(None),
        lambda rows: seen.add(tuple(rows.frame.dtypes.astype(str))) or rows.frame[["x"]],
    )
    assert seen == {("int64", "float64", "str", "Int64")}


def test_times_of_day_are_durations_since_midnight(save):
    cells = ["08:30", "8:30:15", "8:30 PM", "12:05 am", "", "late"]
    with pytest.warns(UserWarning, match=r"'late' \(row 7\)"):
        table = read_table(save("n,at\n" + "".join(f"1,{cell}\n" for cell in cells)))
    assert table["at"].dt.total_seconds().fillna(-1).tolist() == [30600, 30615, 73800, 300, -1, -1]


@pytest.mark.parametrize("cell", ["49:15:00", "2 days 01:15:00", "2 days, 1:15:00", "P2DT1H15M0S"])
def test_durations_as_sheets_pandas_and_python_write_them(save, cell):
    column = read_table(save(table_of([cell, "0:30:00"])))["x"]
    assert (column.dt.total_seconds() / 3600).tolist() == [49.25, 0.5]


def test_months_and_quarters_are_their_first_days(save):
    table = read_table(save(table_of(["2024-04", "2023-10"], ["2024Q2", "2023Q4"])))
    assert (
        table["x"].tolist() == table["y"].tolist() == [*pd.to_datetime(["2024-4-1", "2023-10-1"])]
    )


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("13Feb2015:08:05:00", "2015-02-13 08:05"),
        ("20150213T080500", "2015-02-13 08:05"),
        ("20150213T080500+0100", "2015-02-13 07:05"),
        ("Q2 2000", "2000-04-01"),
    ],
)
def test_dates_as_sas_calendars_and_reports_write_them(save, cell, moment):
    assert set(read_table(save(table_of([cell] * 3)))["x"]) == {pd.Timestamp(moment)}


@pytest.mark.parametrize(
    ("mark", "low", "high"),
    [
        (".", "<0.1", ">100"),
        (".", "≤0.1", ">=100"),
        (",", "< 0,1", "≥ 100,0"),
        (".", "<= 1e-1", "\uff1e100"),
    ],
)
@pytest.mark.parametrize("copies", [1, 30])
def test_a_bound_counts_as_its_number_and_is_named(save, mark, low, high, copies):
    cells = [low, high] * copies + [f"{i}{mark}5" for i in range(8)]
    with pytest.warns(UserWarning, match=rf"'x' has bounds.*'{low}' \(row 2\), '{high}' \(row 3"):
        column = read_table(save(table_of(cells)))["x"]
    assert column.tolist() == [0.1, 100] * copies + [i + 0.5 for i in range(8)]


@pytest.mark.parametrize("levels", [["<30", ">30"], ["0", "1", "2", ">2"]])
def test_bounds_that_are_levels_stay_text(save, levels):
    assert read_table(save(table_of(levels * 9)))["x"].tolist() == levels * 9


def test_a_mark_of_direction_leaves_a_number_one(save):
    assert read_table(save(table_of(["\u200e-1.5", "\u202a7\u202c"])))["x"].tolist() == [-1.5, 7]


@pytest.mark.parametrize(
    "cells",
    [
        ["9,10", "2", "2,9", "10", "3,9", "2,3"],
        ["1", "2", "1,2"],
        ["7", "3,4", "9,10"],
        ["3,1", "2", "1,2,3", "3", "-99"],
        ["1", "2", "3"] * 9 + ["1;3", "2 3"],
    ],
    ids=lambda cells: cells[-1],
)
def test_ticked_options_are_no_decimals_and_settle_no_decimal_mark(save, cells):
    document = open_table(save(table_of(cells * 4, ["1.234"] * 200)))
    assert document.read().frame["x"].tolist() == cells * 4
    assert document.read().frame["y"][0] == 1.234


@pytest.mark.parametrize(
    "cells",
    [["1", "1,5", "2", "3,5", "5"], ["1,3", "1,7", "2,3", "3,3"], ["1,2", "1,4", "1,7", "2,6"]],
    ids=["halves", "grades", "lengths"],
)
def test_small_decimals_are_no_ticked_options(save, cells):
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    assert read_table(save(table_of(cells * 4)))["x"].tolist() == numbers * 4


def test_a_list_is_its_items_and_an_empty_one_is_missing(save):
    lists = ['["a"]', "['it']", "[]", '["caf\\u00e9", "b"]', "['a' 'b']", "[3]"]
    others = ["[deleted]", "[1.5, 2]", '[{"a": 1}]']
    column = read_table(save(table_of(lists + others)))["x"]
    assert column.fillna("-").tolist() == ["a", "it", "-", "café, b", "a, b", "3", *others]
