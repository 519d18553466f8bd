"""An ordered list of rules as a layer."""

import torch
from torch import Tensor
from torch.nn import functional

from headstart.networks.gates import Gates
from headstart.networks.layer import Layer

# The share that a soft network leaves to every class. It bounds the pull of a mislabeled row.
DOUBT = 0.01


class DecisionList(Layer):
    """Log-probabilities from the first rule that a raw row matches.

    While the gates are soft, a rule's unit is the product of its gates' sigmoids, and it takes
    that part of the row which the rules before it have left.

    Parameters
    ----------
    gates : one for each value that a column is compared with.
    accepts : (gates, 3) whether a gate holds below, at and above its threshold. On a missing
        value none holds. Tests for equality are never soft.
    rule : (gates,) the rule that each gate belongs to.
    needed : (rules + 1,) how many of a rule's gates must hold. The last rule needs none.
    shares : (rules + 1, classes) the probabilities that each rule gives.
    crisp : compare exactly in evaluation. Otherwise the gates stay soft, at their last slope.
    """

    accepts: Tensor
    rule: Tensor
    needed: Tensor
    shares: Tensor

    def __init__(
        self,
        gates: Gates,
        accepts: Tensor,
        rule: Tensor,
        needed: Tensor,
        shares: Tensor,
        crisp: bool,
    ) -> None:
        super().__init__()
        self.gates = gates
        self.keep(accepts=accepts, rule=rule, needed=needed, shares=shares)
        self.crisp = crisp

    @property
    def ordered(self) -> Tensor:
        """Marks the gates that have a side, and so a threshold to train."""
        return self.accepts[:, 0] != self.accepts[:, 2]

    def cuts(self) -> Tensor:
        """What each gate compares with in evaluation, of shape (gates,)."""
        return torch.where(self.ordered, self.gates.cuts(), self.gates.threshold)

    def forward(self, x: Tensor) -> Tensor:
        if self.crisp and not self.training:
            return self.shares[first_match(self.unmet(x))].log()
        values = x.T.index_select(0, self.gates.column)
        ordered = self.ordered[:, None]
        possible = torch.where(ordered, ~values.isnan(), self._hold(values, self.gates.threshold))
        side = torch.where(self.accepts[:, 2:], 1.0, -1.0)
        truth = functional.logsigmoid(side * self.gates(x).T) * ordered
        units = self._by_rule(truth).exp() * (self._by_rule(possible) == self.needed[:, None])
        left = functional.pad((1 - units[:-1]).cumprod(dim=0), (0, 0, 1, 0), value=1.0)
        answers = functional.one_hot(self.shares.argmax(dim=1), self.shares.shape[1]).float()
        return ((units * left).T @ answers + DOUBT).log()

    def unmet(self, x: Tensor) -> Tensor:
        """How many of each rule's conditions each row fails, of shape (rows, rules + 1)."""
        holds = self._hold(x.T.index_select(0, self.gates.column), self.cuts())
        return self.needed - self._by_rule(holds).T

    def _hold(self, values: Tensor, cuts: Tensor) -> Tensor:
        (below, at, above), cuts = self.accepts.T[:, :, None], cuts[:, None]
        return (below & (values < cuts)) | (at & (values == cuts)) | (above & (values > cuts))

    def _by_rule(self, gates: Tensor) -> Tensor:
        """Sums of shape (rules + 1, rows) from entries of shape (gates, rows)."""
        gates = gates.float()
        return gates.new_zeros(len(self.needed), gates.shape[1]).index_add(0, self.rule, gates)

    def extra_repr(self) -> str:
        return f"{len(self.needed) - 1} rules"


def first_match(unmet: Tensor) -> Tensor:
    """The position of the rule that decides each row."""
    return unmet.argmin(dim=1)  # the first of the zeros, and the last rule always has one
