"""What a column of strings holds: text, categories, IDs, people's names or paths of pictures."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from headstart.encoding.characters import CharacterClass, character_class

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
# The share of strings that must hold a common given name for all to be taken for people.
GIVEN_SHARE = 0.2
# A person's name has at most so many words, with titles.
NAME_WORDS = 5.0

_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_PICTURE = re.compile(r"\.(avif|bmp|gif|heic|jpe?g|png|tiff?|webp)\s*$", re.IGNORECASE)
_PERSON = re.compile(
    r"(first|last|full|given|family|middle|sur|user|nick|host|customer|client|patient|passenger"
    r"|employee|student|author|owner|contact|person|member|agent|manager) ?name"
    r"|person|patient|passenger|author|employee|student|assignee"
)
_GIVEN_NAMES = frozenset(
    re.findall(
        r"\w+",
        """mr mrs ms miss dr adam ahmed alex alexander ali alice amanda amy ana andrea andrew angela
        ann anna anne anthony antonio ashley barbara ben bob brian carlos carol charles chris
        christopher daniel david elena elizabeth emily emma eric eva fatima george hans helen ivan
        james jan jane jason jean jeffrey jennifer jessica john jonathan jose josé joseph joshua
        juan julia karen kevin kimberly laura li linda lisa luis maria maría marie mary matthew
        melissa michael michelle mohamed mohammed muhammad nancy nicole olga omar patricia paul
        peter pierre priya raj rebecca richard robert ryan sandra sara sarah sofia stephanie stephen
        steven susan thomas timothy tom wei william""",
    )
)


def string_role(name: object, strings: pd.Series) -> Role:
    """``strings`` are the filled cells of the column of this ``name``."""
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
    words = float(np.mean([word_count(text) for text in sample]))
    if words < PHRASE_WORDS or np.mean([bool(_ADDRESS.fullmatch(x)) for x in sample]) > 0.5:
        return otherwise
    if words < NAME_WORDS and _are_people(name, sample):
        return "name" if otherwise == "identifier" else otherwise
    if words >= PROSE_WORDS:
        return "text"
    enough = min(MANY_STRINGS, max(FEW_STRINGS, DISTINCT_SHARE * len(strings)))
    return "text" if _count_phrases(sample) >= enough else otherwise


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
    return len({" ".join(re.findall(r"[^\W\d_]+", text)) for text in texts})


def _are_people(name: object, sample: list[str]) -> bool:
    if _PERSON.fullmatch(header := " ".join(name_words(name))):
        return True
    # Under this header, two words are a person's and more are a product's or a firm's.
    if header == "name" and np.mean([len(text.split()) == 2 for text in sample]) > 0.9:
        return True
    given = [not _GIVEN_NAMES.isdisjoint(_WORD.findall(text.lower())) for text in sample]
    return bool(np.mean(given) > GIVEN_SHARE)
