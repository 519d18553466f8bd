"""From a model file to an estimator that is known to work."""

from os import PathLike
from typing import Any

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.vectors.items import Items
from headstart.encoding.vectors.ngrams import NGrams
from headstart.estimators.calibration import Calibration
from headstart.estimators.classifier import HeadstartClassifier
from headstart.estimators.earlier_files import encoder_of, summaries
from headstart.estimators.embedder import Embedder
from headstart.estimators.model_file import SavedModel, read_model, refusing_damage
from headstart.estimators.regressor import HeadstartRegressor
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.networks.inputs import Inputs
from headstart.networks.runtime import Runtime
from headstart.networks.validation import output_width, require
from headstart.representation.profile import Profile, Reason
from headstart.representation.profile.combinations import Combinations

ESTIMATORS = {kind.__name__: kind for kind in (Embedder, HeadstartClassifier, HeadstartRegressor)}
LIMITS = ("_characters", "_tokens")


def load(path: str | PathLike[str]) -> Any:
    """Read a model that ``save`` wrote. Nothing in the file is run as code."""
    saved = read_model(path)
    with refusing_damage(path):
        model: Any = ESTIMATORS[saved.estimator](**saved.parameters)
        vars(model).update(saved.attributes, _encoder=encoder_of(saved), network_=saved.network)
        _check(model)
        if not isinstance(model, Embedder):
            _restore_summaries(model, saved)
    return model


def _restore_summaries(model: Any, saved: SavedModel) -> None:
    model._profile, calibration = summaries(model, saved)
    if model._profile:
        _check_profile(model._profile, model.n_features_in_)
    if isinstance(model, HeadstartClassifier):
        model._calibration = calibration
        if calibration:
            _check_calibration(calibration, len(model.classes_))


def _is_array(value: Any, shape: tuple[int, ...], dtype: type = np.float64) -> bool:
    return isinstance(value, np.ndarray) and value.shape == shape and value.dtype == dtype


def _is_positive(value: Any) -> bool:
    return isinstance(value, float) and 0 < value < np.inf


def _check_calibration(calibration: Calibration, classes: int) -> None:
    shift = calibration.shift
    require(_is_positive(calibration.gain), "the calibration's gain")
    require(_is_array(shift, (classes,)) and np.isfinite(shift).all(), "the calibration's shift")


def _check_profile(profile: Profile, columns: int) -> None:
    require(type(profile.rows) is int and 0 <= profile.rows < 2**31, "the profile's rows")
    for bounds in (profile.fences, profile.tails):
        require(_is_array(bounds, (3, columns)), "its bounds")
    shares, shape = profile.shares, (len(Reason), columns)
    require(_is_array(shares, shape) and ((shares >= 0) & (shares <= 1)).all(), "its shares")
    require(_is_array(profile.rare, shape, bool), "its rare cells")
    if profile.combinations is not None:
        _check_combinations(profile.combinations, columns)


def _check_combinations(combinations: Combinations, columns: int) -> None:
    used, inputs, variances = combinations.columns, combinations.inputs, combinations.variances
    require(_is_array(used, (len(used),), np.int64), "the combined columns")
    require(((used >= 0) & (used < columns)).all(), "the combined columns")
    require(type(inputs) is Inputs, "their features")
    width = output_width(inputs, len(used))
    require(_is_array(combinations.axes, (width, len(variances))), "their axes")
    require((np.abs(combinations.axes) <= 1 + 1e-6).all(), "their axes")
    scales = [*variances.tolist(), combinations.rest, combinations.limit]
    require(all(map(_is_positive, scales)), "their variances")


def _check_blocks(encoder: Encoder) -> None:
    for block in encoder.blocks:
        vectorizer = block.vectorizer
        column = encoder.columns[block.column]
        require(
            block.column >= 0 and (column.has_vectors or column.is_optional), "a block's column"
        )
        require(block.axes.ndim == 2 and block.center.shape == block.axes.shape[1:], "its axes")
        if isinstance(vectorizer, NGrams | Items):
            require(vectorizer.vectors(["a"], Runtime()).shape[1] == len(block.axes), "its width")
        else:
            require(type(vectorizer.name) is type(vectorizer.revision) is str, "its encoder")
        limits = [x for name, x in vars(vectorizer).items() if name.endswith(LIMITS)]
        require(all(type(limit) is int and limit > 0 for limit in limits), "how much it reads")


def _check(model: Any) -> None:
    """Raise unless all that a prediction needs is there and fits together."""
    names = [column.name for column in model._encoder.columns]
    require(type(model.n_features_in_) is int and model.n_features_in_ == len(names), "the columns")
    if hasattr(model, "feature_names_in_"):
        require(model.feature_names_in_.tolist() == names, "feature_names_in_")
    _check_blocks(model._encoder)
    width = output_width(model.network_, len(model._encoder.owners))
    if isinstance(model, Embedder):
        return
    require(isinstance(model.target_name_, str | None), "target_name_")
    evaluation = model.evaluation_
    if isinstance(model, HeadstartClassifier):
        require(model.classes_.shape == (width,), "classes_")
        require(all(map(np.isscalar, model.classes_)), "classes_")
        require(model._thresholds is None or _is_array(model._thresholds, (width,)), "thresholds_")
        require(isinstance(evaluation, Evaluation | None), "evaluation_")
    else:
        require(width == 1, "the network's output")
        require(isinstance(evaluation, RegressionEvaluation | None), "evaluation_")
        margin = 0.0 if evaluation is None else evaluation.margin
        require(isinstance(margin, float) and margin >= 0, "the margin")
