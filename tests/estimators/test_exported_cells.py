"""HTML in cells and labels in lists, as other tools export them."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from headstart import HeadstartClassifier, InputError, Session, load

QUICK = {"start": "logistic", "epochs": 0, "text_encoder": "ngrams", "random_state": 0}
PLAIN = pd.DataFrame(
    {"body": [f"my {x} is wrong & late {i}" for i, x in enumerate(["box", "bill"] * 20)]}
)
PAGES = PLAIN.map(lambda x: f"<style>p {{top: {len(x)}px}}</style><p>{x.replace('&', '&amp;')}</p>")
Y = ["post", "pay"] * 20


def test_html_gives_the_model_of_its_visible_text_also_saved_and_in_onnx(tmp_path):
    expected = HeadstartClassifier(**QUICK).fit(PLAIN, Y).predict_proba(PLAIN)
    HeadstartClassifier(**QUICK).fit(PAGES, Y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    np.testing.assert_allclose(model.predict_proba(PAGES), expected, atol=1e-6)
    model.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    columns = {"body": PAGES["body"].to_numpy(object)}
    found = session.run(None, columns | model.encoder_vectors(PAGES))[1]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    with pytest.raises(ValueError, match=r"body\.text"):
        session.run(None, columns)


def test_labels_in_lists_and_half_an_emoji():
    session = Session(PLAIN, pd.Series([["post"], ["pay"], [], []] * 10), **QUICK)
    session.label(2, "sad \ud83d")
    assert len(session.labels) == 21 and session.classes.tolist() == ["pay", "post", "sad ?"]
    with pytest.raises(InputError, match="only one label"):
        Session(PLAIN, pd.Series([["post", "pay"], []] * 20), **QUICK)
