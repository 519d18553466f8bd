"""Quotes, escapes and rows of the wrong length."""

import pandas as pd
import pytest

from headstart import read_table
from headstart.files import open_table

ROWS = [f"box,{i}.5,north,\n" for i in range(200)]


def table_with(rows):
    """Two hundred ordinary rows, with others at some of her row numbers."""
    lines = dict(enumerate(["item,size,town,y\n", *ROWS], 1)) | rows
    return "".join(lines.values())


@pytest.mark.parametrize("item", ['pipe 12"', '12"'])
def test_two_stray_quotes_do_not_swallow_the_rows_between_them(save, item):
    text = table_with({150: '"big box,1.5,south,a\n', 154: f"{item},2.5,south,b\n"})
    with pytest.raises(ValueError, match="quote in row 150"):
        read_table(save(text))


def test_among_words_alone_joined_lines_are_a_doubt(save):
    with pytest.warns(UserWarning, match="join several lines.*row 3"):
        table = read_table(save('text,y\nfine,a\n"Hello, Ann\nthanks",b\nfine,a\n'))
    assert table["text"][1] == "Hello, Ann\nthanks"


@pytest.mark.parametrize("row", [9, 150])
def test_a_comma_without_quotes_is_refused_also_where_the_label_is_blank(save, row):
    with pytest.raises(ValueError, match=f"Row {row} has 5 cells"):
        read_table(save(table_with({row: "box,1.5,Springfield, IL,\n"})))


def test_without_a_header_too_it_makes_no_column(save):
    with pytest.raises(ValueError, match="Row 90 has 5 cells"):
        read_table(save(table_with({1: ROWS[0], 90: "box,1.5,Springfield, IL,\n"})))


def test_a_separator_at_the_end_of_every_row_is_no_cell(save):
    table = read_table(save("x,y\n1.5,a,\n2.5,,\n3.5,b,\n"))
    assert table.fillna("").to_dict("list") == {"x": [1.5, 2.5, 3.5], "y": ["a", "", "b"]}


@pytest.mark.parametrize("separator", " \t,")
def test_the_names_that_r_gives_its_rows_are_a_column(save, add, separator):
    text = '"size"|"y"\n"1"|1.5|NA\n"2"|7|"say \\"a b\\""\n"5"|2.5|"b"\n"9"|4|"b"\n'
    path = save(text.replace("|", separator), "t.txt")
    for name in ("first.txt", "second.txt"):
        open_table(path).write(path := path.with_name(name), add)
    table = read_table(path)
    assert list(table) == ["1", "size", "y", "y_guess", "y_score"]
    assert table.iloc[1].tolist() == [2, 7, 'say "a b"', "r1", 1.5]
    header = "|" * (separator != " ") + '"size"|"y"|y_guess|y_score\n'
    assert path.read_text().startswith(header.replace("|", separator))


def test_quoted_ids_before_a_last_separator_shift_no_column(save):
    with pytest.warns(UserWarning, match="Row 1 has one cell fewer.*row name from R"):
        table = read_table(save('"id","size"\n"1",1.5,\n"2",7.5,\n"3",2.5,\n'))
    assert table.to_dict("list") == {"id": [1, 2, 3], "size": [1.5, 7.5, 2.5]}


def test_one_late_label_tells_row_names_from_a_last_separator(save):
    rows = "".join(f'"{i}",1.5,\n' for i in range(1, 200))
    table = read_table(save(f'"size","y"\n{rows}"200",2.5,"a"\n'))
    assert table.iloc[-1].to_dict() == {"1": 200, "size": 2.5, "y": "a"}


@pytest.mark.parametrize("row", [3, 190])
@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (r'"said \"no\", then left"', 'said "no", then left'),
        (r'"said \"no\" in C:\data"', r'said "no" in C:\data'),
        (r'"a 12\" pipe"', 'a 12" pipe'),
        (r'"pipe 12\""', 'pipe 12"'),
        (r"nuts\, bolts", "nuts, bolts"),
        ('"said \\"no\\" and\nleft \\"us\\" here"', 'said "no" and\nleft "us" here'),
        (r"key a\"b", r"key a\"b"),
        ('"C:\\data\\"', "C:\\data\\"),
        ("C:\\data\\", "C:\\data\\"),
    ],
)
def test_backslashes_are_escapes_where_that_makes_whole_rows(save, add, row, written, cell):
    path = save(table_with({row: f"{written},1.5,south,a\n"}))
    open_table(path).write(out := path.with_name("out.csv"), add)
    assert read_table(out).iloc[row - 2, :5].tolist() == [cell, 1.5, "south", "a", f"r{row - 2}"]
    assert written in out.read_text()


@pytest.mark.parametrize(
    ("written", "cell"),
    [(r"a\,b", "a,b"), (r'"a \"b\", c"', 'a "b", c'), ("C:\\a\\", "C:\\a\\")],
)
def test_the_header_tells_whether_backslashes_on_every_row_are_escapes(save, written, cell):
    table = read_table(save("item,n\n" + "".join(f"{written},{i}.5\n" for i in range(5))))
    assert table.to_dict("list") == {"item": [cell] * 5, "n": [0.5, 1.5, 2.5, 3.5, 4.5]}


def test_a_line_of_too_many_cells_is_refused_by_the_limit_wherever_it_is(save):
    with pytest.raises(ValueError, match=r"30,001 columns.*20,000"):
        read_table(save(table_with({180: "1," * 30_000 + "1\n"})))


