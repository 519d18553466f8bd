"""Whatever the two formats, every original cell comes back with its value or a warning names it."""

import csv
import datetime as dt
import io
import json
import re
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from python_calamine import CalamineWorkbook

from headstart.files import open_table

AWKWARD = [
    *("1.10", "1.1", "2E2", "+4930123", "007", "-0", "1e999", "1,234.50", "$5", "5%", "12:30"),
    *("NA", "null", "?", "true", "TRUE", "2024-01-31", "1850-06-01", "03/04/2024", "1e-400"),
    *("12345678901234567", "12345678901234568", "0.1234567890123456789", "9" * 30, "inf"),
    *("=1+1", "#REF!", " padded ", "two\nlines", "a\r\nb", '"', "a,b;c\t", "é猫", "\uffff"),
    *(
        " ",
        "\t\n",
        "_x0041_",
        "bell\x07",
        "x" * 33_000,
        "2024-01-31 10:00:00.000001",
        "2024-01-31T10:00+02:00",
    ),
]
TEXT = [
    st.sampled_from(AWKWARD),
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0'"), max_size=6),
    st.from_regex(r"[-+]?[0-9]{1,20}(\.[0-9]{1,20})?([eE][0-9])?", fullmatch=True),
    st.integers(-999, 999).map(str) | st.sampled_from(["NA", "<5"]),
    st.floats().map(repr),
    st.floats(-99, 99).map("{:.2f}".format),
    st.dates().map(str),
]
FINITE = st.floats(allow_nan=False, allow_infinity=False)
NUMBERS = [st.integers(-(2**63), 2**63 - 1), FINITE, st.booleans()]
SHEET_VALUES = [
    st.integers(-(10**14), 10**14),
    st.integers(-(10**9), 10**9).map(lambda n: n / 1000),
    st.booleans(),
    st.dates(dt.date(1901, 1, 1)),
    st.times().map(lambda time: time.replace(microsecond=0, fold=0)),
    st.integers(86_400, 10**7).map(lambda n: dt.timedelta(seconds=n)),
    st.sampled_from([cell for cell in AWKWARD if cell.isprintable() and len(cell) < 99]).filter(
        lambda cell: cell.strip() and cell[0] not in "=#_"
    ),
]
STORED = [
    st.decimals(-(10**18), 10**18, places=2),
    st.decimals(-99, 99, places=2),
    st.decimals(0, 10**25, places=0),
    st.dates(),
    st.datetimes(),
    st.datetimes(dt.datetime(1970, 1, 2), dt.datetime(2200, 1, 1), timezones=st.just(dt.UTC)),
    st.times(),
    st.timedeltas(dt.timedelta(days=-99), dt.timedelta(days=99)),
    st.floats(allow_nan=False),
    st.binary(min_size=1, max_size=3),
    st.lists(st.floats(allow_nan=False), min_size=1, max_size=2),
]
CELLS = {
    ".csv": TEXT,
    ".tsv": TEXT,
    ".arff": TEXT,
    ".jsonl": [*TEXT, *NUMBERS, st.one_of(*TEXT[:2], *NUMBERS), st.integers(), STORED[0]],
    ".xlsx": [*SHEET_VALUES, st.one_of(SHEET_VALUES), SHEET_VALUES[0] | st.just("NA")],
    ".parquet": TEXT + NUMBERS + STORED,
}
OUTPUTS = [".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"]
# As many as a warning names, so that each can be looked for.
ROWS = 5


def save(table, path):
    """Returns the number of the first row of data."""
    rows = list(zip(*table.values(), strict=True))
    if path.suffix == ".parquet":
        pq.write_table(pa.table(table), path)
        return 1
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in [list(table), *rows]:
            book.active.append(row)
        book.save(path)
        return 2
    if path.suffix == ".jsonl":
        spelled = [[str(v) if type(v) is Decimal else json.dumps(v) for v in row] for row in rows]
        members = (map('"{}": {}'.format, table, row) for row in spelled)
        path.write_text("".join("{" + ", ".join(row) + "}\n" for row in members))
        return 1
    text = io.StringIO()
    if path.suffix == ".arff":
        text.writelines(["@relation r\n", *(f"@attribute {n} real\n" for n in table), "@data\n"])
        escapes = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r"})
        quoted = [["?" if v is None else f"'{v.translate(escapes)}'" for v in row] for row in rows]
        text.writelines(",".join(row) + "\n" for row in quoted)
    else:
        csv.writer(text, "excel-tab" if path.suffix == ".tsv" else "excel").writerows(
            [table, *rows]
        )
    path.write_bytes(text.getvalue().encode())
    return len(table) + 3 if path.suffix == ".arff" else 2


