import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from headstart.encoding import Encoder
from headstart.encoding.vectors import ngrams
from headstart.encoding.vectors.fitting import VectorOptions
from headstart.encoding.vectors.ngrams import NGrams, occurrences
from headstart.networks.runtime import Runtime

OPTIONS = VectorOptions(["message"], "ngrams")


def vectors(model, texts):
    return model.vectors(texts, Runtime()).toarray()


def test_similarities_are_those_of_scikit_learn_s_tf_idf():
    texts = ["the cat sat down", "cats sat on the mat the mat", "dogs and cats", "down with dogs"]

    def words(text):
        each = text.split()
        return [*each, *map(" ".join, zip(["", *each], each, strict=False))]

    def characters(text):
        padded = [f" {word} " for word in text.split()]
        return [x[i : i + n] for x in padded for n in (3, 4, 5) for i in range(len(x) - n + 1)]

    parts = [
        TfidfVectorizer(analyzer=x, sublinear_tf=True, min_df=2).fit_transform(texts)
        for x in (words, characters)
    ]
    found = vectors(NGrams.fit(texts), texts)
    np.testing.assert_allclose(
        found @ found.T, sum(x @ x.T for x in parts).toarray() / 2, atol=1e-6
    )


def test_text_without_spaces_gives_runs_of_one_to_three_characters():
    words, characters = occurrences(["送餐太慢"])
    assert len(words[1]) == 0
    # Four single ones, three pairs, four triples with the blanks.
    assert len(set(characters[1])) == 4 + 3 + 4
    texts = ["送餐太慢了", "今天送餐太慢", "味道很好吃"]
    found = vectors(NGrams.fit(texts), texts)
    assert found[0] @ found[1] > 0.1 and found[0] @ found[2] == 0


@given(st.lists(st.text(min_size=1, max_size=30), min_size=1, max_size=6))
def test_a_text_s_vector_does_not_depend_on_its_batch(texts):
    model = NGrams.fit(texts)
    alone = np.vstack([vectors(model, [text]) for text in texts])
    np.testing.assert_array_equal(vectors(model, texts), alone)
    assert np.isfinite(alone).all()


def test_hashing_in_parts_changes_nothing(tickets, monkeypatch):
    texts = list(tickets["message"].unique())
    whole = vectors(NGrams.fit(texts), texts)
    monkeypatch.setattr(ngrams, "CHARACTERS_AT_ONCE", 100)
    np.testing.assert_array_equal(vectors(NGrams.fit(texts), texts), whole)


@pytest.mark.parametrize(
    "respell",
    [
        str.upper,
        lambda text: f"  {text}\r\n",
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}\t"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("a", "\N{FULLWIDTH LATIN SMALL LETTER A}"),
    ],
)
def test_a_text_as_people_really_type_it_has_the_same_vector(tickets, respell):
    table = tickets[["message"]] + " Straße café"
    encoder = Encoder.fit(table, options=OPTIONS)
    np.testing.assert_array_equal(
        encoder.transform(table.map(respell))[:, 1:], encoder.transform(table)[:, 1:]
    )


def test_a_block_is_centered_principal_axes_of_unit_variance_and_blank_cells_are_missing(tickets):
    table = tickets[["message"]]
    encoder = Encoder.fit(table, options=OPTIONS)
    block = encoder.transform(table)[:, encoder.spans[0]]
    covariance = np.cov(block.T, bias=True)
    np.testing.assert_allclose(block.mean(axis=0), 0, atol=1e-5)
    np.testing.assert_allclose(covariance, np.diag(np.sort(covariance.diagonal())[::-1]), atol=1e-3)
    assert covariance.trace() == pytest.approx(1, abs=1e-2)
    odd = pd.DataFrame({"message": [None, "", " \n", "\ud800 new", 17]}, dtype=object)
    assert np.isnan(encoder.transform(odd)[:, 1:]).all(axis=1).tolist() == [1, 1, 1, 0, 0]
