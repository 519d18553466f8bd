"""The audit: a held-out random sample, and what it shows of a ranking's answers."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from headstart.evaluation.audit_cost import Cost, cheapest_audit, mistake_chances
from headstart.evaluation.promise import (
    CONFIDENCE,
    allowed_mistakes,
    certified_cut,
    looks,
    risk_ahead,
    risks,
    size_passing,
)
from headstart.labeling.ranking import Ranking
from headstart.labeling.record import Record, round_size
from headstart.labeling.slips import Slips

# An audit is planned to pass one mistake, and more by this power of the lessons that it took to
# get there, since each mistake that it lets through then spares more of the review.
PASSING_FACTOR, PASSING_POWER = 0.6, 0.6
# It is not lengthened beyond so many times its planned size, or its present one.
LONGEST = 4


@dataclass(frozen=True, eq=False)
class Decision:
    """Which unlabeled rows may keep their prediction unseen. Rows are positions.

    Once the rows in ``review`` are labeled, at least the share ``accuracy`` of all rows is right,
    with a chance of ``confidence``. Your own labels count as right.

    Attributes
    ----------
    accepted : the surest first.
    review : every other unlabeled row: those in ``skipped``, then the least sure first.
    skipped : the audit's rows that have no label. Each has counted as a mistake.
    audited, mistakes : how many of the audit's rows have a label, and how many of those labels
        differ from the prediction.
    """

    accepted: np.ndarray
    review: np.ndarray
    skipped: np.ndarray
    accuracy: float
    confidence: float
    audited: int
    mistakes: int

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped):,} skipped" if len(self.skipped) else ""
        return (
            f"Decision({len(self.accepted):,} accepted and {len(self.review):,} to review, for "
            f"{percent(self.accuracy)} accuracy with {self.confidence:.0%} confidence; "
            f"{self.audited:,} audited, {self.mistakes:,} wrong{skipped})"
        )


class Check(NamedTuple):
    """One test of the answers: that at most ``allowed`` mistakes stay above its cut."""

    allowed: int
    planned: int
    risk: float


class Outcome(NamedTuple):
    """Of a check: the mistakes that it allows, and the rows that it does not vouch for.

    One that does not yet ``hold`` is only a forecast.
    """

    allowed: int
    review: np.ndarray
    holds: bool = True


@dataclass(frozen=True, eq=False)
class Audit:
    """It needs no model. Ranks count the ranking's queue backward, from 0 for the surest row.

    With a ``reach``, the sample goes that far into the random order whatever has been answered.
    """

    record: Record
    ranking: Ranking
    reach: int | None = None

    @cached_property
    def _lessons(self) -> list[int]:
        """Of the checked answers' model. The audit draws from all other rows."""
        return list(self.record.taught(self.ranking.first_round))

    @property
    def _drawable(self) -> int:
        return len(self.record) - len(self._lessons)

    def rows_within(self, reach: int) -> np.ndarray:
        """Those that are drawn if the sample goes so far into the random order."""
        rows = self.record.order[:reach]
        return rows[~np.isin(rows, self._lessons)]

    def reach_of(self, size: int) -> int:
        rows = self.record.order[: size + len(self._lessons)]
        return int(np.flatnonzero(~np.isin(rows, self._lessons))[size - 1]) + 1

    @cached_property
    def sample(self) -> np.ndarray:
        """The rows that were drawn, up to where the answers thin out. Any end is valid."""
        if self.reach is not None:
            return self.rows_within(self.reach)
        audited = self.record.audited
        drawn = self.rows_within(self.record.furthest_draw.reach)
        lead = np.r_[0, np.where(np.isin(drawn, [*audited]), 1, -1 * self.unread[drawn]).cumsum()]
        return drawn[: np.flatnonzero(lead == lead.max())[-1]]

    @cached_property
    def unread(self) -> np.ndarray:
        """Marks the rows whose label is not a person's own."""
        return ~self.record.mask(self.record.read)

    @cached_property
    def wrong(self) -> np.ndarray:
        """Over the sample, marks the rows whose label is another than the answer, or is missing.

        Tags that are partly wrong count as a mistake by lot, with their loss as its chance.
        """
        lots = 0 if self.record.lots is None else self.record.lots[self.sample]
        return (self.losses(self.sample) > lots) | self.unread[self.sample]

    def losses(self, rows: np.ndarray) -> np.ndarray:
        """Of these rows' answers, from 0 for the label itself to 1 for one with nothing of it."""
        record, answers = self.record, self.ranking.answers(rows, lambda x: x)
        labels = (record.labels[x].label if x in record.labels else None for x in rows.tolist())
        return np.array([*map(record.codebook.loss, labels, answers)])

    @cached_property
    def slips(self) -> Slips:
        return Slips(self.record)

    @property
    def suspects(self) -> np.ndarray:
        """The sample's rows whose label is not the answer, the surest first."""
        differs = self.wrong & ~self.unread[self.sample] & (self._ranks < len(self.ranking.queue))
        return self.sample[differs][np.argsort(self._ranks[differs])]

    @cached_property
    def bound(self) -> float | None:
        """The accuracy that can be promised now. Rows that wait for a review count as wrong, and
        so do as many labels as may be slips.
        """
        if self.record.terms is None:
            return None
        wrong = min(x.allowed + len(x.review) for x in self._outcomes if x.holds)
        return max(len(self.record) - wrong - self.slips.wrong, 0) / len(self.record)

    def review(self, accuracy: float) -> np.ndarray:
        """The fewest rows whose labels would bring the bound up to this accuracy."""
        goal = allowed_mistakes(accuracy, len(self.record))
        usable = (x for x in self._outcomes if x.holds and x.allowed <= goal)
        return min((rows[: max(len(rows) - goal + n, 0)] for n, rows, _ in usable), key=len)

    def likely_review(self, accuracy: float) -> int:
        """How many rows it would take if they are labeled round by round."""
        goal = allowed_mistakes(accuracy, len(self.record))
        ahead = [len(x.review) for x in self._outcomes if x.allowed <= goal]
        return min(len(self.review(accuracy)), *ahead)

    def decide(self, accuracy: float) -> Decision:
        review, surest = self.review(accuracy), self.ranking.queue[::-1]
        read = ~self.unread[self.sample]
        return Decision(
            accepted=surest[(self.unread & ~self.record.mask(review))[surest]],
            review=review.copy(),
            skipped=self.sample[~read],
            accuracy=accuracy,
            confidence=CONFIDENCE,
            audited=int(read.sum()),
            mistakes=round(float(self.losses(self.sample)[read].sum())),
        )

    @property
    def chances(self) -> np.ndarray:
        """Of a mistake, by rank, in the light of the audit so far."""
        confidence, queue = self.ranking.confidence, self.ranking.queue
        # The rows of this round will be labeled in any case, and say little of the surer ones.
        beyond = len(queue) - self.record.round_size(self.record.round)
        telling = (self._ranks < beyond) & ~self.unread[self.sample]
        mistakes = int(self.wrong[telling].sum())
        return mistake_chances(confidence[queue[::-1]], confidence[self.sample[telling]], mistakes)

    def checks(self, goal: float) -> list[Check]:
        """Those of the path's cuts. ``goal`` counts only until the audit has begun."""
        terms, earlier, found = self.record.terms, self.ranking.earlier_checks, []
        for accuracy, risk in risks(terms.accuracy if terms else goal, earlier):
            allowed = allowed_mistakes(accuracy, len(self.record))
            planned = planned_size(
                len(self.record), self._drawable, max(allowed - self.record.codebook.tags, 0), risk
            )
            found.append(Check(allowed, planned, risk))
        if terms and self.ranking.first_round == terms.round:
            found[0] = found[0]._replace(planned=terms.planned)
        return found

    def lengthening(self, accuracy: float) -> tuple[Cost, int] | None:
        """The cheapest longer audit, and its first size at which the review could be over."""
        goal, drawn = allowed_mistakes(accuracy, len(self.record)), len(self.sample)
        rows, unread = self._drawable, self.unread[self.ranking.queue[::-1]]
        found = self._ranks[self.wrong & (self._ranks < len(unread))]
        unreviewed = np.sum(found < self._end_of_unread)
        own, *others = self.checks(accuracy)
        nearest = max((x for x in others if x.allowed <= goal), default=own)
        options, chances = [], self.chances
        for allowed, planned, risk in {own: None, nearest: None}:
            ahead = looks(
                rows, *self._tested(Check(allowed, planned, risk)), LONGEST * max(planned, drawn)
            )
            ahead = [(size, n - self.record.lost) for size, n in ahead if size > drawn]
            spare = goal - allowed
            cost = cheapest_audit(chances, unread, found, ahead, drawn, rows, spare)
            if cost and spare >= 0:
                enough = (size for size, n in ahead if n >= unreviewed and size < cost.size)
                options.append((cost, next(enough, cost.size)))
        return min(options, key=lambda option: option[0].total, default=None)

    @cached_property
    def like_the_rest(self) -> np.ndarray:
        """The audit's labeled rows, without those as doubtful as the ones that were reviewed."""
        return self.sample[(self._ranks <= self._end_of_unread) & ~self.unread[self.sample]]

    @property
    def _end_of_unread(self) -> int:
        """The rank from which on every row has a label."""
        unread = np.append(self.unread[self.ranking.queue], True)
        return len(self.ranking.queue) - int(unread.argmax())

    @cached_property
    def owed(self) -> np.ndarray:
        """The rows that count as wrong until they are labeled, wherever they are in the queue.

        One that was passed over must not come back above a cut, or the cuts would not be nested.
        A bulk label was checked only if it is the answer.
        """
        bulk = np.array(list(self.record.bulk), dtype=np.int64)
        passed_over = [*self.record.skipped, *self.ranking.left_out]
        rows = pd.unique(
            np.r_[self.sample, bulk[self.losses(bulk) > 0], passed_over].astype(np.int32)
        )
        return rows[self.unread[rows]]

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Of the sample's rows. One that has become a lesson lies below every cut."""
        queue = self.ranking.queue
        places = np.flatnonzero(self.record.mask(self.sample)[queue])
        ranks = pd.Series(len(queue) - 1 - places, queue[places])
        return ranks.reindex(self.sample, fill_value=len(self.record)).to_numpy()

    @cached_property
    def _outcomes(self) -> list[Outcome]:
        record, queue, first = self.record, self.ranking.queue, self.owed
        later = (self.unread & ~record.mask(first))[queue]
        in_turn = np.concatenate([first, queue[later]])
        found, terms = [Outcome(0, in_turn)], record.terms
        if terms is None or not self.ranking.classes:
            return found
        ranks = np.r_[np.zeros(record.lost, dtype=np.int32), self._ranks]
        wrong = np.r_[np.ones(record.lost, dtype=bool), self.wrong]
        # One test covers nested cuts only, and the next round may put other rows below a cut.
        depth = self._round_end if terms.reorders else len(queue)
        checks = [(check, depth) for check in self.checks(terms.accuracy)]
        if terms.reorders:
            risk = risk_ahead(self.ranking.earlier_checks, record.round - self.ranking.first_round)
            checks.append((checks[0][0]._replace(risk=risk), len(queue)))
        for check, deepest in checks:
            cut = certified_cut(ranks, wrong, self._drawable + record.lost, *self._tested(check))
            below = max(len(queue) - cut, 0)
            review = in_turn[: len(first) + np.count_nonzero(later[:below])]
            found.append(Outcome(check.allowed, review, holds=below <= deepest))
        # What a shorter audit has shown does not wait for the labels that a longer one lacks.
        reaches = {x.ask.reach for x in record.audited.values()}
        shorter = [x for x in reaches if self.unread[self.sample[len(self.rows_within(x)) :]].any()]
        return found + (replace(self, reach=max(shorter))._outcomes if shorter else [])

    def _tested(self, check: Check) -> Check:
        """A test shows that the loss is below ``allowed + 1``, and that of tags is fractional.

        A mistake of the model's goes unseen where a slip, or two later ones, agree with it.
        """
        seen = 1 - self.slips.rate - self.slips.rate**2
        allowed = math.floor(seen * (check.allowed + 1)) - 1
        return check._replace(allowed=allowed - self.record.codebook.tags)

    @property
    def _round_end(self) -> int:
        """How far into the queue the ranking's round goes. It steps over skipped rows."""
        queue, skipped = self.ranking.queue, self.record.skipped
        size = round_size(len(self.record) - len(queue))
        asked = np.flatnonzero(~np.isin(queue[: size + len(skipped) + 1], skipped))
        return int(asked[size]) if size < len(asked) else len(queue)


def planned_size(rows: int, untaught: int, allowed: int, risk: float) -> int:
    effort = (rows - untaught) * allowed / max(untaught, 1)
    passing = round(1 + PASSING_FACTOR * effort**PASSING_POWER)
    return size_passing(passing, untaught, allowed, risk)


def percent(share: float) -> str:
    """With the decimals that it has: 95% or 99.5%."""
    return f"{100 * share:.10g}%"
