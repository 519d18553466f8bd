"""The committee: its members' scores for one set of labels, and their stacked prediction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from headstart.evaluation.held_out import HeldOut, cross_validate
from headstart.rules.syntax import RuleSet
from headstart.starts.auto.class_shares import MOST_ROWS, estimate_shares, needs_shares
from headstart.starts.auto.members.base import FEW_FOLDS, Member
from headstart.starts.auto.mending import Mending, agreement_rows
from headstart.starts.auto.refitting import MemberFit, reusable
from headstart.starts.auto.rule_trust import RuleTrust, held_out_with_rules
from headstart.starts.auto.stacking import Stack, fit_stack
from headstart.starts.task import Task

# A member that is cued by another is fitted when that one has won this much of the weight.
CUE = 1 / 3
# A member with less weight changes no prediction, and would only make the network slower.
NEGLIGIBLE = 0.01


class Committee:
    """Scores the rows of a table, for classes or for numbers. It never changes once it is made.

    Parameters
    ----------
    task : the table and its labels. Positions must be in rising order.
    members : those that may take part.
    previous : the committee of an earlier set of labels on the same table. Its members are kept
        while they are within their lag, or with ``lag=False`` only if they have every label.
    rules : the user's, which stand in front of the members and of the task's guesses.

    Attributes
    ----------
    members : those that take part. Arrays over members follow their order.
    stack : their weights and calibration.
    """

    def __init__(
        self,
        task: Task,
        members: Sequence[Member],
        previous: "Committee | None" = None,
        *,
        lag: bool = True,
        rules: RuleSet | None = None,
    ) -> None:
        self.task, self._candidates, self.rules = task, members, rules
        # Class weights shift the final logits. In members that fit every label they do nothing.
        weights = task.weights
        if task.class_weights is not None:
            weights = weights / task.class_weights[task.y]
        self.member_task = replace(task, weights=weights)
        self.fits: dict[str, MemberFit] = {}
        if previous is not None and lag:
            turns = max(len(task.y) - len(previous.task.y), 1)
            self.fits = reusable(members, previous.fits, task, turns)
        elif previous is not None:
            self.fits = {
                name: fit for name, fit in previous.fits.items() if not fit.new_labels(task)
            }
        self.members: list[Member] = []
        self._admit([member for member in members if member.cued_by is None])
        won = self.weights
        if cued := [m for m in members if m.cued_by and won.get(m.cued_by, 0) > CUE]:
            self._admit(cued)

    def up_to_date(self) -> "Committee":
        """The committee that these labels would give had they all come at once."""
        if not any(fit.new_labels(self.task) for fit in self.fits.values()):
            return self
        return Committee(self.task, self._candidates, self, lag=False, rules=self.rules)

    @property
    def weights(self) -> dict[str, float]:
        names = (member.name for member in self.members)
        return dict(zip(names, self.stack.weights.tolist(), strict=True))

    @cached_property
    def counted(self) -> list[int]:
        """The members whose weight matters."""
        return np.flatnonzero(self.stack.weights >= NEGLIGIBLE).tolist()

    def scores(self, member: int, positions: np.ndarray) -> np.ndarray:
        """One member's scores (rows, outputs) for the table's rows at these positions."""
        return self.fits[self.members[member].name].predictions(positions, self.task)

    def predictions(self, positions: np.ndarray) -> np.ndarray:
        """Probabilities or standardized values (rows, outputs) for the rows at these positions."""
        found = self._shifted(self._stacked(positions))
        found = self.mending.apply(found, positions) if self.mending else found
        return self.rule_trust.apply(found, self.task, positions) if self.rule_trust else found

    @cached_property
    def mending(self) -> Mending | None:
        return self.mending_of(self.members_held_out) if self.task.guesses else None

    def mending_of(self, held_out: HeldOut) -> Mending:
        """A guess can be right about the one label of a class, so that row is held out too."""
        alone, found = self.task.alone_in_class, held_out.predictions.copy()
        scores = np.nan_to_num(self.held_out_scores[:, alone])
        found[alone] = self._shifted(self.stack.combine(scores))
        sampled = self._shifted(self._stacked(agreement_rows(self.task)))
        return Mending(self.task, replace(held_out, predictions=found), sampled)

    @cached_property
    def rule_trust(self) -> RuleTrust | None:
        if self.rules is None:
            return None
        return RuleTrust.of(self.rules, self.task, self._unruled_held_out.predictions)

    @cached_property
    def held_out(self) -> HeldOut:
        if self.rules is None:
            return self._unruled_held_out
        return held_out_with_rules(self.rules, self.task, self._unruled_held_out)

    @property
    def _unruled_held_out(self) -> HeldOut:
        return self.mending.held_out if self.mending else self.members_held_out

    @cached_property
    def members_held_out(self) -> HeldOut:
        """A row's label has no part in the members' scores for it, nor in their weights, which
        are chosen again without each fold.
        """
        task, scores = self.member_task, self.held_out_scores

        def predict(held: np.ndarray) -> np.ndarray:
            return fit_stack(self.members, scores, task, ~held).combine(scores[:, held])

        folds = task.folds(task.settings.cv or FEW_FOLDS, repeat=1)
        predictions = cross_validate(predict, folds, scores.shape[1:], enough=np.inf)
        return HeldOut(self._shifted(predictions), self.weights, self._unlabeled_shares)

    @cached_property
    def class_factors(self) -> np.ndarray:
        """The factor on each class's probability: her class weight, or its share's shift."""
        if self.task.class_weights is not None:
            return self.task.class_weights
        if self._unlabeled_shares is None:
            return np.ones(self.task.n_outputs)
        return self._unlabeled_shares / self._labeled_shares

    def _admit(self, members: list[Member]) -> None:
        """Fit those of these members that need it, and stack all again."""
        unfitted = [member for member in members if member.name not in self.fits]
        turns = range(len(unfitted))
        for i in turns if self.fits else self.task.runtime.progress(len(turns), "Learning"):
            self.fits[unfitted[i].name] = MemberFit.of(unfitted[i], self.member_task)
        self.members += members
        self.held_out_scores = np.stack(
            [self.fits[m.name].held_out(self.task) for m in self.members]
        )
        every_row = np.ones(len(self.task.y), dtype=bool)
        self.stack: Stack = fit_stack(
            self.members, self.held_out_scores, self.member_task, every_row
        )

    def _stacked(self, positions: np.ndarray) -> np.ndarray:
        return self.stack.of(self.counted).combine(
            [self.scores(i, positions) for i in self.counted]
        )

    def _shifted(self, predictions: np.ndarray) -> np.ndarray:
        if (self.class_factors == 1).all():
            return predictions
        shifted = predictions * self.class_factors.astype(np.float32)
        return shifted / shifted.sum(axis=1, keepdims=True)

    @cached_property
    def _labeled_shares(self) -> np.ndarray:
        return np.average(self.task.outputs, axis=0, weights=self.member_task.weights)

    @cached_property
    def _unlabeled_shares(self) -> np.ndarray | None:
        """None where the labels' own shares are the best guess."""
        if not needs_shares(self.task):
            return None
        positions = self.task.unlabeled[:MOST_ROWS]
        return estimate_shares(self._stacked(positions), self._labeled_shares)
