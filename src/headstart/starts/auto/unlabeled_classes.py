"""Classes that only the rules know.

No member but the rules can predict a class that has no label, and labels of the other classes do
not show that those members are better at it. So such a class stays with its rules, whatever their
weight, and loses a rule's rows only as labeled rows among them contradict it.
"""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from headstart.networks.affine import Affine
from headstart.networks.containers import Chain, Mixture, Sum
from headstart.networks.layer import Layer, as_float32, run
from headstart.rules.binding import deciding_rules, decision_list
from headstart.rules.syntax import RuleSet
from headstart.starts.rules import PRIOR_ROWS, TRUST, rule_classes
from headstart.starts.task import Task

# The odds of such a class on a row that another rule decides.
ELSEWHERE = 1e-3


@dataclass(frozen=True)
class UnlabeledClasses:
    """
    Attributes
    ----------
    mask : (classes,) marks them.
    log_odds : from raw rows to each one's log odds against the labeled classes, and 0 for those.
    """

    mask: np.ndarray
    log_odds: Layer

    @classmethod
    def of(cls, rules: RuleSet, task: Task) -> "UnlabeledClasses | None":
        """None if every class has a label, or if the rules are still the only member."""
        mask = np.bincount(task.y, minlength=task.n_outputs) == 0
        if not mask.any() or (~mask).sum() < 2:
            return None
        deciding = deciding_rules(rules, task.columns, task.rows)
        against = np.bincount(deciding, task.relative_weights, minlength=len(rules.rules))
        own = PRIOR_ROWS * TRUST / (PRIOR_ROWS * (1 - TRUST) + against)
        odds = np.where(rule_classes(rules, task), own[:, None], ELSEWHERE)
        maps, table = task.representation.rank_maps(), as_float32(np.where(mask, odds, 1))
        return cls(mask, decision_list(rules, task.columns, maps, table))

    def adjust(self, probabilities: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The committee's probabilities for these raw rows, with those of the rules put in."""
        odds = np.where(self.mask, 1, probabilities) * run(self.log_odds, rows).exp().numpy()
        return odds / odds.sum(axis=1, keepdims=True)

    def adjust_network(self, network: Layer) -> Layer:
        """The same, from and to logits."""
        labeled = Affine(as_float32(~self.mask), as_float32(np.zeros(len(self.mask))))
        return Sum([Chain([Mixture([network], [1.0]), labeled]), deepcopy(self.log_odds)])
