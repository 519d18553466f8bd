"""A workbook keeps its other sheets, styles, formulas and their stored results."""

import re
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

from headstart import read_table
from headstart.files import open_table

SHEET = "xl/worksheets/sheet1.xml"


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit_sheet(path, change):
    content = parts(path)
    content[SHEET] = change(content[SHEET].decode())
    with ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)


@pytest.fixture
def path(tmp_path):
    book = Workbook()
    sheet = book.active
    for row in [
        ["Survey"],
        [],
        ["x", "double", "y"],
        [3, "=A4*2", 1],
        [5, "=A5*2"],
        [9, "=A6*2", 2],
    ]:
        sheet.append(row)
    sheet["C3"].font = Font(bold=True)
    sheet.add_table(Table(displayName="Survey", ref="A3:C6"))
    book.create_sheet("Notes").append(["kept"])
    book.save(path := tmp_path / "t.xlsx")
    results = iter([6, 10, 18])
    edit_sheet(
        path, lambda xml: re.sub(r"<v ?/>|<v></v>", lambda _: f"<v>{next(results)}</v>", xml)
    )
    return path


def write(path, add, **options):
    document = open_table(path)
    document.write(out := document.output(None), add, **options)
    return out


def test_only_the_sheet_and_its_table_change(path, add):
    out = write(write(path, add), add)
    changed = {name for name, data in parts(out).items() if parts(path)[name] != data}
    assert changed == {SHEET, "xl/tables/table1.xml"}
    sheet = load_workbook(out).active
    assert [cell.value for cell in sheet[4]] == [3, "=A4*2", 1, "r0", 0.5]
    assert sheet["A1"].value == "Survey"
    assert sheet["E3"].font.bold
    assert sheet.tables["Survey"].ref == "A3:E6"
    assert sheet.tables["Survey"].column_names == ["x", "double", "y", "y_guess", "y_score"]
    assert read_table(out)["double"].tolist() == [6, 10, 18]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<c r="\w+"', "<c", xml),
    ],
    ids=["prefixed tags", "cells without references"],
)
def test_sheets_from_other_writers(path, add, change):
    edit_sheet(path, change)
    table = read_table(write(path, add))
    assert table[["x", "y_guess"]].to_numpy().tolist() == [[3, "r0"], [5, "r1"], [9, "r2"]]


def test_labels_that_are_stored_as_numbers_are_written_as_numbers(path):
    def add(rows):
        return pd.DataFrame({"copy": rows.cells("y").fillna("1"), "empty": None})

    sheet = load_workbook(write(path, add, like={"copy": "y"})).active
    assert [cell.value for cell in sheet["D"][2:]] == ["copy", 1, 1, 2]
    assert [cell.value for cell in sheet["E"][2:]] == ["empty", None, None, None]


@pytest.mark.parametrize("source", ["t.xlsx", "t.csv"])
def test_text_is_never_written_as_a_formula(path, source):
    words = ["=1+1", "<b>&amp;", "bell\x07_x0041_"]
    read_table(path).to_csv(path.with_name("t.csv"), index=False)
    out = path.with_name("out.xlsx")
    open_table(path.with_name(source)).write(out, lambda rows: pd.DataFrame({"word": words}))
    assert read_table(out)["word"].tolist() == words
    assert {cell.data_type for cell in load_workbook(out).active["D"][-3:]} == {"s"}


def test_a_sheet_without_a_header_gains_one_unless_formulas_would_break(tmp_path, add):
    book = Workbook()
    for row in [[7, 1.5], [2, 4.5]]:
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    rows = list(load_workbook(write(path, add)).active.values)
    assert rows == [("1", "2", "y_guess", "y_score"), (7, 1.5, "r0", 0.5), (2, 4.5, "r1", 1.5)]
    book.create_sheet("Sums")["A1"] = "=Sheet!A2"
    book.save(path)
    with pytest.raises(ValueError, match="row of column names"):
        open_table(path).output(None)


