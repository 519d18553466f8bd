"""Models that read text or pictures give in ONNX what they give in Python."""

import json
import math
import sys
import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper
from PIL import Image

from headstart import Embedder, HeadstartClassifier, HeadstartRegressor, load
from headstart.encoding.characters import CharacterClass, character_class, fold
from headstart.encoding.vectors.pieces import MAX_CHARACTERS
from headstart.estimators.onnx.characters import assigned_characters
from headstart.estimators.onnx.export import IR_VERSION, OPSETS
from headstart.estimators.onnx.graph import MICROSOFT, Graph
from headstart.estimators.onnx.inputs import encode
from headstart.starts import Rules
from tests.estimators.onnx.test_export import QUICK, feed

NGRAMS = {"text_features": ["note"], "text_encoder": "ngrams"}
WORDS = {
    "a": ["Uber", "ride", "taxi", "to", "the", "Straße", "出租车", "🚕", "\U0001fa77", "№5"],
    "b": ["lunch", "at", "the", "café", "ΣΟΎΠΑ", "好吃的面", "😀!", "\ue000", "점심", "12.50"],
}
AWKWARD = [
    *(None, "", " ", "\t\n\u3000", "\0", "\0uber\0", "a", "?", "好", "never seen"),
    *("  UBER ride\n", "uber\tride\r\nto  the", "STRASSE straße ẞ", "ﬃ ΐ İ ﬅraße", "ube", "r"),
    *(
        "\uff35\uff22\uff25\uff32 ride",
        "出租车taxi好吃的面。",
        "👩‍👩‍👧 🚕🚕 \U0001fa77\ue000\U0010ffff",
    ),
    # The limit counts characters after trimming and before folding, and spares `contains`.
    " " * MAX_CHARACTERS + "taxi",
    "ß" * (MAX_CHARACTERS - 4) + " the taxi",
    "lunch " * (MAX_CHARACTERS // 6 + 1) + "uber",
]
pytestmark = pytest.mark.filterwarnings("ignore::headstart.errors.LongTexts")


def expenses(n, seed):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(["a", "b"], n)
    notes = [" ".join(rng.choice(WORDS[kind], rng.integers(2, 7))) for kind in kinds]
    table = pd.DataFrame(
        {"amount": rng.normal(size=n), "note": notes, "shop": rng.choice(["Uber BV", "Deli"], n)}
    )
    table["note"] = table["note"].mask(rng.random(n) < 0.1)
    return table, pd.Series(kinds)


def with_notes(notes):
    return expenses(len(notes), 2)[0].assign(note=pd.Series(notes, dtype=object))


X, Y = expenses(60, 0)
NEW = pd.concat([X, expenses(20, 1)[0], with_notes(AWKWARD)], ignore_index=True)
BATCHES = [NEW, NEW[:1], with_notes(["", None]), with_notes([" "])]


def session_of(graph, inputs, outputs):
    """Runs a part of a model's graph by itself."""
    written = helper.make_model(
        helper.make_graph(graph.nodes, "part", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*x) for x in (OPSETS | {MICROSOFT: 1}).items()],
        ir_version=IR_VERSION,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(written.SerializeToString(), options)


class Exported:
    """A model's ONNX file. Calling it gives its last output for a table."""

    def __init__(self, model, folder):
        self.model, self.path = model, folder / "model.onnx"
        model.to_onnx(self.path)
        onnx.checker.check_model(self.path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.path, options)
        self.inputs = {x.name: x.type for x in self.session.get_inputs()}
        self.domains = {opset.domain for opset in onnx.load(self.path).opset_import}
        described = self.session.get_modelmeta().custom_metadata_map
        self.metadata = {name: json.loads(text) for name, text in described.items()}

    def __call__(self, table):
        columns = {name: feed(values) for name, values in table.items()}
        vectors = self.model.encoder_vectors(table) if self.metadata else {}
        return self.session.run(None, columns | vectors)[-1]

    def check(self, *tables):
        method = next(
            x for x in ("predict_proba", "predict", "transform") if hasattr(self.model, x)
        )
        for table in tables:
            np.testing.assert_allclose(self(table), getattr(self.model, method)(table), atol=1e-4)


def ruled(rules, table=X, **options):
    return HeadstartClassifier(Rules(rules), epochs=0, **NGRAMS | options, **QUICK).fit(table, Y)


@pytest.fixture(scope="module")
def encoding():
    """Compares the encoded rows themselves, so that no network can hide a difference."""
    phrases = ["uber", "SS", "e r", " the", "车", "\U000f0000", "ﬃ"]
    rules = "".join(f'if note contains "{phrase}" then a\n' for phrase in phrases)
    rules += 'if shop contains "bv" then a\nelse b'
    table = X.assign(memo=X["note"][::-1].to_numpy())
    encoder = ruled(rules, table, text_features=["note", "memo"])._encoder
    graph = Graph(table.columns)
    rows = encode(encoder, list(table.columns), graph)
    value = helper.make_tensor_value_info
    kinds = [TensorProto.DOUBLE, *[TensorProto.STRING] * 3]
    inputs = [value(name, kind, ["rows"]) for name, kind in zip(table, kinds, strict=True)]
    outputs = [value(rows, TensorProto.DOUBLE, None)]
    session = session_of(graph, inputs, outputs)

    def check(notes):
        table = with_notes(notes).assign(memo=pd.Series(notes[::-1], dtype=object))
        [result] = session.run(None, {name: feed(values) for name, values in table.items()})
        np.testing.assert_allclose(result, encoder.transform(table), atol=1e-6)

    return check


def test_awkward_strings_are_encoded_alike(encoding):
    encoding([*AWKWARD, *X["note"]])


PIECES = st.sampled_from([*WORDS["a"], *WORDS["b"], " ", "\n", "ß"]) | st.text(max_size=4)


@settings(max_examples=50)
@given(st.lists(st.lists(PIECES).map("".join), min_size=1, max_size=4))
def test_any_composed_text_is_encoded_alike(encoding, notes):
    encoding([unicodedata.normalize("NFC", note) for note in notes])


def test_every_character_is_encoded_alike(encoding):
    """Each one stands among known n-grams, which a wrong class or folding would change."""
    text = unicodedata.normalize("NFC", "".join(f"{x}the" for x in assigned_characters()))
    encoding([text[start : start + 4000] for start in range(0, len(text), 4000)])


def test_characters_that_unicode_does_not_assign_need_no_table():
    others = set(map(chr, range(0, sys.maxunicode + 1, 7))) - set(assigned_characters())
    assert all(fold(x) == x and character_class(x) == CharacterClass.SIGN for x in others)


@pytest.mark.parametrize("start", ["auto", "he", "logistic", "forest"])
def test_a_classifier_takes_only_its_columns_and_gives_the_same_probabilities(start, tmp_path):
    model = HeadstartClassifier(start, epochs=2, **NGRAMS, **QUICK).fit(X, Y.where(X.index < 40))
    exported = Exported(model, tmp_path)
    strings = {"note": "tensor(string)", "shop": "tensor(string)"}
    assert exported.inputs == {"amount": "tensor(double)", **strings}
    exported.check(*BATCHES)
    assert exported(NEW[:0]).shape == (0, 2)


def test_a_regressor_gives_the_same_values(tmp_path):
    model = HeadstartRegressor("he", epochs=2, **NGRAMS, **QUICK).fit(X, X["amount"] + (Y == "a"))
    Exported(model, tmp_path).check(NEW)


def test_a_loaded_embedder_of_text_alone_gives_the_same_features(tmp_path):
    Embedder(hidden_layer_sizes=(8,), **NGRAMS).fit(X[["note"]]).save(tmp_path / "model")
    Exported(load(tmp_path / "model"), tmp_path).check(NEW[["note"]])


@pytest.mark.parametrize(
    "condition",
    [
        'note contains "uber"',
        'note not contains "uber"',
        'note contains "STRASSE" and shop not contains "deli"',
        f'note == "{X["note"].dropna().iloc[3]}"',
    ],
)
def test_loaded_rules_decide_alike(condition, tmp_path):
    model = ruled(f"if {condition} then a else b")
    assert set(model.predict(NEW)) == {"a", "b"}
    model.save(tmp_path / "model")
    exported = Exported(load(tmp_path / "model"), tmp_path)
    exported.check(*BATCHES)


@pytest.mark.parametrize("notes", [X["note"], None], ids=["category", "empty"])
def test_phrases_in_other_columns_need_only_their_own_characters(notes, tmp_path):
    rules = 'if note contains "uber" then a\nif note not contains "ss" then b\nelse a'
    exported = Exported(ruled(rules, X.assign(note=notes), text_features=None), tmp_path)
    exported.check(*BATCHES)
    assert exported.path.stat().st_size < 20_000


@pytest.mark.parametrize("words", [["好吃", "出租车", "面"], ["!", "?!", "😀"]], ids=str)
def test_a_vocabulary_may_have_no_words(words, tmp_path):
    table = X.assign(note=np.resize(words, len(X)))
    model = HeadstartClassifier("he", epochs=2, **NGRAMS, **QUICK).fit(table, Y)
    Exported(model, tmp_path).check(table, NEW)


def test_a_text_column_without_a_block_needs_no_tokenizer(tmp_path):
    model = HeadstartClassifier("he", epochs=2, **NGRAMS, **QUICK).fit(X.assign(note="same"), Y)
    exported = Exported(model, tmp_path)
    exported.check(NEW)
    assert exported.domains == {"", "ai.onnx.ml"}


def test_the_file_does_not_hold_the_texts(tmp_path):
    model = HeadstartClassifier("he", epochs=0, **NGRAMS, **QUICK).fit(X, Y)
    content = Exported(model, tmp_path).path.read_bytes()
    assert not [note for note in X["note"].dropna() if note.encode() in content]


@pytest.fixture
def sentence_model(encoder_folder):
    """Its encoder stays outside the file, because of its activation."""
    folder = encoder_folder.rename(encoder_folder.with_name("e5-relu"))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"hidden_act": "relu"}))
    options = {"text_features": ["note"], "text_encoder": str(folder)}
    return HeadstartClassifier("logistic", **options, **QUICK).fit(X, Y)


