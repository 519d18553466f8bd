"""Someone else's guesses as they were given, and what they mean for a job's present classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from headstart.encoding import Column, category_text
from headstart.encoding.columns import distinct_cells
from headstart.encoding.encoder import column_names
from headstart.encoding.guesses import (
    NO_CLASS,
    TRUTHS,
    confidence_scale,
    guess_key,
    matching,
    meanings,
    named_classes,
)
from headstart.encoding.tags import indicators, joined, labels_of
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.items import Items, guessed_items
from headstart.errors import InputError
from headstart.findings import UnusableGuesses
from headstart.labeling.columns import take_column
from headstart.representation import Representation
from headstart.representation.guesses import Guesses

# A job asks about the classes of all its labels, and about those of a round or two.
KEPT_MEANINGS = 4
EXAMPLES, EXAMPLE_CHARACTERS = 3, 40


@dataclass(frozen=True, eq=False)
class GivenGuesses:
    """
    Attributes
    ----------
    codes : (rows,) each guess's position in ``texts``, or -1 for a row that has none.
    confidence : (rows,) from 0 to 1, or NaN.
    columns : by position, those of the table that they came from.
    is_supplied : whether they are the user's. A language model is not asked about every row.
    are_groups : whether they are only the groups that the classes were made from.
    unread_confidences : how many cells of confidence meant nothing.
    aliases : the names that classes have had, each with the class as the model now calls it.
    """

    codes: np.ndarray
    texts: list[str]
    confidence: np.ndarray
    columns: Mapping[int, Column] = field(default_factory=dict)
    is_supplied: bool = False
    unread_confidences: int = 0
    are_groups: bool = False
    aliases: Mapping[Any, Any] = field(default_factory=dict)
    _meant: dict[tuple[Any, ...], Guesses] = field(default_factory=dict)

    def for_classes(self, table: Representation, classes: np.ndarray, *, tags: bool) -> Guesses:
        places = {category_text(x): i for i, x in enumerate(classes.tolist())}
        earlier = {category_text(x): category_text(now) for x, now in self.aliases.items()}
        names = places | {x: places[now] for x, now in earlier.items() if now in places}
        if (key := (table, repr(classes.tolist()), *names.items())) not in self._meant:
            if len(self._meant) >= KEPT_MEANINGS:
                self._meant.pop(next(iter(self._meant)))
            match = self._matched_tags if tags else self._matched
            self._meant[key] = match(table, classes.tolist(), names)
        return self._meant[key]

    def unusable(self, meant: np.ndarray) -> UnusableGuesses | None:
        """``meant`` are the rows' classes, as in :class:`Guesses`."""
        codes = self.codes[: len(meant)]
        counts = pd.Series(codes[(meant == NO_CLASS) & (codes >= 0)]).value_counts()
        missing = int(np.sum(codes < 0))
        if not (len(counts) or missing or self.unread_confidences):
            return None
        examples = tuple(self.texts[i][:EXAMPLE_CHARACTERS] for i in counts.index[:EXAMPLES])
        return UnusableGuesses(missing, int(counts.sum()), examples, self.unread_confidences)

    def _matched(self, table: Representation, classes: list[Any], names: dict[str, int]) -> Guesses:
        meant = np.array([*names.values(), NO_CLASS])[
            meanings(_counts(self.codes, self.texts), list(names))
        ]
        # A saved model keeps the spellings of its classes, and nothing else that was guessed.
        pairs = zip(self.texts, meant.tolist(), strict=True)
        spellings = names | {text: own for text, own in pairs if own != NO_CLASS}
        columns = {
            i: Column(x.name, "guess", tuple(spellings)) if x.kind == "guess" else x
            for i, x in self.columns.items()
        }
        codes, outputs = np.append(meant, NO_CLASS)[self.codes], np.eye(len(classes), dtype=bool)
        return Guesses(table, classes, outputs, codes, self.confidence, columns, spellings)

    def _matched_tags(
        self, table: Representation, tags: list[Any], names: dict[str, int]
    ) -> Guesses:
        items, axes = Items(list(names)), np.eye(len(tags) + 1)[[*names.values(), -1]]
        flags = items.vectors(self.texts) @ axes > 0
        found = labels_of(flags[:, :-1], tags)
        codes = np.append(np.where(flags[:, -1], found.codes, NO_CLASS), NO_CLASS)[self.codes]
        labels, block = found.categories.tolist(), None
        for position in (i for i, x in self.columns.items() if x.kind == "guess"):
            block = Block(
                position, items, axes.astype(np.float16), np.zeros(len(tags) + 1, np.float32)
            )
        outputs = indicators(labels, tags)
        return Guesses(table, labels, outputs, codes, self.confidence, self.columns, names, block)


