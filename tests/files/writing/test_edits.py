"""New values for some cells of her own column leave its other cells as they are."""

import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headstart.files import open_table


def edit(path, cells, suffix=None, dtype="string"):
    out = path.with_name(f"out{suffix or path.suffix}")
    edits = {"kind": pd.Series(cells, dtype=dtype)}
    open_table(path).write(out, lambda rows: pd.DataFrame({"n": 0}, rows.index), edits=edits)
    return out


def test_a_csv_keeps_the_spelling_of_every_other_cell(tmp_path):
    (path := tmp_path / "in.csv").write_text('x,kind\n1," Pear "\n2,NA\n3,\n4,apple\n5,\n')
    out = edit(path, {2: "=plum, ripe", 3: None})
    lines = ["x,kind,n", '1," Pear ",0', "2,NA,0", '3,"\'=plum, ripe",0', "4,,0", "5,,0"]
    assert out.read_text().splitlines() == lines


def test_a_number_gets_the_file_s_decimal_mark(tmp_path):
    (path := tmp_path / "in.csv").write_text("x;kind\n1,5;1.234,50 €\n2,5;\n3,5;\n")
    out = edit(path, {1: 7.25}, dtype="Float64")
    assert out.read_text().splitlines()[1:3] == ["1,5;1.234,50 €;0", "2,5;7,25;0"]


@pytest.mark.filterwarnings("ignore:Formulas without")
def test_a_workbook_keeps_formulas_and_the_types_of_its_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "kind"], [1, "=A2+1"], [2, 7], [3, "pear"], [4, None], [5, "gone"]]:
        book.active.append(row)
    book.save(path := tmp_path / "in.xlsx")
    sheet = openpyxl.load_workbook(edit(path, {3: 2.5, 4: None}, dtype="Float64")).active
    assert [cell.value for cell in sheet["B"]] == ["kind", "=A2+1", 7, "pear", 2.5, None]


def test_json_lines_keep_their_other_values_and_absent_keys(tmp_path):
    rows = [{"x": 1, "kind": 7}, {"x": 2}, {"x": 3}, {"x": 4, "kind": "a"}]
    (path := tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = [json.loads(line) for line in edit(path, {2: "b", 3: "c"}).read_text().splitlines()]
    assert [row.get("kind", "absent") for row in found] == [7, "absent", "b", "c"]


def test_arff_declares_a_new_class_after_her_own(tmp_path):
    head = "@relation r\n@attribute x numeric\n@attribute kind {pear, 'red apple', unused}\n@data\n"
    (path := tmp_path / "in.arff").write_text(head + "1,pear\n2,?\n3,?\n")
    lines = edit(path, {1: "fig", 2: "red apple"}).read_text().splitlines()
    assert lines[2] == "@attribute kind {pear,'red apple',unused,fig}"
    assert lines[-3:] == ["1,pear,0", "2,fig,0", "3,'red apple',0"]


@pytest.mark.parametrize(
    ("stored", "dtype", "new", "expected"),
    [
        (pa.array([1, None, None], pa.int8()), "Int64", 300, [1, 300, None]),
        (pa.array([1, None, None]), "Float64", 2.5, [1.0, 2.5, None]),
        (pa.array([1.0, None, None]), "string", "other", ["1", "other", None]),
        (pa.array(["a", None, None]).dictionary_encode(), "string", "b", ["a", "b", None]),
        (pa.nulls(3), "string", "b", [None, "b", None]),
    ],
)
def test_parquet_gets_a_type_that_holds_old_and_new(tmp_path, stored, dtype, new, expected):
    pq.write_table(pa.table({"x": [1, 2, 3], "kind": stored}), path := tmp_path / "in.parquet")
    assert pq.read_table(edit(path, {1: new}, dtype=dtype))["kind"].to_pylist() == expected


@pytest.mark.parametrize("to", [".csv", ".xlsx", ".parquet", ".jsonl"])
@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("own", [["a", None, "c"], [1, None, 3], None])
def test_edits_outlast_a_conversion(tmp_path, suffix, to, own):
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": [1, 2, 3]} | ({"kind": own} if own else {}))
    path = tmp_path / f"in{suffix}"
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(suffix, lambda path, index: frame.to_csv(path, sep="\t", index=index))(
        path, index=False
    )
    cells = open_table(edit(path, {1: "new", 2: None}, to)).read().cells("kind")
    assert cells.str.removesuffix(".0").dropna().to_dict() == {1: "new"} | (
        {0: str(own[0])} if own else {}
    )
