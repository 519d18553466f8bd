"""The pretrained features as a transformer."""

from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from headstart.errors import check_count
from headstart.estimators.facility_location import SAMPLE_ROWS, varied_rows
from headstart.estimators.tables import TableEstimator
from headstart.networks.layer import run


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TableEstimator):
    """Turns a table's rows into the features that ``auto`` learns without labels.

    The parameters mean what they do in :class:`HeadstartClassifier`.

    Attributes
    ----------
    network_ : a ``torch.nn.Module`` from encoded rows to features.

    Examples
    --------
    >>> X = [[0.0, "a"], [0.1, "a"], [0.2, "a"], [5.0, "b"], [5.1, "b"], [5.2, "b"]]
    >>> first = Embedder(random_state=0).fit(X).suggest(X, n=2)
    >>> sorted(X[position][1] for position in first)
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        hidden_layer_sizes: tuple[int, ...] | None = None,
        categorical_features: Any = None,
        text_features: Any = "auto",
        text_encoder: str | PathLike[str] = "auto",
        image_features: Any = None,
        image_encoder: str | PathLike[str] = "auto",
        device: str = "auto",
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.categorical_features = categorical_features
        self.text_features = text_features
        self.text_encoder = text_encoder
        self.image_features = image_features
        self.image_encoder = image_encoder
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None, X_unlabeled: Any = None) -> Self:
        """Pretrain on the rows of ``X`` and of ``X_unlabeled``. ``y`` is ignored."""
        self._forget()
        table = self._represent(self._frame(X, reset=True), X_unlabeled)
        self._encoder, self.network_ = table.encoder, table.feature_network().eval()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Float32 features of shape (rows, features)."""
        return self._in_chunks(lambda rows: self._outputs(rows).float().numpy(), X)

    def suggest(self, X: Any, n: int = 10) -> np.ndarray:
        """Positions of ``n`` varied and typical rows to label first, the best first."""
        check_count("n", n, 0)
        rows = self._encode(X)
        order = np.random.default_rng(self._seed()).permutation(len(rows))
        return varied_rows(order, run(self.network_, rows[order[:SAMPLE_ROWS]]).numpy(), n)

    @property
    def _n_features_out(self) -> int:
        return run(self.network_, np.zeros((1, len(self._encoder.owners)))).shape[1]
