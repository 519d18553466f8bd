"""Columns by the names that the user types."""

from collections.abc import Sequence
from difflib import get_close_matches

from headstart.encoding.spelling import folded
from headstart.errors import InputError
from headstart.files.source import listing

# How alike two names are, from 0 to 1, when one is more likely a misspelling than a new name.
MISSPELLED = 0.7


def same_name(name: str, columns: Sequence[str]) -> str | None:
    """The column of this name, or else the only one that is the same when `folded`."""
    if name in columns:
        return name
    alike = [column for column in columns if folded(column) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def nearest_names(name: str, columns: Sequence[str], cutoff: float = MISSPELLED) -> list[str]:
    known = {folded(column): column for column in columns}
    return [known[match] for match in get_close_matches(folded(name), known, cutoff=cutoff)]


def quoted(names: Sequence[object]) -> str:
    """The first few names, for a message."""
    return listing([repr(name) for name in names], len(names))


def find_column(option: str, name: str, columns: Sequence[str]) -> str:
    """The column that `option` names, or an error with the nearest names."""
    if column := same_name(name, columns):
        return column
    near = nearest_names(name, columns) or nearest_names(name, columns, cutoff=0.5)
    hint = f"Did you mean {' or '.join(map(repr, near))}?" if near else f"It has {quoted(columns)}."
    raise InputError(f"{option} {name!r} is not a column of the file. {hint}")


def find_columns(option: str, names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Each of `names` is one column, or several with commas between them."""
    parts = (part for name in names for part in ([name] if name in columns else name.split(",")))
    return [find_column(option, part, columns) for part in parts]
