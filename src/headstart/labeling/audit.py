"""An audit: a model's answers held fixed, and the rows drawn at random to check them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from headstart.evaluation.promise import CONFIDENCE, allowed_mistakes, audit_risk, certified_cut

# The position of a row that has since been deleted from her file.
DELETED = -1


class TableLabels(NamedTuple):
    """Her labels by position, the classes that there now are, and the table's length."""

    values: pd.Series
    classes: np.ndarray
    n_rows: int

    def cover(self, positions: np.ndarray) -> np.ndarray:
        """Marks those of these rows that have a label."""
        return np.isin(positions, self.values.index)

    def others(self, positions: np.ndarray) -> np.ndarray:
        """The unlabeled rows that are not among these."""
        known = np.r_[positions, self.values.index.to_numpy(np.int64)]
        return np.setdiff1d(np.arange(self.n_rows), known)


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
        skipped = f", {len(self.skipped):,} skipped" * bool(len(self.skipped))
        return (
            f"Decision({len(self.accepted):,} accepted and {len(self.review):,} to review, for "
            f"{percent(self.accuracy)} accuracy with {self.confidence:.0%} confidence; "
            f"{self.audited:,} audited, {self.mistakes:,} wrong{skipped})"
        )


@dataclass(frozen=True, eq=False)
class Audit:
    """The rows that were unlabeled when it began have ranks, from 0 for the surest.

    Attributes
    ----------
    positions, predictions, confidence : (rows,) by rank.
    draws : the ranks of the rows that were drawn, in the order of drawing.
    planned : how many were drawn at first.
    earlier : the number of audits before this one, each of which has spent some of the risk.
    """

    positions: np.ndarray
    predictions: np.ndarray
    confidence: np.ndarray
    draws: np.ndarray
    planned: int = 0
    earlier: int = 0

    @classmethod
    def begin(
        cls, labels: TableLabels, predictions: np.ndarray, confidence: np.ndarray, earlier: int
    ) -> "Audit":
        """The arrays have an item for every row of the table."""
        unlabeled = labels.others(np.zeros(0, dtype=np.int64))
        order = unlabeled[np.argsort(-confidence[unlabeled], kind="stable")]
        return cls(order, predictions[order], confidence[order], order[:0], earlier=earlier)

    @property
    def risk(self) -> float:
        return audit_risk(self.earlier)

    @property
    def drawn(self) -> np.ndarray:
        """The positions of the rows that were drawn."""
        return self.positions[self.draws]

    def is_further(self, other: "Audit") -> bool:
        """Whether it began after the other, or has drawn more rows."""
        return (self.earlier, len(self.draws)) > (other.earlier, len(other.draws))

    def is_begun(self, labels: TableLabels) -> bool:
        return bool(labels.cover(self.drawn).any())

    def pending(self, labels: TableLabels) -> np.ndarray:
        """(draws,) marks those that wait for a label."""
        return self._unlabeled(labels)[self.draws]

    def acceptable(self, labels: TableLabels) -> np.ndarray:
        """(rows,) marks those that are unlabeled, were not drawn, and whose class is still one."""
        mask = self._unlabeled(labels) & pd.Index(self.predictions).isin(labels.classes)
        mask[self.draws] = False
        return mask

    def wrong(self, labels: TableLabels) -> np.ndarray:
        """(draws,) marks those whose label is another than the prediction, or is missing."""
        given = labels.values.astype(object).reindex(self.drawn).to_numpy()
        return np.asarray(given != self.predictions[self.draws].astype(object))

    def extended(self, n: int, labels: TableLabels, seed: int) -> "Audit":
        """With further draws until ``n`` of them are unlabeled, or none is left.

        A row that she has labeled meanwhile is drawn like any other, and costs her nothing.
        """
        rng = np.random.default_rng([seed, self.earlier, len(self.positions), len(self.draws)])
        order = rng.permutation(np.setdiff1d(np.flatnonzero(self.positions != DELETED), self.draws))
        count = np.searchsorted(self._unlabeled(labels)[order].cumsum(), n) + 1
        draws = np.r_[self.draws, order[:count]]
        return replace(self, draws=draws, planned=self.planned or len(draws))

    def cut(self, wrong: np.ndarray, allowed: int) -> int:
        """The rank from which rows are to be reviewed, if these draws are the mistakes."""
        rows = len(self.positions)
        return certified_cut(self.draws, wrong, rows, allowed, self.planned, self.risk)

    def decide(self, labels: TableLabels, accuracy: float) -> Decision:
        wrong, audited = self.wrong(labels), labels.cover(self.drawn)
        cut, acceptable = (
            self.cut(wrong, allowed_mistakes(accuracy, labels.n_rows)),
            self.acceptable(labels),
        )
        skipped, accepted = self.drawn[self.pending(labels)], self.positions[:cut][acceptable[:cut]]
        doubtful = self.positions[cut:][acceptable[cut:]][::-1]
        return Decision(
            accepted=accepted,
            review=np.r_[skipped, doubtful, labels.others(np.r_[accepted, skipped, doubtful])],
            skipped=skipped,
            accuracy=accuracy,
            confidence=CONFIDENCE,
            audited=int(audited.sum()),
            mistakes=int((wrong & audited).sum()),
        )

    def _unlabeled(self, labels: TableLabels) -> np.ndarray:
        return ~labels.cover(self.positions) & (self.positions != DELETED)


def percent(share: float) -> str:
    """With the decimals that it has: 95% or 99.5%."""
    return f"{100 * share:.10g}%"
