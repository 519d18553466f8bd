"""A row's tags as one text, and the ways in which people write them.

A job knows a row's tags as it knows a class, by one label: their names in order, with "; " between
them, or "none". That is also what a file's cell holds.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from headstart.encoding.spelling import folded
from headstart.errors import InputError
from headstart.files.cells import list_items

NO_TAGS, BETWEEN = "none", "; "
# The logistic regression has a line for each label and tag, and the picker lists them all.
MAX_TAGS = 300
PARENT_MARK = " > "
# In a name that stands among others with only commas between them.
MOST_COMMAS = 5

_CERTAIN = re.compile(r"[;|\n；]")  # noqa: RUF001
_COMMAS = re.compile(r"[,，、]")  # noqa: RUF001


def joined(tags: Iterable[str]) -> str:
    return BETWEEN.join(sorted(sorted(set(tags) - {NO_TAGS}), key=str.casefold)) or NO_TAGS


def split(label: str) -> list[str]:
    return [tag for tag in label.split(BETWEEN) if tag != NO_TAGS]


def each_tag(change: Callable[[str], str], label: str) -> str:
    return joined(map(change, split(label)))


def indicators(
    labels: Sequence[str] | np.ndarray | pd.Categorical, tags: Sequence[str]
) -> np.ndarray:
    """A mask (labels, tags). A missing label has none."""
    codes, distinct = pd.factorize(pd.Series(labels, copy=False))
    places = {tag: i for i, tag in enumerate(tags)}
    found = np.zeros((len(distinct) + 1, len(tags)), dtype=bool)
    for i, label in enumerate(distinct):
        found[i, [places[tag] for tag in split(label) if tag in places]] = True
    return found[codes]


def labels_of(marked: np.ndarray, tags: Sequence[str]) -> pd.Categorical:
    """The reverse of :func:`indicators`."""
    packed = np.array([row.tobytes() for row in np.packbits(marked, axis=1)], dtype=object)
    codes = pd.factorize(packed)[0]
    distinct = marked[np.unique(codes, return_index=True)[1]].tolist()
    return pd.Categorical.from_codes(codes, [joined(compress(tags, row)) for row in distinct])


def read_cells(cells: Collection[str], names: Collection[str] = ()) -> dict[str, list[str]]:
    """The tags in each of a column's cells. One of the ``names`` is never cut at its comma.

    Where other cells show a surer separator, a comma parts only what stands alone elsewhere.
    """
    listed = {cell: list_items(cell) for cell in cells}
    parts = {x: _cut(_CERTAIN, x) if items is None else items for x, items in listed.items()}
    whole = set(map(folded, names))
    whole |= {folded(item) for items in listed.values() for item in items or ()}
    alone = whole | {folded(part) for own in parts.values() for part in own}
    has_surer = any(len(own) > 1 for own in parts.values())

    def pieces(part: str) -> list[str]:
        found = _cut(_COMMAS, part)
        is_list = not has_surer or any(folded(piece) in alone for piece in found)
        return _rejoined(found, whole) if is_list and folded(part) not in whole else [part]

    return {
        cell: [x for part in own for x in pieces(part) if folded(x) not in ("", NO_TAGS)]
        for cell, own in parts.items()
    }


def cells_with_several(cells: Collection[str]) -> list[str]:
    """Those of a column's distinct cells that look like lists of tags, and not like one name."""
    parts = {x: list_items(x) or _cut(_CERTAIN, x) for x in cells}
    pieces = {
        x: [folded(y) for part in own for y in _cut(_COMMAS, part)] for x, own in parts.items()
    }
    counts = Counter(piece for own in pieces.values() for piece in set(own))
    orders = {tuple(own) for own in pieces.values()}

    def is_list(cell: str) -> bool:
        own = pieces[cell]
        if len(own) < 2 or all(counts[piece] == 1 for piece in own):
            return len(list_items(cell) or ()) > 1
        # "Paris, France" shares a piece with "Lyon, France", and is one name all the same.
        stands_alone = all((piece,) in orders for piece in own) or tuple(own[::-1]) in orders
        return len(parts[cell]) > 1 or stands_alone

    return [cell for cell in cells if is_list(cell)]


def check_tag(name: str, where: str = "", number: int = 1) -> None:
    """``number`` counts the different tags up to this one, and ``where`` begins the message."""
    if _CERTAIN.search(name) or folded(name) == NO_TAGS:
        raise InputError(
            f"{where}{name!r} cannot be a tag: ; and | stand between tags, and {NO_TAGS!r} is a "
            "row without any."
        )
    if number > MAX_TAGS:
        raise InputError(f"{where}{name!r} is one tag too many; the limit is {MAX_TAGS:,} tags.")


def check_tags(names: Iterable[str]) -> None:
    """Each of them, and how many different ones they are."""
    for number, name in enumerate(dict.fromkeys(names), 1):
        check_tag(name, number=number)


def parent_of(name: object) -> str | None:
    """That of a class such as "Staff > Attitude"."""
    parent, mark, child = str(name).partition(PARENT_MARK)
    return parent if mark and parent and child else None


def siblings(names: Iterable[object]) -> np.ndarray:
    """The map (names, names) to the sum of each one's siblings, over the root of their number."""
    parents = pd.factorize(pd.Series(map(parent_of, names), dtype=object))[0]
    same = (parents[:, None] == parents) & (parents >= 0) & ~np.eye(len(parents), dtype=bool)
    return same / np.sqrt(same.sum(axis=0).clip(1))


def _rejoined(pieces: list[str], whole: set[str]) -> list[str]:
    """With each run of pieces that is one of the ``whole`` names put together again."""
    found, start = [], 0
    while start < len(pieces):
        runs = range(min(len(pieces), start + MOST_COMMAS + 1), start + 1, -1)
        end = next((i for i in runs if folded(", ".join(pieces[start:i])) in whole), start + 1)
        found.append(", ".join(pieces[start:end]))
        start = end
    return found


def _cut(separators: re.Pattern[str], text: str) -> list[str]:
    return [piece for part in separators.split(text) if (piece := " ".join(part.split()))]
