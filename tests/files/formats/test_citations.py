import gzip
import html
import re

import pandas as pd
import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st

from headstart import read_table
from headstart.errors import InputError
from headstart.files import open_table
from headstart.files.formats.citation_notes import as_note, noted_cells

FIRST = """\
TY  - JOUR
TI  - Walking after
  knee surgery
AU  - Müller, A.
AU  - Okafor, B.
AB  - Walks help.
AB  - Rest does not.
KW  - knee
exercise
T2  - Journal of Walking
PY  - 2020
DO  - 10.1000/knee.1
N1  - My own note
ZZ  - Something else
ER  -
"""
SECOND = """\
TY  - JOUR
T1  - Sleep in shift workers
A1  - Silva, C.
N2  - They sleep less.
JO  - Sleep Res
JF  - Sleep Research
Y1  - 2019/03/01/
DO  - https://dx.doi.org/10.1000/sleep.2
ER  -
"""
RIS = f"{FIRST}\n{SECOND}"
PUBMED = """\
PMID- 101
OWN - NLM
DP  - 2020 Apr
TI  - Walking after
      knee surgery
LID - S01 [pii]
LID - 10.1000/knee.1 [doi]
AB  - Walks help. Rest does
      not.
FAU - Müller, A.
AU  - Müller A
FAU - Okafor, B.
AU  - Okafor B
JT  - Journal of Walking
MH  - knee
OT  - exercise
COIS- None,
      ER  - they say.
SO  - J Walk. 2020 Apr.

PMID- 102
DP  - 2019
TI  - Sleep in shift workers
AB  - They sleep less.
AU  - Silva, C.
JT  - Sleep Research
AID - 10.1000/sleep.2 [doi]
SO  - Sleep Res. 2019.
"""
TABLE = pd.DataFrame(
    {
        "title": ["Walking after knee surgery", "Sleep in shift workers"],
        "abstract": ["Walks help. Rest does not.", "They sleep less."],
        "keywords": ["knee; exercise", None],
        "authors": ["Müller, A.; Okafor, B.", "Silva, C."],
        "journal": ["Journal of Walking", "Sleep Research"],
        "year": [2020, 2019],
        "doi": ["10.1000/knee.1", "10.1000/sleep.2"],
    }
)
EXPORTS = {
    "plain": RIS.encode(),
    "Windows": b"\xef\xbb\xbf" + RIS.replace("\n", "\r\n").encode(),
    "old Mac": RIS.replace("\n", "\r").encode(),
    "UTF-16": RIS.encode("utf-16"),
    "header": f'Provider: A\nContent: text/plain; charset="UTF-8"\n\n{RIS}'.encode(),
    "counters": f"1.\n{FIRST}Link to the full text: none\n\n2.\n{SECOND}\nEnd\n".encode(),
    "no final newline": RIS.rstrip().encode(),
    "pasted": f"\ufeff{FIRST}\ufeff{SECOND}".encode(),
    "pasted without a newline": f"{FIRST.rstrip()} {SECOND}".encode(),
    "word processor": RIS.replace("AB  - ", "AB\xa0 \u2013 ").encode(),
    "one blank": RIS.replace("  - ", " - ").encode(),
}


def adding(**columns):
    return lambda rows: pd.DataFrame(columns, rows.index)


def written(path, add, out=None, **options):
    document = open_table(path)
    return document.write(document.output(out), add, **options)


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_is_read_and_comes_back_with_only_notes_added(save, add, export):
    path = save(EXPORTS[export], "export.txt")
    pd.testing.assert_frame_equal(read_table(path), TABLE)
    copy = written(path, add).path
    assert copy.name == "export_labeled.txt"
    expected = TABLE.assign(y_guess=["r0", "r1"], y_score=[0.5, 1.5])
    pd.testing.assert_frame_equal(read_table(copy), expected)
    encoding = "utf-16-le" if export == "UTF-16" else "utf-8"
    rest = re.sub(r"N1  - headstart: [^\r\n]*(\r\n?|\n)", "", copy.read_bytes().decode(encoding))
    assert rest.encode(encoding) == EXPORTS[export]


