"""Someone else's guesses, as they are really written: which class each means, and how surely."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from headstart.encoding.spelling import folded

NO_CLASS = -1
# In a shorter word, one letter more or less is likely to be meant.
SLIP_LETTERS = 4
# A spelling is taken for a slip only of one that is so many times as common.
SLIP_RATIO = 20
# A guess that so few rows have, and that is far longer than most, is a remark and no name.
REMARK_SHARE = 0.03
# Guesses bring a class if this share of them name it, and in a table of so many rows at least two.
CLASS_SHARE, SMALL_TABLE = 0.001, 50
# These decline to answer, unless the user has a class of that name.
EVASIONS = (
    *("other", "others", "none", "unknown", "unsure", "unclear", "uncertain", "undetermined"),
    *("not sure", "not applicable", "none of the above", "none of these", "out of scope", "oos"),
    *("n/a", "na", "nan", "null", "error", "invalid", "no answer", "don't know", "?", "-"),
)
# The ways to write two classes that are yes and no.
TRUTHS = (("true", "false"), ("yes", "no"), ("1", "0"))
CONFIDENCE_WORDS = {
    **dict.fromkeys(("very low", "very unsure", "very uncertain"), 0.1),
    **dict.fromkeys(("low", "unsure", "not sure", "uncertain", "not confident", "weak"), 0.3),
    **dict.fromkeys(("medium", "moderate", "mid", "med", "maybe", "fair", "average"), 0.6),
    **dict.fromkeys(("likely", "probably", "fairly sure", "fairly confident"), 0.75),
    **dict.fromkeys(("high", "sure", "confident", "strong"), 0.85),
    **dict.fromkeys(("very high", "very sure", "very confident", "certain"), 0.95),
}
# The usual scales of points.
SCALES = (5, 10)
LOGARITHMS = 0

_THOUGHT = re.compile(r"(?s).*</think>|```(?:json)?")
_WRAPPED = re.compile(
    r"""(?sx) [\s"'`*“”‘’]*
    (?: \{ \s*["']\w+["']\s*:\s* ([^{}]+?) \s*\} | \[ (["'][^\[\]]+["']) \] | (.+?) )
    [\s"'`*“”‘’]*"""  # noqa: RUF001
)
_REFUSAL = re.compile(
    r"(?i)(?:i|i'm|sorry|as an|cannot|can't|unable|not enough|insufficient)\b,? \S|error:"
)
_SENTENCE = re.compile(r"(?:\S+ ){3}.*[.!?]")
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%|/ ?[1-9]\d*)?")
# No class has a longer name, and the patterns above would be slow on it.
_LONGEST = 200


def bare(text: str) -> str:
    """Without the thoughts, quotes, emphasis and period around a language model's answer."""
    text = " ".join(_THOUGHT.sub("", text, count=3).split())
    if len(text) > _LONGEST:
        return text
    for _ in range(2):  # the period may stand inside the quotes or outside
        if any(map(str.isalnum, text)) and (found := _WRAPPED.fullmatch(text)):
            text = found[1] or found[2] or found[3]
        if not _SENTENCE.fullmatch(text):
            text = re.sub(r"^([^.!]+)[.!]$", r"\1", text)
    return text


def guess_key(text: str) -> str:
    """What the spellings of one class have in common."""
    return "".join(_words(text))


def matching(texts: Sequence[str], names: Sequence[str]) -> list[int]:
    """For each text, the position of the name that it spells, or ``NO_CLASS``."""
    exact = {name: i for i, name in reversed(list(enumerate(names)))}
    by_key = {guess_key(name): i for name, i in exact.items()}
    for own, other in product(TRUTHS, TRUTHS):
        if by_key.keys() <= set(own):
            truths = {x: by_key[y] for x, y in zip(other, own, strict=True) if y in by_key}
            exact = truths | exact

    def meant(text: str) -> int:
        key, unheaded = guess_key(text), guess_key(re.sub(r"^\W*\w+\W*:", "", text))
        plural = [key.removesuffix("s"), key + "s"] if len(key) >= SLIP_LETTERS else []
        found = [exact.get(text), *map(by_key.get, [key, unheaded, *plural]), exact.get(key)]
        return next((x for x in found if x is not None), NO_CLASS)

    return [meant(text) for text in texts]


def meanings(counts: Mapping[str, int], names: Sequence[str]) -> list[int]:
    """As :func:`matching`, where a rare spelling may also have a slip in it."""
    found, totals = matching(list(counts), names), Counter[int]()
    for own, count in zip(found, counts.values(), strict=True):
        totals[own] += count
    keys = list(map(guess_key, names))
    for i, (text, count) in enumerate(counts.items()):
        if found[i] == NO_CLASS:
            near = extract(guess_key(text), keys, scorer=OSA.distance, score_cutoff=1)
            meant = [own for _, _, own in near if _is_slip(text, names[own])]
            if len(meant) == 1 and totals[meant[0]] >= SLIP_RATIO * count:
                found[i] = meant[0]
    return found


def named_classes(counts: Mapping[str, int]) -> list[str]:
    """The classes that guesses name, from how often each is written. The commonest is first."""
    totals, spellings, rows = Counter[str](), dict[str, str](), sum(counts.values())
    for text, count in Counter(counts).most_common():
        totals[spellings.setdefault(guess_key(text), bare(text))] += count
    least = max(CLASS_SHARE * rows, 2 if rows >= SMALL_TABLE else 1)
    common = {x: count for x, count in totals.most_common() if count >= least and x}
    names, unnamed = list[str](), _remarks(common)
    for text in common:
        parts = re.split(r"[,;/|]| or ", text)
        is_list = len(parts) > 1 and all(guess_key(part) in spellings for part in parts)
        if text in unnamed or is_list or re.fullmatch(r"-?\d*[.,]\d+", guess_key(text)):
            continue
        is_respelled = matching([text], names) != [NO_CLASS]
        is_slip = any(common[x] >= SLIP_RATIO * common[text] and _is_slip(text, x) for x in names)
        if not is_respelled and not is_slip:
            names.append(text)
    answers = [text for text in names if guess_key(text) not in map(guess_key, EVASIONS)]
    # Beside a single class, "other" is the second.
    return answers if len(answers) != 1 else list(dict.fromkeys([*answers, *names]))[:2]


def _remarks(counts: Mapping[str, int]) -> set[str]:
    """Sentences and refusals, unless they are most guesses, and so the names."""
    rows, lengths = sum(counts.values()), {text: len(text.split()) for text in counts}
    found = {x for x in counts if _SENTENCE.fullmatch(x) or _REFUSAL.match(x) or len(x) > _LONGEST}
    if len(found) > 1 and sum(map(counts.__getitem__, found)) > rows / 2:
        found = set()
    usual = np.quantile(np.repeat([1, *lengths.values()], [1, *counts.values()]), 0.8)
    rare = (text for text, count in counts.items() if count < REMARK_SHARE * rows)
    return found | {text for text in rare if lengths[text] > 2 * usual + 1}


def confidence_scale(texts: Iterable[str]) -> float:
    """The top of a scale of points, ``LOGARITHMS``, or 1 for fractions and percentages."""
    plain = (_NUMBER.fullmatch(folded(text)) for text in texts)
    numbers = [_number(found) for found in plain if found and not found[2]] or [0]
    if min(numbers) < 0 and max(numbers) <= 0:
        return LOGARITHMS
    return next((top for top in SCALES if 1 < max(numbers) <= top), 1)


def read_confidence(text: str, scale: float) -> float:
    """From 0 to 1, or NaN."""
    text = " ".join(re.split(r"[\s_]+|(?<=[a-z]{2})-", folded(bare(text))))
    if not (found := _NUMBER.fullmatch(text)):
        return CONFIDENCE_WORDS.get(text.removesuffix(" confidence"), math.nan)
    number = _number(found)
    if scale == LOGARITHMS and number <= 0:
        return math.exp(number)
    if found[2]:
        scale = 100 if found[2] == "%" else float(found[2][1:])
    else:
        scale = 100 if number > max(scale, 1) else max(scale, 1)
    return number / scale if 0 <= number <= scale else math.nan


def _number(found: re.Match[str]) -> float:
    return float(found[1].replace(",", "."))


def _words(text: str) -> list[str]:
    """A sign before a number or after a grade is part of its word."""
    text = re.sub(r"^(-?\d+)[.,]0$|(?<=\w)[.!]$", r"\1", folded(bare(text)))
    return re.split(r"[\s_]+|(?<=[^\W\d])-(?=\w)|(?<=\w)-(?=[^\W\d])", text)


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one word differs by a letter. "type a" is not "type b"."""
    one, other = _words(typed), _words(meant)
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1:
        return False
    [(wrong, right)] = differing
    is_word = (wrong + right).isalpha() and len(right) >= SLIP_LETTERS
    return is_word and wrong[:1] == right[:1] and OSA.distance(wrong, right) == 1
