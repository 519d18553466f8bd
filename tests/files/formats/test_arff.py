"""ARFF is read as Weka reads it."""

import pandas as pd
import pytest

from headstart import read_table
from headstart.files import open_table

HEADER = "@relation r\n@attribute size real % in cm\n@attribute y {a, '5% b'}\n@data\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,a % checked, twice\n2,'5% b'%it's odd\n",
        "1.5\ta\n2\t'5% b'\n",
        "1.5 a\n  2 , '5\\% b'\n",
        "1.5,a,{3}\n2,'5% b', {0.5} % weighted\n",
    ],
    ids=["comments", "tabs", "spaces", "weights"],
)
def test_values_are_found_and_added_before_any_weight_or_comment(save, add, rows):
    path = save(HEADER + rows, "t.arff")
    for name in ("first.arff", "second.arff"):
        open_table(path).write(path := path.with_name(name), add)
    assert read_table(path).to_numpy().tolist() == [[1.5, "a", "r0", 0.5], [2, "5% b", "r1", 1.5]]
    written = path.read_text().partition("@data\n")[2]
    assert written.replace(",r0,0.5", "").replace(",r1,1.5", "") == rows


@pytest.mark.parametrize(
    ("spelling", "cell"),
    [
        ("dd/MM/yyyy HH:mm", "03/04/2024 18:00"),
        ("MM/dd/yy h:mm a", "04/03/24 6:00 PM"),
        ("yyyy-MM-dd'T'HH:mm:ss", "2024-04-03T18:00:00"),
        ("EEE, d MMM yyyy HH:mm:ss.SSS Z", "Wed, 3 Apr 2024 20:00:00.000 +0200"),
    ],
)
def test_a_declared_date_format_is_followed(save, spelling, cell):
    text = f'@relation r\n@attribute at date "{spelling}"\n@data\n"{cell}"\n?\n'
    assert read_table(save(text, "t.arff"))["at"].tolist() == [
        pd.Timestamp("2024-04-03 18"),
        pd.NaT,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1.5,'a\n", "quote in row 5"),
        (HEADER + "1.5,a,b\n", "Row 5 has 3 values for 2"),
        (HEADER + "1.5,\n", r"Row 5 has 1 values for 2.*\? for a missing"),
        (HEADER + "1.5,a b\n", "Row 5 has 3 values for 2.*quotes"),
        ("@relation r\n@attribute at date yyyy-MM\n@data\n2024-01\nsoon\n", "'at'.*'yyyy-MM'"),
        ("@relation r\n@attribute at date ww\n@data\n3\n", "'ww'"),
        ("@relation r\n@attribute at date yy-MM-dd\n@data\n24-01-31\n", "'yy-MM-dd'"),
        ("@relation r\n@attribute at date yyyy-dd-MM\n@data\n2024-02-01\n", "'yyyy-dd-MM'"),
    ],
)
def test_a_bad_row_is_named(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text, "t.arff"))