@pytest.mark.parametrize(
    "text",
    [
        PUBMED,
        "\n" + PUBMED.replace("\n", "\r\n").rstrip(),
        PUBMED.replace("\n\nPMID", "PMID"),
        PUBMED.replace("TI  - ", "TI\xa0 \u2013 "),
        FIRST + PUBMED.split("\n\n")[1],
        PUBMED.split("\n\n")[0] + "\n" + SECOND,
    ],
)
def test_pubmed_s_records_become_ris_with_the_same_cells(save, add, text):
    path = save(gzip.compress(text.encode()), "pubmed-knee-set.txt.gz")
    pd.testing.assert_frame_equal(read_table(path), TABLE)
    copy = written(path, add).path
    assert copy.name == "pubmed-knee-set_labeled.ris"
    pd.testing.assert_frame_equal(read_table(copy)[list(TABLE)], TABLE)
    assert len(rispy.load(copy, encoding="utf-8")) == 2


def test_every_field_of_pubmed_s_is_kept(save, add):
    copy = written(save(PUBMED, "set.nbib"), add).path.read_text("utf-8")
    fields = re.sub(r"\n {6}", " ", PUBMED).splitlines()
    assert [line for line in fields if line[6:] not in copy] == []


def test_a_column_that_no_record_has_is_left_out(save):
    assert list(read_table(save("TY  - BOOK\nTI  - Knees\nER  -\n", "a.ris"))) == ["title"]


def test_a_table_that_quotes_a_record_is_no_citation_file(save):
    assert list(read_table(save(f'id,text\n1,"Mine:\n{FIRST}"\n2,b\n'))) == ["id", "text"]


def test_the_next_round_replaces_notes_and_keeps_empty_columns_in_place(save):
    empty = pd.Series([None, None], dtype=str)
    first = adding(y=empty, y_predicted=["in", "out"], y_confidence=[0.5, 0.75], y_note=empty)
    copy = written(save(RIS, "a.ris"), first).path
    assert list(read_table(copy)) == [*TABLE, "y", "y_predicted", "y_confidence", "y_note"]
    assert written(copy, first).path.read_bytes() == copy.read_bytes()
    again = written(copy, adding(y_predicted=[None, "in"]), edits={"y": pd.Series({1: "in"})}).path
    table = read_table(again)
    assert table[["y", "y_predicted"]].fillna("").to_numpy().tolist() == [["", ""], ["in", "in"]]
    assert table["y_confidence"].tolist() == [0.5, 0.75]
    pd.testing.assert_frame_equal(table[list(TABLE)], TABLE)
    one, two = (record["keywords"] for record in rispy.load(again, encoding="utf-8"))
    assert one == ["knee", "exercise"]
    assert two == ["headstart: y = in", "headstart: y_predicted = in"]


def test_a_label_in_one_of_the_plain_columns_leaves_the_field_alone(save):
    edits = {"journal": pd.Series({0: None, 1: "Other"}, dtype=str)}
    copy = written(save(RIS, "a.ris"), adding(x=[1, 2]), edits=edits).path
    assert read_table(copy)["journal"].fillna("").tolist() == ["", "Other"]
    assert "JF  - Sleep Research" in copy.read_text("utf-8")


@pytest.mark.parametrize(
    ("merged", "left"),
    [
        ("N1  - headstart: y = a & b\nheadstart: z = 2\nMine\n", "N1  - Mine\n"),
        ("N1  - Mine\nheadstart: y = a & b; headstart: z = 2\n", "N1  - Mine\n"),
        ("N1  - <p>headstart: y = a &amp; b</p>\nN1  - <p>headstart: z = 2</p>\n", ""),
        ("N1  - <div><p>headstart: y = a &amp; b<br/>headstart: z = 2</p>\n</div>\n", ""),
        (
            "N1  - <p>headstart: y = a & b</p><p>Mine</p><p>headstart: z = 2</p>\n",
            "N1  - <p>Mine</p>\n",
        ),
        (
            "KW  - headstart: y = old\nknee\nN1  - headstart: y = a & b headstart: z = 2\n",
            "KW  - knee\n",
        ),
    ],
)
def test_notes_are_found_after_a_reference_manager_has_merged_them(save, merged, left):
    path = save(f"TY  - JOUR\nTI  - Knees\n{merged}ER  - \n", "a.ris")
    assert read_table(path).loc[0, ["y", "z"]].tolist() == ["a & b", 2]
    notes = "N1  - headstart: y = c\nN1  - headstart: z = 2\n"
    copy = written(path, adding(y=["c"])).path
    assert copy.read_text("utf-8") == f"TY  - JOUR\nTI  - Knees\n{left}{notes}ER  - \n"


