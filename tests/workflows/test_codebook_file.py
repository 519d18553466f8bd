"""A codebook is a plain table of names and definitions."""

import os

import openpyxl
import pandas as pd
import pytest

from headstart.errors import InputError
from headstart.workflows.reading.codebook_file import read_codebook_file, write_codebook_file

AWKWARD = {
    "Staff > Attitude": 'rude, "cold" or kind; also\nover two lines',
    "=1+1": "=HYPERLINK(A1)",
    "01": "",
    "NA": "North America",
    "Größe 尺寸": "-too small",
    "Total": "",
    "Source: web": "",
}


def read(tmp_path, text):
    (path := tmp_path / "codes.csv").write_text(text, encoding="utf-8")
    return read_codebook_file(path)


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "table.csv").write_text("text\nhello\n")
    return path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,definition\nbilling,invoices\nlogin,\n", {"billing": "invoices", "login": ""}),
        ("CODE;Description;by\n01;first;Ana\n1.0;second;Ben\n", {"01": "first", "1.0": "second"}),
        ("Tag\nfood\n\nservice\n", {"food": "", "service": ""}),
        ("label,definition\nspam,Nobody asked for it.\n", {"spam": "Nobody asked for it."}),
        ("parent,class\nStaff,Speed\nFood,Speed\n,Other\n",
         {"Staff > Speed": "", "Food > Speed": "", "Other": ""}),
        ("Our codes\n\nname,definition,count\na,,1\n,,9\nb,bee,8\n", {"a": "", "b": "bee"}),
    ],
)  # fmt: skip
def test_codebooks_are_read_as_people_keep_them(tmp_path, text, expected):
    assert list(read(tmp_path, text).items()) == list(expected.items())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nBilling\n\nlogin\nbilling \n", "row 5: the name 'billing' is in row 2 already"),
        ("parent,name\nA,b\n,a>B\n", "row 3: the name 'a>B' is in row 2"),
        ("name,definition\na,first\n,second\n", "row 3: a definition has no name"),
        ("topic,meaning\na,first\n", "no column of names.*'topic'.*'name'"),
        ("name,definition,count\n,,1\n,,2\n", "names no class"),
        ("name,what it is\na,first\n", "no column of definitions.*'what it is'"),
    ],
)
def test_a_faulty_codebook_is_refused_with_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet", ".csv.gz"])
def test_a_written_codebook_reads_back_as_it_was(table, suffix):
    frame = pd.DataFrame({"name": list(AWKWARD), "definition": list(AWKWARD.values())})
    frame["count"] = range(len(frame))
    frame["example 1"] = ["@cmd", None, *"abcde"]
    write_codebook_file(path := table.with_name(f"codes{suffix}"), frame, table)
    assert read_codebook_file(path) == AWKWARD


def test_a_spreadsheet_shows_the_right_letters_and_runs_no_cell(table):
    frame = pd.DataFrame({"name": ["é", "=1+1"], "count": [3, 4]})
    write_codebook_file(text := table.with_name("codes.csv"), frame, table)
    assert text.read_bytes().decode().split() == ["\ufeffname,count", "é,3", "'=1+1,4"]
    write_codebook_file(book := table.with_name("codes.xlsx"), frame, table)
    cells = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(book).active[3]]
    assert cells == [("=1+1", "s"), (4, "n")]


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_a_codebook_is_as_private_as_the_table_that_it_quotes(table):
    table.chmod(0o600)
    write_codebook_file(path := table.with_name("codes.csv"), pd.DataFrame({"name": ["a"]}), table)
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("name", "cause"), [("table.csv", "write over"), ("c.doc", "must end in")])
def test_a_codebook_is_not_written_over_the_table_or_in_an_unknown_format(table, name, cause):
    with pytest.raises(InputError, match=cause):
        write_codebook_file(table.with_name(name), pd.DataFrame({"name": ["a"]}), table)
