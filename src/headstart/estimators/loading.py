"""From a model file to an estimator that is known to work."""

from os import PathLike
from typing import Any

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.vectors.ngrams import NGrams
from headstart.estimators.classifier import HeadstartClassifier
from headstart.estimators.embedder import Embedder
from headstart.estimators.model_file import read_model, refusing_damage
from headstart.estimators.regressor import HeadstartRegressor
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.networks.runtime import Runtime
from headstart.networks.validation import output_width, require

ESTIMATORS = {kind.__name__: kind for kind in (Embedder, HeadstartClassifier, HeadstartRegressor)}


def load(path: str | PathLike[str]) -> Any:
    """Read a model that ``save`` wrote. Nothing in the file is run as code."""
    saved = read_model(path)
    with refusing_damage(path):
        model: Any = ESTIMATORS[saved.estimator](**saved.parameters)
        vars(model).update(saved.attributes, _encoder=saved.encoder, network_=saved.network)
        _check(model)
    return model


def _check_blocks(encoder: Encoder) -> None:
    for block in encoder.blocks:
        vectorizer = block.vectorizer
        require(block.column >= 0 and encoder.columns[block.column].has_vectors, "a block's column")
        require(block.axes.ndim == 2 and block.center.shape == block.axes.shape[1:], "its axes")
        if isinstance(vectorizer, NGrams):
            require(vectorizer.vectors(["a"], Runtime()).shape[1] == len(block.axes), "its n-grams")
        else:
            require(type(vectorizer.name) is type(vectorizer.revision) is str, "its encoder")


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
        require(isinstance(evaluation, Evaluation | None), "evaluation_")
    else:
        require(width == 1, "the network's output")
        require(isinstance(evaluation, RegressionEvaluation | None), "evaluation_")
        margin = 0.0 if evaluation is None else evaluation.margin
        require(isinstance(margin, float) and margin >= 0, "the margin")
