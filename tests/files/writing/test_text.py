"""Her file comes back as it was, with more columns."""

import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from headstart import read_table
from headstart.files import open_table, replacing


def rewritten(path, add, name=None, **options):
    document = open_table(path, **options)
    out = document.output(name and path.with_name(name))
    document.write(out, add)
    return out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            'Title\r\n\r\n a ;b\r\n1,50;"x"\r\n;\r\na;b\r\n 02 ;"y;\r\nz"',
            'Title\r\n\r\n a ;b;y_guess;y_score\r\n1,50;"x";r0;0,5\r\n;\r\na;b\r\n'
            ' 02 ;"y;\r\nz";r1;1,5',
        ),
        ('"a","b"\r"1","x"\r', '"a","b","y_guess","y_score"\r"1","x","r0","0.5"\r'),
        (
            "a\tb\n1\tx\n2\n4\ty\n",
            "a\tb\ty_guess\ty_score\n1\tx\tr0\t0.5\n2\t\tr1\t1.5\n4\ty\tr2\t2.5\n",
        ),
        ("  a   b\n1.5  22\n", "  a   b y_guess y_score\n1.5  22 r0 0.5\n"),
        ("a,y_score,b\n1,9,x\n", "a,y_score,b,y_guess\n1,0.5,x,r0\n"),
        ("5,x\n7,x\n", "1,2,y_guess,y_score\n5,x,r0,0.5\n7,x,r1,1.5\n"),
        (
            '{"a": 1.50}\n\n{"a":2}',
            '{"a": 1.50, "y_guess": "r0", "y_score": 0.5}\n\n'
            '{"a":2, "y_guess": "r1", "y_score": 1.5}',
        ),
        (
            "@relation r\n@attribute a real\n\n@data\n 1.50\n% end\n",
            "@relation r\n@attribute a real\n@attribute y_guess {r0}\n@attribute y_score numeric\n"
            "\n@data\n 1.50,r0,0.5\n% end\n",
        ),
    ],
)
def test_her_text_is_untouched_and_a_second_run_replaces_the_added_columns(
    save, add, before, after
):
    first = rewritten(save(before), add)
    assert first.read_bytes().decode() == after
    second = rewritten(first, add)
    assert_frame_equal(read_table(second), read_table(first))
    assert second.read_bytes().decode() == after or before.startswith("{")


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), ("cp1252", "")],
)
def test_encoding_and_compression_are_kept(save, add, encoding, mark):
    path = save(gzip.compress(f"{mark}café,n\nthé,1\n".encode(encoding)), "t.csv.gz")
    out = rewritten(path, add)
    assert out.name == "t_labeled.csv.gz"
    expected = f"{mark}café,n,y_guess,y_score\nthé,1,r0,0.5\n"
    assert gzip.decompress(out.read_bytes()) == expected.encode(encoding)


