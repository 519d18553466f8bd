"""The key that gives each class on the page."""

from collections.abc import Mapping

KEYS = tuple("1234567890")


def assign_keys(names: Mapping[str, str], earlier: Mapping[str, str]) -> dict[str, str]:
    """By id, for classes with these `names`. A digit has its own, and any other keeps its key.

    A class that is gone gets its key back when it returns, unless another has been given it.
    """
    keys = {own: name for own, name in names.items() if name in KEYS}
    for own in names:
        if own in earlier and earlier[own] not in keys.values():
            keys.setdefault(own, earlier[own])
    free = [key for key in KEYS if key not in keys.values()]
    keys.update(zip([own for own in names if own not in keys], free, strict=False))
    return {own: key for own, key in earlier.items() if key not in keys.values()} | keys
