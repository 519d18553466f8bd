"""The scikit-learn surface, saving and export."""

from headstart.estimators.classifier import HeadstartClassifier
from headstart.estimators.embedder import Embedder
from headstart.estimators.regressor import HeadstartRegressor
from headstart.estimators.saving import load

__all__ = ["Embedder", "HeadstartClassifier", "HeadstartRegressor", "load"]
