"""What differs between two typings of one name."""

import re
import unicodedata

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
