import doctest
import re
from inspect import signature
from pathlib import Path
from typing import get_args

import pytest

import headstart
from headstart.starts.registry import STARTS
from tests.texts import ticket_table

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [x for x in PAGES if examples(x) and x.parent.name != "guide"], ids=name_of
)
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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_to_a_file_and_its_heading(page):
    def resolves(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [x for x in LINK.findall(page.read_text("utf-8")) if not resolves(*x)] == []


def test_every_page_and_picture_is_linked():
    links = ((page, x) for page in PAGES for x, _ in LINK.findall(page.read_text("utf-8")))
    linked = {(page.parent / path).resolve() for page, path in links}
    assert {x.resolve() for x in (ROOT / "docs").rglob("*.*")} <= linked


def test_the_pages_that_the_code_names_exist():
    sources = [*(ROOT / "src").rglob("*.py"), *(ROOT / "benchmarks").glob("**/page.py")]
    named = {
        x for path in sources for x in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))
    }
    assert named and [x for x in named if not (ROOT / x).exists()] == []


def test_the_goal_and_the_guesses_that_the_architecture_adds_work(no_pretraining):
    added = {}
    for example in examples(ROOT / "docs" / "architecture.md"):
        exec(example, added)
    table = ticket_table(60)
    truth = table.pop("topic")
    session = headstart.Session(table, classes=["billing", "login"], text_encoder="ngrams")
    setup = added["by_keyword"](session._job.setup, table["message"], "invoice", "billing")
    assert ((setup.guesses.codes == 0) == (truth == "billing")).all()
    while (step := added["Examples"](each=3).step(session._job, 4)).action != "stop":
        session.label(step.rows, truth[step.rows])
    assert session.labels["label"].value_counts().min() >= 3 and len(session.labels) < 30


def test_the_interface_page_names_everything_public():
    page = "".join(
        (ROOT / f"docs/reference/{x}.md").read_text("utf-8") for x in ("python", "session")
    )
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
