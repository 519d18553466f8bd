"""The classifier."""

from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from torch import Tensor

from headstart.encoding import category_text
from headstart.encoding.tags import labels_of
from headstart.errors import InputError
from headstart.estimators.base import StartedEstimator
from headstart.estimators.calibration import Calibration, fit_calibration
from headstart.estimators.targets import class_targets, read_indicators, tag_targets, warn_of_order
from headstart.evaluation.tags import expected_scores, row_scores
from headstart.evaluation.targets import Targets
from headstart.starts import Auto
from headstart.starts.auto.tagging import Tagger
from headstart.starts.base import Start
from headstart.starts.scoring import Scorer


class HeadstartClassifier(ClassifierMixin, StartedEstimator):
    """A neural network for tables in which only some rows are labeled.

    Parameters
    ----------
    start : a name or an object from :mod:`headstart.starts`.
    hidden_layer_sizes, activation : of the starts that do not construct their own layers.
    scaling : ``"robust"``, ``"standard"`` or ``"minmax"``: how numbers enter the network.
    epochs : of the training on labels. 0 skips it, but not pretraining or construction.
    learning_rate, batch_size, solver : of that training. ``solver`` is ``"adam"``, or ``"sgd"``
        for plain gradient descent at a constant rate. For all of these None lets the start choose.
    spare_units : hidden units added beside the start's, silent until they are trained.
    guard : keep a constructed network where held-out rows show that training spoils it.
    cv : folds behind the guard and ``evaluation_``. None makes an estimate only where it is
        free: with ``"auto"``, and where the guard runs.
    categorical_features : names, positions or a mask of numeric columns that hold categories.
    text_features : the columns that hold text, chosen in the same way. ``"auto"`` finds them.
    text_encoder : ``"ngrams"``, or a sentence-transformers model's name or folder to use beside
        them. ``"auto"`` chooses a model where the extra ``text`` is installed.
    image_features : the columns that hold paths of pictures. They need the extra ``images``.
    image_encoder : a transformers vision model's name or folder. ``"auto"`` is DINOv2-small.
    class_weight : ``"balanced"``, or a weight for each class.
    missing_label : a marker of unlabeled rows besides None, NaN and blank text, such as -1.
    warm_start : reuse what the last fit learned without labels, if the rows are the same.
    device : where to train: ``"auto"``, ``"cpu"`` or ``"cuda"``. The result is on the processor.
    random_state : the seed.
    verbose : show a progress bar. None shows one on a terminal only.

    Attributes
    ----------
    classes_ : (classes,) the labels, sorted.
    thresholds_ : (classes,) the probability above which a row gets each tag. Only for tags.
    target_name_ : the name of ``y``, where it has one.
    network_ : a ``torch.nn.Module`` from encoded rows to logits.
    evaluation_ : the accuracy to expect on unlabeled rows, or None without an estimate.
    rules_ : the tuned rules of the ``rules`` start, else None.
    loss_curve_ : each epoch's training loss; empty where the network was kept as constructed.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [0.8], [0.9], [1.0]]
    >>> y = ["low", None, None, None, None, "high"]
    >>> HeadstartClassifier(random_state=0).fit(X, y).predict([[0.1], [0.9]]).tolist()
    ['low', 'high']
    """

    #: Undoes the class weights, where there are any.
    _calibration: Calibration | None = None
    #: The tags' names, while they are being fitted.
    _tags: np.ndarray | None = None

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
        class_weight: str | dict[Any, float] | None = None,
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
        self.class_weight = class_weight
        self.missing_label = missing_label
        self.warm_start = warm_start
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        X_unlabeled: Any = None,
        *,
        groups: Any = None,
        representative: Any = None,
    ) -> Self:
        """Learn from all rows, and from the labels that there are.

        Parameters
        ----------
        X : (rows, columns) a pandas or polars DataFrame, a NumPy array or nested lists.
        y : (rows,) a missing value marks an unlabeled row. Supplied rules need no ``y``. Or an
            indicator matrix (rows, tags), in which an unlabeled row is missing throughout.
        sample_weight : (rows,) a zero also marks an unlabeled row.
        X_unlabeled : more rows, without labels.
        groups : (rows,) rows of one group, such as one patient's, are held out together.
        representative : (rows,) marks the rows that were not picked for being hard.
            ``evaluation_`` then rests on those.
        """
        tagged = read_indicators(y, self.missing_label)
        self._tags = None if tagged is None else tagged[2]
        return self._fit(X, y, sample_weight, X_unlabeled, groups, representative)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Float32 probabilities of shape (rows, classes), in the order of ``classes_``."""
        return self._in_chunks(self._classify, X)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class, or for tags an indicator matrix (rows, tags)."""
        probabilities = self.predict_proba(X)
        if (thresholds := self._thresholds) is not None:
            return (probabilities > thresholds).astype(np.int64)
        return self.classes_[probabilities.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labeled rows. For tags it is the mean of the rows' F1 scores."""
        predicted = self.predict(X)
        warn_of_order(X, y=y, sample_weight=sample_weight)
        labeled, values, weights = self._read_labels(y, sample_weight, len(predicted))
        if not labeled.any():
            raise InputError("y has no labels to score against")
        if values.shape != predicted[labeled].shape:
            raise InputError(f"y must have the shape of the predictions, {predicted.shape}")
        right = predicted[labeled] == values
        scores = right if right.ndim == 1 else row_scores(values, predicted[labeled] > 0)
        return float(np.average(scores, weights=weights))

    @property
    def _thresholds(self) -> np.ndarray | None:
        return vars(self).get("thresholds_")

    def _classify(self, rows: np.ndarray) -> np.ndarray:
        return self._probabilities(self._outputs(rows))

    def _probabilities(self, logits: Tensor) -> np.ndarray:
        found = logits.softmax(dim=1) if self._thresholds is None else logits.sigmoid()
        return found.float().numpy()

    def _decide(self, rows: np.ndarray) -> tuple[pd.Categorical, np.ndarray, np.ndarray]:
        """Each encoded row's answer as a file has it, its confidence, and float32 probabilities.

        No class weight distorts these, so the prediction need not be the most probable class.
        """
        logits = self._outputs(rows)
        found = self._probabilities(logits)
        if self._thresholds is not None:
            given, names = found > self._thresholds, list(map(category_text, self.classes_))
            return labels_of(given, names), expected_scores(found, given), found
        chosen = found.argmax(axis=1)
        found = self._calibration.probabilities(logits) if self._calibration else found
        answers = pd.Categorical.from_codes(chosen, pd.Index(self.classes_))
        return answers, found[np.arange(len(chosen)), chosen], found

    def _read_target(self, y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        if (found := read_indicators(y, self.missing_label)) is None:
            return super()._read_target(y, n_rows)
        if len(found[0]) != n_rows:
            raise InputError(f"X has {n_rows} rows, but y has {len(found[0])}")
        return found[:2]

    def _targets(
        self, values: np.ndarray, positions: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> Targets:
        if self._tags is not None:
            start = self._start()
            if not isinstance(start, Auto) or start.rules or self.class_weight:
                raise InputError("Tags go with the start 'auto', without rules or class_weight")
            if not len(values) and start.classes is None:
                raise InputError("y has no labels: every row is marked as unlabeled")
            return tag_targets(values, self._tags, weights, groups)
        own = self._start().own_classes()
        return class_targets(values, weights, groups, own, self.class_weight)

    def _compile(self, scorer: Scorer, eligible: np.ndarray) -> Self:
        self.classes_ = np.array(scorer.task.classes)
        self.__dict__.pop("thresholds_", None)
        if isinstance(scorer, Tagger):
            self.thresholds_ = scorer.thresholds.astype(np.float64)
        self._calibration = fit_calibration(scorer)
        return super()._compile(scorer, eligible)
