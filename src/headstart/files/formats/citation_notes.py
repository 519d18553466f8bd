"""A cell as a note in a citation record: ``headstart: decision = include``.

Reference managers join notes and turn them into HTML. So whatever would not survive that is
percent-encoded, as in a URL, and a note is found wherever it stands in its line.
"""

import html
import re
from urllib.parse import unquote

PREFIX = "headstart:"

_TEXT = rf"(?:(?!{PREFIX})[^<\r\n])"
_NOTE = re.compile(rf"(<p>)?{PREFIX}(?P<name>(?:(?!=){_TEXT})+)=(?P<cell>{_TEXT}*)(?(1)(?:</p>)?)")
_FRAGILE = re.compile(
    r"[<\x00-\x1f\x7f-\x9f]|%(?=[0-9a-fA-F]{2})|[^\S ]|(?<= ) |^ |[ ;]\Z" rf"|(?<={PREFIX[:-1]}):"
)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>")


def as_note(name: str, cell: str, encoding: str) -> str:
    name = _escaped(name, encoding).replace("=", "%3D")
    return f"{PREFIX} {name} = {_escaped(cell, encoding)}".rstrip()


def noted_cells(line: str) -> list[tuple[str, str]]:
    """The column and the cell of each note in a line."""
    return [(_unescaped(note["name"]), _unescaped(note["cell"])) for note in _NOTE.finditer(line)]


def without_notes(line: str) -> str:
    return _NOTE.sub("", line) if PREFIX in line else line


def is_blank(text: str) -> bool:
    """Whether there is nothing to see in it."""
    return not _MARKUP.sub("", text).strip()


def _escaped(text: str, encoding: str) -> str:
    text = _FRAGILE.sub(lambda found: _percent(found[0]), text)
    if html.unescape(text) != text:
        text = text.replace("&", _percent("&"))
    if text.isascii():
        return text
    return "".join(
        letter if letter.encode(encoding, "ignore") else _percent(letter) for letter in text
    )


def _percent(letter: str) -> str:
    return "".join(f"%{byte:02X}" for byte in letter.encode())


def _unescaped(text: str) -> str:
    """A semicolon at the end is one that joins two notes."""
    return unquote(html.unescape(text).strip().removesuffix(";").strip())
