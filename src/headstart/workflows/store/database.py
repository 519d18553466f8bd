"""The store as an SQLite file. docs/reference/store.md describes the format."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote
from zipfile import BadZipFile

import numpy as np

from headstart.errors import InputError
from headstart.files.atomic import claim, private_as, restrict, staging
from headstart.workflows.options import GUESS_ROLES
from headstart.workflows.store.matching import RowHashes

FORMAT = 4
APPLICATION_ID = int.from_bytes(b"hdst")
# How long to wait while another process reads or writes.
WAIT_SECONDS = 30

TABLES = {
    "properties": """(
        target TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (target, name)
    )""",
    "editions": """(
        age INTEGER PRIMARY KEY, columns TEXT NOT NULL, rows BLOB NOT NULL, hashes BLOB NOT NULL
    )""",
    "actions": """(
        id INTEGER PRIMARY KEY, target TEXT NOT NULL, tab TEXT NOT NULL, time TEXT NOT NULL,
        undoes INTEGER REFERENCES actions
    )""",
    "annotations": """(
        action INTEGER NOT NULL REFERENCES actions, row INTEGER NOT NULL, label TEXT,
        ask TEXT NOT NULL, source TEXT NOT NULL, guess_shown INTEGER NOT NULL,
        skipped INTEGER NOT NULL, line INTEGER NOT NULL, excerpt TEXT NOT NULL,
        author TEXT NOT NULL DEFAULT ''
    )""",
    "renamings": """(
        action INTEGER NOT NULL REFERENCES actions, class TEXT NOT NULL, name TEXT NOT NULL,
        round INTEGER NOT NULL
    )""",
    "copies": """(
        id INTEGER PRIMARY KEY, target TEXT NOT NULL, name TEXT NOT NULL, cells TEXT NOT NULL,
        asks TEXT NOT NULL, predictions BLOB NOT NULL
    )""",
    "rankings": """(
        target TEXT NOT NULL, key TEXT NOT NULL, ranking BLOB NOT NULL, PRIMARY KEY (target, key)
    )""",
    "guesses": """(
        target TEXT NOT NULL, model TEXT NOT NULL, row INTEGER NOT NULL, label TEXT,
        confidence REAL, PRIMARY KEY (target, model, row)
    )""",
    "estimates": """(
        target TEXT NOT NULL, labels INTEGER NOT NULL, score REAL NOT NULL, low REAL NOT NULL,
        high REAL NOT NULL, PRIMARY KEY (target, labels)
    )""",
}
# The tab of an action that came from a file's cells is this and the file's name.
FROM_FILE = "file:"
# That of an invited person is this and their name.
FROM_GUEST = "guest:"
_STANDING = """target = ? AND undoes IS NULL
    AND id NOT IN (SELECT undoes FROM actions WHERE undoes NOT NULL)"""


class StoredAnnotation(NamedTuple):
    """Rows are ids, ``ask`` is JSON, and ``tab`` is that of the ``action``."""

    row: int
    label: str | None
    ask: str
    source: str
    guess_shown: bool
    skipped: bool
    line: int
    excerpt: str
    author: str = ""
    action: int = 0
    tab: str = ""


class Edition(NamedTuple):
    """Rows as they were when a file was read, each with the id that it has in the store."""

    ids: np.ndarray
    hashes: RowHashes


class Store:
    """Annotations are only ever appended. A method that writes returns once the disk has it."""

    def __init__(self, path: Path, like: Path | None = None) -> None:
        """With `like`, a store that is missing is made, and is as private as that file."""
        self.path = path
        with self.explaining():
            if like is not None and not path.exists():
                _create(path, like)
            self._file = path.stat()
            self._db = sqlite3.connect(
                address(path), WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._check()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @property
    def format(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def run(self, query: str, *parameters: object) -> list[Any]:
        with self.explaining():
            return self._db.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside reaches the disk together, or not at all."""
        if self._db.in_transaction:
            yield
            return
        self._follow_replacement()
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._db.rollback()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Around whatever decodes a stored value, too."""
        try:
            yield
        except (sqlite3.DatabaseError, zlib.error, json.JSONDecodeError, BadZipFile) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"Another run is using {self.path}. Try again when it has finished."
                ) from None
            raise self._unusable(str(error)) from None

    def get(self, target: str, name: str) -> Any:
        """A property of one target, or with "" of the whole store. None if it was never put."""
        rows = self.run("SELECT value FROM properties WHERE target = ? AND name = ?", target, name)
        with self.explaining():
            return json.loads(rows[0][0]) if rows else None

    def put(self, target: str, /, **properties: Any) -> None:
        self._replace("properties", [(target, x, json.dumps(y)) for x, y in properties.items()])

    def targets(self) -> list[str]:
        rows = self.run("SELECT target FROM properties WHERE name = 'settings' ORDER BY rowid")
        return [target for (target,) in rows]

    def guess_columns(self) -> list[str]:
        """Those that hold any target's guesses, their confidence, or a person's answers."""
        settings = [self.get(target, "settings") for target in self.targets()]
        raters = [name for x in settings for name in x.get("raters", ())]
        return [x[role] for x in settings for role in GUESS_ROLES if x.get(role)] + raters

    def rename_target(self, old: str, new: str) -> None:
        with self.transaction():
            for table in (name for name, columns in TABLES.items() if "target" in columns):
                self.run(f"UPDATE {table} SET target = ? WHERE target = ?", new, old)
            self.put(new, settings=self.get(new, "settings") | {"target": new})

    def editions(self) -> list[Edition]:
        """The latest first. An earlier one has only the rows that no later one has as they were."""
        found = []
        for columns, rows, hashes in self.run(
            "SELECT columns, rows, hashes FROM editions ORDER BY age"
        ):
            with self.explaining():
                ids, names = np.frombuffer(zlib.decompress(rows), "<i8"), json.loads(columns)
                cells = np.frombuffer(zlib.decompress(hashes), "<u4")
            ids = ids.astype(np.int32)
            found.append(Edition(ids, RowHashes(names, cells.reshape(len(names), len(ids)).T)))
        return found

    def put_editions(self, editions: Sequence[Edition]) -> None:
        rows = [
            (age, json.dumps(hashes.columns), _packed(ids, "<i8"), _packed(hashes.cells.T, "<u4"))
            for age, (ids, hashes) in enumerate(editions)
        ]
        with self.transaction():
            self.run("DELETE FROM editions")
            self._replace("editions", rows)

    def annotations(self, target: str) -> list[StoredAnnotation]:
        """Those that have not been undone, in the order in which they were given."""
        query = f"""SELECT {", ".join(StoredAnnotation._fields)} FROM annotations
            JOIN actions ON action = id WHERE {_STANDING} ORDER BY action, annotations.rowid"""
        return list(map(StoredAnnotation._make, self.run(query, target)))

    def annotated_rows(self) -> np.ndarray:
        """The ids of all rows that have ever had an annotation."""
        return np.array(self.run("SELECT DISTINCT row FROM annotations"), dtype=np.int64).ravel()

    def past_labels(self, target: str) -> list[tuple[int, str]]:
        """Each row's id with every label that it has ever had."""
        query = "SELECT DISTINCT row, label FROM annotations JOIN actions ON action = id"
        return self.run(f"{query} WHERE target = ? AND label NOT NULL", target)

    def renamings(self, target: str) -> list[tuple[int, str, str, int]]:
        """The action, the class's id, its new name and the round, of those that stand."""
        query = f"SELECT renamings.* FROM renamings JOIN actions ON action = id WHERE {_STANDING}"
        return self.run(f"{query} ORDER BY action", target)

    def append(
        self,
        target: str,
        tab: str,
        annotations: Sequence[StoredAnnotation] = (),
        renamings: Sequence[tuple[str, str, int]] = (),
        undoes: int | None = None,
    ) -> int:
        """Record one action, all of it or none, and give its number."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        with self.transaction():
            self.run("INSERT INTO actions VALUES (NULL, ?, ?, ?, ?)", target, tab, time, undoes)
            action = self.latest_action()
            self._replace("annotations", [(action, *x[:-2]) for x in annotations])
            self._replace("renamings", [(action, *x) for x in renamings])
        return action

    def latest_action(self) -> int:
        return self.run("SELECT max(id) FROM actions")[0][0] or 0

    def action_to_undo(self, target: str, tab: str, opened: int) -> int | None:
        """This tab's latest that still stands, or else the host's up to the action `opened`."""
        earlier = f"id <= ? AND tab NOT LIKE '{FROM_GUEST}%'"
        query = f"SELECT max(id) FROM actions WHERE {_STANDING} AND (tab = ? OR {earlier})"
        return self.run(f"{query} AND tab NOT LIKE '{FROM_FILE}%'", target, tab, opened)[0][0]

    def estimates(self, target: str) -> list[tuple[int, float, float, float]]:
        """The number of labels, the score, and the ends of its interval."""
        query = "SELECT labels, score, low, high FROM estimates WHERE target = ? ORDER BY labels"
        return self.run(query, target)

    def add_estimates(self, target: str, points: Sequence[Sequence[float]]) -> None:
        self._replace("estimates", [(target, *point) for point in points])

    def _replace(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            places = ", ".join("?" * len(rows[0]))
            with self.transaction(), self.explaining():
                self._db.executemany(f"REPLACE INTO {table} VALUES ({places})", rows)

    def _check(self) -> None:
        if not self._file.st_size:
            raise self._unusable("it is empty")
        if self.run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not a store of headstart's. Move it elsewhere.")
        if self.format > FORMAT:
            raise InputError(
                f"{self.path} has format {self.format}, and this version of headstart reads up to "
                f"{FORMAT}. Upgrade headstart."
            )
        if self.run("PRAGMA quick_check") != [("ok",)]:
            raise self._unusable("it is damaged")
        # With a rollback journal the store is one file at rest, which may be copied or moved.
        self.run("PRAGMA synchronous = EXTRA")
        # Without this, macOS leaves what was written in the drive's cache.
        self.run("PRAGMA fullfsync = ON")

    def _follow_replacement(self) -> None:
        """A program that syncs folders may put another file in the store's place at any time."""
        if not self.path.exists():
            raise InputError(
                f"The labels' store {self.path} was moved or deleted, so nothing more can be "
                "saved. Put it back, and try again."
            )
        if os.path.samestat(self._file, self.path.stat()):
            return
        query = "SELECT * FROM actions ORDER BY id"
        own = self.run(query)
        with closing(Store(self.path)) as other:
            if other.run(query)[: len(own)] != own:
                raise InputError(
                    f"The labels' store {self.path} was replaced by one that lacks your latest "
                    "labels, perhaps by a program that syncs the folder. Put back the version that "
                    "it kept, or start headstart again to go on with this one."
                )
            self._db, other._db = other._db, self._db
            self._file = other._file

    def _unusable(self, cause: str) -> InputError:
        return InputError(
            f"The labels' store {self.path} cannot be used: {cause}. It was left as it is. If it "
            "is damaged, put a backup in its place, or move it away to go on without it."
        )


def address(path: Path) -> str:
    """Even slashes are escaped, since SQLite refuses the ``file://server/`` of a network drive."""
    return f"file:{quote(bytes(path), safe='')}?mode=rw"


def _create(path: Path, like: Path) -> None:
    """A store appears whole, so that an empty file is known to be a damaged one."""
    tables = "".join(f"CREATE TABLE {name} {columns};" for name, columns in TABLES.items())
    marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
    with private_as(like), staging(path) as temporary:
        with closing(sqlite3.connect(temporary)) as db:
            restrict(temporary)
            db.executescript(f"BEGIN; {tables} {marks} COMMIT;")
        claim(temporary, path)  # another run may have been quicker


def _packed(numbers: np.ndarray, kind: str) -> bytes:
    return zlib.compress(np.ascontiguousarray(numbers, kind).data, 1)
