"""What the classifier and the regressor share: options, and the way from a table to a task."""

from dataclasses import fields
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from headstart.encoding import Encoder
from headstart.estimators.tables import TableEstimator, pool_positions
from headstart.estimators.targets import read_target, read_weights
from headstart.networks.runtime import Runtime, choose_device
from headstart.networks.scaling import SCALINGS
from headstart.starts.base import Start, check_choice, check_count, check_positive
from headstart.starts.fitting import Fitted, fit_start
from headstart.starts.task import Settings, Task


class StartedEstimator(TableEstimator):
    """An estimator that gets its network from a start."""

    missing_label: Any
    warm_start: bool
    device: str
    verbose: bool | None
    _memory: dict[str, Any]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which :func:`headstart.load` reads."""
        from headstart.estimators.saving import save  # which imports the estimators

        check_is_fitted(self)
        save(self, path)

    def _read_labels(self, y: Any, sample_weight: Any, n_rows: int) -> tuple[np.ndarray, ...]:
        """A mask of the labeled rows, their values and their weights."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labeled, values = read_target(y, n_rows, self.missing_label)
        weights = read_weights(sample_weight, n_rows)
        values = values[weights[labeled] > 0]
        labeled &= weights > 0
        return labeled, values, weights[labeled]

    def _task(
        self, frame: pd.DataFrame, X_unlabeled: Any, labeled: np.ndarray, groups: Any, **target: Any
    ) -> Task:
        """Encode all rows. ``target`` holds the task's fields that come from the labels."""
        settings, runtime = self._settings(), Runtime(choose_device(self.device), self.verbose)
        if X_unlabeled is not None and len(X_unlabeled):
            frame = _stack(frame, self._frame(X_unlabeled, reset=False))
        encoder = Encoder.fit(frame, self.categorical_features)
        if not (self.warm_start and hasattr(self, "_memory") and _alike(encoder, self._encoder)):
            self._encoder, self._memory = encoder, {}
        matrix, seed = self._encoder.transform(frame), self._seed()
        positions, pool = np.flatnonzero(labeled), pool_positions(matrix.shape, seed)
        rows = matrix[positions]
        return Task(
            columns=self._encoder.columns,
            rows=rows,
            groups=_fold_groups(rows, row_values("groups", groups, labeled)),
            pool=matrix[pool],
            unlabeled=~np.isin(pool, positions),
            settings=settings,
            runtime=runtime,
            seed=seed,
            memory=self._memory,
            **target,
        )

    def _fit(self, start: Start, task: Task) -> Fitted:
        fitted = fit_start(start, task)
        self.network_ = fitted.network
        self.loss_curve_ = fitted.loss_curve
        self.rules_ = fitted.rules
        return fitted

    def _forget(self) -> None:
        """Drop the last fit, so that a failing one cannot leave it beside a new encoder."""
        vars(self).pop("network_", None)

    def _settings(self) -> Settings:
        chosen = {option.name: getattr(self, option.name) for option in fields(Settings)}
        if (sizes := chosen["hidden_layer_sizes"]) is not None:
            chosen["hidden_layer_sizes"] = tuple(np.atleast_1d(sizes).tolist())
        settings = Settings(**chosen)
        for size in settings.hidden_layer_sizes or ():
            check_count("Each of hidden_layer_sizes", size)
        check_choice("activation", settings.activation, (None, "relu", "tanh", "logistic"))
        check_choice("scaling", settings.scaling, (None, *SCALINGS))
        check_choice("solver", settings.solver, (None, "adam", "sgd"))
        check_count("epochs", settings.epochs, 0, optional=True)
        check_count("batch_size", settings.batch_size, optional=True)
        check_count("spare_units", settings.spare_units, 0)
        check_count("cv", settings.cv, 2, optional=True)
        check_positive("learning_rate", settings.learning_rate, optional=True)
        return settings


def row_values(name: str, values: Any, labeled: np.ndarray) -> np.ndarray | None:
    """The labeled rows' entries of an optional argument that has one for each row of X."""
    if values is None:
        return None
    if np.shape(values) != labeled.shape:
        raise ValueError(f"{name} has shape {np.shape(values)}, but X has {len(labeled)} rows")
    return np.asarray(values)[labeled]


def _stack(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """Both tables as one, in which a column that was categorical in either still is."""
    stacked = pd.concat([top, bottom.set_axis(top.columns, axis=1)], ignore_index=True)
    for i, dtypes in enumerate(zip(top.dtypes, bottom.dtypes, strict=True)):
        if any(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
            stacked.isetitem(i, stacked.iloc[:, i].astype("category"))
    return stacked


def _alike(new: Encoder, old: Encoder) -> bool:
    """Whether what was learned on the old columns applies to the new."""
    return len(new.columns) == len(old.columns) and all(
        (a.name, a.kind) == (b.name, b.kind) and set(a.categories) <= set(b.categories)
        for a, b in zip(new.columns, old.columns, strict=True)
    )


def _fold_groups(rows: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """A number for each row, shared with its exact copies and with the rest of its group."""
    copies = pd.factorize(np.array([row.tobytes() for row in rows], dtype=object))[0]
    if groups is None or not len(rows):
        return copies
    codes = pd.factorize(groups)[0]
    known = codes >= 0
    links = (np.ones(known.sum()), (copies[known], codes[known] + len(rows)))
    return connected_components(coo_array(links, shape=(2 * len(rows),) * 2))[1][copies]
