"""JSON arrays, and text that was cut inside an emoji."""

import json

import pandas as pd
import pytest

from headstart import read_table
from headstart.files import open_table

ROWS = [{"text": 'a "b" ]}', "n": 1.5, "y": "old"}, {"text": "c", "n": 2, "y": None}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_array_of_objects_is_read_and_written_as_one(save, add, indent, wrapped):
    def whole(rows):
        return {"count": 2, "tags": ["x"], "data": rows} if wrapped else rows

    path = save(json.dumps(whole(ROWS), indent=indent), "t.json")
    assert read_table(path)["text"].tolist() == ['a "b" ]}', "c"]
    edits = {"y": pd.Series({1: "new"}, dtype="string")}
    for _ in range(2):
        path = open_table(path).write(None, add, edits=edits).path
    first, second = ROWS[0] | {"y_guess": "r0"}, ROWS[1] | {"y": "new", "y_guess": "r1"}
    expected = [first | {"y_score": 0.5}, second | {"y_score": 1.5}]
    assert json.loads(path.read_text()) == whole(expected)


def test_an_array_may_be_one_line_of_any_length(save):
    assert len(read_table(save(json.dumps([{"text": "x" * 100_000}] * 170), "t.json"))) == 170


def test_rows_have_the_numbers_of_their_lines_or_of_their_places_in_an_array(save):
    lines = open_table(save('\n{"a": 1}\r\n\r\n{"a": 2}\n', "t.jsonl"))
    array = open_table(save('[\n{"a": 1},\n\n{"a": 2}]', "t.json"))
    assert [file.line(row) for file in (lines, array) for row in (0, 1)] == [2, 4, 1, 2]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_half_an_emoji_is_read_anywhere_and_its_line_is_kept(save, add, suffix):
    line = r'{"t\uD83D": "sad \ud83d", "b": ["\ude00"], "c": "\ud83d\ude00 \\ud83d"'
    path = save(line + "}\n", "t.jsonl")
    out = open_table(path).write(path.with_name(f"out.{suffix}"), add).path
    for file in (path, out):
        row = read_table(file).iloc[0, :3].to_dict()
        assert row == {"t\ufffd": "sad \ufffd", "b": "\ufffd", "c": r"😀 \ud83d"}
    assert suffix != "jsonl" or out.read_text().startswith(line)


def test_a_new_label_keeps_its_place_among_the_keys(save, add):
    path = save(
        '{"text": "a", "y": null, "n": 1.50}\n{"text": "b", "y": "old", "n": 2}\n', "t.jsonl"
    )
    written = open_table(path).write(None, add, edits={"y": pd.Series({0: "new"}, dtype="string")})
    assert written.path.read_text().startswith('{"text": "a", "y": "new", "n": 1.50, "y_guess"')