@pytest.mark.parametrize("rows", [[9], range(17, 33), range(110, 202)])
def test_empty_fields_after_cells_that_fit_their_columns_are_no_cells(save, add, rows):
    path = save(table_with({3: "box,1.5,south,a\n"} | dict.fromkeys(rows, "box,7.25,south,a,,\n")))
    open_table(path).write(out := path.with_name("out.csv"), add)
    row = rows[0] - 2
    assert read_table(path).iloc[row].tolist() == ["box", 7.25, "south", "a"]
    assert read_table(out).iloc[row, :5].tolist() == ["box", 7.25, "south", "a", f"r{row}"]


def test_a_cell_that_belongs_in_the_column_before_is_refused(save):
    with pytest.raises(ValueError, match="Row 9 has 5 cells"):
        read_table(save(table_with({9: "box,1,500.5,north,\n"})))


@pytest.mark.parametrize(
    "text",
    [table_with({9: "box,1.5,Paris,TX,\n"}), "x,z,y\n" + "5,0,1\n7,1,\n" * 3 + "5,0,\n1,234,1,\n"],
    ids=["a new word", "a value of both columns"],
)
def test_an_empty_field_that_may_hide_a_shift_is_a_doubt(save, text):
    with pytest.warns(UserWarning, match="More cells.*row 9"):
        read_table(save(text))


@pytest.mark.parametrize(("usual", "label"), [('"1,2"', "no"), ("12", "no"), ('"1,2"', "1")])
def test_a_quoted_list_of_numbers_over_several_lines_is_a_cell(save, usual, label):
    rows = f"8,{usual},{label}\n" * 5
    path = save(f'id,readings,y\n{rows}9,"1,2\n3,4,5\n6,7",{label}\n{rows}')
    with pytest.warns(UserWarning, match="join several lines.*row 7"):
        table = read_table(path, text=["readings"])
    assert (len(table), table["readings"][5]) == (11, "1,2\n3,4,5\n6,7")


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (['"b" "red" NA', '"a" "red" "no"', '"a" "blue" "no"'], ["a", "blue", "no"]),
        (['NA "tan" NA', '4.5 "red" "no"', '2.5 "blue" "no"'], [2.5, "blue", "no"]),
        (['1.5 "red, UK" NA', '2.5 "blue, UK" "no"'] * 2, [2.5, "blue, UK", "no"]),
        (['1,5 "red" NA', '2,5 "blue" "no"'] * 2, [2.5, "blue", "no"]),
    ],
)
def test_the_default_output_of_r_whatever_its_cells_hold(save, rows, last):
    lines = "".join(f'"s{i}" {row}\n' for i, row in enumerate(rows))
    table = read_table(save('"x" "c" "y"\n' + lines, "t.txt"))
    assert (list(table), len(table)) == (["1", "x", "c", "y"], len(rows))
    assert table.iloc[-1, 1:].tolist() == last


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("names", ["123", ["Fiat 128", "Volvo", "Saab"]])
def test_row_names_from_r_shift_nothing_where_the_last_column_is_empty(save, separator, names):
    rows = "".join(f'"{name}"|{i}.5|"red"|\n' for i, name in enumerate(names))
    with pytest.warns(UserWarning, match="column 1 has no name"):
        table = read_table(save(f'"size"|"color"|"y"\n{rows}'.replace("|", separator)))
    assert table["size"].tolist() == [0.5, 1.5, 2.5] and table["y"].isna().all()


def test_row_names_without_quotes_before_an_empty_column_are_a_doubt(save):
    with pytest.warns(UserWarning, match="row name from R"):
        read_table(save("size,y\n1,1.5,\n2,7.5,\n3,2.5,\n"))


def test_a_comma_without_quotes_is_named_where_rows_leave_off_a_blank_label(save):
    rows = "1.5,Oslo\n2.5,Rome,no\n" * 3
    with pytest.warns(UserWarning, match=r"end of the one before.*: row 8\.$"):
        read_table(save(f"x,town,y\n{rows}3.5,Paris, TX\n4.5,Oslo, no\n{rows}"))


@pytest.mark.parametrize("row", [3, 190])
@pytest.mark.parametrize("town", ["Paris, TX", "Paris"])
def test_quotes_after_a_space_still_enclose_a_cell(save, row, town):
    table = read_table(save(table_with({row: f'box,1.5, "{town}",a\n'})))
    assert table.iloc[row - 2].tolist() == ["box", 1.5, town, "a"]


@pytest.mark.parametrize(("encoding", "mark"), [("utf-8", ""), ("utf-16-le", "\ufeff")])
def test_half_an_emoji_is_read_and_goes_back_as_it_was(save, add, encoding, mark):
    path = save(f"{mark}n,text\n1,é so sad \ud83d\n2,fine\n".encode(encoding, "surrogatepass"))
    assert read_table(path)["text"].tolist() == ["é so sad \ufffd", "fine"]
    written = open_table(path).write(None, add).path.read_bytes()
    assert "sad \ud83d,r0".encode(encoding, "surrogatepass") in written


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("rows", [[2], [15, 30, 31], [39], range(1, 40, 4), range(24)])
def test_punctuation_in_a_single_column_of_text_is_no_separator(tmp_path, separator, rows):
    texts = [f"The parcel was late{' again' * (i % 5)} by {i} days" for i in range(40)]
    for row in rows:
        texts[row] = f"I waited for {row} days; it never came, so I left | no thanks to you"
    pd.DataFrame({"text": texts}).to_csv(path := tmp_path / "in.csv", sep=separator, index=False)
    assert read_table(path).to_dict("list") == {"text": texts}
