"""The error for what a user can mend, and the checks of options that raise it."""

from collections.abc import Sequence
from math import inf
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A table, label, option or file cannot be used, and the message says why.

    Any other exception is a bug in headstart, or comes from the operating system.
    """


class VectorWarning(UserWarning):
    """Text or pictures were read less well than they could be, and the work went on."""


class LongTexts(VectorWarning):
    def __str__(self) -> str:
        column, limit = self.args
        return (
            f"Some texts in {column!r} have more than {limit:,} characters. The rest is not read."
        )


class UnreadPictures(VectorWarning):
    def __init__(self, column: str, count: int, example: object, cause: str) -> None:
        super().__init__(column, count, example, cause)

    def __str__(self) -> str:
        column, count, example, cause = self.args
        return (
            f"In {column!r}, {count:,} of the pictures cannot be read and count as missing values, "
            f"such as {str(example)[:200]!r}. {cause}."
        )


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_count(name: str, value: Any, least: int = 1, *, optional: bool = False) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}")


def check_accuracy(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        percent = isinstance(value, Real) and 1 < float(value) <= 100
        example = f"{float(value) / 100:.10g} for {value:.10g}%" if percent else "0.95 for 95%"
        raise InputError(f"{name} must be between 0 and 1, such as {example}; got {value!r}")


def check_margin(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 0.5:
        points = float(value) if isinstance(value, Real) and 0.5 <= float(value) < 50 else 3
        raise InputError(
            f"{name} must be between 0 and 0.5, such as {points / 100:.10g} for {points:.10g} "
            f"percentage points; got {value!r}"
        )


def check_positive(name: str, value: Any, *, optional: bool = False) -> None:
    if value is None and optional:
        return
    if not isinstance(value, Real) or not 0 < float(value) < inf:
        raise InputError(f"{name} must be a positive number; got {value!r}")
