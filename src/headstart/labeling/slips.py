"""How often labels are wrong, as further readings show it, and which rows are to get one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import beta

from headstart.evaluation.promise import CONFIDENCE
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.readings import decision, is_suspected, is_tied, votes
from headstart.labeling.record import Record

# Until a slip has shown, one label in so many comes back at random, and one in so many in all.
LABELS_PER_RANDOM_LOOK, LABELS_PER_LOOK = 30, 20
# After that, so many at least. The more of a table is labeled, the more their rate matters, and
# with all of it labeled this share of the labels comes back.
LEAST_LOOKS, MOST_LOOKED_AT = 20, 0.2
# In a team, one row in so many goes to a second person.
LABELS_PER_OVERLAP = 10
# A row whose readings are still tied after so many is left at that.
MOST_READINGS = 4

Looks = list[tuple[int, Ask]]


@dataclass(frozen=True, eq=False)
class Slips:
    """Each reading is taken to be wrong with one chance, whatever the other readings say."""

    record: Record

    @cached_property
    def _pairs(self) -> dict[int, float]:
        """How far the first two readings differ, in rows where no suspicion led to the second."""
        found = {}
        for row, own in self.record.readings.by_row.items():
            if len(first := votes(own)[:2]) == 2 and not is_suspected(own):
                found[row] = self.record.codebook.loss(first[0].label, first[1].label)
        return found

    @property
    def looks(self) -> int:
        return len(self._pairs)

    @property
    def differing(self) -> int:
        return sum(loss > 0 for loss in self._pairs.values())

    @cached_property
    def have_shown(self) -> bool:
        standing, rows = self.record.codebook.standing, self.record.readings.by_row.values()
        return any(len({standing(x.label) for x in votes(own)}) > 1 for own in rows)

    @property
    def rate(self) -> float:
        """The likely chance of a slip, or 0 while none has shown."""
        if not self.have_shown:
            return 0.0
        return self._rate_of((sum(self._pairs.values()) + 1) / (self.looks + LEAST_LOOKS / 2))

    @cached_property
    def wrong(self) -> int:
        """The labels that may be wrong, with 90% confidence, or 0 while no slip has shown."""
        if not self.have_shown:
            return 0
        record, standing = self.record, self.record.codebook.standing
        losses = sum(self._pairs.values())
        most = self._rate_of(beta.ppf(CONFIDENCE, losses + 1, max(self.looks - losses, 1e-9)))
        # A row that was read again on suspicion is one of the rest, in which a slip was found.
        others = {row: own for row, own in record.readings.by_row.items() if row not in self._pairs}
        mended = sum(
            record.codebook.loss(own[0].label, record.read[row].label)
            for row, own in others.items()
        )
        unfound = max(most * (len(record.read) - self.looks) - mended, 0)
        tied = sum(is_tied(own, standing) for own in record.readings.by_row.values())
        outvoted = 3 * self.rate**2 * (len(record.readings.by_row) - tied)
        return min(math.ceil(unfound + tied + outvoted), len(record.read))

    def due(self, suspects: np.ndarray) -> tuple[Looks, Looks]:
        """The rows to read again: those that may hold a slip, and random ones.

        ``suspects`` are the audit's rows whose label is not the model's answer, the surest first.
        """
        record, by_row = self.record, self.record.readings.by_row
        # The round that is under way does not count, so that its step stays as it was given.
        fresh = sum(x.ask.round == record.round and x.ask.role != "audit" for x in self._asked)
        asked = len(self._asked) - fresh
        wanted = asked // LABELS_PER_RANDOM_LOOK
        if self.have_shown:
            share = MOST_LOOKED_AT * (len(record.read) - fresh) / len(record)
            wanted = max(round(share * asked), LEAST_LOOKS)
        drawn = self._drawn(wanted, earlier_rounds=True)
        rows = [row for row in suspects.tolist() if row not in by_row]
        if not self.have_shown:
            spent = sum(any(x.ask.look for x in own) for own in by_row.values())
            rows = rows[: max(asked // LABELS_PER_LOOK - spent - len(drawn), 0)]
        rows += [row for row, own in by_row.items() if self._needs_another(own)]
        drawn = [(row, ask) for row, ask in drawn if row not in rows]
        return [(row, self._ask(row, "review")) for row in rows], drawn

    def overlap(self, person: str) -> Looks:
        """The others' rows that this person is to read too, if it is time for one."""
        return self._drawn(len(self._asked) // LABELS_PER_OVERLAP, but_of=person)

    def _drawn(
        self, wanted: int, *, earlier_rounds: bool = False, but_of: str | None = None
    ) -> Looks:
        """From the far end of the random order, so that the choice owes nothing to a label."""
        record, by_row = self.record, self.record.readings.by_row
        done = sum(any(x.ask.why == "random" for x in own[1:]) for own in by_row.values())
        if done >= wanted:
            return []
        latest = record.round if earlier_rounds else math.inf
        free = record.mask(
            x.row
            for x in self._asked
            if x.row not in by_row and x.ask.round < latest and x.by != but_of
        )
        rows = record.order[free[record.order]][::-1][: wanted - done]
        return [(row, self._ask(row, "random")) for row in rows.tolist()]

    @cached_property
    def _asked(self) -> list[Annotation]:
        """The labels of rows that were asked for, and not those that came with a file."""
        read = self.record.read.values()
        return [x for x in read if x.ask.round or x.ask.why not in ("chosen", "review")]

    def _needs_another(self, own: tuple[Annotation, ...]) -> bool:
        """What two people disagree on is not asked again, but decided."""
        is_open = len(own) < MOST_READINGS and not own[-1].skipped and not decision(own)
        is_alone = len({x.by for x in own}) == 1
        return is_open and is_alone and is_tied(own, self.record.codebook.standing)

    def _ask(self, row: int, why: str) -> Ask:
        look = len(self.record.readings.by_row.get(row, ())) or 1
        return Ask(why, "again", self.record.round, look=look)

    def _rate_of(self, differing: float) -> float:
        """At which two readings differ so often, if a slip goes to any other class alike."""
        spread = 1 + 1 / max(len(self.record.counts) - 1, 1)
        return (1 - math.sqrt(max(1 - spread * differing, 0))) / spread
