"""What a dependency's lowest version must do, where no other test depends on it."""

import re
import tomllib
from importlib.metadata import requires
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from packaging.requirements import Requirement

from headstart import read_table


def test_calamine_decodes_escapes_and_knows_excel_s_newer_errors(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for row in [["note", "amount"], ["one_x000D_two", 1], ["three", "#N/A"], ["four", 3]]:
        book.active.append(row)
    book.save(written := BytesIO())
    with ZipFile(written) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#N/A", b"#SPILL!"))
    with pytest.warns(UserWarning, match="B3"):
        table = read_table(path)
    assert table.loc[0, "note"].split() == ["one", "two"]
    assert table["amount"].isna().tolist() == [False, True, False]


def test_the_lowest_pytorch_is_one_that_transformers_will_use():
    """It asks for its PyTorch only in an extra, so pip would let an older one stay."""
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8")
    own = next(x for x in tomllib.loads(text)["project"]["dependencies"] if x.startswith("torch"))
    [lowest] = [x.version for x in Requirement(own).specifier if x.operator == ">="]
    wanted = [x for x in map(Requirement, requires("transformers")) if x.name == "torch"]
    assert wanted and all(lowest in x.specifier for x in wanted)


def test_no_group_is_repeated_possessively():
    """Python before 3.11.5, such as Debian 12's, can match (?:...)*+ wrongly. (?>...) is safe."""
    sources = list((Path(__file__).parents[1] / "src").rglob("*.py"))
    assert sources and not [x for x in sources if re.search(r"\)[*+?]\+", x.read_text("utf-8"))]