def test_the_header_that_a_file_gains_is_not_read_as_data(save, add):
    out = rewritten(save("a,x\nb,y\n"), add, header=False)
    assert list(read_table(out, header=False)) == ["1", "2", "y_guess", "y_score"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx", "t.parquet", "t.jsonl", "t.csv.gz"])
def test_another_extension_converts(clean, save, add, name):
    text = "Title\n" + clean.to_csv(index=False, sep="|", decimal=",") + "\n" * 20
    table = read_table(rewritten(save(text, "in.txt"), add, name))
    assert_frame_equal(table[list(clean)], clean)
    assert table["y_score"].tolist() == [row + 0.5 for row in range(24)]


def test_converting_loses_no_remark_among_numbers(save, add):
    out = rewritten(save("x,y\n" + "1.5,a\n" * 9 + "<0.1,b\n"), add, "t.parquet")
    assert pd.read_parquet(out)["x"].tolist()[-2:] == ["1.5", "<0.1"]


FORMULAS = ["=1+1", "@united late", "- no", "+cmd|x"]
CELLS = [*FORMULAS, "-5", "-", "+", "-1.5e3", "-5%", "a=b"]
DEFUSED = ["'" + cell if cell in FORMULAS else cell for cell in CELLS]


def copy_of_y(rows):
    return pd.DataFrame({"@copy": rows.cells("@y")})


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_csv_s_own_cells_go_back_unchanged_and_added_ones_stay_text(save, name, separator):
    path = save("n,@y,z\n" + "".join(f"{i * i},{cell},'=z\n" for i, cell in enumerate(CELLS)))
    written = open_table(path).write(path.with_name(name), copy_of_y)
    found = pd.read_csv(written.path, sep=separator).drop(columns="n").to_dict("list")
    assert found == {"@y": CELLS, "z": ["'=z"] * len(CELLS), "'@copy": DEFUSED}
    assert read_table(written.path)["@copy"].tolist() == CELLS
    [notice] = written.notices
    assert "apostrophe" in notice.text and "in '@copy', '=1+1' (row 2)" in notice.text
    assert "'@y'" not in notice.text


def test_a_title_and_an_edited_column_s_name_and_other_cells_go_back_unchanged(save):
    path = save("=== Survey ===\n\nn, @y\n1,- no\n4,\n9,- no\n")
    edits = {"@y": pd.Series({1: "- no"}, dtype="string")}
    written = open_table(path).write(None, lambda rows: rows.frame[[]], edits=edits)
    assert written.path.read_text() == "=== Survey ===\n\nn, @y\n1,- no\n4,'- no\n9,- no\n"
    assert read_table(written.path)["@y"].tolist() == ["- no"] * 3


def test_text_from_another_format_stays_text_in_a_csv_and_is_named(tmp_path):
    pd.DataFrame({"@y": CELLS}).to_parquet(path := tmp_path / "in.parquet")
    written = open_table(path).write(tmp_path / "out.csv", copy_of_y)
    assert pd.read_csv(written.path).to_dict("list") == {"'@y": DEFUSED, "'@copy": DEFUSED}
    assert "in '@y', '=1+1' (row 1)" in written.notices[0].text


@given(st.lists(st.text("ab =+-'\",;\n\ré", min_size=1, max_size=6), min_size=1, max_size=5))
def test_any_added_text_reads_back(tmp_path_factory, words):
    words = [f"{word.strip() or 'a'}b" for word in words]
    path = tmp_path_factory.mktemp("words") / "t.csv"
    path.write_text("p;q;r\n" + "".join(f"{i};7;x\n" for i in range(len(words))))
    out = rewritten(path, lambda rows: pd.DataFrame({"word": words}))
    assert read_table(out)["word"].tolist() == words


@pytest.mark.skipif("sys.platform == 'win32'", reason="A symbolic link takes an administrator")
def test_the_input_is_never_the_output(save, tmp_path):
    path = save("a,b\n1,2\n")
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for name in ("table.csv", "soft.csv", "hard.csv"):
        with pytest.raises(ValueError, match="would write over"):
            open_table(path).output(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent/o.csv", "cannot be written"), (".", "not a file"), ("o.pdf", "must end in")],
)
def test_an_output_that_cannot_be_written_is_refused_beforehand(save, tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        open_table(save("a,b\n1,2\n")).output(tmp_path / name)


def test_free_names_count_up_around_the_loop(save):
    second = open_table(save("a,b\n1,2\n", "a.b_labeled.csv")).output(None)
    assert second.name == "a.b_labeled_2.csv"
    assert open_table(save("a,b\n1,2\n", second.name)).output(None).name == "a.b_labeled_3.csv"


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("name", ["old.csv", "old.parquet", "old.xlsx", "old.jsonl"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_midway_leaves_every_file_as_it_was(clean, save, add, tmp_path, name, failure):
    def failing(rows):
        if rows.index[0] > 10:
            raise failure
        return add(rows)

    path, out = save(clean.to_csv(index=False)), save("precious", name)
    with pytest.raises(failure):
        open_table(path).write(out, failing)
    assert out.read_text() == "precious"
    assert set(tmp_path.iterdir()) == {path, out}


def test_letters_outside_her_encoding_are_refused(save):
    with pytest.raises(ValueError, match=r"cp1252.*xlsx"):
        rewritten(save(b"a,b\n1,caf\xe9\n"), lambda rows: pd.DataFrame({"y": ["猫"]}))


def test_a_new_file_has_ordinary_permissions(save, tmp_path):
    with replacing(tmp_path / "new") as temporary:
        temporary.write_text("x")
    assert (tmp_path / "new").stat().st_mode == save("x").stat().st_mode
