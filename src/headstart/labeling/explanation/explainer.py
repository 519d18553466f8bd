"""Putting a row's explanation together."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from headstart.encoding.tags import indicators, joined
from headstart.evaluation.tags import expected_scores
from headstart.labeling.arguments import read_positions
from headstart.labeling.explanation.causes import main_causes
from headstart.labeling.explanation.columns import Score, column_effects
from headstart.labeling.explanation.result import Explanation, Neighbor
from headstart.labeling.explanation.surrogate import surrogate
from headstart.labeling.explanation.words import TextColumn
from headstart.labeling.state import LabelState
from headstart.representation import Representation
from headstart.starts.auto.tagging import Tagger

# As many as fit on a line.
NEIGHBORS = 5
# The cost is linear in the reference rows. They are chosen from a sample of so many rows.
REFERENCES, SAMPLE_ROWS = 16, 2000
# Text columns of a row whose words are measured: those with the largest effects.
TEXT_COLUMNS = 3

Choice = tuple[Any, float | None]
"""A class, tags or a number, with its confidence."""

_explainers: WeakKeyDictionary[LabelState, "_Explainer"] = WeakKeyDictionary()
_text_columns: WeakKeyDictionary[Representation, dict[int, TextColumn]] = WeakKeyDictionary()


def explain_rows(
    state: LabelState,
    positions: Sequence[int],
    classes: Sequence[Any] | None = None,
    *,
    quickly: bool = False,
) -> list[Explanation]:
    """An explanation for each of these rows, which does not depend on the others.

    With ``classes``, each is of that class for its row, in place of the prediction. ``quickly``
    spares the seconds that a pretrained encoder takes to load, and finds the words less surely.
    """
    # One at a time, since a list of zeros and ones could be taken for a mask.
    rows = [row for item in positions for row in read_positions([item], len(state.labeled))]
    if rows and state not in _explainers:
        _explainers[state] = _Explainer(state)
    pairs = zip(rows, [None] * len(rows) if classes is None else classes, strict=True)
    return [_explainers[state].explain(*pair, quickly) for pair in pairs]


class _Explainer:
    """What the rows' explanations share. It must not hold the state, which is its weak key."""

    def __init__(self, state: LabelState) -> None:
        self._scorer, self._setup, self._table = state.scorer, state.setup, state.setup.table
        self._task, self._labels = self._scorer.task, state.values.tolist()
        self._predict = surrogate(self._scorer)
        self._sample = self._table.pool_positions[:SAMPLE_ROWS]
        self._predicted = self._scorer.predictions(self._sample)
        if self._table not in _text_columns:
            texts = (i for i, column in enumerate(self._task.columns) if column.kind == "text")
            _text_columns[self._table] = {i: TextColumn(self._table, i) for i in texts}
        self._texts = _text_columns[self._table]

    def explain(self, position: int, label: Any, quickly: bool) -> Explanation:
        task, row = self._task, self._table.rows[position]
        outputs = self._scorer.predictions(np.array([position]))[0]
        first, second, explained = self._choices(outputs, label)

        def score(rows: np.ndarray) -> np.ndarray:
            return self._predict(rows) @ explained

        references = self._table.rows[self._references(explained, outputs @ explained)]
        measured, effects = column_effects(score, self._table.encoder, row, references)
        columns = dict(zip(measured.tolist(), effects.mean(axis=1).tolist(), strict=True))
        words = self._word_effects(score, row, columns, quickly)
        deviation = task.target_units[1]
        causes = main_causes(
            self._setup, row, columns, words, deviation if task.regression else None
        )
        if task.guesses and [*task.guesses.labels, None][task.guesses.codes[position]] == first[0]:
            causes = ("the given guess", *causes)
        return Explanation(
            position,
            *first,
            *second,
            self._neighbors(position, measured, np.abs(effects).mean(axis=1)),
            self._ordered({task.columns[i].name: effect for i, effect in columns.items()}),
            self._ordered(_merged(words)),
            causes,
        )

    def _choices(self, outputs: np.ndarray, label: Any) -> tuple[Choice, Choice, np.ndarray]:
        """The answer, the second choice, and the outputs' weights in what is explained."""
        task, values = self._task, outputs.tolist()
        if task.classes is None:
            mean, deviation = task.target_units
            return (values[0] * deviation + mean, None), (None, None), np.ones(1)
        ranked, classes = np.argsort(-outputs, kind="stable"), task.classes.tolist()
        if not isinstance(self._scorer, Tagger):
            if label is not None:
                ranked = ranked[np.argsort(task.classes[ranked] != label, kind="stable")]
            first, second = ((classes[i], values[i]) for i in ranked[:2])
            return first, second, 1.0 * (np.arange(len(classes)) == ranked[0])
        given = (
            outputs > self._scorer.thresholds if label is None else indicators([label], classes)[0]
        )
        first = joined(task.classes[given]), expected_scores(outputs[None], given[None]).item()
        second = next(((classes[i], values[i]) for i in ranked if not given[i]), (None, None))
        # No tag at all is explained by what speaks against the likeliest.
        explained = (
            given / given.sum() if given.any() else -1.0 * (np.arange(len(classes)) == ranked[0])
        )
        return first, second, explained

    def _references(self, explained: np.ndarray, value: float) -> np.ndarray:
        """Rows that get another class, and then those that get this one least surely.

        Against rows of its own class, the cell that puts a row there would change nothing.
        For numbers they are rows on the other side of the median prediction.
        """
        own, output = self._predicted @ explained, explained.argmax()
        if self._task.regression:
            median = np.median(own)
            keys = own >= median if value >= median else own <= median
        elif isinstance(self._scorer, Tagger):
            keys = own >= np.median(own)
        else:
            keys = np.where(self._predicted.argmax(axis=1) == output, own, -1)
        return self._sample[np.argsort(keys, kind="stable")[:REFERENCES]]

    def _word_effects(
        self, score: Score, row: np.ndarray, columns: dict[int, float], quickly: bool
    ) -> dict[int, dict[str, float]]:
        texts = [i for i in columns if i in self._texts and not np.isnan(row[i])]
        texts = sorted(texts, key=lambda i: -abs(columns[i]))[:TEXT_COLUMNS]
        share = 1 / max(len(texts), 1)
        return {i: self._texts[i].word_effects(score, row, share, quickly=quickly) for i in texts}

    def _neighbors(
        self, position: int, columns: np.ndarray, weights: np.ndarray
    ) -> tuple[Neighbor, ...]:
        """By Euclidean distance, in which each of ``columns`` has a deviation of its weight."""
        geometry, labeled = self._table.geometry, self._task.labeled[: len(self._labels)]
        sources, count = geometry.inputs.sources.numpy(), len(self._task.columns)
        variances = np.bincount(sources, geometry.deviations**2, minlength=count)
        factors = np.zeros(count)
        factors[columns] = (weights**2 if weights.any() else 1) / (variances[columns] + 1e-9)
        points = geometry.scaled(np.r_[position, labeled])
        distances = np.square(points[1:] - points[0]) @ factors[sources]
        order = np.argsort(distances, kind="stable")
        nearest = order[labeled[order] != position][:NEIGHBORS]
        return tuple(Neighbor(int(labeled[i]), self._labels[i]) for i in nearest)

    def _ordered(self, effects: dict[str, float]) -> dict[str, float]:
        size = abs if self._task.regression else float
        return dict(sorted(effects.items(), key=lambda item: -size(item[1])))


def _merged(by_column: dict[int, dict[str, float]]) -> dict[str, float]:
    """A word that is in several of a row's texts has the sum of its effects."""
    total: dict[str, float] = {}
    for effects in by_column.values():
        for word, effect in effects.items():
            total[word] = total.get(word, 0) + effect
    return total