def test_an_opendocument_sheet_comes_back_as_xlsx(tmp_path, add):
    def row(*words):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, words))}</table:table-row>"

    table = f'<table:table table:name="S">{row("x", "y")}{row("1.5", "a")}</table:table>'
    with ZipFile(path := tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", table)
    out = write(path, add)
    assert out.name == "t_labeled.xlsx"
    assert read_table(out).to_numpy().tolist() == [[1.5, "a", "r0", 0.5]]


def sheet_of(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


@pytest.mark.parametrize(
    "cell", ["=A2*2", "#DIV/0!", ArrayFormula("C2:D3", "=A2:B3")], ids=["formula", "error", "array"]
)
def test_cells_that_read_as_empty_are_not_written_over(tmp_path, add, cell):
    book, _ = sheet_of(["x", "y"], [3, "a", cell], [5, "b"])
    book.save(path := tmp_path / "t.xlsx")
    header, first, _ = load_workbook(write(path, add)).active.values
    assert getattr(first[2], "text", first[2]) == getattr(cell, "text", cell)
    assert header.index("y_guess") == (3 if isinstance(cell, str) else 4)


def test_a_filter_on_the_header_alone_grows(tmp_path, add):
    book, sheet = sheet_of(["x", "y"], [3, "a"], [5, "b"])
    sheet.auto_filter.ref = "A1:B1"
    book.save(path := tmp_path / "t.xlsx")
    assert load_workbook(write(path, add)).active.auto_filter.ref == "A1:D1"


@pytest.mark.parametrize(("cell", "warned"), [("E163", True), ("E3", False)])
def test_a_note_joins_the_answers_to_the_table_only_from_beside_it(headstart, fruit, cell, warned):
    book, sheet = sheet_of(list(fruit), *fruit.fillna("").to_numpy().tolist())
    sheet[cell] = "checked by Ann"
    book.save("in.xlsx")
    summary = headstart("label", "in.xlsx", "--target", "kind", "--start", "fisher", "--json").json
    assert any("F to I" in text and "sort" in text for text in summary["warnings"]) == warned


def test_a_cell_of_white_space_is_written_to_a_sheet(save, tmp_path, add):
    open_table(save('x,y\n1," "\n2,"\t\n"\n3,a\n')).write(out := tmp_path / "t.xlsx", add)
    sheet = CalamineWorkbook.from_path(out).get_sheet_by_index(0, load_merged_cells=False)
    _, *rows = sheet.to_python()
    assert [row[1] for row in rows] == [" ", "\t\n", "a"]


def test_a_filter_and_its_hidden_name_grow_and_other_widths_stay(tmp_path, add):
    book, sheet = sheet_of(["x", "y"], [3, "a"], [5, "b"])
    sheet.title, sheet.auto_filter.ref = "Ann's R&D", "A1:B3"
    sheet.column_dimensions["A"].width = 33
    sheet.column_dimensions.group("C", "XFD", hidden=True)
    book.save(path := tmp_path / "t.xlsx")
    out = write(path, add)
    assert b"!$A$1:$D$3<" in parts(out)["xl/workbook.xml"]
    columns = load_workbook(out).active.column_dimensions.values()
    assert [(c.min, c.max, c.hidden) for c in columns] == [(1, 1, 0), (3, 4, 0), (5, 16384, 1)]
    assert next(iter(columns)).width == 33


@pytest.mark.parametrize("table", [True, False])
def test_answers_that_a_sort_would_leave_behind_are_warned_of(label, fruit, table):
    book, sheet = sheet_of(list(fruit), *fruit.fillna("").to_numpy().tolist())
    sheet["F3"] = "ask Ann"
    if table:
        sheet.add_table(Table(displayName="Fruit", ref="A1:D161"))
    book.save("in.xlsx")
    for name, out in (("in.xlsx", "first.xlsx"), ("first.xlsx", "second.xlsx")):
        summary, _ = label(name, out=out)
        assert any("G to J" in text and "sort" in text for text in summary["warnings"])
        assert load_workbook(out).active["F3"].value == "ask Ann"


def test_all_that_is_tied_to_a_row_moves_down_under_a_new_header(tmp_path, add):
    book, sheet = sheet_of([7, 1.5], [2, 4.5], [9, 0.5])
    sheet["A2"].comment, sheet["B3"].hyperlink = Comment("odd", "Ann"), "notes.txt"
    sheet.add_table(Table(displayName="Data", ref="A1:B3", headerRowCount=0))
    sheet.add_data_validation(DataValidation("decimal", "0", "9", sqref="B1:B2 A3"))
    sheet.print_area = "A1:B3"
    book.save(path := tmp_path / "t.xlsx")
    sheet = load_workbook(out := write(path, add)).active
    assert (sheet["A3"].value, sheet["A3"].comment.text) == (2, "odd")
    assert (sheet["B4"].value, sheet["B4"].hyperlink.target) == (0.5, "notes.txt")
    assert sheet.tables["Data"].ref == "A2:D4"
    assert str(sheet.data_validations.dataValidation[0].sqref) == "A4 B2:B3"
    assert sheet.print_area.endswith("$A$2:$B$4")
    assert re.search(rb"Row>2<", parts(out)["xl/drawings/commentsDrawing1.vml"])


def test_a_workbook_without_a_header_keeps_its_other_sheets_formats_and_text(tmp_path, add):
    text = 'see Sheet!A2 or <c r="A1" ref="B2">'
    book, sheet = sheet_of([], [7, 1.5, text], [2, 4.5, "b"], [9, 0.5, "b"])
    sheet["A3"].font, sheet["B4"].number_format = Font(bold=True), "0%"
    sheet.row_dimensions[4].height = 33
    book.create_sheet("Notes").append(["kept"])
    book.save(path := tmp_path / "t.xlsx")
    written = open_table(path, header=False).write(None, add)
    sheet, notes = load_workbook(written.path)
    assert list(sheet.values)[1:3] == [
        ("1", "2", "3", "y_guess", "y_score"),
        (7, 1.5, text, "r0", 0.5),
    ]
    assert sheet["A4"].font.bold and sheet["B5"].number_format == "0%"
    assert (sheet.row_dimensions[5].height, notes["A1"].value, written.notices) == (33, "kept", [])
