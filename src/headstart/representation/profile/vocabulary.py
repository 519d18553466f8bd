"""How much of a text is made of n-grams that the training texts lack."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headstart.encoding.vectors.ngrams import NGrams, occurrences

# A text's opening shows its language, and reading no more bounds the cost.
CHARACTERS = 200
# Known n-grams that every text is credited with, so that one rare word is not enough.
PRIOR_NGRAMS = 20
# Texts that are hashed at once, which bounds memory.
TEXTS_AT_ONCE = 2000


def unknown_shares(ngrams: NGrams, texts: Sequence[str], *, training: bool = False) -> np.ndarray:
    """The out-of-vocabulary rate of each text's character n-grams.

    A ``training`` text put its own n-grams into the vocabulary. The rarest ones would not be there
    without it, so they count as unknown, which gives about the leave-one-out rate.
    """
    idf = ngrams.idf[len(ngrams.words) :]
    known = pd.Index(ngrams.characters[idf < idf.max(initial=0)] if training else ngrams.characters)
    shares = np.zeros(len(texts))
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        batch = [text[:CHARACTERS] for text in texts[start : start + TEXTS_AT_ONCE]]
        rows, hashes = occurrences(batch)[1]
        unknown = np.bincount(rows, known.get_indexer(hashes) < 0, len(batch))
        total = np.bincount(rows, minlength=len(batch))
        shares[start : start + len(batch)] = unknown / (total + PRIOR_NGRAMS)
    return shares
