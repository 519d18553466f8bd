"""HTML is read as a browser shows it, and any other text as it is."""

import pandas as pd
import pyarrow as pa
import pytest

from headstart.encoding import Column
from headstart.encoding.columns import infer_columns
from headstart.encoding.markup import holds_html, visible_cells, visible_text

TEXTS = [f"the parcel was late by {i} days" for i in range(30)]
PAGES = [f"<style>p {{top: {i}px}}</style><p>{text}</p>" for i, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (
            "<p>Fish &amp; <b>chi</b>ps</p><p>&nbsp;</p><p>cost\n&#8364;5</p>",
            "Fish & chips\ncost €5",
        ),
        ("one<br>two<BR/>a < b", "one\ntwo\na < b"),
        ("<html><title>t</title><script>f('</p>')</script><style>p {}</style>Hi<!-- x -->", "Hi"),
        ('<div style="display:none">teaser<style></style></div><div>Hi</div>', "Hi"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("I&#39;m &lt;b&gt; <ann@example.com>", "I'm <b> <ann@example.com>"),
        ("<p></p>", ""),
    ],
)
def test_the_visible_text(cell, shown):
    assert visible_text(cell) == shown


@pytest.mark.parametrize(
    "cell",
    [
        *("a < b", "a <b and c> d", "<script>", "<script>alert(1)</script>", "use a <div>\n  here"),
        *("<img src=x>", "R&D; see ?a=1&copy=2", "&notes;", "<3", "List<String>"),
    ],
)
def test_text_that_is_no_html_stays(cell):
    assert visible_text(cell) == cell


def test_only_a_column_with_markup_is_shown_without_it():
    assert visible_cells(pa.array(PAGES)).to_pylist() == TEXTS
    mostly_plain = [*TEXTS, "<b>x</b>"]
    assert visible_cells(pa.array(mostly_plain)).to_pylist() == mostly_plain


def test_a_column_remembers_that_it_holds_html():
    table = pd.DataFrame({"page": PAGES, "plain": TEXTS})
    page, plain = infer_columns(table, {}, find_text=True)
    assert (page.kind, page.html, plain.html) == ("text", True, False)
    assert page.read(table["page"]).tolist() == plain.read(table["plain"]).tolist() == TEXTS
    assert page.encode(table["page"]).tolist() == plain.encode(table["plain"]).tolist()
    earlier = Column.from_json({"name": "page", "kind": "text", "categories": []})
    assert earlier.read(table["page"]).tolist() == PAGES


def test_many_entities_make_a_column_html_and_a_stray_one_does_not():
    plain = ["The parcel came two days late and the box was wet"] * 18
    assert not holds_html([*plain, "Fish &amp; chips", "Salt &amp; pepper"])
    assert holds_html([*plain, *["I&#39;m sure it&#39;s &quot;lost&quot;"] * 6])
