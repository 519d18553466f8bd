"""The block of numbers that a text or image column owns beside its one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from headstart.encoding.vectors.images import ImageEncoder
from headstart.encoding.vectors.ngrams import NGrams
from headstart.encoding.vectors.pieces import in_batches
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.networks.runtime import Runtime

Vectorizer = NGrams | SentenceEncoder | ImageEncoder
VECTORIZERS = {kind.__name__: kind for kind in (NGrams, SentenceEncoder, ImageEncoder)}

# Characters of the cells whose raw vectors are held at once, and what a cell adds to its own.
CHARACTERS_AT_ONCE, CELL_CHARACTERS = 6_000_000, 500
# An axis with less than this share of the variance is rounding noise.
LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Block:
    """``vectorizer.vectors(cells) @ axes - center``.

    As fitted, the axes are the principal ones, the leading one first, with a total variance of 1.

    Attributes
    ----------
    column : the position of the source column.
    axes : (features, width), in float16 to halve the model's file.
    center : (width,)
    """

    column: int
    vectorizer: Vectorizer
    axes: np.ndarray
    center: np.ndarray

    @classmethod
    def fit(cls, column: int, vectorizer: Vectorizer, vectors: Any, width: int) -> "Block | None":
        """From the ``vectors`` of a sample of rows. None if they do not vary."""
        if not min(vectors.shape):
            return None
        if sparse.issparse(vectors):
            # Centering would make them dense, so the mean takes one more axis.
            count = min(width + 1, *vectors.shape)
            axes = randomized_svd(vectors, count, n_iter=3, random_state=0)[2].T
        else:
            axes = np.eye(vectors.shape[1], dtype=np.float32)
        points = (vectors @ axes).astype(np.float64)
        points -= points.mean(axis=0)
        variances, rotation = np.linalg.eigh(points.T @ points / len(points))
        kept = np.flatnonzero(variances > LEAST_VARIANCE)[::-1][:width]
        if not len(kept):
            return None
        axes = (axes @ rotation[:, kept] / np.sqrt(variances[kept].sum())).astype(np.float16)
        return cls(column, vectorizer, axes, (vectors @ axes.astype(np.float32)).mean(axis=0))

    @property
    def width(self) -> int:
        return len(self.center)

    @property
    def pretrained(self) -> bool:
        return not isinstance(self.vectorizer, NGrams)

    def understands(self, phrase: str) -> bool:
        """Whether the phrase's vector would tell which of the column's texts are about it."""
        if isinstance(self.vectorizer, NGrams):
            return self.vectorizer.knows(phrase)
        return isinstance(self.vectorizer, SentenceEncoder)

    def encode(self, cells: Sequence[str], runtime: Runtime) -> np.ndarray:
        """Float32 values (cells, width), and NaN for a picture that cannot be read."""
        values = np.full((len(cells), self.width), np.nan, dtype=np.float32)
        axes = self.axes.astype(np.float64)  # in float32 a row's last digits depend on its batch
        for batch in in_batches(cells, CHARACTERS_AT_ONCE, CELL_CHARACTERS):
            vectors = self.vectorizer.vectors(cells[batch], runtime)
            if sparse.issparse(vectors) or not np.isnan(vectors).all():
                values[batch] = vectors @ axes - self.center
        return values
