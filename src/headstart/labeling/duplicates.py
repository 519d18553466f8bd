"""The records in a table of citations that are one publication, as found in several databases.

A false duplicate hides a study from a review, while a missed one costs one more reading. So two
records stay apart wherever anything that both have speaks against them.
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein
from rapidfuzz.utils import default_process

# As databases and reference managers name their columns, in order of preference.
_NAMES = {
    "title": ("title", "article title", "document title", "primary title", "item title", "ti"),
    "doi": ("doi", "item doi", "doi link", "di", "do"),
    "abstract": ("abstract", "abstract note", "abstract text", "notes abstract", "ab"),
    "year": ("year", "publication year", "pub year", "published year", "py"),
    "journal": (
        "journal",
        "source title",
        "publication title",
        "journal book",
        "journal name",
        "so",
    ),
    "authors": ("authors", "author", "author names", "au"),
}
# Different works share a shorter title. In bytes, so that a Chinese character counts as three.
_LEAST_TITLE_BYTES = 30
# More records than this share only the DOI of a supplement or the title of a regular column.
_MOST_VERSIONS = 30
# In percent. Databases differ by the headings in an abstract and by how they spell its symbols.
_LEAST_ABSTRACT_LIKENESS = 90
# One letter makes another word of a shorter one, and another spelling of "tumor" or "anemia".
_LEAST_RESPELLED_LETTERS = 5

_NOTICES = re.compile(
    r"editorial|reply|response|letters?|comments?|commentary|correspondence|errat(?:um|a)"
    r"|corrections?|corrigendum|retraction|abstracts?|posters?|preface|foreword|introduction"
)
_FILLERS = frozenset(
    {"a", "an", "and", "author", "authors", "editor", "in", "of", "on", "s", "the", "to"}
)
_MEETING = re.compile("conference|congress|meeting|symposium|workshop", re.IGNORECASE)
_NUMERAL = re.compile(r"\d+|\b[ivx]+\b")
_DIGITS = re.compile(r"[0-9]+")
_DOI = re.compile(r"10\.\d+/\S*[^\s.,;]")
_YEAR = re.compile(r"[12]\d{3}")
_MARKUP = re.compile(r"</?(?:i|b|em|strong|sub|sup|inf|p|span)\b[^<>]*>", re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
_NO_ABSTRACT = re.compile(
    r"\W*(?:no abstract(?: is)?(?: available)?|not available)?\W*", re.IGNORECASE
)


class _Citation(NamedTuple):
    """The title is plain words, and the DOI is bare. What a record lacks is empty."""

    title: str
    doi: str
    abstract: str
    year: str
    journal: str
    authors: str


def originals(frame: pd.DataFrame) -> np.ndarray:
    """For each row, the position of the first row that is the same publication.

    Two records are the same if they have one DOI and a similar title, or one long title, and
    nothing else in them disagrees. Which rows are grouped does not depend on their order.

    Parameters
    ----------
    frame : DataFrame of shape (n_rows, n_columns)
        Only a table with a column of titles, and one of abstracts or DOIs, has duplicates.

    Returns
    -------
    ndarray of shape (n_rows,)
        A row's own position if no earlier row is the same publication.
    """
    first = np.arange(len(frame))
    columns = _find_columns(frame)
    if "title" not in columns or not columns.keys() & {"abstract", "doi"}:
        return first
    rows = defaultdict(list)
    for row, citation in enumerate(_citations(frame, columns)):
        if _may_have_duplicates(citation):
            rows[citation].append(row)
    versions = sorted(rows)
    for group in _groups(versions):
        positions = [row for version in group for row in rows[versions[version]]]
        if len(positions) > 1:
            first[positions] = min(positions)
    return first


def _find_columns(frame: pd.DataFrame) -> dict[str, int]:
    names = [
        " ".join(default_process(str(name).replace("_", " ")).split()) for name in frame.columns
    ]
    columns = {}
    for field, spellings in _NAMES.items():
        if found := [names.index(name) for name in spellings if name in names]:
            columns[field] = found[0]
    return columns


def _citations(frame: pd.DataFrame, columns: dict[str, int]) -> Iterator[_Citation]:
    def cells(field: str) -> list[str]:
        if field not in columns:
            return [""] * len(frame)
        return frame.iloc[:, columns[field]].astype("string").fillna("").tolist()

    return map(
        _Citation,
        map(_plain, cells("title")),
        (_part(_DOI, doi.lower()) for doi in cells("doi")),
        ("" if _NO_ABSTRACT.fullmatch(text[:40]) else text for text in cells("abstract")),
        (_part(_YEAR, year) for year in cells("year")),
        cells("journal"),
        cells("authors"),
    )


def _part(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0] if found else ""


def _plain(text: str) -> str:
    """Words in lower case, without markup, accents or punctuation. CD4+ is not CD4-."""
    text = _MARKUP.sub("", html.unescape(text))
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(default_process(text.replace("+", " plus ")).split())


def _letters(title: str) -> str:
    """Alike for "follow-up" and "followup"."""
    return title.replace(" ", "")


def _is_long(title: str) -> bool:
    return len(_letters(title).encode()) >= _LEAST_TITLE_BYTES


def _may_have_duplicates(citation: _Citation) -> bool:
    """Not under a title such as "Reply to the editor": the letters on a page share a DOI too."""
    if all(word in _FILLERS or _NOTICES.fullmatch(word) for word in citation.title.split()):
        return False
    return bool(citation.doi) or _is_long(citation.title)


def _groups(versions: list[_Citation]) -> Iterable[tuple[int, ...]]:
    """Every two records of a group match, so a sparse record cannot join two different ones."""
    titles = [_letters(x.title) for x in versions]
    dois = [x.doi for x in versions]
    both = [(doi, title) if doi else None for doi, title in zip(dois, titles, strict=True)]
    groups: list[tuple[int, ...]] = [(version,) for version in range(len(versions))]
    # The pairs with the best evidence are joined first.
    for one, other in dict.fromkeys([*_pairs(both), *_pairs(dois), *_pairs(titles)]):
        left, right = groups[one], groups[other]
        if left is not right and all(_match(versions[i], versions[j]) for i in left for j in right):
            joined = left + right
            for version in joined:
                groups[version] = joined
    return set(groups)


def _pairs(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    """The positions that have the same key, unless it is empty."""
    sharing = defaultdict(list)
    for position, key in enumerate(keys):
        if key:
            sharing[key].append(position)
    for positions in sharing.values():
        if 1 < len(positions) <= _MOST_VERSIONS:
            yield from combinations(positions, 2)


def _match(one: _Citation, other: _Citation) -> bool:
    if one.doi and other.doi:
        # The year of an article may change between its online and its printed form.
        alike = one.doi == other.doi and _similar_titles(one, other)
    else:
        alike = (
            _is_long(one.title)
            and _letters(one.title) == _letters(other.title)
            and (one.year == other.year or not (one.year and other.year))
            and _journals_agree(one.journal, other.journal)
        )
    return (
        alike
        and (one.title == other.title or _marks(one.title) == _marks(other.title))
        and _authors_agree(one.authors, other.authors)
        and _abstracts_agree(one.abstract, other.abstract)
    )


def _marks(title: str) -> list[str]:
    """What tells part II from part I, and an erratum from its article."""
    return _NUMERAL.findall(title) + list(filter(_NOTICES.fullmatch, title.split()))


def _similar_titles(one: _Citation, other: _Citation) -> bool:
    """Another spelling, but no other word: a supplement has studies "in men" and "in women"."""
    if _letters(one.title) == _letters(other.title):
        return True
    short, long = sorted([one.title.split(), other.title.split()], key=len)
    # Only the abstracts can show that a longer title is the same one with its subtitle.
    if len(short) < len(long) and not (one.abstract and other.abstract):
        return False
    return all(map(_same_word, short, long))


def _same_word(one: str, other: str) -> bool:
    if min(len(one), len(other)) < _LEAST_RESPELLED_LETTERS:
        return one == other
    return Levenshtein.distance(one, other) <= 1


def _journals_agree(one: str, other: str) -> bool:
    """One name may be short for the other, as "J Clin Oncol" is."""
    if one == other:
        return True
    if one and other and bool(_MEETING.search(one)) != bool(_MEETING.search(other)):
        return False
    names = [[x for x in _plain(name).split() if x not in _FILLERS] for name in (one, other)]
    return _abbreviates(names[0], names[1]) or _abbreviates(names[1], names[0])


def _abbreviates(short: list[str], long: list[str]) -> bool:
    """From the first word on, since "Sleep" is not short for "Journal of Sleep Research"."""
    words = iter(long)
    in_order = all(any(word.startswith(start) for word in words) for start in short)
    return in_order and (not short or long[0].startswith(short[0]))


def _authors_agree(one: str, other: str) -> bool:
    """Whether they share a name, since databases shorten and order names in their own ways."""
    if one == other:
        return True
    first, second = ({x for x in _plain(text).split() if len(x) > 2} for text in (one, other))
    return not (first and second) or not first.isdisjoint(second)


def _abstracts_agree(one: str, other: str) -> bool:
    """One may be cut off or end in a copyright. A later report of a study has other numbers."""
    if one == other or not (one and other):
        return True
    short, long = sorted([_plain(one), _plain(other)], key=len)
    if long.startswith(short):
        return True
    if not fuzz.ratio(short, long[: len(short)], score_cutoff=_LEAST_ABSTRACT_LIKENESS):
        return False
    first, second = set(_DIGITS.findall(short)), set(_DIGITS.findall(long))
    return first <= second or second <= first