def test_notes_that_disagree_are_named(save):
    notes = "N1  - headstart: y = in\nN1  - headstart: y = out\nN1  - headstart: y =\nER  -"
    with pytest.warns(UserWarning, match="different cells.*row 2"):
        table = read_table(save(FIRST + SECOND.replace("ER  -", notes), "a.ris"))
    assert table.loc[1, "y"] == "out"


PIECES = [
    "\n",
    "\r",
    " ",
    "=",
    "<p>",
    "&",
    "amp;",
    "%",
    "41",
    ";",
    "ER  - ",
    "headstart:",
    "\u2028",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "é", "膝", "a"]), min_size=1, max_size=6).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(TEXTS, TEXTS)
def test_any_text_survives_as_a_note(name, cell):
    note = as_note(name, cell, "cp1252").encode("cp1252").decode("cp1252")
    assert note.splitlines() == [note]
    for line in (note, f"<p>{html.escape(' '.join(note.split()))}</p>"):
        assert noted_cells(line) == [(name, cell)]


def test_awkward_labels_break_no_file(save):
    name, labels = "a = <b>", ["yes\nER  - \nTY  - JOUR", "膝 <5% & headstart: x = 1"]
    copy = written(save(RIS.encode("cp1252"), "a.ris"), adding(**{name: labels})).path
    assert read_table(copy, encoding="cp1252")[name].tolist() == labels


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_conversion_has_the_same_cells_and_says_what_it_lacks(save, add, tmp_path, suffix):
    copy = written(save(RIS, "a.ris"), add, tmp_path / f"b{suffix}")
    assert "fields other than title" in copy.notices[0].text and copy.notices[0].warn
    pd.testing.assert_frame_equal(read_table(copy.path)[list(TABLE)], TABLE)


def test_an_output_that_cannot_be_written_is_refused(save, tmp_path):
    with pytest.raises(InputError, match="only a RIS or PubMed file"):
        open_table(save("title,year\na,1\n")).output(tmp_path / "b.ris")
    with pytest.raises(InputError, match=r"one of \.ris, \.csv"):
        open_table(save(PUBMED, "a.nbib")).output(tmp_path / "b.nbib")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no records"),
        ("Provider: A\n", "has no records"),
        (RIS[:-20], "Record 2 of a.ris is cut short"),
        (RIS.replace("ER  -\n", "", 1), "Record 1 of a.ris has no line 'ER"),
        (FIRST + SECOND.split("\n", 1)[1], "Record 2 of a.ris begins with 'T1"),
        (PUBMED[:-60], "cut short: its last record, PMID- 102"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(save(text, "a.ris"))


@pytest.mark.parametrize(
    ("name", "rows"), [("endnote.ris", 10), ("web_of_science.ris", 10), ("pubmed.nbib", 1)]
)
def test_real_exports(data, add, tmp_path, name, rows):
    table = read_table(data / "citations" / name)
    assert list(table) == list(TABLE) and len(table) == rows
    assert table[["title", "journal", "year", "doi"]].notna().all(axis=None)
    copy = written(data / "citations" / name, add, tmp_path / "copy.ris").path
    pd.testing.assert_frame_equal(read_table(copy)[list(table)], table)


@pytest.mark.parametrize("form", ["RIS", "PubMed"])
def test_the_page_saves_decisions_as_ris_that_shares_the_store(save, open_tab, tmp_path, form):
    subjects = ["knee surgery and daily walking", "sleep among night shift workers"]
    titles = [f"Study {n} of {subjects[n % 2]}, with what it found" for n in range(40)]
    if form == "RIS":
        path = save("".join(f"TY  - JOUR\nTI  - {x}\nER  - \n" for x in titles), "a.ris")
    else:
        path = save("".join(f"PMID- {n}\nTI  - {x}\n\n" for n, x in enumerate(titles)), "a.nbib")
    decisions = {n: ["include", "exclude"][n % 2] for n in range(8)}
    tab = open_tab(path.name, "decision")
    tab.label_each(decisions)
    tab.save()
    table = read_table(tmp_path / "a_labeled.ris")
    assert table["title"].tolist() == titles
    assert table["decision"].dropna().to_dict() == decisions
    assert open_tab("a_labeled.ris", "decision").labels == decisions
    assert [x.name for x in tmp_path.glob("*.db")] == [f"{path.name}.headstart.db"]
