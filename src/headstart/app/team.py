"""The people who were invited to label."""

import hashlib
import secrets
from collections.abc import Sequence

from headstart.errors import InputError
from headstart.workflows.label_quality import NO_NAME
from headstart.workflows.store.database import Store

# The name of whoever started the server, and of all labels that were given without a name.
HOST = ""
LONGEST_NAME = 60


class Team:
    """The store has only the hashes of the links, which change under the workspace's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._names: dict[str, str] = {}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self._names.values()))

    def invite(self, names: Sequence[str]) -> dict[str, str]:
        """A new token for each. Their earlier ones go on working, and all others' are withdrawn."""
        tokens = {name: secrets.token_urlsafe(24) for name in names}
        earlier = self._store.get("", "invited") or {}
        known = earlier | {_hashed(token): name for name, token in tokens.items()}
        self._keep({key: name for key, name in known.items() if name in tokens})
        return tokens

    def withdraw(self, name: str) -> None:
        """Their labels stay."""
        self._keep({key: own for key, own in self._names.items() if own != name})

    def holder(self, token: str) -> str | None:
        return self._names.get(_hashed(token))

    def _keep(self, names: dict[str, str]) -> None:
        self._store.put("", invited=names)
        self._names = names


def read_names(options: Sequence[str]) -> list[str]:
    names = [" ".join(name.split()) for option in options for name in option.split(",")]
    for i, name in enumerate(names):
        if not 0 < len(name) <= LONGEST_NAME or name.casefold() == NO_NAME:
            raise InputError(
                f"--invite needs a name for each person, such as Ana,Ben; got {name!r}."
            )
        if name.casefold() in map(str.casefold, names[:i]):
            raise InputError(f"--invite has {name!r} twice. Give each person a name of their own.")
    return names


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
