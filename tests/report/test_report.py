from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "<img src=x.png onerror=document.title='ran'>$x^$"
PHONE = {"width": 360, "height": 700}
LAPTOP = {"width": 1200, "height": 800}
# Of some elements, the text of those that are cut short or take more than one line.
BROKEN = """elements => elements.filter(element => {
    const range = document.createRange();
    range.selectNodeContents(element.lastChild);
    const cut = element.scrollWidth > element.clientWidth + 1;
    return cut || element.scrollHeight > element.clientHeight + 1 || range.getClientRects()[1];
}).map(element => element.textContent)"""


@pytest.fixture
def view(browser):
    """Opens report.html on a phone, and checks what must hold of every report."""

    def view():
        page, troubles = browser.new_page(viewport=PHONE, offline=True), []
        address = Path("report.html").resolve().as_uri()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("request", lambda request: troubles.append(request.url))
        page.goto(address)
        assert [text for text in troubles if not text.startswith("data:")] == [address]
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    return view


def sections(page):
    return set(page.evaluate("[...document.querySelectorAll('section[id]')].map(s => s.id)"))


def test_the_report_shows_the_run_and_the_cells_as_text(label, scattered, view):
    scattered["kind"] = scattered["kind"].map({"apple": SCRIPT, "pear": "梨" + "x" * 80})
    table = scattered.rename(columns={"length": IMAGE}).replace("north", SCRIPT)
    summary, _ = label(table, "--report", "report.html")
    page = view()
    shown = {"estimate", "map", "confusion", "curve", "spread", "columns", "classes", "rows"}
    assert sections(page) == {*shown, "costs", "methods"}
    assert page.title() == "kind in in.csv"
    assert page.locator("script").count() == 0
    assert SCRIPT in page.inner_text("#classes")
    assert page.locator("#columns th").first.inner_text() == IMAGE
    assert summary["verdict"][0] in page.inner_text("#estimate")
    assert sum(map(int, page.locator("#confusion td").all_inner_texts())) == 32
    listed = page.locator("#rows td:first-child").all_inner_texts()
    assert list(map(int, listed[:10])) == summary["label_next"]


def test_twenty_classes_can_all_be_read_and_told_apart(label, view):
    names = [f"card_payment_problem_{letter}" for letter in "abcdefghijklmnopqrst"]
    codes, rng = np.arange(240) % 20, np.random.default_rng(0)
    centers = 10 * rng.normal(size=(20, 4))
    centers[19] = centers[18]
    table = pd.DataFrame(centers[codes] + rng.normal(size=(240, 4)), columns=list("wxyz"))
    kind = pd.Series(np.array(names)[codes])[np.arange(240) // 20 % 6 != 2]
    label(table.assign(kind=kind), "--report", "report.html")
    page = view()
    page.set_viewport_size(LAPTOP)
    assert page.locator("#confusion .scroll").evaluate("e => e.scrollWidth <= e.clientWidth")
    headings = page.locator("#confusion th > span")
    assert headings.all_inner_texts() == names * 2
    assert headings.evaluate_all(BROKEN) == []
    marks = page.locator("#map .dot").evaluate_all("dots => dots.map(dot => dot.outerHTML)")
    assert len(set(marks)) == len(marks) == 20
    assert set(page.locator("#confusion li:first-child b").all_inner_texts()) == set(names[18:])


def test_a_class_name_is_not_broken_to_make_room_for_its_count(label, view):
    length = np.random.default_rng(0).normal(size=4000).round(3)
    kind = pd.Series(np.where(length > 0, "positive", "negative"))[::66]
    label(pd.DataFrame({"length": length}).assign(kind=kind), "--report", "report.html")
    page = view()
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        assert page.locator("#classes tbody th").evaluate_all(BROKEN) == []


def test_a_numeric_target_has_its_own_plots(label, whole, view):
    table = whole.assign(length=whole["length"][::5])
    label(table, "--report", "report.html", target="length", start="least_squares")
    assert {"held-out", "curve", "spread"} <= sections(view())


def test_a_report_without_an_estimate_claims_none(label, view, fruit):
    label(fruit[["length", "kind"]][28:32], "--report", "report.html")
    page = view()
    assert "No estimate" in page.inner_text("#estimate")
    assert not {"confusion", "curve"} & sections(page)
