"""Rows as points, for whatever needs distances or plain features beside the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.estimators.tables import pool_positions
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run
from headstart.networks.scaling import fit_inputs


@dataclass(frozen=True)
class RowSpace:
    """Scaled numbers, one-hot categories and flags for missing values. It knows no label."""

    encoder: Encoder
    inputs: Inputs

    @classmethod
    def fit(cls, X: pd.DataFrame, seed: int, scaling: str = "robust") -> "RowSpace":
        encoder = Encoder.fit(X)
        pool = encoder.transform(X.iloc[pool_positions(X.shape, seed)])
        levels = [len(column.categories) for column in encoder.columns]
        return cls(encoder, fit_inputs(pool, levels, scaling))

    def points(self, X: pd.DataFrame) -> np.ndarray:
        """Float32, of shape (rows, features)."""
        return run(self.inputs, self.encoder.transform(X)).numpy()

    def column_of(self, feature: int) -> str:
        return self.encoder.columns[int(self.inputs.sources[feature])].name


def at_most(index: pd.Index, size: int, seed: int) -> pd.Index:
    """A uniform sample of `index`, in random order."""
    return index[np.random.default_rng(seed).permutation(len(index))[:size]]
