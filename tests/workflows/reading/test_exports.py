"""Labels as other tools export them."""

import json
import unicodedata
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headstart import HeadstartClassifier, read_table
from headstart.encoding import Column
from headstart.files import open_table
from headstart.workflows.options import Columns
from headstart.workflows.predict import read_for
from headstart.workflows.reading.table import prepare_table
from headstart.workflows.reading.target_column import class_key

MARKS = "\u200e\u200f\u061c\u202a\u202c\u2066\u2069\u200b\u200c\u200d\u2060\u00ad\ufeff\u3164\x1b"


def labels_of(cells, path):
    pd.DataFrame({"x": [i * 0.37 % 1 for i in range(len(cells))], "y": cells}).to_csv(
        path, index=False
    )
    return prepare_table(open_table(path), Columns("y"), 0).labels


@pytest.mark.parametrize("mark", MARKS, ids=ascii)
def test_invisible_marks_and_separate_accents_make_no_class(tmp_path, mark):
    apart = unicodedata.normalize("NFD", "café")
    cells = [f"{mark}café"] * 4 + [f"caf{mark}é", apart, f"cafe{mark}\u0301", f"tea {mark}"]
    labels = labels_of([*cells, mark, f"?{mark}"], tmp_path / "t.csv")
    assert labels.values.tolist() == ["café"] * 7 + ["tea"]


def test_marks_that_shape_a_label_stay(tmp_path):
    def flag(region):
        return "🏴" + "".join(chr(0xE0000 + ord(x)) for x in region) + "\U000e007f"

    cells = ["❤\ufe0f", "می\u200cروم", flag("gbsct"), flag("gbwls")]
    assert labels_of(cells, tmp_path / "t.csv").values.tolist() == cells
    assert class_key("❤\ufe0f") == class_key("❤")


def test_several_labels_on_a_row_are_tags_or_else_one_class_in_any_order(tmp_path):
    path = tmp_path / "t.csv"
    labels = labels_of(['["b", "a"]', "['a', 'b']", '["a"]', "[]", "a"], path)
    assert labels.tags and labels.values.to_dict() == {0: "a; b", 1: "a; b", 2: "a", 4: "a"}
    labels = prepare_table(open_table(path), Columns("y", task="classification"), 0).labels
    assert labels.values.to_dict() == {0: "a, b", 1: "a, b", 2: "a", 4: "a"}
    assert any("2 rows have several labels" in x.text and x.warn for x in labels.notices)


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet", ".csv"])
def test_labels_in_lists_are_counted_and_new_ones_are_lists_too(label, whole, suffix):
    def save(count):
        rows = whole.assign(kind=[[x] if i < count else [] for i, x in enumerate(whole["kind"])])
        if suffix == ".parquet":
            pq.write_table(pa.Table.from_pandas(rows), "in.parquet")
        elif suffix == ".csv":
            rows.to_csv("in.csv", index=False)
        else:
            rows.to_json("in" + suffix, orient="records", lines=suffix == ".jsonl")

    def cells(name):
        if suffix == ".csv":
            return [json.loads(x.replace("'", '"')) for x in pd.read_csv(name)["kind"]]
        if suffix == ".parquet":
            return pq.read_table(name)["kind"].to_pylist()
        return pd.read_json(name, lines=suffix == ".jsonl")["kind"].tolist()

    save(30)
    summary, table = label("in" + suffix, out="out" + suffix)
    assert summary["labeled"] == 30 and set(table["kind_predicted"]) == {"apple", "pear"}
    assert cells("out" + suffix) == cells("in" + suffix)

    table.loc[31, "kind"] = "pear"
    table.to_csv("out" + suffix + ".csv", index=False)
    Path("out" + suffix + ".csv").replace("in_labeled.csv")
    label("in_labeled.csv", out="second.csv")
    label("in" + suffix, out="third" + suffix)
    assert cells("third" + suffix)[28:33] == [["apple"], ["pear"], [], ["pear"], []]


def test_a_model_from_an_earlier_file_reads_lists_with_their_brackets(tmp_path):
    X = pd.DataFrame({"tags": ['["a"]', "[]"] * 5})
    model = HeadstartClassifier("logistic", epochs=0).fit(X, [0, 1] * 5)
    earlier = Column.from_json({"name": "tags", "kind": "category", "categories": ['["a"]', "[]"]})
    model._encoder = type(model._encoder)((earlier,))
    X.assign(n=range(10)).to_csv(path := tmp_path / "t.csv", index=False)
    assert read_for(model, open_table(path))[0].read().frame["tags"].equals(X["tags"])
    assert read_table(path)["tags"][0] == "a"


@pytest.mark.parametrize("name", ["red  apple", "red\tapple", "red\u00a0apple\u200e"], ids=ascii)
def test_a_class_keeps_one_column_of_probabilities(label, fruit, name):
    _, first = label(fruit.replace({"apple": name}), "--probabilities")
    _, second = label("out.csv", "--probabilities", out="second.csv")
    assert list(second) == list(first)
    assert second["kind_probability_red apple"].notna().any()
