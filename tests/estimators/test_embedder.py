import numpy as np
import pandas as pd
import pytest

from headstart import Embedder, load

SIZES = [60, 25, 10, 5]
GROUP = np.repeat(np.arange(4), SIZES)
X = pd.DataFrame(
    10 * np.eye(4)[GROUP] + np.random.default_rng(0).normal(size=(100, 4)) / 10,
    columns=list("abcd"),
    index=np.arange(100)[::-1],
).assign(kind=np.array(["north", "south", "east", None])[GROUP])


def small():
    return Embedder(hidden_layer_sizes=(32,), random_state=0)


@pytest.fixture(scope="module")
def embedder():
    return small().fit(X)


def test_rows_passed_apart_are_learned_from(embedder):
    apart = small().fit(X[:10], X_unlabeled=X[10:])
    np.testing.assert_array_equal(apart.transform(X), embedder.transform(X))


def test_a_loaded_embedder_gives_the_same_named_features(embedder, tmp_path):
    embedder.save(tmp_path / "model.headstart")
    features = load(tmp_path / "model.headstart").set_output(transform="pandas").transform(X)
    np.testing.assert_array_equal(features, embedder.transform(X))
    assert features.columns.tolist() == [f"embedder{i}" for i in range(features.shape[1])]
    assert features.index.equals(X.index)


def test_the_first_suggestions_reach_every_group_and_the_largest_first(embedder):
    groups = GROUP[embedder.suggest(X, n=6)]
    assert groups[0] == 0 and set(groups) == {0, 1, 2, 3}


def test_no_row_is_suggested_twice_even_among_copies(embedder):
    copies = X.iloc[[0, 99] * 150]
    assert sorted(embedder.suggest(copies, n=1000)) == list(range(300))
    assert not len(embedder.suggest(copies, n=0))
