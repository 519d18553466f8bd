"""From the logits of a network that favors some classes back to probabilities.

Class weights w turn a model of p(class | row) into one of w p, normalized (Elkan, 2001), so
subtracting log w from its logits undoes them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from torch import Tensor, from_numpy

from headstart.starts.auto.committee import Committee
from headstart.starts.scoring import Scorer

# How firmly the fit stays at a plain subtraction, so that a few labels cannot move it far.
STIFFNESS = 0.5
# The gain stays positive, so that the network's order of rows is kept.
GAINS = (0.05, 5.0)
# Held-out probabilities are float32, in which smaller ones may be 0.
LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True, eq=False)
class Calibration:
    """The probabilities are ``softmax(gain * logits + shift)``, with ``shift`` (classes,)."""

    gain: float
    shift: np.ndarray

    def probabilities(self, logits: Tensor) -> np.ndarray:
        return (self.gain * logits + from_numpy(self.shift)).softmax(dim=1).float().numpy()


def fit_calibration(scorer: Scorer) -> Calibration | None:
    """None without class weights."""
    task, held_out = scorer.task, scorer.held_out
    if task.class_weights is None:
        return None
    shift, weights = -np.log(task.class_weights), task.weights / task.class_weights[task.y]
    if isinstance(scorer, Committee):
        # The weights took the place of the committee's shift to the classes' estimated shares.
        if (shares := scorer.held_out.shares) is not None:
            shift += np.log(shares / np.average(task.outputs, axis=0, weights=weights))
        return Calibration(1.0, shift)
    if held_out is None or not np.ptp(shift):
        return Calibration(1.0, shift)
    held = ~np.isnan(held_out.predictions[:, 0])
    if not held.any():
        return Calibration(1.0, shift)
    return _fit_to_held_out(held_out.predictions[held], task.outputs[held], weights[held], shift)


def _fit_to_held_out(
    probabilities: np.ndarray, outputs: np.ndarray, weights: np.ndarray, shift: np.ndarray
) -> Calibration:
    """Temperature scaling, along with the share of ``shift`` that the held-out labels bear out.

    A network that fits every label, or was not trained, has taken up only part of the weights.
    The loss is the Brier score, since a few confident mistakes would rule the log loss.
    """
    logits = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    weights = weights / weights.mean()

    def loss(parameters: np.ndarray) -> float:
        gain, share = parameters
        errors = np.square(softmax(gain * logits + share * shift, axis=1) - outputs).sum(axis=1)
        return float(weights @ errors + STIFFNESS * np.square(parameters - 1).sum())

    gain, share = minimize(loss, np.ones(2), bounds=[GAINS, (0, None)]).x
    return Calibration(float(gain), share * shift)
