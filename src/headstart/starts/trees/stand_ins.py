"""The float32 features that scikit-learn's trees are grown on, and the way back to raw rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from headstart.networks.scaling import MAX_LEVELS
from headstart.starts.task import Task
from headstart.starts.trees.nodes import Nodes

# A column's range is spread over so many whole numbers: half of those that float32 holds.
SPAN = 2**23
# Trees see only the leading axes of a block of vectors: a split on any other is mostly chance.
BLOCK_AXES = 8


@dataclass(frozen=True)
class Feature:
    """What scikit-learn sees of a column: whether it equals a code, or a stand-in for its value.

    Trees are grown in float32. The stand-ins are whole numbers that keep the order of all
    ``values`` and, as far as that allows, their distances, so 1e300 and 1e9 + 0.001 survive.
    A missing value stands below all others or above them; None marks a column without one.
    """

    column: int
    values: np.ndarray
    equals: bool = False
    missing_right: bool | None = None

    @cached_property
    def stand_ins(self) -> np.ndarray:
        reach = (self.values[-1] / 2 - self.values[0] / 2) or 1
        spread = ((self.values / 2 - self.values[0] / 2) / reach * SPAN).round()
        return spread + np.arange(len(spread))

    def of(self, rows: np.ndarray) -> np.ndarray:
        cells = rows[:, self.column]
        if self.equals:
            return cells == self.values[0]
        known = self.stand_ins
        step = known[-1] // len(known) + 1
        missing = {None: np.nan, True: known[-1] + step, False: -step}[self.missing_right]
        # Halved, since the difference of two values near 1e308 would overflow.
        return np.where(np.isnan(cells), missing, np.interp(cells / 2, self.values / 2, known))

    def raw(self, thresholds: np.ndarray) -> np.ndarray:
        """Thresholds in the table's units that part the rows as these do."""
        if self.equals:
            return np.full(len(thresholds), self.values[0])
        known = self.stand_ins
        above = known.searchsorted(thresholds, "right")
        below, beyond = (above - 1).clip(0), above.clip(max=len(known) - 1)
        along = (thresholds - known[below]) / (known[beyond] - known[below]).clip(1)
        low, high = self.values[below], self.values[beyond]
        between = (low * (1 - along) + high * along).clip(low, np.nextafter(high, -np.inf))
        return np.select([above == 0, above == len(known)], [-np.inf, np.inf], between)


def feature_matrix(features: list[Feature], rows: np.ndarray) -> np.ndarray:
    matrix = np.empty((len(rows), len(features)), dtype=np.float32, order="F")
    for i, feature in enumerate(features):
        matrix[:, i] = feature.of(rows)
    return matrix


def tree_features(task: Task) -> list[Feature]:
    return list(_column_features(task)) or [Feature(0, np.zeros(1), equals=True)]


def _column_features(task: Task) -> Iterator[Feature]:
    columns, spans = task.columns, task.representation.encoder.spans
    own = [i for i, column in enumerate(columns) if not column.has_vectors]
    for i in [*own, *(i for span in spans for i in range(span.start, span.stop)[:BLOCK_AXES])]:
        cells = task.rows[:, i]
        missing = np.isnan(cells)
        values, counts = np.unique(cells[~missing], return_counts=True)
        if i < len(columns) and columns[i].kind == "category":
            frequent = values[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
            yield from (Feature(i, code, True, False) for code in frequent[:, None])
        elif len(values):
            sides = (False, True) if missing.any() else (None,)
            yield from (Feature(i, values, missing_right=side) for side in sides)


def on_raw_rows(trees: list[Nodes], features: list[Feature]) -> list[Nodes]:
    used = np.concatenate([tree.column for tree in trees])
    threshold = np.concatenate([tree.threshold for tree in trees])
    missing_right = np.concatenate([tree.missing_right for tree in trees])
    column, equals = np.zeros_like(used), np.zeros(len(used), dtype=bool)
    order = np.argsort(used)
    bounds = used[order].searchsorted(np.arange(len(features)))
    for feature, nodes in zip(features, np.split(order, bounds)[1:], strict=True):
        if len(nodes):
            column[nodes], equals[nodes] = feature.column, feature.equals
            threshold[nodes] = feature.raw(threshold[nodes])
            if feature.missing_right is not None:
                missing_right[nodes] = feature.missing_right
    ends = np.cumsum([len(tree.left) for tree in trees])[:-1]
    parts = (np.split(array, ends) for array in (column, threshold, equals, missing_right))
    return [
        replace(tree, column=c, threshold=t, equals=e, missing_right=m)
        for tree, c, t, e, m in zip(trees, *parts, strict=True)
    ]
