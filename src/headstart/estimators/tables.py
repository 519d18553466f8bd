"""What all estimators share: reading tables, seeds and the sample of rows to pretrain on."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from headstart.encoding import Encoder, as_frame
from headstart.networks.layer import Layer

# Pretraining sees a sample of at most so many rows, so its cost is flat in the table's length.
POOL_ROWS = 20_000
# A wide table's sample is smaller: at most so many cells.
POOL_CELLS = 8_000_000
MAX_COLUMNS = 10_000


class TableEstimator(BaseEstimator):
    """An estimator whose network takes the encoded rows of a table."""

    categorical_features: Any
    random_state: Any
    network_: Layer
    _encoder: Encoder

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        frame = as_frame(X)
        if frame.shape[1] > MAX_COLUMNS:
            raise ValueError(f"X has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}")
        validate_data(self, frame, reset=reset, skip_check_array=True)
        return frame

    def _encode(self, X: Any) -> np.ndarray:
        """New rows as the matrix that ``network_`` takes."""
        check_is_fitted(self)
        return self._encoder.transform(self._frame(X, reset=False))

    def _seed(self) -> int:
        """A 32-bit seed. Drawing it leaves NumPy's global state alone."""
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, Integral) and not 0 <= int(self.random_state) < 2**32:
            raise ValueError(f"random_state must be from 0 to 2**32 - 1; got {self.random_state}")
        return int(check_random_state(self.random_state).randint(2**31))


def pool_positions(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """A uniform sample of a matrix's rows, in random order, so that its head is one too."""
    size = min(shape[0], POOL_ROWS, POOL_CELLS // shape[1])
    return np.random.default_rng(seed).choice(shape[0], size, replace=False)
