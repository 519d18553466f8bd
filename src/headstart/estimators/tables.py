"""What all estimators share: the way from a table to its representation, and saving."""

from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from headstart.encoding import Encoder, as_frame
from headstart.encoding.frames import MAX_COLUMNS, as_input_error
from headstart.encoding.vectors.fitting import VectorOptions
from headstart.errors import InputError, check_choice, check_count, check_positive
from headstart.estimators.model_file import write_model
from headstart.estimators.vector_inputs import input_vectors
from headstart.networks.float64 import run_in_float64
from headstart.networks.layer import Layer
from headstart.networks.runtime import Runtime, choose_device
from headstart.networks.scaling import SCALINGS
from headstart.representation import Learned, Representation
from headstart.starts.task import Settings

# Encoded cells that a prediction holds at once. A text column has hundreds in every row.
CELLS_AT_ONCE = 4_000_000


class TableEstimator(BaseEstimator):
    """An estimator whose network takes the encoded rows of a table."""

    categorical_features: Any
    random_state: Any
    device: str
    verbose: bool | None
    warm_start = False
    text_features: Any = "auto"
    text_encoder: Any = "auto"
    image_features: Any = None
    image_encoder: Any = "auto"
    network_: Layer
    _encoder: Encoder
    _learned: Learned | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which :func:`headstart.load` reads."""
        check_is_fitted(self)
        write_model(self, path)

    def to_onnx(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, encoding included, as an ONNX file.

        It has an input for each column, and one for each item of :meth:`encoder_vectors`.
        """
        check_is_fitted(self)
        if find_spec("onnx") is None:
            raise ImportError('Writing ONNX needs the onnx extra: pip install "headstart[onnx]"')
        from headstart.estimators.onnx.export import export

        export(self, path)

    def encoder_vectors(self, X: Any) -> dict[str, np.ndarray]:
        """The ONNX file's further inputs by name: the float32 vectors (rows, width) of each encoder
        that the file cannot hold. Most models have none.
        """
        check_is_fitted(self)
        return input_vectors(self._encoder, self._frame(X, reset=False), self._runtime())

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        frame = as_frame(X)
        if frame.shape[1] > MAX_COLUMNS:
            raise InputError(f"X has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}")
        if not reset and self.__sklearn_is_fitted__() and hasattr(self, "feature_names_in_"):
            for i, column in enumerate(self._encoder.columns):
                if column.is_optional and column.name not in frame and i <= frame.shape[1]:
                    frame = frame.copy(deep=False)
                    frame.insert(i, column.name, np.nan)
        with as_input_error():
            validate_data(self, frame, reset=reset, skip_check_array=True)
        return frame

    def _encode(self, X: Any) -> np.ndarray:
        """New rows as the matrix that ``network_`` takes."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        rows = self._encoder.transform(frame, self._runtime())
        self._encoder.warn_of_pictures(frame, rows)
        return rows

    def _in_chunks(self, answer: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        """``answer(self._encode(X))``, in bounded memory where rows have vectors."""
        check_is_fitted(self)
        if not self._encoder.blocks:
            return answer(self._encode(X))
        return np.concatenate([answer(self._encode(chunk)) for chunk in self._chunks(as_frame(X))])

    def _chunks(self, frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Runs of rows that are few enough to encode at once. An empty frame is one chunk."""
        step = CELLS_AT_ONCE // len(self._encoder.owners)
        return (frame.iloc[start : start + step] for start in range(0, max(len(frame), 1), step))

    def _runtime(self) -> Runtime:
        """For encoding new rows, which must also work on a machine without the fit's GPU."""
        on_gpu = any(block.pretrained for block in self._encoder.blocks) and self.device != "cpu"
        return Runtime(choose_device("auto" if on_gpu else "cpu"), self.verbose)

    def _outputs(self, rows: np.ndarray) -> torch.Tensor:
        """What ``network_`` gives for encoded rows."""
        return run_in_float64(self.network_, rows)

    def _represent(self, frame: pd.DataFrame, X_unlabeled: Any = None) -> Representation:
        """All rows, with what the last fit learned from them if this is a warm start."""
        architecture = self._settings().architecture
        runtime = Runtime.on(self.device, self.verbose)
        if X_unlabeled is not None and (issparse(X_unlabeled) or len(X_unlabeled)):
            frame = _stack(frame, self._frame(X_unlabeled, reset=False))
        options, phrases = self._vector_options(), self._phrases()
        encoder = Encoder.fit(frame, self.categorical_features, options, phrases, runtime)
        rows = encoder.transform(frame, runtime)
        encoder.warn_of_pictures(frame, rows, fitting=True)
        earlier, seed = self._learned if self.warm_start else None, self._seed()
        if earlier is not None and not isinstance(self.random_state, Integral):
            seed = earlier.provenance.seed
        return Representation(encoder, rows, seed, architecture, runtime, earlier)

    def _vector_options(self) -> VectorOptions:
        return VectorOptions(
            self.text_features, self.text_encoder, self.image_features, self.image_encoder
        )

    def _phrases(self) -> Sequence[tuple[str, str]]:
        return ()

    def _settings(self) -> Settings:
        """Those of the settings that are options of this estimator, checked."""
        chosen = {name: getattr(self, name, usual) for name, usual in vars(Settings()).items()}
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

    def _forget(self) -> None:
        """Drop the last fit, so that a failing one cannot leave it beside a new encoder."""
        self.__dict__.pop("network_", None)

    def _seed(self) -> int:
        """A 32-bit seed. Drawing it leaves NumPy's global state alone."""
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, Integral) and not 0 <= int(self.random_state) < 2**32:
            raise InputError(f"random_state must be from 0 to 2**32 - 1; got {self.random_state}")
        with as_input_error():
            return int(check_random_state(self.random_state).randint(2**31))


def _stack(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """Both tables as one, in which a column that was categorical in either still is."""
    stacked = pd.concat([top, bottom.set_axis(top.columns, axis=1)], ignore_index=True)
    for i, dtypes in enumerate(zip(top.dtypes, bottom.dtypes, strict=True)):
        if any(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
            stacked.isetitem(i, stacked.iloc[:, i].astype("category"))
    return stacked
