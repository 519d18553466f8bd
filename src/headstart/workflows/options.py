"""What the commands can be told. Importing this loads neither torch nor pandas."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

# The fields of `Columns` that name someone else's guesses, which a job's settings have too.
GUESS_ROLES = ("guesses", "guess_confidence")
# Those that are lists of columns.
COLUMN_LISTS = ("ignore", "use", "categorical", "text", "images", "numeric", "raters")
# As a task: classes or tags, whichever the store or the labels tell.
NO_NUMBERS = "no numbers"


@dataclass(frozen=True)
class File:
    """A table and how to read it. The options are those of `read_table`."""

    path: Path
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Columns:
    """Which column holds the labels, and the user's word on the others."""

    target: str
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: str | None = None
    task: str | None = None
    missing_label: Sequence[str] = ()
    text: Sequence[str] = ()
    images: Sequence[str] = ()
    numeric: Sequence[str] = ()
    guesses: str | None = None
    guess_confidence: str | None = None
    raters: Sequence[str] = ()

    @property
    def guessing(self) -> list[str]:
        return [name for name in (self.guesses, self.guess_confidence) if name]

    @classmethod
    def given(cls, *options: Any) -> "Columns":
        """From the fields in order, with None for an option that was left out."""
        pairs = zip(fields(cls), options, strict=False)
        return cls(**{field.name: value for field, value in pairs if value is not None})


@dataclass(frozen=True)
class Knowledge:
    """What the user knows besides labels: the classes, rules, whom to ask, and earlier files."""

    classes: Sequence[str] = ()
    rules: Path | None = None
    llm: str | None = None
    llm_url: str | None = None
    llm_limit: int | None = None
    codebook: Path | None = None
    learn_from: Sequence[str] = ()


@dataclass(frozen=True)
class Wishes:
    """What is wanted of a round: rows to label, a goal, counts by a column, and further columns."""

    suggest: int | None = None
    accuracy: float | None = None
    find: str | None = None
    probabilities: bool = False
    keep_changed: bool = False
    tag_columns: bool = False
    recall: float | None = None
    margin: float | None = None
    by: str | None = None
    clean: bool = False
    second_look: bool = True

    @property
    def has_goal(self) -> bool:
        return self.clean or any(x is not None for x in (self.accuracy, self.find, self.margin))


@dataclass(frozen=True)
class Fitting:
    """How to fit. The options are those of the estimators."""

    start: str = "auto"
    seed: int = 0
    class_weight: str | None = None
    device: str = "auto"
    verbose: bool | None = None
    encoder: str = "auto"
    tuning: bool = False


@dataclass(frozen=True)
class Outputs:
    """Where `label` writes. Without `table` it picks a free name beside the input."""

    table: Path | None = None
    model: Path | None = None
    report: Path | None = None
