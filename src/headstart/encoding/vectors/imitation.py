"""What a sentence encoder would make of a text, guessed from its n-grams in a fraction of the time.

It stands in for texts that the encoder has yet to read, and tells what a word does to a vector.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.linalg import solve

from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.pieces import in_batches
from headstart.networks.runtime import Runtime

# The ridge penalty, for n-gram vectors of length 1.
PENALTY = 0.5
# It learns from so many characters, where a text counts as so many more: the cost is their square.
CHARACTERS, TEXT_CHARACTERS = 600_000, 400


def imitation(ngrams: Block, texts: Sequence[str], values: np.ndarray) -> Block:
    """Kernel ridge regression from the n-grams of the first ``texts`` to their ``values``."""
    used = next(in_batches(texts, CHARACTERS, TEXT_CHARACTERS))
    features = ngrams.vectorizer.vectors(texts[used], Runtime())
    kernel = (features @ features.T).toarray() + 1  # which stands for a bias
    kernel[np.diag_indices_from(kernel)] += PENALTY
    coefficients = solve(kernel, values[used].astype(np.float32), assume_a="pos")
    return Block(ngrams.column, ngrams.vectorizer, features.T @ coefficients, -coefficients.sum(0))


def fill_unread(values: np.ndarray, texts: Sequence[str], ngrams: Block) -> None:
    """Put guesses in place of the rows of ``values`` that are NaN."""
    unread = np.isnan(values[:, 0])
    if unread.any() and not unread.all():
        stand_in = imitation(ngrams, list(compress(texts, ~unread)), values[~unread])
        values[unread] = stand_in.encode(list(compress(texts, unread)), Runtime())
