"""A BERT sentence encoder is inside the file, and any other is an input."""

import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from sentence_transformers import SentenceTransformer

from headstart import HeadstartClassifier, load
from headstart.encoding.vectors.pretrained import ENGLISH
from headstart.estimators import vector_inputs
from tests.estimators.onnx.test_export import QUICK
from tests.estimators.onnx.test_text import Exported
from tests.estimators.onnx.test_wordpiece import AWKWARD
from tests.texts import ticket_table

TICKETS = ticket_table(60)
X = TICKETS[["message"]]
NEW = pd.DataFrame({"message": [*X["message"][:6], None, *AWKWARD]}, dtype=object)


def fitted(encoder, table=X):
    options = {"text_features": list(table), "text_encoder": str(encoder), "epochs": 0}
    return HeadstartClassifier("logistic", **options, **QUICK).fit(table, TICKETS["topic"])


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def with_pooling(folder, mode):
    model = SentenceTransformer(str(folder), device="cpu")
    pooling = type(model[1])(32, pooling_mode=mode)
    SentenceTransformer(modules=[model[0], pooling], device="cpu").save(str(folder.with_name(mode)))
    return folder.with_name(mode)


def matrices(exported, shape):
    return sum(tuple(x.dims) == shape for x in onnx.load(exported.path).graph.initializer)


def test_the_default_encoder_takes_only_the_columns(tmp_path):
    model = fitted(ENGLISH)
    exported = Exported(model, tmp_path)
    assert exported.inputs == {"message": "tensor(string)"}
    assert model.encoder_vectors(NEW) == exported.metadata == {}
    exported.check(NEW)


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_both_poolings_give_the_same_probabilities(encoder_folder, pooling, tmp_path):
    model = fitted(with_pooling(encoder_folder, pooling))
    exported = Exported(model, tmp_path)
    assert list(exported.inputs) == ["message"]
    exported.check(NEW, NEW[:1], NEW[6:7])
    assert exported(NEW[:0]).shape == (0, 3)


def test_a_model_s_own_lower_limit_of_tokens_holds(encoder_folder, tmp_path):
    edit_json(encoder_folder / "tokenizer_config.json", model_max_length=7)
    exported = Exported(fitted(encoder_folder), tmp_path)
    assert list(exported.inputs) == ["message"]
    exported.check(NEW)


def test_columns_and_a_tuned_copy_share_the_weights(encoder_folder, tmp_path):
    def with_reply(table):
        return table.assign(reply=table["message"][::-1].to_numpy())

    model = fitted(encoder_folder, with_reply(X))
    before = model.predict_proba(with_reply(NEW))
    blocks, rng = list(model._encoder.blocks), np.random.default_rng(0)
    position = next(i for i, block in enumerate(blocks) if not block.pretrained)
    weights = {"encoder.layer.1.output.dense.weight": rng.normal(size=(32, 64)).astype(np.float32)}
    blocks[position] = replace(
        blocks[position],
        vectorizer=replace(blocks[0].vectorizer, tuned=weights),
        axes=rng.normal(size=(32, blocks[position].width)).astype(np.float16) / 5,
    )
    model._encoder = replace(model._encoder, blocks=tuple(blocks))
    assert not np.allclose(model.predict_proba(with_reply(NEW)), before)
    model.save(tmp_path / "model")
    exported = Exported(load(tmp_path / "model"), tmp_path)
    assert list(exported.inputs) == ["message", "reply"]
    exported.check(with_reply(NEW))
    assert exported(with_reply(NEW[:0])).shape == (0, 3)
    assert (matrices(exported, (64, 32)), matrices(exported, (32, 64))) == (2, 3)


@pytest.mark.parametrize("difference", ["pooling", "activation", "truncation", "size"])
def test_any_other_encoder_is_an_input(encoder_folder, difference, tmp_path, monkeypatch):
    if difference == "pooling":
        encoder_folder = with_pooling(encoder_folder, "max")
    elif difference == "activation":
        edit_json(encoder_folder / "config.json", hidden_act="relu")
    elif difference == "truncation":
        edit_json(encoder_folder / "tokenizer_config.json", truncation_side="left")
    else:
        monkeypatch.setattr(vector_inputs, "MAX_WEIGHTS", 1000)
    model = fitted(encoder_folder)
    exported = Exported(model, tmp_path)
    assert list(exported.inputs) == ["message", "message.vectors"]
    exported.check(NEW)


def test_the_vectors_need_no_onnx_package(encoder_folder, monkeypatch):
    for name in ["onnx", *(x for x in sys.modules if x.startswith("headstart.estimators.onnx"))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert fitted(encoder_folder).encoder_vectors(X) == {}


def test_the_command_names_the_further_inputs(headstart, encoder_folder):
    fitted(encoder_folder).save("inside")
    fitted(with_pooling(encoder_folder, "max")).save("outside")
    for name, inputs in {"inside": [], "outside": ["message.vectors"]}.items():
        result = headstart("export", name, "--out", f"{name}.onnx", "--json").json
        assert result == {"out": f"{name}.onnx", "vector_inputs": inputs}
    assert "'message.vectors'" in headstart("export", "outside", "--out", "again.onnx").out
