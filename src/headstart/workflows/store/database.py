"""The store as an SQLite file. docs/store.md describes the format, which every release reads."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headstart.errors import InputError
from headstart.files.atomic import keep_private
from headstart.workflows.store.matching import RowHashes

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"hdst")
# How long to wait while another process reads or writes.
WAIT_SECONDS = 30

_SCHEMA = f"""
BEGIN;
CREATE TABLE properties (
    target TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (target, name)
);
CREATE TABLE editions (
    age INTEGER PRIMARY KEY, columns TEXT NOT NULL, rows BLOB NOT NULL, hashes BLOB NOT NULL
);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, target TEXT NOT NULL, tab TEXT NOT NULL, time TEXT NOT NULL,
    undoes INTEGER REFERENCES actions
);
CREATE TABLE answers (
    action INTEGER NOT NULL REFERENCES actions, row INTEGER NOT NULL, label TEXT,
    reason TEXT NOT NULL, skipped INTEGER NOT NULL, cell TEXT, line INTEGER NOT NULL,
    excerpt TEXT NOT NULL, PRIMARY KEY (action, row)
) WITHOUT ROWID;
CREATE INDEX answers_by_row ON answers (row, action);
CREATE TABLE estimates (
    target TEXT NOT NULL, labels INTEGER NOT NULL, score REAL NOT NULL, low REAL NOT NULL,
    high REAL NOT NULL, PRIMARY KEY (target, labels)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_ANSWERS = "SELECT answers.* FROM answers JOIN actions ON action = id WHERE target = ?"
_STANDING = "undoes IS NULL AND id NOT IN (SELECT undoes FROM actions WHERE undoes NOT NULL)"


class Answer(NamedTuple):
    """What one action made of one row. `cell` was then in her file's target column."""

    action: int
    row: int
    label: str | None
    reason: str
    skipped: bool
    cell: str | None
    line: int
    excerpt: str


class Edition(NamedTuple):
    """Rows as they were when her file was read, each with the id that it has in the store."""

    ids: np.ndarray
    hashes: RowHashes


class Store:
    """Answers are only ever appended, and each method that writes returns once the disk has it."""

    def __init__(self, path: Path, like: Path | None = None) -> None:
        """With `like`, a store that is missing is made, and is as private as that file."""
        self.path = path
        if like is not None and not path.exists():
            path.touch()
            keep_private(path, like)
        with self._explaining():
            address = f"{path.absolute().as_uri()}?mode=rw"
            self._db = sqlite3.connect(address, WAIT_SECONDS, check_same_thread=False, uri=True)
        try:
            self._check_format()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def get(self, target: str, name: str) -> Any:
        """A property of one target, or with "" of the whole store. None if it was never put."""
        rows = self._read(
            "SELECT value FROM properties WHERE target = ? AND name = ?", target, name
        )
        return json.loads(rows[0][0]) if rows else None

    def put(self, target: str, /, **properties: Any) -> None:
        rows = [(target, name, json.dumps(value)) for name, value in properties.items()]
        with self._writing() as db:
            db.executemany("REPLACE INTO properties VALUES (?, ?, ?)", rows)

    def targets(self) -> list[str]:
        rows = self._read("SELECT target FROM properties WHERE name = 'settings' ORDER BY rowid")
        return [target for (target,) in rows]

    def editions(self) -> list[Edition]:
        """The latest first. An earlier one has only the rows that no later one has."""
        found = []
        for columns, rows, hashes in self._read(
            "SELECT columns, rows, hashes FROM editions ORDER BY age"
        ):
            with self._explaining():
                ids, names = np.frombuffer(zlib.decompress(rows), "<i8"), json.loads(columns)
                cells = np.frombuffer(zlib.decompress(hashes), "<u4")
            found.append(Edition(ids, RowHashes(names, cells.reshape(len(names), len(ids)).T)))
        return found

    def put_editions(self, editions: Sequence[Edition]) -> None:
        rows = [
            (age, json.dumps(hashes.columns), _packed(ids, "<i8"), _packed(hashes.cells.T, "<u4"))
            for age, (ids, hashes) in enumerate(editions)
        ]
        with self._writing() as db:
            db.execute("DELETE FROM editions")
            db.executemany("INSERT INTO editions VALUES (?, ?, ?, ?)", rows)

    def answers(self, target: str) -> list[Answer]:
        """In the order in which they were given."""
        return [Answer(*row) for row in self._read(f"{_ANSWERS} ORDER BY action", target)]

    def append(self, target: str, tab: str, answers: Sequence[Answer], undoes: int | None) -> int:
        """Record one action, all of it or none, and give its number."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        with self._writing() as db:
            action = db.execute(
                "INSERT INTO actions VALUES (NULL, ?, ?, ?, ?)", (target, tab, time, undoes)
            ).lastrowid
            rows = [(action, *answer[1:]) for answer in answers]
            db.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        assert action is not None
        return action

    def labels_as_met(self, target: str) -> list[str]:
        """Every label that she has given, in the order of its first use."""
        query = (
            f"SELECT label FROM ({_ANSWERS}) WHERE label NOT NULL GROUP BY 1 ORDER BY min(action)"
        )
        return [label for (label,) in self._read(query, target)]

    def latest_action(self) -> int:
        return self._read("SELECT max(id) FROM actions")[0][0] or 0

    def action_to_undo(self, target: str, tab: str, opened: int) -> int | None:
        """This tab's latest that still stands, or else the latest up to the action `opened`."""
        query = "SELECT max(id) FROM actions WHERE target = ? AND (tab = ? OR id <= ?)"
        return self._read(f"{query} AND {_STANDING}", target, tab, opened)[0][0]

    def before_and_after(self, target: str, action: int) -> list[tuple[Answer | None, Answer]]:
        """Each answer of an action, with the row's last answer before it.

        Rows are left out for which a later action still stands, since it is another tab's.
        """
        earlier = f"""{_ANSWERS} AND action < ?
            AND row IN (SELECT row FROM answers WHERE action = ?) ORDER BY action"""
        before = {row[1]: Answer(*row) for row in self._read(earlier, target, action, action)}
        later = self._read(f"{_ANSWERS} AND action > ? AND {_STANDING}", target, action)
        own, taken = self._read(f"{_ANSWERS} AND action = ?", target, action), {x[1] for x in later}
        return [(before.get(row[1]), Answer(*row)) for row in own if row[1] not in taken]

    def estimates(self, target: str) -> list[tuple[int, float, float, float]]:
        """The number of labels, the score, and the ends of its interval."""
        query = "SELECT labels, score, low, high FROM estimates WHERE target = ? ORDER BY labels"
        return self._read(query, target)

    def add_estimates(self, target: str, points: Sequence[Sequence[float]]) -> None:
        with self._writing() as db:
            rows = [(target, *point) for point in points]
            db.executemany("REPLACE INTO estimates VALUES (?, ?, ?, ?, ?)", rows)

    def _check_format(self) -> None:
        # With a rollback journal the store is one file at rest, which may be copied or moved.
        self._read("PRAGMA synchronous = EXTRA")
        if not self._read("SELECT 1 FROM sqlite_master"):
            with self._explaining():
                self._db.executescript(_SCHEMA)
        if self._read("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not a store of headstart's. Move it elsewhere.")
        if (version := self._read("PRAGMA user_version")[0][0]) > FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this version of headstart reads up to "
                f"{FORMAT}. Upgrade headstart."
            )

    def _read(self, query: str, *parameters: object) -> list[Any]:
        with self._explaining():
            return self._db.execute(query, parameters).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._explaining(), self._db:
            yield self._db

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise InputError(f"The labels' store {self.path} cannot be used: {error}.") from None


def _packed(numbers: np.ndarray, kind: str) -> bytes:
    return zlib.compress(numbers.astype(kind).tobytes(), 1)
