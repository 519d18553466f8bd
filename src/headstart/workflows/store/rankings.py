"""The answers that an audit checks, kept in the store.

They follow from the labels, but a model's last digits differ between machines and releases. With
these, a promise that holds once holds wherever the job is opened, and no fit has to wait for it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from headstart.labeling.codebook import Codebook
from headstart.labeling.job import KEPT_RANKINGS, RankingsInMemory
from headstart.labeling.ranking import NO_ANSWER, Ranking
from headstart.labeling.record import Record
from headstart.workflows.store.database import Store

# A ranking of whose rows fewer are left was of another table.
LEAST_PRESENT = 0.5


def pack(**arrays: Any) -> bytes:
    np.savez_compressed(packed := BytesIO(), **arrays)
    return packed.getvalue()


def unpack(store: Store, packed: bytes) -> dict[str, np.ndarray]:
    with store.explaining(), NpzFile(BytesIO(packed), allow_pickle=False) as arrays:
        return dict(arrays)


@dataclass
class StoredRankings:
    """Before the audit has begun they are only in memory. `ids` are those of the file's rows."""

    store: Store
    target: str
    ids: np.ndarray
    memory: RankingsInMemory = field(default_factory=RankingsInMemory)

    def find(self, record: Record, number: int) -> Ranking | None:
        if (found := self.memory.find(record, number)) or record.terms is None:
            return found
        query = "SELECT ranking FROM rankings WHERE target = ? AND key = ?"
        for (packed,) in self.store.run(query, self.target, record.key(number, self.ids)):
            if found := self._of_these_rows(unpack(self.store, packed)):
                self.memory.keep(record, number, found)
        return found

    def keep(self, record: Record, number: int, ranking: Ranking) -> None:
        self.memory.keep(record, number, ranking)
        if record.terms:
            self.pin(record, number, ranking)

    def pin(self, record: Record, number: int, ranking: Ranking) -> None:
        """Store it, as must be done before the first of the audit's rows gets a label."""
        arrays = vars(ranking) | {"ids": self.ids, "whys": np.array(ranking.whys, dtype=str)}
        row = self.target, record.key(number, self.ids), pack(**arrays)
        latest = "SELECT rowid FROM rankings WHERE target = ?1 ORDER BY rowid DESC LIMIT ?2"
        with self.store.transaction():
            self.store.run("REPLACE INTO rankings VALUES (?, ?, ?)", *row)
            older = f"DELETE FROM rankings WHERE target = ?1 AND rowid NOT IN ({latest})"
            self.store.run(older, self.target, KEPT_RANKINGS)

    def count_wrong(self, labels: Mapping[int, str | None], codebook: Codebook) -> int:
        """Of the audit's deleted rows, by id: those that had no label, or a wrong answer."""
        query = "SELECT ranking FROM rankings WHERE target = ? ORDER BY rowid DESC"
        for (packed,) in self.store.run(query, self.target) if labels else ():
            found = unpack(self.store, packed)
            drawn = np.isin(found["ids"], list(labels))
            if drawn.any() and np.isin(found["ids"], self.ids).mean() >= LEAST_PRESENT:
                answers = found["classes"][found["codes"][drawn]].tolist()
                pairs = zip(map(labels.get, found["ids"][drawn].tolist()), answers, strict=True)
                return sum(codebook.standing(x) != codebook.standing(y) for x, y in pairs)
        return 0

    def _of_these_rows(self, stored: dict[str, np.ndarray]) -> Ranking | None:
        """None if the file has rows that it lacks."""
        if not np.array_equal(stored["ids"], self.ids) and not _move_rows(stored, self.ids):
            return None
        return Ranking(
            queue=stored["queue"],
            whys=tuple(stored["whys"].tolist()),
            classes=tuple(stored["classes"].tolist()),
            codes=stored["codes"],
            confidence=stored["confidence"],
            exploring=bool(stored["exploring"]),
            first_round=int(stored["first_round"]),
            earlier_checks=int(stored["earlier_checks"]),
            left_out=tuple(stored["left_out"].tolist()),
        )


def _move_rows(stored: dict[str, np.ndarray], ids: np.ndarray) -> bool:
    """To their positions among `ids`, if it has all those. In place, which spares memory."""
    places = np.full(max(stored["ids"].max(), ids.max()) + 1, NO_ANSWER, dtype=np.int32)
    count = len(stored["ids"])
    places[stored.pop("ids")] = np.arange(count, dtype=np.int32)
    if ((places := places[ids]) == NO_ANSWER).any():
        return False
    for name in ("codes", "confidence"):
        stored[name] = stored[name][places]
    positions = np.full(count, NO_ANSWER, dtype=np.int32)
    positions[places] = np.arange(len(places), dtype=np.int32)
    head = stored["queue"][: len(stored["whys"])]
    stored["whys"] = stored["whys"][positions[head] != NO_ANSWER]
    for name in ("queue", "left_out"):
        rows = positions[stored.pop(name).astype(np.int32, copy=False)]
        stored[name] = rows[rows != NO_ANSWER]
    return True
