"""The classes that a typed text may mean."""

import re
import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

# The letters that a word needs for one slip to be forgiven, and for two.
ONE_SLIP, TWO_SLIPS = 4, 8
# So few letters before a word may turn it around, as in "irrelevant" and "female".
LONGEST_NEGATION = 3
NEGATIONS = frozenset({"no", "non", "not"})
# Names that are only alike: their least score out of 100, and how many are listed.
ALIKE_SCORE, MOST_ALIKE = 65, 5


def matching_classes(typed: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that it means, the best first, and those that are only like it.

    It means a name that has each of its words, in any order, whole, begun or with a slip.
    """
    words, by_name = _words(typed), {name: _words(name) for name in names}
    costs = {name: _cost(words, own) for name, own in by_name.items() if words and own}
    known = {name: cost for name, cost in costs.items() if cost is not None}
    others = {name: " ".join(own) for name, own in by_name.items() if name not in known}
    alike = process.extract(
        " ".join(words), others, scorer=fuzz.WRatio, limit=MOST_ALIKE, score_cutoff=ALIKE_SCORE
    )
    return sorted(known, key=known.__getitem__), [name for _, _, name in alike]


def _words(text: str) -> list[str]:
    """Without case and accents. Signs stay, since A+ is not A, nor -1 the same as 1."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
    return re.sub(r"[_/()\[\]:&]|(?<=[^\W\d])[-.,](?=[\w ])", " ", text).split()


def _cost(typed: list[str], name: list[str]) -> tuple[int, bool, int] | None:
    """The lower the better, and None where a typed word is not in the name."""
    if NEGATIONS.intersection(name[:1]) and typed[0][0] != "n" and name[0] not in typed:
        return None
    free, total = list(name), 0
    for word in sorted(typed, key=len, reverse=True):
        costs = [(cost, x) for x in free if (cost := _word_cost(word, x)) is not None]
        if not costs:
            return _joined_cost("".join(typed), "".join(name))
        cost, best = min(costs)
        free.remove(best)
        total += cost
    return total, not name[0].startswith(typed[0]), len(free)


def _joined_cost(typed: str, name: str) -> tuple[int, bool, int] | None:
    """For a space too many or too few."""
    if typed == name or (typed[-1].isalpha() and name.startswith(typed)):
        return int(typed != name), False, 0
    return None


def _word_cost(typed: str, word: str) -> int | None:
    if typed == word:
        return 0
    if re.search(r"\d", typed):  # 1 is neither 10 begun nor 2 mistyped
        return 1 if word.startswith(typed) and word[len(typed)].isalpha() else None
    if word.startswith(typed):
        return 1
    if _is_slip(typed, word):
        return 2
    if len(typed) > ONE_SLIP and _is_slip(typed, word[: len(typed)]):
        return 3
    # Some languages join their words, and some scripts have no spaces.
    inside = word.find(typed) > (LONGEST_NEGATION if word.isascii() else 0)
    return 4 if inside and (len(typed) >= ONE_SLIP or not typed.isascii()) else None


def _is_slip(typed: str, word: str) -> bool:
    if not (typed[-1].isalpha() and word[-1].isalpha()):
        return False
    distance, length = OSA.distance(typed, word), max(len(typed), len(word))
    if length < ONE_SLIP:
        return distance == 1 and sorted(typed) == sorted(word)
    # Opposites such as "increase" and "decrease" differ at the start, and slips seldom do.
    return distance <= (2 if length >= TWO_SLIPS and typed[0] == word[0] else 1)
