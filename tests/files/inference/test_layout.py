"""The table is found among titles, notes and totals, and rows keep the numbers she sees."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from headstart import read_table
from headstart.files import open_table

HEADER = "city,income,age,joined,active,grade\n"


@pytest.mark.parametrize(
    ("position", "lines", "notice"),
    [
        (0, "Members\n\n", "title: row 1."),
        (0, "Members,,,,,\n,,,,,\n", "title: row 1."),
        (0, "Exported by,Ann\nDate,2024-01-05\nRows,24\n\n", "title: rows 1, 2, 3."),
        (0, "Study,site,wave,round,draft\n", "title: row 1."),
        (0, "sep=,\n", "title: row 1."),
        (0, "Person,Person,Person,Status,Status,Status\n", "title: row 1."),
        (0, "\n\n", "empty: rows 1, 2."),
        (1, ",EUR,years,,,\n", "units: row 2."),
        (1, "text,number,number,date,flag,text\n,EUR,years,,,\n", "units: rows 2, 3."),
        (1, "string,continuous,continuous,time,discrete,discrete\n,,,,,class\n", "rows 2, 3."),
        (25, "\nPrepared by,the lab,,,,\nChecked on,Monday,,,,\n", "note: rows 27, 28."),
        (25, "Source: the register,see page 2,,,,\n", "note: row 26."),
        (25, "\nNotes:,in euros,in years,as told,by Ann,\n", "note: row 27."),
        (9, "\n   \n,,,,,\n", "empty: rows 10, 11, 12."),
        (9, HEADER.upper(), "repeated header: row 10."),
        (9, "Second region\n" + HEADER, "title: row 10."),
        (25, "1) provisional,,,,,\nData as of March,,,,,\n", "note: rows 26, 27."),
        (25, "Total,123456.5,812,,,\n", "total: row 26."),
        (25, "\nSource: the register\n", "note: row 27."),
    ],
)
def test_rows_that_are_not_data_are_skipped_and_named(clean, save, position, lines, notice):
    text = clean.to_csv(index=False).splitlines(keepends=True)
    document = open_table(save("".join([*text[:position], lines, *text[position:]])))
    assert_frame_equal(document.read().frame, clean)
    assert any(str(found).endswith(notice) for found in document.notices)


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("1,5.5,a\n2,6.5,b\n7,1.5,a\n", ["1", "2", "3"], 3),
        ("Title\n\n9,5.5,a\n2,6.5,b\n7,1.5,a\n", ["1", "2", "3"], 3),
        ("x,s,p\nx,y,e\nb,s,e\nb,y,p\n", ["1", "2", "3"], 4),
        ("cap,stem,kind\nx,y,e\nb,s,e\nb,y,p\n", ["cap", "stem", "kind"], 3),
        ("Fungi\ncap,stem,kind\nq,r,s\nx,y,e\nb,s,e\nb,y,p\n", ["cap", "stem", "kind"], 4),
        ("x,y\n1.5,\n2.5,\n3.5,a\n4.5,\n", ["x", "y"], 4),
        ("Title\nx,y\n1.5,\n2.5,\n3.5,a\n4.5,\n", ["x", "y"], 4),
        ("By,Ann\nRows,3\n\nx,z,y\n1.5,2,\n2.5,7,\n3.5,1,\n", ["x", "z", "y"], 3),
        ("Fungi, 2024\n\ncap,kind\n" + "x,e\nb,p\nx,p\n" * 8, ["cap", "kind"], 24),
        ("x,y,z,w\n1,,,\n2,7,?!,4\n3,1,5,8\n5,2,9,6\n8,4,1,2\n", ["x", "y", "z", "w"], 5),
        ("size,kind\n1.5,a\n", ["size", "kind"], 1),
        ("size,kind\nsee note,a\n", ["size", "kind"], 1),
        ("name,kind\nAnn,a\n", ["name", "kind"], 1),
        (",x,y\n0,1.5,a\n1,2.5,b\n", ["1", "x", "y"], 2),
        (" x , y  z ,x,\n1,2,3,\n4,5,7,\n", ["x", "y z", "x_2"], 2),
        ("0,1,2,y\n.5,.2,.1,1\n.3,.7,.9,0\n", ["0", "1", "2", "y"], 2),
        ("x,y\n<1,<2\n" + "3,4\n5,7\n" * 4, ["x", "y"], 9),
        ("kind,x,y\ntotal,1,a\npart,2,b\ntotal,3,a\n", ["kind", "x", "y"], 3),
        ("id,x,y\nP1,1,a\nP2,,\nP3,3,a\n", ["id", "x", "y"], 3),
        ("red,green,blue\nred,,blue\n,green,\nred,,\n,,blue\n", ["red", "green", "blue"], 4),
    ],
)
def test_the_header_is_found(save, text, names, n_rows):
    document = open_table(save(text))
    assert (document.columns, len(document)) == (names, n_rows)


def test_a_header_of_years_is_taken_with_a_warning(save):
    path = save("country,2019,2020\nChad,5.5,6\nPeru,7,8.5\nFiji,1,3\n")
    with pytest.warns(UserWarning, match="--no-header"):
        assert list(read_table(path)) == ["country", "2019", "2020"]
    assert read_table(path, header=True).shape == (3, 3)
    assert read_table(path, header=False).shape == (4, 3)


def test_no_header_can_be_declared_where_it_cannot_be_told(save):
    table = read_table(save("Ann,Oslo\nBob,Rome\n"), header=False)
    assert_frame_equal(table, pd.DataFrame({"1": ["Ann", "Bob"], "2": ["Oslo", "Rome"]}))


def test_a_row_that_is_cut_short_is_named(save):
    with pytest.warns(UserWarning, match="Fewer cells.*row 4"):
        assert len(read_table(save("a,b,c,d\n1,2,5,4\n5,6,9,8\n9,1"))) == 3


@pytest.mark.usefixtures("small_blocks")
def test_places_are_those_of_her_sheet(save):
    rows = [f'{i * i},"two\nlines"\n' + "\n" * (i % 5 == 4) for i in range(20)]
    document = open_table(save("Title\n\nx,note\n" + "".join(rows)))
    assert [document.line(row) for row in (0, 4, 5, 19)] == [4, 8, 10, 26]
    assert document.place(5, "x") == "row 10, column 'x'"


def test_a_category_that_is_a_word_for_totals_keeps_its_rows(save):
    quality = ["average", "average", "good", "average", "poor", "average"]
    table = read_table(save("quality,x,y\n" + "".join(f"{q},1.5,2\n" for q in quality)))
    assert table["quality"].tolist() == quality


def test_a_total_whose_formulas_have_no_results_is_still_skipped(save):
    with pytest.warns(UserWarning, match="total: row 4"):
        table = read_table(save("item,x,y\nnut,1,2\nbolt,3,4\nTotal,,\n"))
    assert table["item"].tolist() == ["nut", "bolt"]


@pytest.mark.parametrize("position", [0, 6, 12])
@pytest.mark.parametrize(
    "lines", ["Stoke on Trent,TBC,green,\n", "Source shirt,TBC,red,\nPrinted shirt,TBC,red,\n"]
)
def test_a_full_row_that_is_worded_like_a_footnote_is_data(save, position, lines):
    rows = [f"item {i},{i}.5,green,\n" for i in range(12)]
    rows.insert(position, lines)
    table = open_table(save("name,price,color,y\n" + "".join(rows))).read().frame
    assert table["name"].tolist() == [line.split(",")[0] for line in "".join(rows).splitlines()]


@pytest.mark.parametrize(
    ("header", "row", "line"),
    [
        ("town,size,color,y", "Hull,1.5,red,", "Stoke on Trent,TBC,,"),
        ("text,y", "thanks,", "Note: call back,"),
    ],
)
def test_a_row_between_rows_of_data_is_no_footnote(save, header, row, line):
    table = open_table(save("\n".join([header, *[row] * 6, line, *[row] * 6]))).read().frame
    assert table.iloc[6, 0] == line.split(",")[0]


NAMELESS = "62.5,4.3,green,\n43.8,4.8,green,\n44.4,2.7,blue,no\n51.4,1.5,blue,no\n"


def test_a_title_in_the_second_column_is_no_header(save):
    document = open_table(save(",My study,,\n" + NAMELESS))
    assert (document.columns, len(document)) == (["1", "2", "3", "4"], 4)
    assert "Skipped as a title: row 1." in map(str, document.notices)


def test_a_lone_name_over_the_last_column_is_a_header_with_a_warning(save):
    with pytest.warns(UserWarning, match="Row 1.*only one column"):
        assert list(read_table(save(",,,y\n" + NAMELESS))) == ["1", "2", "3", "y"]


def test_a_declared_header_may_name_only_the_first_column(save):
    with pytest.warns(UserWarning, match="Row 1.*only one column"):
        table = read_table(save("a,,,\n" + NAMELESS), header=True)
    assert table["a"].tolist() == [62.5, 43.8, 44.4, 51.4]


def test_data_under_a_title_is_not_declared_the_header_in_silence(save):
    with pytest.warns(UserWarning, match="Row 3.*looks like data"):
        assert len(read_table(save("Title\n\n" + NAMELESS), header=True)) == 3


@pytest.mark.parametrize(
    ("footer", "rows"),
    [("\nMean,5.5,4.9,\nSD,8.1,2.2,\n", "rows 11, 12"), (",,,\n,44,36,\n", "row 11")],
)
def test_a_few_rows_set_apart_at_the_end_are_kept_and_named(save, footer, rows):
    with pytest.warns(UserWarning, match=f"set apart.*{rows}"):
        table = read_table(save("c,a,b,y\n" + "red,5.5,4.5,\n" * 8 + footer))
    assert len(table) == 7 + footer.count("\n")


def test_the_last_of_several_groups_is_no_footer(save):
    assert len(read_table(save("c,a\n" + "red,5.5\nblue,4.5\n\n" * 4))) == 8


@pytest.mark.filterwarnings("ignore:.*[Rr]ow")
@pytest.mark.parametrize(
    ("top", "first"),
    [
        ("Tickets of March\n\nmessage\n", []),
        ("# Exported: 2024-03-01\n# Source: desk\nmessage\n", []),
        ("sep=,\nmessage\n", []),
        ("message\n\nThanks!\n", ["Thanks!"]),
        ("message\n# is it down\nThanks!\n", ["# is it down", "Thanks!"]),
    ],
)
def test_titles_above_a_single_column_of_text(save, top, first):
    texts = [f"The parcel was{' very' * (i % 4)} late by {i} days" for i in range(30)]
    table = read_table(save(top + "\n".join(texts) + "\n"))
    assert table.to_dict("list") == {"message": first + texts}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("index", [range(20), range(60, 0, -3), pd.date_range("2024", periods=20)])
@pytest.mark.parametrize("names", ["text kind", "text title", "text title author kind"])
def test_an_unnamed_index_beside_columns_of_words(tmp_path, suffix, index, names):
    cells = {name: [f"a {name} of row {i}" for i in range(20)] for name in names.split()}
    cells |= {"kind": ["ham", "spam", "ham", "ham"] * 5} if "kind" in cells else {}
    frame, path = pd.DataFrame(cells, index), tmp_path / f"in.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path)
    assert read_table(path).drop(columns="1").to_dict("list") == cells


@pytest.mark.parametrize("first", [",Ann,ham", ",the parcel came very late,Oslo"])
def test_a_first_row_without_its_number_is_still_data(save, first):
    table = read_table(save("\n".join([first, *(f"{i},name {i},ham" for i in range(20))])))
    assert (list(table), len(table)) == (["1", "2", "3"], 21)


@pytest.mark.parametrize(
    ("header", "row"), [(",text,kind,", "{0},item {0},ham,"), ("kind,text,", "ham,item {0},{0}")]
)
def test_an_unnamed_index_in_another_place(save, header, row):
    table = read_table(save("\n".join([header, *map(row.format, range(20))])))
    assert table["text"].tolist() == [f"item {i}" for i in range(20)]


def test_a_rough_number_does_not_make_its_row_the_header(save):
    with pytest.warns(UserWarning, match=r"'~5' \(row 1\)"):
        table = read_table(save("~5,a\n6,b\n7.5,a\n8,b\n"))
    assert table["2"].tolist() == ["a", "b", "a", "b"]


MESSAGES = [f"the parcel was{' very' * (i % 4)} late by {i} days" for i in range(30)]


@pytest.mark.parametrize(
    "first", ["my card was charged twice", "Thanks!", "Hello there, my card was charged twice"]
)
@pytest.mark.parametrize("every", [3, 99])
def test_a_list_of_messages_has_no_header(save, add, first, every):
    texts = [first, *(x + ", sadly" * (i % every == 1) for i, x in enumerate(MESSAGES))]
    path = save("\n".join(texts) + "\n", "t.txt")
    with pytest.warns(UserWarning, match="Row 1 reads like data.*--header"):
        assert read_table(path).to_dict("list") == {"1": texts}
    assert list(read_table(path, header=True)) == [first]
    assert read_table(open_table(path).write(None, add).path)["1"].tolist() == texts


@pytest.mark.parametrize("first", ["late again", "What went wrong with your order?"])
def test_a_first_line_that_may_be_a_name_or_a_message_is_a_doubt(save, first):
    with pytest.warns(UserWarning, match="Row 1 is taken for the header.*--no-header"):
        assert list(read_table(save("\n".join([first, *MESSAGES])))) == [first]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("labeled", [4, 30])
@pytest.mark.parametrize("others", [[], ["stars"]])
@pytest.mark.parametrize(
    "notes",
    [
        ["", "Source: the help desk", "Figures are provisional"],
        ["Note: test orders were removed", "Ask Ann about the rest"],
        ["", "Exported on Monday", "", "For internal use", "Do not pass on"],
    ],
    ids=lambda notes: notes[1],
)
def test_every_line_of_the_notes_under_a_table_is_skipped(tmp_path, suffix, labeled, others, notes):
    table = pd.DataFrame({"text": MESSAGES, "y": ["a", "b"] * 15})
    table.loc[labeled:, "y"] = None
    table[others] = pd.DataFrame({name: range(30) for name in others}, table.index)
    frame, path = pd.concat([table, pd.DataFrame({"text": notes})]), tmp_path / f"t.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    with pytest.warns(UserWarning, match="Skipped as a note"):
        assert read_table(path)["text"].tolist() == MESSAGES
