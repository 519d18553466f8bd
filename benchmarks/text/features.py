"""The peers' inputs. Each has a row for every row it is given, and is fitted on the pool alone."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler, normalize

from benchmarks.text.tables import CHINESE, TEXT_COLUMNS, joined_text

# Beside text features of length 1, so that the text leads.
OTHER_COLUMNS_DEVIATION = 0.5
# An n-gram that only one row has cannot relate it to another, and dilutes those that can.
MIN_ROWS = 2


def centered_and_normalized(vectors: np.ndarray, n_pool: int) -> np.ndarray:
    return normalize(vectors - vectors[:n_pool].mean(0))


def tfidf(table: str, pool: pd.DataFrame, rows: pd.DataFrame) -> sparse.csr_matrix:
    """Words and word pairs beside runs of characters, scaled to length 1."""
    lengths = (1, 3) if table == CHINESE else (3, 5)
    vectorizer = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=MIN_ROWS),
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=lengths, sublinear_tf=True, min_df=MIN_ROWS
        ),
    )
    return normalize(vectorizer.fit(joined_text(table, pool)).transform(joined_text(table, rows)))


def other_columns(table: str, pool: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Ranks of numbers and one-hot categories. A table of text alone gives no columns."""
    pool = pool.drop(columns=TEXT_COLUMNS[table])
    if pool.columns.empty:
        return np.empty((len(rows), 0))
    ranks = make_pipeline(
        QuantileTransformer(random_state=0), SimpleImputer(strategy="median"), StandardScaler()
    )
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (ranks, make_column_selector(dtype_include="number")),
        (one_hot, make_column_selector(dtype_exclude="number")),
    )
    fitted = encoder.fit_transform(pool)
    scale = OTHER_COLUMNS_DEVIATION / np.sqrt(fitted.var(0).sum())
    return scale * (encoder.transform(rows[pool.columns]) - fitted.mean(0))
