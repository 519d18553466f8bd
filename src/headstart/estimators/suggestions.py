"""Which rows to label next."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from headstart.estimators.facility_location import SAMPLE_ROWS, varied_rows
from headstart.representation import Representation
from headstart.representation.axes import spread

# The share of suggestions drawn at random, which keeps the estimate of accuracy honest.
RANDOM_SHARE = 0.2
# A row is called uncertain where its two likeliest classes are less than this apart.
UNCERTAIN_MARGIN = 0.5
# Rows that the model is sure of still count this much, since it may be sure and wrong.
LEAST_DOUBT = 0.02
# The least sure rows are chosen from so many times as many, which keeps near copies apart. In a
# long round that gains less than it loses by asking for surer rows, so the list has a limit.
SHORTLIST, MOST_SPARE, LONGEST_SHORTLIST = 6, 150, 300


class Suggestion(NamedTuple):
    position: int
    reason: Literal["uncertain", "unfamiliar", "typical", "random", "likely"]


def suggest_rows(
    table: Representation,
    labeled: np.ndarray,
    n: int,
    n_random: int,
    probabilities: Callable[[np.ndarray], np.ndarray] | None = None,
    margins: np.ndarray | None = None,
) -> list[Suggestion]:
    """Up to ``n`` rows outside the mask ``labeled``, of which the last ``n_random`` are random.

    The others are unlike each other and the labeled ones, and typical. With ``probabilities``,
    which takes positions, they are typical of the rows in doubt, and rows count as alike only if
    the classifier also sees them alike. ``margins`` (rows,) tell the doubt where a row has tags.
    """
    order, known = _shuffled(table, labeled)
    random, others = np.split(order, [n_random])
    drawn = [Suggestion(row, "random") for row in random.tolist()]
    if not len(others) or n == n_random:
        return drawn
    return _varied(table, others, known, n - len(random), probabilities, margins) + drawn


def least_sure_rows(
    table: Representation,
    labeled: np.ndarray,
    n: int,
    probabilities: np.ndarray,
    margins: np.ndarray,
    tags: bool = False,
) -> list[Suggestion]:
    """Varied rows among those whose answers lead by the least. The arrays are for all rows."""
    order, known = _shuffled(table, labeled)
    length = max(n, min(SHORTLIST * n, n + MOST_SPARE, LONGEST_SHORTLIST))
    shortlist = order[np.argsort(margins[order], kind="stable")[:length]]
    doubt = probabilities.__getitem__, margins if tags else None
    return _varied(table, shortlist, known, n, *doubt) if len(shortlist) else []


def typical_rows(table: Representation, labeled: np.ndarray, n: int) -> list[Suggestion]:
    """Rows that are varied in the pretrained features, for when there is no model to ask."""
    order, known = _shuffled(table, labeled)
    if not n or not len(order):
        return []
    features = table.geometry.features
    varied = varied_rows(order, features[order[:SAMPLE_ROWS]], n, known=features[known])
    return [Suggestion(row, "typical") for row in varied.tolist()]


def _varied(
    table: Representation,
    candidates: np.ndarray,
    known: np.ndarray,
    n: int,
    probabilities: Callable[[np.ndarray], np.ndarray] | None,
    given_margins: np.ndarray | None,
) -> list[Suggestion]:
    seen = np.r_[candidates[:SAMPLE_ROWS], known]
    points, margins = table.geometry.scaled(seen), np.ones(len(table.rows), dtype=np.float32)
    if probabilities is not None:
        found = probabilities(seen).astype(np.float32)
        roots = np.sqrt(found)
        points = np.hstack([points / spread(points), roots / spread(roots)])
        margins[seen] = (
            class_margins(found) if given_margins is None else given_margins[seen].clip(0)
        )
    own, others = np.split(points, [min(len(candidates), SAMPLE_ROWS)])
    doubt = 1 + LEAST_DOUBT - margins[candidates[:SAMPLE_ROWS]]
    return [
        Suggestion(row, "uncertain" if margins[row] < UNCERTAIN_MARGIN else "unfamiliar")
        for row in varied_rows(candidates, own, n, known=others, weights=doubt).tolist()
    ]


def class_margins(probabilities: np.ndarray) -> np.ndarray:
    """How far each row's two likeliest classes are apart."""
    top = np.sort(np.pad(probabilities, ((0, 0), (0, 1))), axis=1)
    return top[:, -1] - top[:, -2]


def _shuffled(table: Representation, labeled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unlabeled positions and a sample of the labeled ones, in a new order every round."""
    rng = np.random.default_rng([table.seed, int(labeled.sum())])
    order = rng.permutation(np.flatnonzero(~labeled))
    return order, rng.permutation(np.flatnonzero(labeled))[:SAMPLE_ROWS]
