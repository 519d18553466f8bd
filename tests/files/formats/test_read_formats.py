"""However a table is saved, reading gives that table."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from headstart import read_table
from headstart.errors import InputError
from headstart.files import open_table


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";"},
        {"sep": ";", "decimal": ","},
        {"sep": ",", "decimal": ","},
        {"sep": "\t"},
        {"sep": "|"},
        {"sep": " "},
        {"sep": " ", "decimal": ",", "na_rep": "?"},
        {"lineterminator": "\r\n"},
        {"lineterminator": "\r"},
        {"quoting": 1},
        {"na_rep": "N/A"},
        {"na_rep": "null"},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16", "sep": "\t"},
        {"compression": "gzip"},
    ],
    ids=str,
)
def test_every_dialect_gives_the_same_table(clean, tmp_path, options):
    clean.to_csv(tmp_path / "t.csv", index=False, **options)
    assert_frame_equal(read_table(tmp_path / "t.csv"), clean)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.xlsx", lambda table, path: table.to_excel(path, index=False)),
        ("t.xlsx", lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1)),
        ("t.parquet", lambda table, path: table.to_parquet(path)),
        ("t.parquet", lambda table, path: table.astype({"city": "category"}).to_parquet(path)),
        ("t.parquet", lambda table, path: table.set_axis(list("abcd") * 6).to_parquet(path)),
        ("t.json", lambda t, p: t.to_json(p, orient="records", date_format="iso")),
        ("t.json", lambda t, p: t.to_json(p, orient="records", indent=2, date_format="iso")),
        ("t.jsonl", lambda t, p: t.to_json(p, orient="records", lines=True, date_format="iso")),
    ],
)
def test_every_format_gives_the_same_table(clean, tmp_path, name, write):
    write(clean, tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name), clean)
    assert_frame_equal(read_table((tmp_path / name).rename(tmp_path / "misnamed.CSV")), clean)


@pytest.mark.parametrize("separator", ",;\t|")
def test_separators_and_line_breaks_inside_cells(tmp_path, separator):
    table = pd.DataFrame(
        {
            "name": ["Lee, Ann", "'t Hart, Bo"] * 40,
            "tags": "a|b|c",
            "note": ["one; two\nit's 5\" long,\nor so", "short"] * 40,
        }
    )
    table.to_csv(tmp_path / "t.csv", sep=separator, index=False)
    assert_frame_equal(read_table(tmp_path / "t.csv"), table)


def test_single_quotes(save):
    table = read_table(save("'name','n'\n'Lee, Ann',1\n'O''Neil',2\n"))
    assert table.to_dict("list") == {"name": ["Lee, Ann", "O'Neil"], "n": [1, 2]}


def test_columns_aligned_with_spaces(save):
    table = read_table(save("   x      y  kind\n 1.5    200  a\n10.25     3  b\n", "t.txt"))
    assert table.to_dict("list") == {"x": [1.5, 10.25], "y": [200, 3], "kind": ["a", "b"]}


def test_one_column_of_words_is_not_cut_at_spaces(save):
    table = read_table(save("city\nNew York\nOslo\nSan Luis Obispo\nLos Angeles\n"))
    assert table.to_dict("list") == {"city": ["New York", "Oslo", "San Luis Obispo", "Los Angeles"]}


@pytest.mark.parametrize("n", [2, 30])
@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("name", "Ann Lee{}"),
        ("note", "parcel {} came late"),
        ("street address", "{}0 Main St"),
        ("step", "page {} of 40"),
        ("when", "2024-01-{:02} noon"),
    ],
)
def test_one_column_is_not_cut_where_every_cell_has_as_many_words(save, name, cell, n):
    cells = [cell.format(i + 1) for i in range(n)]
    assert read_table(save("\n".join([name, *cells]))).to_dict("list") == {name: cells}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("head", "row", "columns"),
    [
        ("Staff\nname town age", "Ann Oslo {}", ["name", "town", "age"]),
        ("Staff\nname  town", "Ann{}  Oslo", ["name", "town"]),
        ("Readings", "{} 2.5 a", ["1", "2", "3"]),
    ],
)
def test_a_title_above_columns_with_spaces_between_them_is_no_name(save, head, row, columns):
    table = read_table(save("\n".join([head, *map(row.format, range(1, 13))]), "t.txt"))
    assert (list(table), len(table)) == (columns, 12)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("header", "first"), [(" name town age", 0), ("name town age", 1)])
def test_a_header_with_spaces_may_leave_the_row_numbers_unnamed(save, header, first):
    rows = [f"{first + i} Ann Oslo 31" for i in range(12)]
    assert read_table(save("\n".join([header, *rows])))["town"].tolist() == ["Oslo"] * 12


def test_remarks_above_one_column_of_phrases_do_not_cut_it(save):
    cells = [f"parcel {i} came late" for i in range(30)]
    text = "\n".join(["# Source: desk", "# Exported on 1 March", "note", *cells])
    assert read_table(save(text)).to_dict("list") == {"note": cells}


def test_arff_keeps_declared_categories_and_quoted_cells(save):
    text = (
        "% note\n@relation r\n@attribute 'the size' real\n@ATTRIBUTE code{0,1}\n"
        "@attribute name string\n@data\n1.5, 0, 'O\\'Neil, A'\n% aside\n?,1,b\n"
    )
    table = read_table(save(text, "t.arff"))
    assert table["the size"].fillna(-1).tolist() == [1.5, -1]
    assert table[["code", "name"]].to_numpy().tolist() == [["0", "O'Neil, A"], ["1", "b"]]


def test_windows_1252_is_read_with_a_notice(clean, tmp_path):
    clean.to_csv(tmp_path / "t.csv", index=False, encoding="cp1252")
    with pytest.warns(UserWarning, match="--encoding"):
        assert_frame_equal(read_table(tmp_path / "t.csv"), clean)
    assert_frame_equal(read_table(tmp_path / "t.csv", encoding="cp1252"), clean)


@pytest.mark.parametrize("word", ["阔皋甸救" * 8, "\x1b[32mgreen\x1b[0m", "é", "Зити"])
def test_valid_utf8_is_never_taken_for_another_encoding(save, word):
    assert read_table(save(f"a,b\n1,{word}\n2,x\n"))["b"][0] == word


def test_the_first_sheet_that_holds_a_table_is_read(tmp_path):
    book = Workbook()
    book.active.append(["Read me first"])
    for name in ("2023", "Later"):
        sheet = book.create_sheet(name)
        for row in [["x", "sheet", "z"], *([i * i, name + "!", 1] for i in range(30))]:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    with pytest.warns(UserWarning, match="'2023'.*--sheet"):
        assert read_table(path)["sheet"][0] == "2023!"
    assert read_table(path, sheet="later")["sheet"][0] == "Later!"
    assert read_table(path, sheet=3)["sheet"][0] == "Later!"
    with pytest.raises(ValueError, match=r"no sheet 'Sales'.*'Later'"):
        read_table(path, sheet="Sales")


def test_errors_and_formulas_without_results_are_named(tmp_path):
    book = Workbook()
    for row in [["x", "y"], [1, "#DIV/0!"], [5, "=A3*2"], [7, "#N/A"], [2, 4]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    error, formula = map(str, open_table(tmp_path / "t.xlsx").notices)
    assert error.endswith("missing: B2.")
    assert formula.endswith("missing: B3.")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", b"", {}, "empty"),
        ("t.csv", b"a,b\n", {}, "no rows"),
        ("t.csv", b"a,b\n1,\x81\x8d\n", {}, "--encoding"),
        ("t.csv", b"a,b\n1,\xe9\n", {"encoding": "utf-8"}, "--encoding"),
        ("t.csv", "a,b\n1,2\n".encode("utf-16-le"), {}, "--encoding"),
        ("t.csv", b"a,b\n1,2\n", {"encoding": "klingon"}, "klingon"),
        ("t.csv", b"a,b\n1,2\n", {"decimal": ";"}, "--decimal"),
        ("t.csv", b"a,b\n1,2\n", {"sheet": "x"}, "--sheet"),
        ("t.csv", b"a,b\n1,2\n", {"text": ["c"]}, "'c'"),
        ("t.csv", b'a,b\n1,x\n2,"y\n3,z\n4,z\n', {}, "quote in row 3"),
        ("t.csv", b"a,b\n1,x\n2,x\n3,y, z\n4,z\n", {}, "Row 4 has 3 cells"),
        ("t.csv", b"a,b\n1," + b"x" * 200_000, {}, "131,072"),
        ("t.csv", b"a," * 20_001 + b"\n" + b"1," * 20_001, {}, "20,000"),
        ("t.csv.gz", gzip.compress(b"a,b\n" + b"1,2\n" * 999, mtime=0)[:-12], {}, "cut short"),
        ("t.xlsx", b"PK\x03\x04 and no more", {}, "workbook"),
        ("t.xlsx", b"", {}, "workbook"),
        ("t.parquet", b"PAR1 and no more", {}, "Parquet"),
        ("t.jsonl", b'{"a": 1}\n{"a": \n', {}, "Row 2"),
        ("t.jsonl", b'{"a": "' + b"x" * 200_000 + b'"}', {}, "row 1, column 'a'.*131,072"),
        ("t.json", b'[{"a": 1}, {"a": 2}', {}, "not JSON"),
        ("t.json", b'[{"a": 1}, [2]]', {}, "Row 2 is not a JSON object"),
        ("t.json", b'{"a": {"0": 1, "1": 2}}', {}, "one array, with an object a row"),
        ("t.arff", b"@relation r\n@attribute a real\n@data\n{0 1}\n", {}, "sparse"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(save, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content, name), **options)


@pytest.mark.parametrize(
    ("name", "shape", "target", "classes", "categorical", "missing"),
    [
        ("raisin_semicolon_decimal_comma.csv", (900, 8), "Class", 2, 0, 0),
        ("chocolat_cp1252.csv", (348, 19), "Produit", 6, 1, 0),
        ("algerian_fires_title_row.xlsx", (244, 14), "Classes", 2, 0, 0),
        ("soybean.arff", (683, 36), "class", 19, 35, 2337),
        ("breast-cancer-wisconsin.data", (699, 11), "11", 2, 0, 16),
        ("penguins_raw.csv", (344, 17), "Species", 3, 9, 336),
    ],
)
def test_real_files(data, name, shape, target, classes, categorical, missing):
    table = open_table(data / "wild" / name).read().frame
    others = table.drop(columns=target)
    assert table.shape == shape
    assert table[target].nunique() == classes
    assert sum(not pd.api.types.is_numeric_dtype(kind) for kind in others.dtypes) == categorical
    assert others.isna().sum().sum() == missing


def test_a_name_that_starts_with_a_tilde_is_no_home_folder(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(read_table(save("a,b\n1,2\n", "~$copy.csv").name)) == 1


def test_reading_loads_no_model_library():
    code = "import sys, headstart.files; print({'torch', 'sklearn', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_sheet_without_data_is_named(tmp_path, clean):
    clean[:0].to_excel(tmp_path / "t.xlsx", sheet_name="Cover", index=False)
    with pytest.raises(ValueError, match=r"sheet 'Cover' of t\.xlsx has no rows"):
        read_table(tmp_path / "t.xlsx")
