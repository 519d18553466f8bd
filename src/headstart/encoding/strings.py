"""What a column of strings holds: text, categories, IDs, people's names or paths of pictures."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from headstart.encoding.characters import CharacterClass, character_class
from headstart.encoding.markup import holds_html, visible_text
from headstart.encoding.people import are_people

Role = Literal["text", "category", "name", "identifier", "picture"]

# Distinct strings, and characters of each, that are enough to judge by.
SAMPLE, SAMPLE_CHARACTERS = 1000, 300
# The distinct strings of prose average so many words, and those of merchants or job titles so many.
PROSE_WORDS, PHRASE_WORDS = 4.0, 1.8
# With fewer distinct strings even sentences are categories, unless most rows have their own.
FEW_STRINGS = 20
# So many categories no longer each get a feature, so phrases are better read by their words.
MANY_STRINGS = 64
# A smaller table has as many phrases for its size once they are this share of its rows.
DISTINCT_SHARE = 0.2
# In a script without spaces, a word has about so many characters.
WORD_CHARACTERS = 1.6
# A person's name has at most so many words, with titles.
NAME_WORDS = 5.0
# Strings that differ in their numbers are worth reading if their words make so many phrases.
FEW_PHRASES = 5
# Lists of ticked options are read by their items once they come in so many combinations.
MANY_COMBINATIONS = 50
# Dates are written with no more different words than this: months, days and a few others.
DATE_WORDS = 30

_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")
_LETTERS = re.compile(r"[^\W\d_]+")
_EMOJI = re.compile("[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
# An e-mail address after any name, a URL, or a file's path.
_ADDRESS = re.compile(r"[^@]{0,40}<\S+@\S+>|\S+@\S+|(\w+://|www\.)\S+|([A-Za-z]:\\|[/\\]).*\.\w+")
_PICTURE = re.compile(r"\.(avif|bmp|gif|hei[cf]|hif|jpe?g|png|tiff?|webp)\s*$", re.IGNORECASE)


def string_role(name: object, strings: pd.Series) -> Role:
    """``strings`` are the filled cells of the column of this ``name``."""
    if holds_html(spaced := strings.iloc[:: 1 + len(strings) // SAMPLE].tolist()):
        strings = pd.Series(map(visible_text, spaced), dtype=object)
    distinct = pd.unique(strings)
    sample = [text[:SAMPLE_CHARACTERS] for text in distinct[:: 1 + len(distinct) // SAMPLE]]
    mostly_distinct = len(distinct) > len(strings) / 2
    otherwise: Role = (
        "identifier" if mostly_distinct and len(strings) >= FEW_STRINGS else "category"
    )
    if len(distinct) < FEW_STRINGS and not (mostly_distinct and len(distinct) > 2):
        return otherwise
    if np.mean([bool(_PICTURE.search(text)) for text in sample]) > 0.8:
        return "picture"
    if np.mean([bool(_EMOJI.search(text)) for text in sample]) > 0.5 or _are_choices(sample):
        return "text"
    words, phrases = float(np.mean([word_count(text) for text in sample])), _count_phrases(sample)
    if words < 1 or _are_codes(sample) or _are_dates(sample):
        return otherwise
    if PHRASE_WORDS <= words < NAME_WORDS and are_people(name_words(name), sample):
        return "name" if otherwise == "identifier" else otherwise
    if words >= PROSE_WORDS:
        return "text"
    # Payees with a reference number each would be lost as a category.
    if otherwise == "identifier" and FEW_PHRASES <= phrases < len(sample) / 2:
        return "text"
    enough = min(MANY_STRINGS, max(FEW_STRINGS, DISTINCT_SHARE * len(strings)))
    return "text" if words >= PHRASE_WORDS and phrases >= enough else otherwise


def has_words(strings: pd.Series) -> bool:
    """Whether most have a word of their own, as in a list of products or of towns."""
    sample = [text[:SAMPLE_CHARACTERS] for text in pd.unique(strings)[:SAMPLE]]
    return _count_phrases([text for text in sample if word_count(text)]) > len(sample) / 2


def word_count(text: str) -> float:
    """Codes such as ``A17`` and numbers are no words."""
    if text.isascii():
        return len(_WORD.findall(text))
    classes = [character_class(character) for character in text]
    # Vowel signs are parts of words, but no letters to a regular expression.
    spaced = "".join(
        "a" if kind == CharacterClass.LETTER and not character.isdigit() else character
        for character, kind in zip(text, classes, strict=True)
        if kind != CharacterClass.UNSPACED
    )
    return len(_WORD.findall(spaced)) + classes.count(CharacterClass.UNSPACED) / WORD_CHARACTERS


def name_words(name: object) -> list[str]:
    """``MouseID`` and ``mouse_id`` are both ``mouse``, ``id``."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())


def _count_phrases(texts: list[str]) -> int:
    """``Order no 17`` and ``Order no 18`` are one phrase."""
    return len({" ".join(_LETTERS.findall(text)) for text in texts})


def _are_codes(texts: list[str]) -> bool:
    """Addresses, and strings such as ``INC-EU-WEB-17`` that have no space where one could be."""
    joined = [text.isascii() and " " not in text.strip() for text in texts]
    return bool(
        np.mean(joined) > 0.8 or np.mean([bool(_ADDRESS.fullmatch(x)) for x in texts]) > 0.5
    )


def _are_choices(texts: list[str]) -> bool:
    """Lists of a few options in many combinations, such as ``2,9`` and ``Phone;Mail``."""
    lists = [re.split("[,;|]", text) for text in texts]
    options = {option.strip() for items in lists for option in items}
    uneven = len(set(map(len, lists))) > 1
    return uneven and len(texts) >= MANY_COMBINATIONS and len(options) <= FEW_STRINGS


def _are_dates(texts: list[str]) -> bool:
    if not all(map(_YEAR.search, texts)) or min(len(re.findall(r"\d+", x)) for x in texts) < 2:
        return False
    return len({word for text in texts for word in _LETTERS.findall(text)}) <= DATE_WORDS
