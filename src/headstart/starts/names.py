"""The table of starts by name."""

from typing import Any

from headstart.starts.auto import Auto
from headstart.starts.base import Start, check_choice
from headstart.starts.he import He
from headstart.starts.shuffle import Shuffle

STARTS: dict[str, type[Start]] = {
    "auto": Auto,
    "he": He,
    "shuffle": Shuffle,
}


def resolve(start: Any) -> Start:
    """A start from itself or its name."""
    if isinstance(start, Start):
        return start
    check_choice("start", start, list(STARTS))
    return STARTS[start]()


def name_of(start: Start) -> str:
    """The name of a start, or of the one that it derives from."""
    names = {kind: name for name, kind in STARTS.items()}
    return next(names[kind] for kind in type(start).__mro__ if kind in names)
