"""The graph gives the token ids that the encoder's own tokenizer gives."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer

from headstart.encoding.vectors.pretrained import ENGLISH
from headstart.encoding.vectors.sentences import MAX_TOKENS, SentenceEncoder
from headstart.estimators.onnx.bert_characters import SURROGATES
from headstart.estimators.onnx.graph import Graph
from headstart.estimators.onnx.sentences import token_ids, trimmed
from headstart.estimators.onnx.wordpiece import WordPiece
from headstart.estimators.plain_bert import plain_bert
from tests.estimators.onnx.test_text import session_of

AWKWARD = [
    *("", " ", "\0", "\u200b", "\u0301", "in\0vo\u00adice\x1cagain\x85now", "\ufffd\ue000"),
    *("Café naïve İstanbul ΟΔΟΣ ẞ ﬃ ≠", "出租车taxi好吃的面。점심 がぎ", "👩‍👩‍👧 ok🚕 \U0010ffff"),
    *("[SEP]", "a[SEP]b [sep] [[MASK]][CLS][UNK][PAD] [SE\0P] [SEP", "##ing [unused1]"),
    *("unaffable telecommunications", "https://example.org/a.png", "the☃ the"),
    *("x" * 100, "x" * 101, "xq" * 50 + " the", "é" * 100, "점" * 34, "q" * 300 + " the"),
    *("the " * 200, "unaffable " * 50, "!" * 900, " " * 900 + "invoice"),
    *("a" + " " * 1400 + "invoice", "\0" * 449 + "[SEP]", "a" * 449 + "b", "a" * 450 + "b"),
]


def session_for(build):
    """Runs ``build(graph, characters)`` on a trimmed text."""
    graph = Graph(["text"])
    value = helper.make_tensor_value_info
    outputs = [value(build(graph, trimmed(graph, "text")), TensorProto.INT64, None)]
    inputs = [value("text", TensorProto.STRING, [1])]
    session = session_of(graph, inputs, outputs)
    return lambda text: session.run(None, {"text": np.array([text], dtype=object)})[0].tolist()


@pytest.fixture(scope="module")
def english():
    return SentenceEncoder.named(ENGLISH)


@pytest.fixture(scope="module")
def check(english):
    tokenizer = english.load().tokenizer
    ids = session_for(lambda *args: token_ids(plain_bert(english), english.prompt, *args))

    def check(text):
        read = english.prompt + text.strip()
        assert ids(text) == tokenizer(read, truncation=True, max_length=MAX_TOKENS)["input_ids"]

    return check


def test_awkward_texts_give_the_same_ids(check):
    for text in AWKWARD:
        check(text)


FRAGMENTS = ["[SEP]", "[MASK]", "[", "]", "SEP", "##", " ", "\n", "un", "ing", "É", "面", "x" * 49]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=6) | st.text("aeinrst"), max_size=60))
def test_any_text_gives_the_same_ids(check, parts):
    check("".join(parts))


@pytest.mark.parametrize("cased", [False, True])
def test_the_whole_vocabulary_and_characters_of_all_planes_give_the_same_ids(english, cased):
    tokenizer = Tokenizer.from_str(plain_bert(english).tokenizer.to_str())
    tokenizer.normalizer = BertNormalizer(lowercase=not cased)
    ids = session_for(lambda graph, text: WordPiece(tokenizer).ids(graph, text, 10**6))
    codes = [*range(0x3400), *range(0x3400, sys.maxunicode + 1, 53)]
    words = [f"a{chr(code)}s" for code in codes if code not in SURROGATES]
    words += [piece.replace("##", "q") for piece in sorted(tokenizer.get_vocab())]
    for start in range(0, len(words), 2000):
        text = " ".join(words[start : start + 2000])
        assert ids(text) == tokenizer.encode(text).ids
