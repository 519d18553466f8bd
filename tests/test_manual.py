import doctest
import re
from inspect import signature
from pathlib import Path
from typing import get_args

import pytest

import headstart
from headstart.starts.registry import STARTS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), namespace)


@pytest.mark.parametrize(
    "name", ["HeadstartClassifier", "HeadstartRegressor", "Embedder", "Session"]
)
def test_the_docstrings_give_what_they_show(name):
    estimator = getattr(headstart, name)
    [example] = [
        test for test in doctest.DocTestFinder().find(estimator, globs={name: estimator})
        if test.examples
    ]  # fmt: skip
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_interface_page_names_everything_public():
    page = (ROOT / "docs" / "interface.md").read_text("utf-8")
    takers = [
        headstart.HeadstartClassifier,
        headstart.Session,
        headstart.read_table,
        *STARTS.values(),
    ]
    names = [*headstart.__all__, *headstart.starts.__all__, *headstart.init.__all__]
    names += [name for name in vars(headstart.Session) if not name.startswith("_")]
    names += [kind.__name__ for kind in get_args(headstart.findings.Finding)]
    names += [option for taker in takers for option in signature(taker).parameters]
    assert [name for name in names if not re.search(rf"\b{name}\b", page)] == []
