"""The block of numbers that a text or image column owns beside its one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import qr

from headstart.encoding.vectors.images import ImageEncoder
from headstart.encoding.vectors.items import Items
from headstart.encoding.vectors.ngrams import NGrams
from headstart.encoding.vectors.pieces import in_batches
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.networks.runtime import Runtime

Vectorizer = NGrams | SentenceEncoder | ImageEncoder | Items
VECTORIZERS = {kind.__name__: kind for kind in (NGrams, SentenceEncoder, ImageEncoder, Items)}

# Characters of the cells whose raw vectors are held at once, and what a cell adds to its own.
CHARACTERS_AT_ONCE, CELL_CHARACTERS = 6_000_000, 500
# An axis with less than this share of the variance is rounding noise.
LEAST_VARIANCE = 1e-6
# The rounds of the search for sparse vectors' axes, and the further axes that it carries along.
ITERATIONS, SPARE_AXES = 3, 10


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
        # Centering would make sparse vectors dense, so their mean takes one more axis.
        basis = _leading_space(vectors, width + 1) if sparse.issparse(vectors) else None
        points = (vectors if basis is None else vectors @ basis).astype(np.float64)
        points -= points.mean(axis=0)
        variances, rotation = np.linalg.eigh(points.T @ points / len(points))
        kept = np.flatnonzero(variances > LEAST_VARIANCE)[::-1][:width]
        if not len(kept):
            return None
        axes = (rotation[:, kept] / np.sqrt(variances[kept].sum())).astype(np.float32)
        axes = (axes if basis is None else basis @ axes).astype(np.float16)
        return cls(column, vectorizer, axes, vectors.mean(axis=0) @ axes.astype(np.float32))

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


def _leading_space(vectors: Any, count: int) -> np.ndarray:
    """Orthonormal axes (features, about ``count``), by randomized subspace iteration.

    It factors only the short side of the matrix, which is several times quicker than both.
    """
    rows, transposed = vectors.shape[0], vectors.T.tocsr()
    mix = np.random.default_rng(0).standard_normal(
        (rows, min(count + SPARE_AXES, rows)), np.float32
    )
    for _ in range(ITERATIONS):
        mix = qr(vectors @ (transposed @ mix), mode="economic", check_finite=False)[0]
    space = transposed @ mix
    squares, rotation = np.linalg.eigh((space.T @ space).astype(np.float64))
    kept = squares > LEAST_VARIANCE * squares[-1]
    return space @ (rotation[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
