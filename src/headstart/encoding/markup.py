"""The text that a browser would show for cells that hold HTML, such as exported mail."""

import html
import re
from collections.abc import Sequence

import pyarrow as pa
from selectolax.lexbor import LexborHTMLParser

# Cells that are enough to judge a column by.
SAMPLE = 1000
# A column holds HTML if cells with tags have this share of its characters, or entities take up this
# one. A stray "&amp;" harms no model, and is not worth a further input in an ONNX file.
MARKED_SHARE, ENTITY_SHARE = 0.05, 0.01

_BLOCKS = (
    "address|article|aside|blockquote|dd|div|dl|dt|figcaption|footer|form|h1|h2|h3|h4|h5|h6|header"
    "|li|main|nav|ol|p|pre|section|table|tr|ul"
)
_OTHERS = "a|b|body|center|code|em|font|head|html|i|s|small|span|strong|style|sub|sup|td|th|u"
# An opening tag alone is no sign: it may be talk about a tag, an address, or "a <b and c> d".
_MARKUP = re.compile(
    rf"</(?:{_BLOCKS}|{_OTHERS})\s*>|<[bh]r(?:\s[^<>]{{0,200}}|/)?>|<!doctype html|<html[\s>]",
    re.IGNORECASE,
)
# Without its semicolon, "&copy" is more often part of a URL.
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_UNSEEN = (
    "head, script, style, template, title, [hidden], "
    '[style*="display:none"], [style*="display: none"]'
)


def visible_text(cell: str) -> str:
    """The cell without tags, scripts and styles, with a line for each paragraph and with its
    entities as characters. A cell that is no HTML stays as it is.
    """
    if not _MARKUP.search(cell):
        return _ENTITY.sub(_character, cell)
    page = LexborHTMLParser(" ".join(cell.split()))
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    for selector, gap in ((f"br|hr|{_BLOCKS}", "\n"), ("td|th", " ")):
        for node in page.css(selector.replace("|", ",")):
            node.insert_before(gap)
            node.insert_after(gap)
    lines = (" ".join(line.split()) for line in page.text().split("\n"))
    return "\n".join(filter(None, lines))


def holds_html(cells: Sequence[str]) -> bool:
    """Whether the filled cells of a column have enough markup to be read without it."""
    sample = cells[:: 1 + len(cells) // SAMPLE]
    size, marked = sum(map(len, sample)), sum(len(x) for x in sample if _MARKUP.search(x))
    hidden = sum(len(cell) - len(_ENTITY.sub(_character, cell)) for cell in sample)
    return marked > MARKED_SHARE * size or hidden > ENTITY_SHARE * size


def visible_cells(cells: pa.Array) -> pa.Array:
    """A column of text without nulls, as it is to be shown."""
    spaced = cells.take(list(range(0, len(cells), 1 + len(cells) // SAMPLE)))
    if not holds_html(spaced.to_pylist()):
        return cells
    return pa.array(map(visible_text, cells.to_pylist()), cells.type)


def _character(entity: re.Match[str]) -> str:
    """`html.unescape` would also read the start of an unknown name, as in ``&notes;``."""
    text = html.unescape(entity[0])
    return text if len(text) <= 2 else entity[0]
