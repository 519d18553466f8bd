"""The order of the classes on the page, and the key that gives each."""

import re
from collections.abc import Mapping

KEYS = tuple("1234567890")
_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")


def by_number(name: str) -> tuple[bool, float]:
    """Sorts the names that begin with a number by it, and leaves the others after them."""
    found = _NUMBER.match(name)
    return (False, float(found[0].replace(",", "."))) if found else (True, 0.0)


def assign_keys(names: Mapping[str, str], earlier: Mapping[str, str]) -> dict[str, str]:
    """By id, for classes with these `names`. A number is its own key, and any other keeps its key.

    A class that is gone gets its key back when it returns, unless another has been given it.
    """
    keys = {own: name for own, name in names.items() if _NUMBER.fullmatch(name)}
    # Beside a scale, words take the digits that it is least likely to need.
    digits = "9876543210" if keys else KEYS
    wishes = [(own, earlier[own]) for own in names if own in earlier]
    wishes += [(own, name[0]) for own, name in names.items() if name[0] in KEYS]
    for own, key in [*wishes, *((own, key) for own in names for key in digits)]:
        if own not in keys and key not in keys.values():
            keys[own] = key
    return {own: key for own, key in earlier.items() if key not in keys.values()} | keys
