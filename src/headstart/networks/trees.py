"""Decision trees as one sparse layer: a unit a split, a unit a leaf."""

from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from headstart.networks.gates import Gates
from headstart.networks.layer import Layer
from headstart.networks.leaf_masks import LeafMasks

# Added to a class's votes, so that its logarithm is finite.
FLOOR = 1e-6
# The same in training, for each tree: large enough that no single row takes over the gradient.
TRAINING_FLOOR = 0.02
# In training a row does not enter a branch that would carry less than this share of it.
MIN_FLOW = 0.02
# Pairs of a row and a tree that descend together: their indices then stay in the cache.
PAIRS_AT_ONCE = 32_768
# Levels descended between two looks for the pairs that have reached a leaf.
STRIDE = 3


class _Route(NamedTuple):
    """The splits in the form that is quickest to descend: go right if a feature is above a cut."""

    column: Tensor  # (features,)
    equals: Tensor  # (features,) the value that the feature indicates; inf for the column itself
    fill: Tensor  # (features,) for a missing value
    feature: Tensor  # (nodes,)
    cut: Tensor  # (nodes,)
    next: Tensor  # (2 * nodes,) a leaf leads to itself
    masks: LeafMasks | None = None  # a quicker way, for small trees on the processor


class Trees(Layer):
    """The sum of the leaves that a row reaches, from raw rows.

    In evaluation a row takes one path through each tree. In training each gate is a sigmoid,
    and a leaf's unit is the product of the gates on its path.

    Parameters
    ----------
    gates : one for each split. A row goes right if its value is above the threshold.
    equals : (splits,) marks the splits that send a row right if it equals the threshold instead.
    missing_right : (splits,) whether a missing value goes right.
    branches : (splits, 2) the left and the right node. Leaf i is node ``splits + i``.
    roots : (groups, trees) each group is summed apart and gives ``width`` of the outputs.
    values : (leaves, width)
    votes : the values are class shares, and the output is the logarithm of their sum.
    """

    equals: Tensor
    missing_right: Tensor
    branches: Tensor
    roots: Tensor

    def __init__(
        self,
        gates: Gates,
        equals: Tensor,
        missing_right: Tensor,
        branches: Tensor,
        roots: Tensor,
        values: Tensor,
        votes: bool,
    ) -> None:
        super().__init__()
        self.gates = gates
        self.keep(equals=equals, missing_right=missing_right, branches=branches, roots=roots)
        self.values = nn.Parameter(values)
        self.votes = votes
        self._route: _Route | None = None

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._route = None  # the thresholds are about to move
        return super().train(mode)

    def cuts(self) -> Tensor:
        """What each split compares with in evaluation, of shape (splits,)."""
        return torch.where(self.equals, self.gates.threshold, self.gates.cuts())

    def forward(self, x: Tensor) -> Tensor:
        total = self._flow(x) if self.training else self._descend(x)
        if not self.votes:
            return total
        floor = TRAINING_FLOOR * self.roots.shape[1] if self.training else FLOOR
        return (total.relu() + floor).log()

    def _descend(self, x: Tensor) -> Tensor:
        if self._route is None or self._route.cut.device != x.device:
            self._route = self._plan_route()
        route, features = self._route, x.T.contiguous().index_select(0, self._route.column)
        missing, indicators = features.isnan(), route.equals.isfinite().nonzero().flatten()
        features[indicators] = (features[indicators] == route.equals[indicators, None]).double()
        if missing.any():
            features = torch.where(missing, route.fill[:, None], features)
        if route.masks:
            leaves = torch.from_numpy(route.masks.reached(features.detach().numpy()))
        else:
            parts = self.roots.flatten().int().split(max(PAIRS_AT_ONCE // max(len(x), 1), 1))
            leaves = torch.cat([self._leaves(features, route, roots).T for roots in parts], dim=1)
        sums = self._sums(leaves.view(-1, self.roots.shape[1]))
        return sums.view(len(x), len(self.roots) * self.values.shape[1])

    def _sums(self, bags: Tensor) -> Tensor:
        """Of the values of each bag's leaves. In float64, PyTorch takes several times as long."""
        if self.values.dtype != torch.float64 or torch.is_grad_enabled() or not bags.is_cpu:
            return functional.embedding_bag(bags, self.values, mode="sum")
        starts = np.arange(0, bags.numel() + 1, bags.shape[1], dtype=np.int32)
        entries = np.ones(bags.numel()), bags.numpy().ravel(), starts
        reached = csr_array(entries, (len(bags), len(self.values)))
        return torch.from_numpy(reached @ self.values.detach().numpy())

    def _leaves(self, features: Tensor, route: _Route, roots: Tensor) -> Tensor:
        """The leaf that each row of ``features.T`` reaches from each root: (roots, rows)."""
        flat, rows, splits = features.flatten(), features.shape[1], len(self.branches)
        row = torch.arange(rows, dtype=torch.int32, device=roots.device).repeat(len(roots))
        node = roots.repeat_interleave(rows)
        sweeps: list[tuple[Tensor, Tensor]] = []
        while (unfinished := int((node < splits).count_nonzero())) > 0:
            if unfinished < len(node) // 2:
                going = (node < splits).nonzero().flatten()
                sweeps.append((node, going))
                node, row = node.index_select(0, going), row.index_select(0, going)
            for _ in range(STRIDE):
                cell = torch.add(row, route.feature.index_select(0, node), alpha=rows)
                right = flat.index_select(0, cell) > route.cut.index_select(0, node)
                node = route.next.index_select(0, right.int().add_(node, alpha=2))
        for earlier, going in reversed(sweeps):
            node = earlier.scatter_(0, going, node)
        return node.view(len(roots), rows) - splits

    def _plan_route(self) -> _Route:
        cuts, count = self.cuts(), len(self.values)
        indicated, which = torch.where(self.equals, cuts, torch.inf).unique(return_inverse=True)
        kinds = max(len(indicated), 1)
        keys = (self.gates.column * kinds + which) * 2 + self.missing_right
        keys, feature = keys.unique(return_inverse=True)
        leaves = torch.arange(count, device=keys.device) + len(self.branches)
        cuts = torch.where(self.equals, 0.5, cuts).detach()
        arrays = feature, cuts, self.branches, self.roots.flatten()
        return _Route(
            column=keys // 2 // kinds,
            equals=indicated[keys // 2 % kinds],
            fill=torch.where(keys % 2 == 1, torch.inf, -torch.inf).double(),
            feature=functional.pad(feature, (0, count)).int(),
            cut=functional.pad(cuts, (0, count)),
            next=torch.cat([self.branches.flatten(), leaves.repeat_interleave(2)]).int(),
            masks=LeafMasks.of(*(array.numpy() for array in arrays)) if cuts.is_cpu else None,
        )

    def _flow(self, x: Tensor) -> Tensor:
        """Let each row flow down every branch that takes a noticeable share of it."""
        gates, (groups, trees), splits = self.gates, self.roots.shape, len(self.branches)
        ranks, position = gates.rank(x).flatten(), gates.origin + gates.shift
        raw, node = x.flatten(), self.roots.flatten().repeat(len(x))
        bag = torch.arange(len(x) * groups, device=x.device).repeat_interleave(trees)
        flow, arrivals = torch.ones(len(node), device=x.device), []
        while len(node):
            done, going = (mask.nonzero().flatten() for mask in (node >= splits, node < splits))
            arrivals.append([kept.gather(0, done) for kept in (bag, node, flow)])
            bag, node, flow = (kept.gather(0, going) for kept in (bag, node, flow))
            cell = bag // groups * x.shape[1] + gates.column[node]
            value, equals = raw[cell], self.equals[node]
            right = torch.sigmoid(gates.slope * (ranks[cell] - position.gather(0, node)))
            right = torch.where(flow * right.minimum(1 - right) < MIN_FLOW, right.round(), right)
            right = torch.where(equals, value == gates.threshold[node], right)
            right = torch.where(value.isnan(), self.missing_right[node], right)
            flow = torch.stack([flow * (1 - right), flow * right], dim=1).flatten()
            taken = flow.nonzero().flatten()
            node = self.branches[node].flatten()[taken]
            bag, flow = bag[taken // 2], flow.gather(0, taken)
        bag, node, flow = (torch.cat(parts) for parts in zip(*arrivals, strict=True))
        reached = self.values.index_select(0, node - splits) * flow[:, None]
        sums = reached.new_zeros(len(x) * groups, reached.shape[1]).index_add(0, bag, reached)
        return sums.reshape(len(x), -1)

    def extra_repr(self) -> str:
        return f"{self.roots.numel()} trees, {len(self.values)} leaves"
