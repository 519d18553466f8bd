"""Text as the characters that n-grams and the rules' ``contains`` compare."""

import unicodedata
from enum import IntEnum
from functools import cache

# Scripts that put no spaces between words, by the first word of their characters' Unicode names.
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


class CharacterClass(IntEnum):
    """``LETTER`` is whatever words are made of, digits too. ``SIGN`` is punctuation or an emoji."""

    SPACE, LETTER, UNSPACED, SIGN = range(4)


@cache
def character_class(character: str) -> CharacterClass:
    if character == " ":
        return CharacterClass.SPACE
    if unicodedata.category(character)[0] not in "LMN":
        return CharacterClass.SIGN
    unspaced = unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)
    return CharacterClass.UNSPACED if unspaced else CharacterClass.LETTER


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        narrow = unicodedata.normalize("NFKC", character := chr(code))
        folded = (narrow if len(narrow) == 1 else character).casefold()
        self[code] = " " if character.isspace() or not code else folded
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Without letter case and width, and with a blank for any space. Each character is folded by
    itself, to at most three, so that ONNX can do the same with a table.
    """
    return text.translate(_FOLDING)


def normalize(text: str) -> str:
    """With composed accents, whichever way the system that saved it wrote them."""
    return unicodedata.normalize("NFC", text)