def test_sentence_vectors_are_one_more_input(sentence_model, tmp_path):
    exported = Exported(sentence_model, tmp_path)
    exported.check(*BATCHES)
    assert list(exported.inputs) == [*X.columns, "note.vectors"]
    assert exported.metadata == {
        "note.vectors": {
            "column": "note",
            "kind": "text",
            "encoder": sentence_model.text_encoder,
            "revision": sentence_model._encoder.blocks[0].vectorizer.revision,
            "prompt": "query: ",
            "max_tokens": 512,
            "max_characters": 50_000,
            "piece_characters": sentence_model._encoder.blocks[0].vectorizer.piece_characters,
            "tuned": False,
        }
    }


def test_the_metadata_is_enough_to_make_the_vectors(sentence_model, tmp_path):
    from sentence_transformers import SentenceTransformer

    about = Exported(sentence_model, tmp_path).metadata["note.vectors"]
    encoder = SentenceTransformer(
        about["encoder"], revision=about["revision"], device="cpu", local_files_only=True
    )
    encoder.max_seq_length = about["max_tokens"]
    notes = [" Uber ride\n", "lunch at the café " * 200]
    vectors = []
    for note in notes:
        text = note.strip()[: about["max_characters"]]
        count = math.ceil(len(text) / about["piece_characters"])
        ends = [i * len(text) // count for i in range(count + 1)]
        pieces = [about["prompt"] + text[start:end] for start, end in pairwise(ends)]
        total = encoder.encode(pieces, prompt="", normalize_embeddings=True).sum(axis=0)
        vectors.append(total / np.linalg.norm(total))
    np.testing.assert_allclose(
        vectors,
        sentence_model.encoder_vectors(with_notes(notes))["note.vectors"],
        atol=1e-5,
    )


def test_a_column_may_own_a_tuned_encoder_too(sentence_model, tmp_path):
    model = sentence_model
    sentences, ngrams = model._encoder.blocks
    weights = {"embeddings.LayerNorm.bias": np.linspace(-1, 1, 32, dtype=np.float32)}
    axes = np.random.default_rng(0).normal(size=(32, ngrams.width)).astype(np.float16) / 10
    tuned = replace(ngrams, vectorizer=replace(sentences.vectorizer, tuned=weights), axes=axes)
    model._encoder = replace(model._encoder, blocks=(sentences, tuned))
    exported = Exported(model, tmp_path)
    exported.check(NEW[:12])
    tuning = {name: about["tuned"] for name, about in exported.metadata.items()}
    assert tuning == {"note.vectors": False, "note.vectors_": True}


def test_picture_vectors_are_further_inputs(tmp_path):
    paths = [str(tmp_path / f"{i}.png") for i in range(6)]
    for i, path in enumerate(paths):
        Image.new("RGB", (16, 16), (200 * (i % 2), 40 * i, 90)).save(path)
    table = pd.DataFrame({"photo": [*paths, None, None], "amount": np.arange(8.0) % 3})
    model = HeadstartClassifier("logistic", image_features=["photo"], **QUICK)
    exported = Exported(model.fit(table, np.arange(8) % 2), tmp_path)
    exported.check(table, table[6:])
    assert exported.inputs["photo"] == "tensor(string)"
    assert exported.inputs["photo.vectors"] == "tensor(float)"
    assert exported.metadata["photo.vectors"]["encoder"] == "facebook/dinov2-small"
    lower = {name: about["intermediate"] for name, about in exported.metadata.items()}
    assert lower == {"photo.vectors": False, "photo.vectors_": True}
    assert exported.domains == {"", "ai.onnx.ml"}
