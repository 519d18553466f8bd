"""What each column does to a row's score, measured against reference rows.

A column's effect is the mean of the first and the last term of its Shapley value: what the row
loses when it takes that cell from a reference row, and what the reference row gains in return.
That is the Shapley value itself where columns interact at most in pairs.
"""

from collections.abc import Callable, Sequence

import numpy as np

from headstart.encoding import Encoder

Score = Callable[[np.ndarray], np.ndarray]
"""From encoded rows to the number (rows,) that is explained."""

# Columns, or groups of them, that are measured at once. It bounds the cost in a wide table.
MOST_COLUMNS = 48
# The groups that go on to the next round of the search, and the reference rows that judge them.
KEPT_GROUPS, LEAST_REFERENCES = 12, 4
# Wide rows get fewer references, so that a round scores about so many cells.
CELLS = 3_000_000


def column_effects(
    score: Score, encoder: Encoder, row: np.ndarray, references: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the measured columns, and their effects (columns, references).

    A wide table's columns are narrowed down by group testing.
    """
    columns = np.flatnonzero([column.kind != "empty" for column in encoder.columns])
    while len(columns) > MOST_COLUMNS:
        groups = np.array_split(columns, MOST_COLUMNS)
        effects = _exchange(score, encoder, row, references[:LEAST_REFERENCES], groups)
        kept = np.argsort(-np.abs(effects).mean(axis=1), kind="stable")[:KEPT_GROUPS]
        columns = np.sort(np.concatenate([groups[i] for i in kept]))
    count = max(CELLS // (2 * (1 + len(columns)) * len(row)), LEAST_REFERENCES)
    return columns, _exchange(score, encoder, row, references[:count], list(columns[:, None]))


def _exchange(
    score: Score,
    encoder: Encoder,
    row: np.ndarray,
    references: np.ndarray,
    groups: Sequence[np.ndarray],
) -> np.ndarray:
    """The effect (groups, references) of each group of columns."""
    # The first group is empty, and gives the scores of the rows as they are.
    groups = [np.empty(0, dtype=int), *groups]
    owned = np.array([np.isin(encoder.owners, group) for group in groups])[:, None]
    mixed = np.stack([np.where(owned, references, row), np.where(owned, row, references)])
    without, alone = score(mixed.reshape(-1, len(row))).reshape(mixed.shape[:3])
    return (without[0] - without[1:] + alone[1:] - alone[0]) / 2
