"""What a round's model makes of the rows that it has not been taught."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from headstart.labeling.counts import calibrated
from headstart.labeling.record import Record
from headstart.labeling.state import LabelState
from headstart.labeling.suggesting import is_exploring, least_sure, suggestions

NO_ANSWER = -1
# A later model's answers replace the checked ones once they are expected to spare so many times
# the mistakes that the goal allows. They get little of the risk, so a small gain would not pay.
TAKEOVER_GAIN = 1.0

Scored = tuple[np.ndarray, pd.Categorical, np.ndarray]
"""Rows, their answers, and their probabilities for a state's ``classes``."""
Scores = Callable[[LabelState, np.ndarray], Iterator[Scored]]
"""Of a state and the rows that it holds."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """
    Attributes
    ----------
    queue : the rows that are no lessons yet, in the order in which they would be asked for.
    whys : the reasons of its first rows. The others come by rising confidence.
    codes : (all rows,) each answer's position in ``classes``, or ``NO_ANSWER``. Those are
        ids, or the sets of tags that occur.
    confidence : (all rows,) the score that this round's model expects of that answer.
    exploring : whether the model has too few lessons to be worth an audit.
    first_round : whose model gave the answers. Later ones have only put the rows in order.
    earlier_checks : how many sets of answers the audit has checked before these.
    left_out : rows that an earlier round of these answers asked for in vain.
    """

    queue: np.ndarray
    whys: tuple[str, ...]
    classes: tuple[Any, ...]
    codes: np.ndarray
    confidence: np.ndarray
    exploring: bool
    first_round: int
    earlier_checks: int = 0
    left_out: tuple[int, ...] = ()

    def answers(self, rows: Any, through: Callable[[Any], Any]) -> np.ndarray:
        """These rows' answers as objects, each class passed ``through``, or None without one."""
        return np.array([*map(through, self.classes), None], dtype=object)[self.codes[rows]]


def own_scores(state: LabelState, held: np.ndarray) -> Iterator[Scored]:
    """The `Scores` of a job whose rows are all in memory."""
    found = state.probabilities
    yield held, state.decide(found), calibrated(state, found)


def rank(
    record: Record,
    number: int,
    state: LabelState,
    held: np.ndarray,
    scores: Scores,
    checked: Ranking | None,
) -> Ranking:
    """The ranking of the round ``number``, whose model is that of ``state``.

    ``held`` are the rows that the state holds, and ``checked`` is the last round's ranking if the
    audit had begun by then. Nothing here may depend on a held-out label.
    """
    waiting = ~record.mask(record.taught(number))
    checked = checked if checked and checked.classes else None
    found = _with_answers(record, number, state, held, scores, checked, waiting)
    if record.terms and checked and found.first_round < number:
        if not record.terms.reorders:
            return replace(checked, queue=checked.queue[waiting[checked.queue]], whys=())
        asked = {*checked.left_out, *checked.queue[: record.round_size(number - 1)].tolist()}
        found = replace(found, left_out=tuple(sorted(row for row in asked if waiting[row])))
    size = record.round_size(number)
    # A model that earlier tables have taught is near its audit, which brings the random rows.
    is_new = checked is None and state.setup.earlier is None
    if found.exploring or (is_new and state.lacks_representative_labels):
        picks = suggestions(state, size)
    else:
        picks = least_sure(state, ~waiting[held], found.confidence[held], size)
    head = held[[row for row, _ in picks]]
    waiting[head] = False
    # Ties fall at random, but alike however the file is sorted.
    rest = held if len(held) == len(record) else np.arange(len(record), dtype=np.int32)
    rest = rest[waiting[rest]].astype(np.int32, copy=False)
    np.random.default_rng(state.setup.table.seed).shuffle(rest)
    rest = rest[np.argsort(found.confidence[rest], kind="stable")]
    queue = np.concatenate([head.astype(np.int32), rest])
    return replace(found, queue=queue, whys=tuple(why for _, why in picks))


def _with_answers(
    record: Record,
    number: int,
    state: LabelState,
    held: np.ndarray,
    scores: Scores,
    checked: Ranking | None,
    waiting: np.ndarray,
) -> Ranking:
    """The model's own answers, or the checked ones while these are nearly as good."""
    codes = np.full(len(record), NO_ANSWER, np.int32 if state.has_tags else np.int16)
    confidence, kept = np.zeros((2, len(record)), np.float32)
    own = Ranking(held[:0], (), (), codes, confidence, is_exploring(state), number)
    if state.task is None:
        return own
    standing = partial(record.codebook.standing, before_round=number)
    old = pd.Categorical([state.typed(standing(x)) for x in checked.classes] if checked else [])
    places = {x: i for i, x in enumerate([] if state.has_tags else state.classes.tolist())}
    for rows, answers, probabilities in _with_bulk_labels(state, held, waiting, scores):
        known = [places.setdefault(x, len(places)) for x in answers.categories.tolist()]
        codes[rows] = np.array(known)[answers.codes]
        confidence[rows] = state.chances(probabilities, answers)
        if checked:
            kept[rows] = state.chances(probabilities, old[checked.codes[rows]])
    own = replace(own, classes=tuple(map(standing, places)))
    if checked is None or record.terms is None:
        return own
    allowed = (1 - record.terms.accuracy) * len(record)
    if (confidence - kept)[waiting].sum() > TAKEOVER_GAIN * allowed:
        return replace(own, earlier_checks=checked.earlier_checks + 1)
    return replace(checked, confidence=kept, exploring=own.exploring)


def _with_bulk_labels(
    state: LabelState, held: np.ndarray, waiting: np.ndarray, scores: Scores
) -> Iterator[Scored]:
    """A label that nobody has read is its row's answer, as sure as the model is without it."""
    yield from scores(state, held)
    if (unread := waiting[held[state.positions]]).any():
        chosen = pd.Categorical(state.values[unread])
        yield held[state.positions[unread]], chosen, calibrated(state, state.held_out[unread])
