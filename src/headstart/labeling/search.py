"""Where the search for a class stands. It takes a record, and no model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from headstart.evaluation.recall import fatal_misses, sample_size, unfound_range
from headstart.labeling.annotation import Annotation
from headstart.labeling.record import LEAST_ROUND, Record

# The sample is drawn once this share of its size has been read in a row, with at most one find for
# every so many rows that it would be fatal to miss.
DRY_SHARE, MISSES_PER_FIND = 0.2, 8
# One target may be spared for every so many of those rows, which takes a larger sample.
MISSES_PER_SPARED = 4


class Unfound(NamedTuple):
    """The class's rows that nobody has read. Each end holds with 90% confidence."""

    likely: int
    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Search:
    """Rows are read by rank until finds are rare, then a random sample, and then by rank again
    until the ranking has come to the sample's finds. `headstart.evaluation.recall` has the reason.

    ``originals`` gives each row the first one that is the same record. Only those are read.
    """

    record: Record
    class_id: Any
    recall: float
    originals: np.ndarray

    @cached_property
    def read(self) -> dict[int, Annotation]:
        """By original row. Where copies disagree, the one that is of the class counts."""
        found: dict[int, Annotation] = {}
        for row, x in self.record.read.items():
            own = int(self.originals[row])
            if own not in found or self._is_wanted(x) > self._is_wanted(found[own]):
                found[own] = x
        return found

    @cached_property
    def unread(self) -> np.ndarray:
        return (self.originals == np.arange(len(self.record))) & ~self.record.mask(self.read)

    @cached_property
    def found(self) -> np.ndarray:
        """Marks the rows that were read and are of the class."""
        return self.record.mask(row for row, x in self.read.items() if self._is_wanted(x))

    @cached_property
    def has_drawn(self) -> bool:
        return any(map(self._is_own, self.record.sampled))

    @property
    def is_certain(self) -> bool:
        """Whether the recall would hold even if every unread row were of the class."""
        return bool(self.unread.sum() < fatal_misses(int(self.found.sum()), self.recall))

    @property
    def is_due(self) -> bool:
        """Whether the sample is to be read before any more of the ranking."""
        if self.size >= len(self.pool):
            return False
        return self.has_drawn or not self.until_dry

    @cached_property
    def ranked(self) -> list[int]:
        """The rows that were read for their rank, in turn."""
        asks = ((row, x.ask) for row, x in self.read.items() if x.ask.why == "likely")
        return [row for row, ask in asks if self._is_own(ask.sought)]

    @property
    def until_dry(self) -> int:
        """The rows to read by rank before the sample, if none of them is of the class."""
        finds = np.flatnonzero(self.found[self.ranked][::-1])[self._fatal // MISSES_PER_FIND :]
        dry = int(finds[0]) if len(finds) else len(self.ranked)
        window = round(DRY_SHARE * sample_size(len(self.pool), self._fatal))
        return max(max(window, LEAST_ROUND) - dry, 0)

    @cached_property
    def pool(self) -> np.ndarray:
        """The rows that were unread when the sample was begun, in the order of drawing."""
        late = self.record.mask(row for row, x in self.read.items() if self._is_late(x))
        return self.record.order[(self.unread | late)[self.record.order]]

    @cached_property
    def spared(self) -> int:
        """Sparing targets pays only where the ranking is dear, as the rows read so far show."""
        pool, read = len(self.pool), len(self.read) + self.unread.sum() - len(self.pool)
        counts = range(self._fatal // MISSES_PER_SPARED, 0, -1)
        return next((n for n in counts if sample_size(pool, self._fatal, n) <= read), 0)

    @cached_property
    def size(self) -> int:
        """Of the sample, not counting its rows of the class."""
        return sample_size(len(self.pool), self._fatal, self.spared)

    @cached_property
    def sample(self) -> np.ndarray:
        """It grows by a row for each of the class that turns up in it."""
        return self.pool[: np.searchsorted((~self.found[self.pool]).cumsum(), self.size) + 1]

    @cached_property
    def hidden(self) -> np.ndarray:
        """Marks the rows whose labels the ranking may not know until it has come to them."""
        hidden = self.record.mask(self.pool) & ~self.unread
        hidden[self.sample[~self.found[self.sample]]] = False
        hidden[[row for own in self.ranked for row in (own, *self.read[own].ask.refound)]] = False
        return hidden

    @property
    def targets(self) -> np.ndarray:
        """The sample's rows of the class to which the ranking has not yet come."""
        return self.sample[(self.hidden & self.found)[self.sample]]

    @property
    def lessons(self) -> dict[int, Annotation]:
        """The labels that the ranking learns from."""
        bulk = {row: x for row, x in self.record.bulk.items() if not self._is_late(x)}
        own = {x.row: x for row, x in self.read.items() if not self.hidden[row]}
        return {row: x for row, x in bulk.items() if row not in self.record.read} | own

    @property
    def skipped(self) -> list[int]:
        """The rows that it asked for in vain, the longest ago first."""
        asks = ((row, self.record.answers[row].ask) for row in self.record.skipped)
        return [row for row, ask in asks if self.unread[row] and self._is_own(ask.sought)]

    def unfound(self, passed: np.ndarray) -> Unfound | None:
        """None until a random row has been read. The ranking has just ``passed`` some rows."""
        unread = int(self.unread.sum())
        drawn = self.sample[: np.append(self.unread[self.sample], True).argmax()]
        if not len(drawn):
            return Unfound(0, 0, 0) if not unread else None
        others, targets = int(np.sum(~self.found[drawn])), np.setdiff1d(self.targets, passed)
        count = int(np.isin(targets, drawn).sum())
        low, high = (min(x, unread) for x in unfound_range(len(self.pool), others, count))
        likely = round(count * (len(self.pool) - len(drawn)) / len(drawn))
        return Unfound(min(max(likely, low), high), low, high)

    @cached_property
    def _fatal(self) -> int:
        """By the finds before the sample, on whose own finds its size must not depend."""
        early = self.found & ~self.record.mask(self.pool)
        return fatal_misses(int(early.sum()), self.recall)

    def _is_own(self, class_id: Any) -> bool:
        return class_id is not None and self.record.codebook.standing(class_id) == self.class_id

    def _is_wanted(self, annotation: Annotation) -> bool:
        return any(map(self._is_own, self.record.codebook.parts(annotation.label)))

    def _is_late(self, annotation: Annotation) -> bool:
        return any(map(self._is_own, annotation.ask.after))
