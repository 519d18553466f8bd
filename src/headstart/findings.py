"""What a session finds in the labels, as plain values. Rows are positions in its table.

A later release may add kinds, so pass over those that you do not know.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class PossibleSlip:
    """A model that had not seen this row's label finds the class ``likelier`` far likelier."""

    row: int
    likelier: Any


@dataclass(frozen=True)
class UnfamiliarRows:
    """Unlabeled rows that are unlike any labeled one, whose predictions may be wrong.

    ``share`` is their share of the unlabeled rows. ``many`` tells that it is more than random
    labels leave, so that a class may have no label yet.
    """

    rows: tuple[int, ...]
    share: float
    many: bool


@dataclass(frozen=True)
class Shift:
    """The rows that you picked differ from the rest, so only random ones count in the estimate.

    Where ``column`` is named, the share ``outside`` of the other rows lies outside their range in
    it. Otherwise they are much closer to each other than to the others.
    """

    column: str | None = None
    outside: float | None = None


@dataclass(frozen=True)
class LabeledBlock:
    """The rows that you picked lie in one stretch, and count once random rows bear them out."""


@dataclass(frozen=True)
class SkewedShares:
    """The class ``label`` has this ``share`` of the labels that you picked, and less of the table.

    Only random rows then count in the estimate, unless each class has the same number of labels,
    for which the default start corrects.
    """

    label: Any
    share: float


@dataclass(frozen=True)
class PossibleLeak:
    """A column gives away the labels that you picked, so only random rows count in the estimate.

    It is left out of the model until random rows bear it out. ``confirmed`` tells that it fails
    on them.
    """

    column: str
    confirmed: bool


@dataclass(frozen=True)
class MissedClasses:
    """Rare classes, most of whose rows are given another class."""

    classes: tuple[Any, ...]


@dataclass(frozen=True)
class NoBetterThanBaseline:
    """The labels do not show that the model beats giving one answer for every row."""


@dataclass(frozen=True)
class UnusableGuesses:
    """So many guesses are ``missing``, and so many ``name_no_class``, like these ``examples``.

    ``confidences`` counts the cells of confidence that could not be read.
    """

    missing: int
    name_no_class: int
    examples: tuple[str, ...]
    confidences: int


@dataclass(frozen=True)
class OnlyCorrections:
    """You seem to have picked rows whose guess is wrong, so only random rows judge the guesses."""


@dataclass(frozen=True)
class NewKindsOfRows:
    """Rows that are like each other, and unlike the earlier tables'. ``words`` set them apart."""

    rows: tuple[int, ...]
    words: tuple[str, ...]


@dataclass(frozen=True)
class NewClasses:
    """Classes of your labels that the earlier tables do not have."""

    classes: tuple[Any, ...]


@dataclass(frozen=True)
class MovedShare:
    """A class's share of the earlier tables' labels, and its likely share of this table."""

    label: Any
    earlier: float
    now: float


Finding = (
    PossibleSlip
    | UnfamiliarRows
    | Shift
    | LabeledBlock
    | SkewedShares
    | PossibleLeak
    | MissedClasses
    | NoBetterThanBaseline
    | UnusableGuesses
    | OnlyCorrections
    | NewKindsOfRows
    | NewClasses
    | MovedShare
)
