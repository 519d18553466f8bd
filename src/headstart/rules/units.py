"""The network of C-MLP2LN: interval units feed rule units whose weights end at -1, 0 or 1."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from headstart.encoding import Column
from headstart.networks.runtime import Runtime
from headstart.networks.scaling import MAX_LEVELS
from headstart.networks.training import Schedule, train
from headstart.rules.search import Test

# Each unit sees only the inputs on which its rows differ most from the others.
INPUTS = 24
SCHEDULE = Schedule(steps=60, batch_size=256, learning_rate=0.04, decay="constant")
# The interval units' first and last slope, on ranks.
SLOPES = (15, 60)
# The rule unit's slope. One failed condition of weight 1 takes it from 0.95 to 0.05.
RULE_SLOPE = 6.0
# The penalties on w^2, which removes conditions, and on w^2 (w - 1)^2 (w + 1)^2.
DECAY, INTEGERS = 0.005, 0.2
# A weight above this is read as 1. It is low, since the search drops a needless condition.
READ_AS_ONE = 0.2
# What a unit gives the rows of its class that it misses, so that it may leave them to other rules.
LEFT_TO_OTHERS = 0.1
# The share of its class that a unit starts on, unless it starts on all.
NEIGHBORHOOD = 0.3


class Features:
    """The inputs of the units: the rank of each number, and a flag for each frequent value.

    A column of zeros and ones is one flag.
    """

    def __init__(self, rows: np.ndarray, ranks: Tensor, columns: Sequence[Column]) -> None:
        found: list[tuple[int, float]] = []
        for i, column in enumerate(columns):
            values, counts = np.unique(rows[~np.isnan(rows[:, i]), i], return_counts=True)
            if column.kind == "category":
                found += [(i, code) for code in values[np.argsort(-counts)[:MAX_LEVELS]]]
            elif column.kind == "number" and values.tolist() == [0, 1]:
                found.append((i, 1.0))
            elif len(values):
                found.append((i, np.nan))
        self.column = np.array([i for i, _ in found], dtype=np.int64)
        self.level = np.array([level for _, level in found])
        self.flag = torch.tensor(~np.isnan(self.level))
        cells = torch.tensor(rows[:, self.column])
        self.present = ~cells.isnan()
        flags = (cells == torch.tensor(self.level)).float()
        self.values = torch.where(self.flag, flags, ranks[:, self.column]) * self.present


class RuleUnits(nn.Module):
    """Independent rule units, each with its own interval units, trained side by side."""

    def __init__(self, features: Features, rows: Tensor, seeds: Sequence[Tensor]) -> None:
        """Each unit starts on the intervals that hold its ``seeds``, some of all ``rows``."""
        super().__init__()
        self.features, everyone = features, features.values[rows]
        mean, spread = everyone.mean(dim=0), everyone.std(dim=0, correction=0) + 0.05
        own = [features.values[seed] for seed in seeds]
        apart = torch.stack([values.mean(dim=0) - mean for values in own]) / spread
        narrow = 1 - torch.stack([values.std(dim=0, correction=0) for values in own]) / spread
        telling = apart.abs() + narrow.relu() / 2
        self.inputs = telling.topk(min(INPUTS, len(mean))).indices
        self.flag = features.flag[self.inputs]
        ends = torch.tensor([0.05, 0.95])
        bounds = [
            v[:, inputs].quantile(ends, dim=0) for v, inputs in zip(own, self.inputs, strict=True)
        ]
        low, high = torch.stack(bounds).unbind(dim=1)
        self.low, self.high = nn.Parameter(low - 0.05), nn.Parameter(high + 0.05)
        sign = torch.where(self.flag, apart.gather(1, self.inputs).sign(), 1)
        self.weight = nn.Parameter(sign * (telling.gather(1, self.inputs) / 4).clamp(max=0.5))

    def forward(self, rows: Tensor, slope: float) -> Tensor:
        """Each unit's output, of shape (rows, units).

        The bias follows the weights, so that the unit is an AND of its nonzero inputs. Only a
        flag can be negated: the outside of an interval takes two rules.
        """
        x, present = (
            part[rows][:, self.inputs] for part in (self.features.values, self.features.present)
        )
        inside = torch.sigmoid(slope * (x - self.low)) * torch.sigmoid(slope * (self.high - x))
        holds = torch.where(self.flag, x, inside * present)
        fails_negated = (x + ~present) * self.flag
        failed = self.weight.relu() * (1 - holds) + (-self.weight).relu() * fails_negated
        return torch.sigmoid(RULE_SLOPE * (0.5 - failed.sum(dim=2)))

    def penalty(self, done: float) -> Tensor:
        square = self.weight.square()
        return (DECAY * square + done * INTEGERS * square * (square - 1).square()).sum()

    def read(self, unit: int, maps: np.ndarray) -> tuple[list[Test], list[Test]]:
        """A unit as crisp tests in the table's units, and every test that its inputs allow."""
        tests, possible = [], []
        parts = (self.inputs, self.weight, self.low, self.high)
        for i, weight, low, high in zip(*(part[unit].tolist() for part in parts), strict=True):
            column, level = int(self.features.column[i]), float(self.features.level[i])
            if np.isnan(level):
                low, high = np.interp([low, high], maps[1, column], maps[0, column]).tolist()
                pair = [Test(column, ">", low), Test(column, "<", high)]
                tests += pair if weight > READ_AS_ONE else []
            else:
                pair = [Test(column, "==", level), Test(column, "!=", level)]
                tests += [pair[weight < 0]] if abs(weight) > READ_AS_ONE else []
            possible += pair
        return tests, possible


def train_units(
    features: Features,
    rows: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    whole: Sequence[bool],
    generator: torch.Generator,
) -> RuleUnits:
    """Train a unit for each column of ``wanted`` (rows, units), which marks the rows of its class.

    A unit starts on its ``whole`` class, or else around a random row of it.
    """
    positions, target = torch.tensor(rows), torch.tensor(wanted)
    seeds = [
        positions[own] if everywhere else _neighborhood(features, positions[own], generator)
        for own, everywhere in zip(target.T, whole, strict=True)
    ]
    units = RuleUnits(features, positions, seeds)
    weight = torch.tensor(weights, dtype=torch.float32)[:, None]
    scale = weight / (weight * target).sum(dim=0) * len(rows)
    progress = iter(np.linspace(0, 1, SCHEDULE.steps).tolist())

    def loss_of(batch: Tensor) -> Tensor:
        done = next(progress)
        output = units(positions[batch], SLOPES[0] * (SLOPES[1] / SLOPES[0]) ** done)
        right = torch.where(target[batch], output + LEFT_TO_OTHERS, 1 - output)
        return units.penalty(done) - (scale[batch] * right.log()).mean(dim=0).sum()

    train(units, loss_of, len(rows), SCHEDULE, generator, Runtime(verbose=False))
    return units


def _neighborhood(features: Features, rows: Tensor, generator: torch.Generator) -> Tensor:
    values = features.values[rows]
    center = values[torch.randint(len(rows), (1,), generator=generator)]
    distances = (values - center).abs().sum(dim=1)
    return rows[distances.topk(int(NEIGHBORHOOD * len(rows)) + 1, largest=False).indices]
