"""The regressor."""

from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from headstart.errors import InputError
from headstart.estimators.base import StartedEstimator
from headstart.estimators.targets import number_targets, read_numbers, warn_of_order
from headstart.evaluation.targets import Targets
from headstart.networks.affine import Affine
from headstart.networks.containers import Chain
from headstart.starts.base import Start
from headstart.starts.registry import STARTS, name_of
from headstart.starts.scoring import Scorer


class HeadstartRegressor(RegressorMixin, StartedEstimator):
    """A neural network for a numeric column that is filled in on only some rows.

    The parameters are those of :class:`HeadstartClassifier`, without ``class_weight``.

    Attributes
    ----------
    network_ : a ``torch.nn.Module`` from encoded rows to values in the target's units.
    evaluation_ : the errors to expect on unlabeled rows, or None without an estimate.
    loss_curve_ : each epoch's training loss, on the standardized target.

    Examples
    --------
    >>> X = [[float(i)] for i in range(20)]
    >>> y = [3.0 * i if i % 2 else None for i in range(20)]
    >>> round(HeadstartRegressor(random_state=0).fit(X, y).predict([[10.0]])[0])
    30
    """

    def __init__(
        self,
        start: str | Start = "auto",
        *,
        hidden_layer_sizes: tuple[int, ...] | None = None,
        activation: str | None = None,
        scaling: str | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        solver: str | None = None,
        spare_units: int = 0,
        guard: bool = True,
        cv: int | None = None,
        categorical_features: Any = None,
        text_features: Any = "auto",
        text_encoder: str | PathLike[str] = "auto",
        image_features: Any = None,
        image_encoder: str | PathLike[str] = "auto",
        missing_label: Any = None,
        warm_start: bool = False,
        device: str = "auto",
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        self.start = start
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.scaling = scaling
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.solver = solver
        self.spare_units = spare_units
        self.guard = guard
        self.cv = cv
        self.categorical_features = categorical_features
        self.text_features = text_features
        self.text_encoder = text_encoder
        self.image_features = image_features
        self.image_encoder = image_encoder
        self.missing_label = missing_label
        self.warm_start = warm_start
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_unlabeled: Any = None,
        *,
        groups: Any = None,
        representative: Any = None,
    ) -> Self:
        """Learn from all rows. The arguments are those of :meth:`HeadstartClassifier.fit`."""
        return self._fit(X, y, sample_weight, X_unlabeled, groups, representative)

    def predict(self, X: Any) -> np.ndarray:
        """Float64 values of shape (rows,)."""
        return self._in_chunks(self._values, X)

    def predict_interval(self, X: Any) -> np.ndarray:
        """Low and high ends, of shape (rows, 2), that hold the true value for nine rows in ten.

        Their width comes from the errors on held-out rows, and is the same for every row.
        """
        values = self.predict(X)
        if self.evaluation_ is None:
            raise InputError(
                "An interval needs errors on held-out rows, and this fit has too few: "
                "label more rows, or with a start other than 'auto' set cv, as in cv=5"
            )
        return values[:, None] + np.array([-1, 1]) * self.evaluation_.margin

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared on the labeled rows."""
        predicted = self.predict(X)
        warn_of_order(X, y=y, sample_weight=sample_weight)
        labeled, values, weights = self._read_labels(y, sample_weight, len(predicted))
        values = _numbers(values, np.flatnonzero(labeled))
        unit = np.abs(values).max() or 1  # squares of values near 1e300 would overflow
        return float(r2_score(values / unit, predicted[labeled] / unit, sample_weight=weights))

    def _values(self, rows: np.ndarray) -> np.ndarray:
        return self._outputs(rows)[:, 0].numpy()

    def _start(self) -> Start:
        if not (start := super()._start()).regresses:
            names = ", ".join(repr(name) for name, kind in STARTS.items() if kind.regresses)
            raise InputError(
                f"The start {name_of(start)!r} needs classes; "
                f"for a numeric target choose from {names}"
            )
        return start

    def _targets(
        self, values: np.ndarray, positions: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> Targets:
        return number_targets(_numbers(values, positions), weights, groups)

    def _compile(self, scorer: Scorer, eligible: np.ndarray) -> Self:
        super()._compile(scorer, eligible)
        mean, deviation = scorer.task.target_units
        self.network_ = Chain([self.network_, Affine(np.array([deviation]), np.array([mean]))])
        self.network_.eval()
        return self


def _numbers(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    if not len(values):
        raise InputError("y has no labels: every row is marked as unlabeled")
    return read_numbers(values, positions)
