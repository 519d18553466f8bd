"""Whether texts need more than an English encoder."""

import re
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# An English encoder is the better one until so many of the texts are in another language.
FOREIGN_SHARE = 0.15
# Texts, and characters of each, that are enough to tell.
SAMPLE, SAMPLE_CHARACTERS = 1000, 300
# Common words, none of them also common in English, of languages that are often written without
# any letter that English lacks: Germanic, Romance, Slavic, Finnish, Turkish, Malay and others.
_FOREIGN_WORDS = frozenset(
    re.findall(
        r"\w+",
        """der das und ich nicht ist ein eine mit von auf wir sie den dem zu bitte kein keine sehr
        wurde habe mein meine het een ik niet van voor zijn mijn och att jag inte det som og ikke
        jeg til har de la le les des du et je pas est une un pour avec sur mon ne dans el las
        que en por para con una muy mi se es del al il di che non sono della ho um uma da em
        meu minha foi nie na jest sie si ja ei ole oli ve bir bu cok yang dan tidak saya untuk ini
        dengan ang ng mga sa ako ya kwa ni hai ka ki nahi""",
    )
)
_ENGLISH_WORDS = ENGLISH_STOP_WORDS - _FOREIGN_WORDS
_LAST_LATIN_LETTER = "\u024f"


def needs_multilingual(texts: Sequence[str]) -> bool:
    sample = texts[:: 1 + len(texts) // SAMPLE]
    return sum(map(_is_foreign, sample)) > FOREIGN_SHARE * len(sample)


def _is_foreign(text: str) -> bool:
    """It takes another script or two foreign words: one, as in a merchant's name, is no sign."""
    words = re.findall(r"[^\W\d_]+", text[:SAMPLE_CHARACTERS].lower())
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    foreign += any(min(word) > _LAST_LATIN_LETTER for word in words)
    return foreign > max(1, sum(word in _ENGLISH_WORDS for word in words if len(word) > 1))
