"""What model files of earlier formats lack, worked out from what they hold."""

from dataclasses import replace
from typing import Any

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.vectors.ngrams import NGrams
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.errors import InputError
from headstart.estimators.calibration import Calibration
from headstart.estimators.classifier import HeadstartClassifier
from headstart.estimators.model_file import SavedModel
from headstart.estimators.targets import class_weights
from headstart.networks.affine import Affine
from headstart.networks.containers import Chain, Mixture
from headstart.networks.layer import Layer
from headstart.representation.profile import Profile

# How much of a text the models of format 2 read.
_LIMITS: dict[type, dict[str, Any]] = {
    NGrams: {"max_characters": 5000},
    SentenceEncoder: {"max_characters": 2000, "piece_characters": 2000, "max_tokens": 128},
}


def encoder_of(saved: SavedModel) -> Encoder:
    if saved.version > 2:
        return saved.encoder
    blocks = (
        replace(x, vectorizer=replace(x.vectorizer, **_LIMITS.get(type(x.vectorizer), {})))
        for x in saved.encoder.blocks
    )
    return replace(saved.encoder, blocks=tuple(blocks))


def summaries(model: object, saved: SavedModel) -> tuple[Profile | None, Calibration | None]:
    """The file's profile and calibration. One that has no profile gets what its network tells."""
    if saved.profile:
        return saved.profile, saved.calibration
    profile = Profile.of_network(saved.encoder, saved.network)
    if saved.calibration or not isinstance(model, HeadstartClassifier):
        return profile, saved.calibration
    return profile, _recover_calibration(model)


def _recover_calibration(model: HeadstartClassifier) -> Calibration | None:
    if model.class_weight is None:
        return None
    if (factors := _committee_log_factors(model.network_)) is not None:
        return Calibration(1.0, -factors)
    counts = np.ones(len(model.classes_))
    if model.evaluation_ is not None:
        counts = np.sum(model.evaluation_.confusion, axis=1).clip(1)
    try:
        return Calibration(1.0, -np.log(class_weights(model.class_weight, model.classes_, counts)))
    except InputError:  # the option was changed after the fit
        return None


def _committee_log_factors(network: Layer) -> np.ndarray | None:
    """A compiled committee ends in a layer that adds them."""
    # A tuned encoder is mixed in after the committee.
    first = network.branches[0] if isinstance(network, Mixture) else network
    mixed = any(isinstance(layer, Mixture) for layer in first.modules())
    if mixed and isinstance(first, Chain) and isinstance(last := first.layers[-1], Affine):
        return last.shift.double().numpy()
    return None
