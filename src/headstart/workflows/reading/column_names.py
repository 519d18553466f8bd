"""Columns by the names that the user types."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from headstart.errors import InputError
from headstart.files.source import listing

# How alike two names are, from 0 to 1, when one is more likely a misspelling than a new name.
MISSPELLED = 0.7

# Characters that draw nothing, although Unicode counts them as marks, letters or signs.
_SELECTORS = re.compile("[\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_FILLERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
# These tell the flag of Scotland from that of Wales.
_FLAG_TAGS = frozenset(map(chr, range(0xE0020, 0xE0080)))


def folded(text: str) -> str:
    """The text without what differs between two typings of it: case, spacing, letter width, the
    way in which accents are stored, and invisible marks.
    """
    seen = text if text.isascii() and text.isprintable() else "".join(filter(_is_seen, text))
    return " ".join(unicodedata.normalize("NFKC", seen).casefold().split())


def without_outer_marks(text: str) -> str:
    """Those inside a text stay, since they shape its letters and emoji."""
    unseen = "".join(x for x in text if not _is_seen(x) and not _SELECTORS.match(x))
    return text.strip(unseen + " ") if folded(text) else ""


def _is_seen(character: str) -> bool:
    if unicodedata.category(character) in ("Cc", "Cf"):
        return character.isspace() or character in _FLAG_TAGS
    return not (_SELECTORS.match(character) or character in _FILLERS)


def same_name(name: str, columns: Sequence[str]) -> str | None:
    """The column of this name, or else the only one that is the same when `folded`."""
    if name in columns:
        return name
    alike = [column for column in columns if folded(column) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def nearest_names(name: str, columns: Sequence[str], cutoff: float = MISSPELLED) -> list[str]:
    known = {folded(column): column for column in columns}
    return [known[match] for match in get_close_matches(folded(name), known, cutoff=cutoff)]


def quoted(names: Sequence[object]) -> str:
    """The first few names, for a message."""
    return listing([repr(name) for name in names], len(names))


def find_column(option: str, name: str, columns: Sequence[str]) -> str:
    """The column that `option` names, or an error with the nearest names."""
    if column := same_name(name, columns):
        return column
    near = nearest_names(name, columns) or nearest_names(name, columns, cutoff=0.5)
    hint = f"Did you mean {' or '.join(map(repr, near))}?" if near else f"It has {quoted(columns)}."
    raise InputError(f"{option} {name!r} is not a column of the file. {hint}")


def find_columns(option: str, names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Each of `names` is one column, or several with commas between them."""
    parts = (part for name in names for part in ([name] if name in columns else name.split(",")))
    return [find_column(option, part, columns) for part in parts]