def load(path):
    """Without headstart, so that a mistake in reading cannot hide one in writing."""
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        options = {"parse_float": Decimal, "parse_constant": pytest.fail}
        return [json.loads(line, **options) for line in path.read_bytes().splitlines()]
    if path.suffix == ".xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        names, *rows = sheet.to_python()
        rows = [[c.replace("_xFFFF_", "\uffff") if type(c) is str else c for c in r] for r in rows]
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            names, *rows = csv.reader(file, "excel-tab" if path.suffix == ".tsv" else "excel")
        rows = [[re.sub(r"^'(?=\s*[=+@-])", "", cell) for cell in row] for row in rows]
    return [dict(zip(names, row, strict=True)) for row in rows]


def spells(text, value):
    """Whether the text is a way in which a program writes this value."""
    match value:
        case bool():
            return text.lower() == str(value).lower()
        case int() | float() | Decimal():
            plain = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?|-?inf", text)
            padded = re.fullmatch(r".*\.\d+0", text) and not isinstance(value, Decimal)
            exact = {Decimal(str(value)), *[Decimal(f"{value:.17g}")] * (type(value) is float)}
            printed = plain and Decimal(f"{float(text):.17g}") == value  # from the same float
            return bool(plain) and not padded and (Decimal(text) in exact or printed)
        case dt.date():
            return moment(dt.datetime.fromisoformat(text)) == moment(value)
        case dt.time():
            return dt.time.fromisoformat(text) == value
        case dt.timedelta():
            hours, minutes, seconds = map(float, text.lstrip("-").split(":"))
            length = dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)
            return value == (-length if text[0] == "-" else length)
        case bytes():
            return text.encode() == value
    return json.loads(text) == value


def moment(value):
    return value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())


def same(one, other):
    if other in (None, "") and isinstance(one, str) and one.isspace():
        return True  # among numbers or dates, white space is how a blank is padded
    if one in (None, "") or other in (None, ""):
        return one in (None, "") and other in (None, "")
    if isinstance(one, str) != isinstance(other, str):
        text, value = (one, other) if isinstance(one, str) else (other, one)
        if isinstance(value, Decimal) and text is one:
            value = float(value)
        try:
            return spells(text, value)
        except ValueError:
            return False
    if isinstance(one, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, dt.date) and isinstance(other, dt.date):
        return moment(one) == moment(other)
    if isinstance(one, dt.time) and isinstance(other, dt.timedelta):
        return one == (dt.datetime.min + other).time()
    if isinstance(one, dt.timedelta) and isinstance(other, dt.time):
        return same(other, one)
    if isinstance(one, float | Decimal) or isinstance(other, float | Decimal):
        return Decimal(str(one)) == Decimal(str(other))
    return one == other


@pytest.mark.parametrize(
    ("source", "target"), [(source, target) for source in CELLS for target in OUTPUTS]
)
@settings(max_examples=5, phases=[Phase.generate])
@given(data=st.data())
def test_every_cell_keeps_its_value_or_is_named(tmp_path_factory, source, target, data):
    folder = tmp_path_factory.mktemp("fidelity")
    # Two plain columns leave no doubt about the header and the decimal mark.
    table = {"n": [f"{i}.5" for i in range(ROWS)], "m": [str(7 * i * i) for i in range(ROWS)]}
    for number, cells in enumerate(CELLS[source]):
        column = st.lists(cells | st.none(), min_size=ROWS, max_size=ROWS)
        table[f"c{number}"] = data.draw(column)
    first = save(table, path := folder / f"in{source}")
    written = open_table(path, header=True, decimal=".").write(
        out := folder / f"out{target}", lambda rows: pd.DataFrame({"added": rows.index}, rows.index)
    )
    rows = load(out)
    assert [int(row["added"]) for row in rows] == list(range(ROWS))
    for name, column in table.items():
        for row, cell in enumerate(column):
            named = rf"in '{name}', ((?!; in 'c).)*\(row {first + row}\)"
            warned = any(n.warn and re.search(named, n.text) for n in written.notices)
            assert warned or same(cell, rows[row][name]), (name, row, rows[row][name])
