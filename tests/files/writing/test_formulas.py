"""A label that is written over a formula leaves the others working."""

import re
import shutil
import subprocess
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.workbook.defined_name import DefinedName

from headstart.files import open_table

SHEET, BOOK = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
FORMULA = 'IF(A{}&gt;$A$3,"big","A2 &amp; less")'
FILLED_DOWN = [f'<f t="shared" ref="B2:B5" si="0">{FORMULA.format(2)}</f>']
FILLED_DOWN += ['<f t="shared" si="0"/>'] * 3
ARRAY = ['<f t="array" ref="B2:B5">IF(A2:A5&gt;$A$3,"big","A2 &amp; less")</f>', "", "", ""]
TOTALS = ["=B1*1", '=COUNTIF(Sheet!B:B,"big")', '=COUNTIF(labels,"big")', "=SQRT(Sheet!A3)"]
RESULTS = ["A2 & less", "A2 & less", "big", "big"]


def workbook(folder, formulas, settings='<calcPr calcId="191029"/>'):
    """As Excel saves it, with formulas and their results in B, and a stored 2 for all TOTALS."""
    book = Workbook()
    for row in [["x", "y"], *([x, 0] for x in (1, 4, 9, 16))]:
        book.active.append(row)
    book.create_sheet("Totals").append(TOTALS)
    book.defined_names["labels"] = DefinedName("labels", attr_text="'Sheet'!$A$2:$B$5")
    book.save(path := folder / "in.xlsx")
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for row, (formula, result) in enumerate(zip(formulas, RESULTS, strict=True), 2):
        cell = f'<c r="B{row}" t="str">{formula}<v>{result.replace("&", "&amp;")}</v></c>'
        parts[SHEET] = re.sub(f'<c r="B{row}".*?</c>', cell, parts[SHEET])
    totals = "xl/worksheets/sheet2.xml"
    parts[totals] = re.sub(r"<v ?/>|<v></v>", "<v>2</v>", parts[totals])
    parts[BOOK] = re.sub("<calcPr[^>]*>", settings, parts[BOOK])
    with ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def labeled(path, row):
    edits = {"y": pd.Series({row: "big"}, dtype="string")}
    return open_table(path).write(
        None, lambda rows: pd.DataFrame({"n": 0}, rows.index), edits=edits
    )


def column(path, **options):
    return [cell.value for cell in load_workbook(path, **options).active["B"][1:]]


def totals(path):
    return next(load_workbook(path, data_only=True)["Totals"].values)


def test_only_the_results_that_a_new_label_outdates_are_dropped(tmp_path):
    path = workbook(tmp_path, FILLED_DOWN)
    assert totals(labeled(path, 1).path) == (None, None, None, 2)
    unedited = open_table(path).write(None, lambda rows: pd.DataFrame({"n": 0}, rows.index))
    assert totals(unedited.path) == (2, 2, 2, 2)


def test_a_label_over_the_first_cell_of_a_filled_down_formula_keeps_the_others(tmp_path):
    out = labeled(workbook(tmp_path, FILLED_DOWN), 0).path
    assert column(out) == ["big", *(f'=IF(A{row}>$A$3,"big","A2 & less")' for row in (3, 4, 5))]
    assert column(out, data_only=True) == ["big", *RESULTS[1:]]


@pytest.mark.parametrize("row", [0, 1])
def test_a_label_in_an_array_formula_leaves_its_results_and_a_warning(tmp_path, row):
    written = labeled(workbook(tmp_path, ARRAY), row)
    assert column(written.path) == [*RESULTS[:row], "big", *RESULTS[row + 1 :]]
    assert [x.warn and "array formula in B2" in x.text for x in written.notices] == [True]


@pytest.mark.parametrize("settings", ["", "<calcPr/>", '<calcPr fullCalcOnLoad="0" calcId="1"/>'])
def test_the_workbook_asks_to_be_recalculated(tmp_path, settings):
    with ZipFile(labeled(workbook(tmp_path, FILLED_DOWN, settings), 1).path) as archive:
        text = archive.read(BOOK).decode()
    assert re.search(r'<calcPr[^>]* fullCalcOnLoad="1" ?/></workbook>', text)
    assert text.count("calcPr") == text.count("fullCalcOnLoad") == 1


def test_libreoffice_recalculates_the_formulas_that_are_left(tmp_path):
    if not shutil.which("localc"):
        pytest.skip("LibreOffice Calc is not installed")
    out = labeled(workbook(tmp_path, FILLED_DOWN), 0).path
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "saved"]
    subprocess.run(["localc", profile, *options, out], check=True, capture_output=True)
    saved = tmp_path / "saved" / out.name
    assert column(saved, data_only=True) == ["big", *RESULTS[1:]]
    assert column(saved)[3] == '=IF(A5>$A$3,"big","A2 & less")'
    assert totals(saved) == (3, 3, 3, 2)
