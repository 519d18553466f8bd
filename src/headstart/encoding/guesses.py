"""Someone else's guesses, as they are really written: which class each means, and how surely."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from headstart.encoding.spelling import folded

NO_CLASS = -1
# In a shorter word, one letter more or less is likely to be meant.
SLIP_LETTERS = 4
# A spelling is taken for a slip of one that is so many times as common.
SLIP_RATIO = 3
# Guesses bring a class if this share of them name it, and in a table of so many rows at least two.
CLASS_SHARE, SMALL_TABLE = 0.001, 50
# These decline to answer, unless the user has a class of that name.
EVASIONS = (
    *("other", "others", "none", "unknown", "unsure", "unclear", "uncertain", "undetermined"),
    *("not sure", "not applicable", "none of the above", "none of these", "out of scope", "oos"),
    *("n/a", "na", "nan", "null", "error", "invalid", "no answer", "don't know", "?", "-"),
)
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

_WRAPPED = re.compile(
    r"""(?isx) [\s"'`*“”‘’{]* (?:(?:label|class|category|answer)["'*]*\s*[:=])? [\s"'`*“”‘’]*
    (?:\[["']?([^\[\]]+?)["']?\] | (.+?)) [\s"'`*“”‘’}]*"""  # noqa: RUF001
)
_SENTENCE = re.compile(r"(?is)(?:i|i'm|sorry,?|as an)\s\S+\s.*|(?:\S+\s+){3}.*[.!?]")
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%|/ ?[1-9]\d*)?")
# No class has a longer name, and the patterns above would be slow on it.
_LONGEST = 200


def bare(text: str) -> str:
    """Without the quotes, emphasis, heading and period that a language model puts around a name."""
    text = " ".join(text.split())
    if len(text) > _LONGEST:
        return text
    for _ in range(2):  # the period may stand inside the quotes or outside
        found = _WRAPPED.fullmatch(text) if any(map(str.isalnum, text)) else None
        text = found[1] or found[2] if found else text
        text = re.sub(r"^([^.]+)\.$", r"\1", text)
    return text


def guess_key(text: str) -> str:
    """What the spellings of one class have in common."""
    return "".join(_words(text))


def matching(texts: Sequence[str], names: Sequence[str]) -> list[int]:
    """For each text, the position of the name that it means, or ``NO_CLASS``."""
    exact = {name: i for i, name in reversed(list(enumerate(names)))}
    by_key = {guess_key(name): i for name, i in reversed(exact.items())}

    def meant(text: str) -> int:
        if text in exact:
            return exact[text]
        if (key := guess_key(text)) in by_key:
            return by_key[key]
        near = extract(key, list(by_key), scorer=OSA.distance, score_cutoff=1)
        found = [by_key[x] for x, _, _ in near if _is_slip(text, names[by_key[x]])]
        return found[0] if len(found) == 1 else NO_CLASS

    return [meant(text) for text in texts]


def named_classes(counts: Mapping[str, int]) -> list[str]:
    """The classes that guesses name, from how often each is written. The commonest is first."""
    totals, spellings, rows = Counter[str](), dict[str, str](), sum(counts.values())
    for text, count in Counter(counts).most_common():
        totals[spellings.setdefault(guess_key(text), text)] += count
    least = max(CLASS_SHARE * rows, 2 if rows >= SMALL_TABLE else 1)
    common = [text for text, count in totals.most_common() if count >= least]
    sentences = {text for text in common if _SENTENCE.fullmatch(text.strip())}
    if sum(map(totals.__getitem__, sentences)) > rows / 2 and len(sentences) > 1:
        sentences = set()  # then they are the names
    keys, names = set(map(guess_key, common)), list[str]()
    for text in common:
        likelier = [x for x in names if totals[x] >= SLIP_RATIO * totals[text]]
        is_fraction = re.fullmatch(r"-?\d*[.,]\d+", guess_key(text))
        if text in sentences or is_fraction or len(text) > _LONGEST or _is_list(text, keys):
            continue
        if not any(_is_slip(text, name) for name in likelier):
            names.append(text)
    answers = [text for text in names if guess_key(text) not in map(guess_key, EVASIONS)]
    # Beside a single class, "other" is the second.
    found = (
        answers if len(answers) != 1 else [*answers, *(x for x in names if x not in answers)][:2]
    )
    return [bare(text) for text in found]


def confidence_scale(texts: Iterable[str]) -> float:
    """The top of a scale of points, or 1 for fractions and percentages."""
    plain = (_NUMBER.fullmatch(folded(text)) for text in texts)
    highest = max((_number(found) for found in plain if found and not found[2]), default=0)
    return next((top for top in SCALES if 1 < highest <= top), 1)


def read_confidence(text: str, scale: float) -> float:
    """From 0 to 1, or NaN. A number below 0 is the logarithm of a probability."""
    text = " ".join(re.split(r"[\s_]+|(?<=[a-z]{2})-", folded(bare(text))))
    if not (found := _NUMBER.fullmatch(text)):
        return CONFIDENCE_WORDS.get(text.removesuffix(" confidence"), math.nan)
    number = _number(found)
    if number < 0:
        return math.exp(number)
    if found[2]:
        scale = 100 if found[2] == "%" else float(found[2][1:])
    elif number > scale:
        scale = 100
    return number / scale if number <= scale else math.nan


def _number(found: re.Match[str]) -> float:
    return float(found[1].replace(",", "."))


def _words(text: str) -> list[str]:
    """A sign before a number or after a grade is part of its word."""
    text = re.sub(r"^(-?\d+)[.,]0$", r"\1", folded(bare(text)))
    return re.split(r"[\s_]+|(?<=[^\W\d])-(?=\w)|(?<=\w)-(?=[^\W\d])", text)


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one word differs by a letter, as in a plural. "type a" is not "type b"."""
    one, other = _words(typed), _words(meant)
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1:
        return False
    [(wrong, right)] = differing
    is_word = (wrong + right).isalpha() and len(right) >= SLIP_LETTERS
    return is_word and OSA.distance(wrong, right) == 1


def _is_list(text: str, keys: set[str]) -> bool:
    parts = re.split(r"[,;/|]| or ", bare(text))
    return len(parts) > 1 and all(guess_key(part) in keys for part in parts)
