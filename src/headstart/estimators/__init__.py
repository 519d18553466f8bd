"""The scikit-learn surface, saving and export."""

from headstart.estimators.classifier import HeadstartClassifier
from headstart.estimators.saving import load

__all__ = ["HeadstartClassifier", "load"]
