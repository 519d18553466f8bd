"""What the classifier and the regressor share: options, labels and the start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from headstart.encoding.encoder import Encoder, is_auto
from headstart.encoding.vectors.fitting import VectorOptions
from headstart.errors import InputError, check_count
from headstart.estimators.suggestions import RANDOM_SHARE, Suggestion, suggest_rows
from headstart.estimators.tables import TableEstimator
from headstart.estimators.targets import (
    read_target,
    read_weights,
    row_values,
    target_name,
    warn_of_order,
)
from headstart.evaluation.targets import Targets, fold_groups
from headstart.representation import Representation
from headstart.representation.profile import Profile
from headstart.starts.base import Start
from headstart.starts.registry import resolve
from headstart.starts.scoring import Scorer, compile_scorer, evaluate, fit_scorer
from headstart.starts.task import Task


class StartedEstimator(TableEstimator):
    """An estimator that gets its network from a start."""

    start: str | Start
    missing_label: Any
    evaluation_: Any
    #: From encoded rows to probabilities, where there are classes.
    _classify: Any = None
    #: None only for a model from a file that tells nothing of its training rows.
    _profile: Profile | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def suggest(self, X: Any, y: Any = None, n: int = 10) -> np.ndarray:
        """Positions of the ``n`` unlabeled rows most worth labeling, the best first."""
        return np.array([row.position for row in self.explain_suggestions(X, y, n)], dtype=np.int64)

    def explain_suggestions(self, X: Any, y: Any = None, n: int = 10) -> list[Suggestion]:
        """The rows of :meth:`suggest`, each with its ``position`` and ``reason``."""
        check_count("n", n, 0)
        rows = self._encode(X)
        warn_of_order(X, y=y)
        labeled, _ = self._read_target([None] * len(rows) if y is None else y, len(rows))
        table, classify = Representation(self._encoder, rows, self._seed()), self._classify
        probabilities = classify and (lambda positions: classify(rows[positions]))
        return suggest_rows(table, labeled, n, round(RANDOM_SHARE * n), probabilities)

    def _start(self) -> Start:
        return resolve(self.start)

    def _vector_options(self) -> VectorOptions:
        options = super()._vector_options()
        unused = is_auto(options.text_features) and not self._start().reads_vectors()
        return replace(options, text_features=None) if unused else options

    def _phrases(self) -> Sequence[tuple[str, str]]:
        return self._start().phrases()

    def _targets(
        self, values: np.ndarray, positions: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> Targets:
        """What is to be learned from the labels ``values`` of the rows at ``positions``."""
        raise NotImplementedError

    def _read_target(self, y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        return read_target(y, n_rows, self.missing_label)

    def _read_labels(self, y: Any, sample_weight: Any, n_rows: int) -> tuple[np.ndarray, ...]:
        """A mask of the labeled rows, their values and their weights."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labeled, values = self._read_target(y, n_rows)
        weights = read_weights(sample_weight, n_rows)
        values = values[weights[labeled] > 0]
        labeled &= weights > 0
        return labeled, values, weights[labeled]

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, X_unlabeled: Any, groups: Any, representative: Any
    ) -> Self:
        self._forget()
        start, frame = self._start(), self._frame(X, reset=True)
        warn_of_order(X, y=y, sample_weight=sample_weight, groups=groups)
        self.target_name_ = target_name(y)
        y = [None] * len(frame) if y is None and len(start.own_classes()) else y
        labeled, values, weights = self._read_labels(y, sample_weight, len(frame))
        eligible = row_values("representative", representative, labeled)
        positions, groups = np.flatnonzero(labeled), row_values("groups", groups, labeled)
        table = self._represent(frame, X_unlabeled)
        groups = fold_groups(table.hashes[positions], groups)
        targets = self._targets(values, positions, weights, groups)
        scorer = fit_scorer(start, Task.of(table, positions, targets, self._settings()))
        eligible = np.ones(len(positions)) if eligible is None else eligible
        return self._compile(scorer, eligible.astype(bool))

    def _compile(self, scorer: Scorer, eligible: np.ndarray) -> Self:
        """Become the model of a scorer that is up to date. The last step of every fit.

        ``eligible`` marks the labels on which the estimate may rest.
        """
        fitted, table = compile_scorer(self._start(), scorer), scorer.task.representation
        guessing = scorer.task.guesses.columns if scorer.task.guesses else {}
        columns = tuple(guessing.get(i, x) for i, x in enumerate(table.encoder.columns))
        self._encoder = Encoder(columns, table.encoder.blocks + fitted.blocks)
        self._learned, self.evaluation_ = table.learned, evaluate(scorer, eligible, fitted)
        self.loss_curve_, self.rules_ = fitted.loss_curve, fitted.rules
        self._profile, self.network_ = Profile.fit(table), fitted.network
        return self