def read_guesses(frame: pd.DataFrame, guesses: Any, confidence: Any) -> GivenGuesses:
    """Each is the name of a column of ``frame``, or has a value for each of its rows."""
    codes, texts = distinct_cells(guess_cells(frame, "guesses", guesses))
    column, sure, unread = Column("", "confidence"), np.full(len(frame), np.nan), 0
    if confidence is not None:
        cells = guess_cells(frame, "guess_confidence", confidence)
        filled, written = distinct_cells(cells)
        column = Column(str(cells.name), "confidence", scale=confidence_scale(written))
        sure = column.encode(cells)
        unread = int(np.sum(np.isnan(sure) & (filled >= 0)))
    columns, names = {}, column_names(frame)
    if isinstance(guesses, str):
        columns[names.index(guesses)] = Column(guesses, "guess")
    if isinstance(confidence, str):
        if names.index(confidence) in columns:
            raise InputError(f"{confidence!r} cannot hold both the guesses and their confidence")
        columns[names.index(confidence)] = column
    if len(columns) == len(names):
        raise InputError("X needs a column to learn from besides the guesses")
    return GivenGuesses(codes, texts, sure, columns, True, unread)


def guess_cells(frame: pd.DataFrame, argument: str, given: Any) -> pd.Series:
    if isinstance(given, str):
        return take_column(frame, argument, given).map(_as_cell)
    values = given.to_list() if hasattr(given, "to_list") else given
    if not is_list_like(values) or isinstance(values, dict | set) or getattr(given, "ndim", 1) > 1:
        raise InputError(f"{argument} must name a column of X, or have a value for each row")
    if len(values := list(values)) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, but {argument} has {len(values):,}")
    return pd.Series(list(map(_as_cell, values)), dtype=object)


def _as_cell(guess: Any) -> Any:
    """A list of tags as a file has it."""
    return joined(map(category_text, guess)) if is_list_like(guess) else guess


def guessed_classes(
    cells: pd.Series, named: Sequence[Any], labels: Sequence[Any], *, tags: bool
) -> list[Any]:
    """The classes that need no label: the ``named`` ones if they are two, or else those of the
    guesses too. They have the spelling and the type of the ``labels`` that there are.
    """
    if len(named) > 1:
        return list(named)
    if tags:
        listed = guessed_items(cells.dropna().map(category_text).tolist(), [*named, *labels])
        cells = pd.Series([tag for own in listed for tag in own], dtype=object)
    names, known = named_classes(_counts(*distinct_cells(cells))), [*named, *labels]
    kind = infer_dtype(pd.Series(known or cells.dropna(), dtype=object))
    return list(
        dict.fromkeys([*named, *(x for x in spelled_like(names, known, kind) if x is not None)])
    )


def spelled_like(names: Sequence[str], labels: Sequence[Any], kind: str) -> list[Any]:
    """Each name as the label that it spells, or else in the labels' ``kind``, or else None."""
    texts = list(map(category_text, labels))
    keys, own = set(map(guess_key, names)), set(map(guess_key, texts))
    for one, other in product(TRUTHS, TRUTHS):
        if labels and one != other and keys <= set(one) and own <= set(other):
            names = [other[one.index(guess_key(name))] for name in names]
            break
    pairs = zip(names, matching(names, texts), strict=True)
    return [_typed(name, kind) if i == NO_CLASS else labels[i] for name, i in pairs]


def _counts(codes: np.ndarray, texts: list[str]) -> dict[str, int]:
    return dict(
        zip(texts, np.bincount(codes[codes >= 0], minlength=len(texts)).tolist(), strict=True)
    )


def _typed(name: str, kind: str) -> Any:
    if kind == "boolean":
        return {"true": True, "false": False}.get(name.lower())
    if kind in ("integer", "floating", "mixed-integer", "mixed-integer-float", "decimal"):
        return int(name) if name.removeprefix("-").isdecimal() else None
    return name
