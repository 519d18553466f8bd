"""The user's rules in front of the committee, each trusted by the labels on its own rows.

A row gets ``trust * shares + (1 - trust) * committee`` from the first rule that it matches. The
trust is the posterior probability that the rule beats the committee there, as in a sign test.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from headstart.evaluation.held_out import HeldOut, cross_validate
from headstart.networks.containers import Chain, Mixture, Sum
from headstart.networks.dense import Activation, Dense
from headstart.networks.layer import Layer, as_float32
from headstart.rules.binding import deciding_rules, decision_list
from headstart.rules.syntax import RuleSet
from headstart.starts.auto.members.base import FEW_FOLDS
from headstart.starts.rules import TRUST, prior_shares
from headstart.starts.task import Task

# The labels that a rule counts as: it outlasts one slip, and an else does not.
RULE_ROWS, ELSE_ROWS = 3.0, 1.0
# An else only fills a gap, so a label that the committee gets right counts this much against it.
NEEDLESS = 0.1


@dataclass(frozen=True)
class RuleTrust:
    """``trust`` is of shape (rules,), and ``shares`` (rules, classes) are their probabilities."""

    rules: RuleSet
    trust: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, rules: RuleSet, task: Task, held_out: np.ndarray) -> "RuleTrust":
        """``held_out`` (n, classes) are the committee's probabilities without the rules."""
        is_else = np.array([not rule.conditions for rule in rules.rules])
        prior_rows, prior = np.where(is_else, ELSE_ROWS, RULE_ROWS), prior_shares(rules, task)
        deciding = deciding_rules(rules, task.columns, task.rows)
        rivals = np.where(task.outputs, 0, held_out).max(axis=1)
        missed = (held_out[np.arange(len(task.y)), task.y] <= rivals) | task.alone_in_class
        # The labels by rule, class, and whether the committee missed them. The last rule is none.
        tally = np.zeros((len(prior) + 1, task.n_outputs, 2))
        np.add.at(tally, (deciding, task.y, missed.astype(int)), task.relative_weights)
        labels = tally[:-1].sum(axis=2)
        ties, wins = tally[np.arange(len(prior)), prior.argmax(axis=1)].T
        losses = labels.sum(axis=1) - ties - wins + NEEDLESS * is_else * ties
        trust = betainc(losses + (1 - TRUST) * prior_rows, wins + TRUST * prior_rows, 0.5)
        counts = prior_rows[:, None] * prior + labels
        return cls(rules, trust, counts / counts.sum(axis=1, keepdims=True))

    def apply(self, probabilities: np.ndarray, task: Task, positions: np.ndarray) -> np.ndarray:
        """The committee's probabilities for the table's rows at these positions, with the rules."""
        deciding = deciding_rules(self.rules, task.columns, task.representation.rows[positions])
        kept, added = np.hsplit(self._table()[deciding], 2)
        return kept * probabilities + added

    def around(self, network: Layer, task: Task) -> Layer:
        """The same, from and to logits. The table's terms add up to 1, so softmax acts as exp."""
        twice, table = np.tile(np.eye(task.n_outputs), 2), as_float32(self._table())
        padded = Dense(np.eye(*twice.T.shape), np.zeros(2 * task.n_outputs))
        ruled = decision_list(self.rules, task.columns, task.representation.rank_maps(), table)
        terms = Sum([Chain([Mixture([network], [1.0]), padded]), ruled])
        paired = Dense(twice, np.zeros(task.n_outputs))
        return Chain([terms, Activation("softmax"), paired, Activation("log")])

    def _table(self) -> np.ndarray:
        """By deciding rule, the factors on the committee's probabilities, and what is added."""
        trust, shares = self.trust[:, None], self.shares
        if self.rules == self.rules.without_else:
            trust, shares = np.pad(trust, ((0, 1), (0, 0))), np.pad(shares, ((0, 1), (0, 0)))
        table = np.hstack([np.broadcast_to(1 - trust, shares.shape), trust * shares])
        return table.clip(1e-30).astype(np.float32)  # the network takes its logarithm


def held_out_with_rules(rules: RuleSet, task: Task, held_out: HeldOut) -> HeldOut:
    """Each fold's rows get the trust that the other folds' labels give."""
    before = held_out.predictions

    def predict(held: np.ndarray) -> np.ndarray:
        trust = RuleTrust.of(rules, task.subset(~held), before[~held])
        return trust.apply(before[held], task, task.labeled[held])

    folds = task.folds(task.settings.cv or FEW_FOLDS, repeat=1)
    return replace(held_out, predictions=cross_validate(predict, folds, before.shape, np.inf))
