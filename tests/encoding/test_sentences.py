import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import torch

from headstart import HeadstartClassifier, InputError, load
from headstart.encoding.vectors import cache, inference, pretrained, sentences
from headstart.encoding.vectors.pieces import piece_length
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.errors import VectorWarning
from headstart.networks.runtime import Runtime
from tests.texts import ENDINGS, OPENINGS, ticket_table


def fit(table, **options):
    model = HeadstartClassifier("logistic", epochs=0, random_state=0, **options)
    return model.fit(table[["message"]], table["topic"])


def encoders(model):
    return [getattr(block.vectorizer, "name", "ngrams") for block in model._encoder.blocks]


def test_vectors_are_the_library_s_own_for_the_prompted_text():
    from sentence_transformers import SentenceTransformer

    texts, encoder = (
        ["a rather long text about trains", "short"],
        SentenceEncoder.named(pretrained.ENGLISH),
    )
    with pretrained._quietly():
        encoder.load()  # downloads it, on a new machine
        model = SentenceTransformer(encoder.name, local_files_only=True, device="cpu")
    expected = model.encode([f"query: {text}" for text in texts])
    np.testing.assert_allclose(encoder.vectors(texts, Runtime()), expected, atol=1e-5)


def test_each_distinct_cell_is_embedded_once_across_fits_and_predictions(
    tickets, embedded, encoder_folder
):
    doubled = pd.concat([tickets, tickets.assign(message=tickets["message"] + " ")])
    first = fit(doubled, text_encoder=encoder_folder)
    assert sorted(embedded) == sorted(set(tickets["message"]))
    embedded.clear()
    second, new = fit(doubled, text_encoder=encoder_folder), tickets[["message"]][:3].copy()
    new.iloc[0] = "never seen before"
    np.testing.assert_array_equal(second.predict_proba(new), first.predict_proba(new))
    assert embedded == ["never seen before"]


def test_an_interrupted_run_keeps_its_work_and_the_cache_holds_no_text(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADSTART_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    keys, asked = [cache.digest(b"secret %d" % i) for i in range(100)], []

    def embed(positions):
        asked.append(positions)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return [np.full(3, i, np.float32) for i in positions]

    with pytest.raises(KeyboardInterrupt):
        cache.cached_vectors(["name", "1"], keys, embed, Runtime(), "", 64)
    found = cache.cached_vectors(["name", "1"], keys, embed, Runtime(), "", 64)
    assert [vector[0] for vector in found] == list(range(100))
    assert asked[2:] == [list(range(64, 100))]
    [path] = (tmp_path / "cache").iterdir()
    assert b"secret" not in path.read_bytes() and not path.stat().st_mode & 0o077
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT COUNT(*) FROM vectors").fetchone() == (100,)
    cache.cached_vectors(["name", "2"], keys[:1], embed, Runtime(), "", 64)
    assert asked[-1] == [0]  # another revision has vectors of its own


def test_a_damaged_cache_gives_a_warning_and_the_same_model(tickets, embedded, encoder_folder):
    expected = fit(tickets, text_encoder=encoder_folder).predict_proba(tickets[["message"]])
    for path in cache.cache_folder().iterdir():
        path.write_bytes(b"not a database" * 100)
    with pytest.warns(VectorWarning, match="cannot be used.*HEADSTART_CACHE"):
        found = fit(tickets, text_encoder=encoder_folder).predict_proba(tickets[["message"]])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_bar_shows_the_embedding_only_when_there_is_some(
    tickets, embedded, encoder_folder, capsys
):
    for shown in (True, False):
        fit(tickets, text_encoder=encoder_folder, verbose=True)
        assert ("Reading text" in capsys.readouterr().err) == shown


def test_the_plain_install_reads_n_grams_without_a_word(tickets, plain_install):
    assert encoders(fit(tickets)) == ["ngrams"]
    with pytest.raises(InputError, match=r'pip install "headstart\[text\]"'):
        fit(tickets, text_encoder="all-MiniLM-L6-v2")


def test_without_the_encoder_auto_warns_and_a_named_one_is_an_error(tickets, offline):
    with pytest.warns(VectorWarning, match="e5-small-v2 cannot be used.*n-grams"):
        assert encoders(fit(tickets)) == ["ngrams"]
    with pytest.raises(InputError, match="all-MiniLM-L6-v2 cannot be used"):
        fit(tickets, text_encoder="all-MiniLM-L6-v2")
    with pytest.raises(InputError, match="no such folder"):
        fit(tickets, text_encoder="./models/mine")


def test_a_model_for_pictures_is_no_text_encoder(tickets):
    with pytest.raises(InputError, match="dinov2-small cannot be used"):
        fit(tickets, text_encoder=pretrained.DINO)


def test_a_download_is_announced_before_it_starts(monkeypatch, tmp_path, capsys):
    said = []

    def download(name, file, revision):
        said.append(capsys.readouterr().err)
        return str(tmp_path / "abc123" / file)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(pretrained, "_announced", set())
    assert pretrained.locate(pretrained.ENGLISH, "text") == (pretrained.ENGLISH, "abc123")
    assert "intfloat/e5-small-v2 (134 MB)" in said[0]


def test_a_download_that_was_cut_short_is_finished_and_not_used(monkeypatch, tmp_path):
    revision, asked = "a" * 40, []
    (snapshot := tmp_path / "models--some--encoder" / "snapshots" / revision).mkdir(parents=True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def construct(name, revision, trust_remote_code, local_files_only=False):
        asked.append(local_files_only)
        return torch.nn.Identity()

    for files in (["config.json", "modules.json", "model.safetensors"], ["tokenizer.json"]):
        for name in files:
            (snapshot / name).touch()
        pretrained.load("some/encoder", revision, "text", construct)
    assert asked == [False, True]


def test_another_language_gets_the_multilingual_encoder(tickets, encoder_folder, monkeypatch):
    monkeypatch.setattr(pretrained, "MULTILINGUAL", str(encoder_folder))
    german = tickets.assign(message="Ich habe eine Frage und bitte " + tickets["message"])
    assert encoders(fit(german)) == [str(encoder_folder), "ngrams"]


def test_a_model_refuses_an_encoder_that_has_changed(tickets, embedded, encoder_folder, tmp_path):
    fit(tickets, text_encoder=encoder_folder).save(tmp_path / "model")
    with (encoder_folder / "config.json").open("a") as file:
        file.write("\n")
    sentences._shared.cache_clear()
    with pytest.raises(InputError, match="changed since the model was fitted"):
        load(tmp_path / "model").predict(pd.DataFrame({"message": ["something new"]}))


def test_loading_an_encoder_leaves_the_global_generator_alone(encoder_folder):
    before = torch.get_rng_state()
    SentenceEncoder.named(str(encoder_folder)).load()
    assert torch.equal(torch.get_rng_state(), before)


def test_a_long_text_is_the_mean_of_its_pieces_and_loses_no_character(encoder_folder):
    encoder = SentenceEncoder.named(str(encoder_folder), piece_characters=50)
    text = "the network is down again " * 7 + "invoice"
    pieces = encoder.pieces(text)
    assert "".join(pieces) == text and {len(piece) for piece in pieces} == {47, 48}
    whole, *each = encoder.vectors([text, *pieces], Runtime())
    np.testing.assert_allclose(whole, sum(each) / np.linalg.norm(sum(each)), atol=1e-6)


def test_a_script_with_more_tokens_gets_shorter_pieces():
    lengths = [piece_length([x]) for x in ("Café is late", "Посылка опоздала", "包裹迟到了")]
    assert lengths == [400, 250, 150]


def test_all_cores_give_the_vectors_of_one_and_leave_the_thread_count(encoder_folder, monkeypatch):
    monkeypatch.setattr(inference, "CPU_TOKENS", 40)
    encoder, texts = SentenceEncoder.named(str(encoder_folder)), list(ticket_table(40)["message"])
    expected, before = (
        encoder.load().encode(texts, normalize_embeddings=True),
        torch.get_num_threads(),
    )
    torch.set_num_threads(3)
    try:
        found = encoder._embed(texts, torch.device("cpu"))
        assert ThreadPoolExecutor(1).submit(torch.get_num_threads).result() == 3
    finally:
        torch.set_num_threads(before)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_e5_keeps_its_prompt_in_a_folder_named_with_backslashes(monkeypatch):
    monkeypatch.setattr(pretrained, "locate", lambda name, extra: (name, "0"))
    assert SentenceEncoder.named(r"C:\models\e5-small-v2").prompt == "query: "
    assert SentenceEncoder.named(r"C:\models\the5-small").prompt == ""


@pytest.mark.parametrize("reader", ["ngrams", "sentences"])
def test_the_last_word_of_a_long_text_is_read(reader, encoder_folder, tmp_path):
    tickets, rng = ticket_table(60), np.random.default_rng(0)
    chatter = [" ".join(rng.choice(OPENINGS + ENDINGS, 600)) for _ in range(len(tickets))]
    calls = tickets.assign(
        message=[f"{a} {b}" for a, b in zip(chatter, tickets["message"], strict=True)]
    )
    assert calls["message"].str.len().min() > 5500
    model = fit(calls, text_encoder="ngrams" if reader == "ngrams" else encoder_folder)
    model.save(tmp_path / "model")
    block, opening = load(tmp_path / "model")._encoder.blocks[0], calls["message"][0]
    first, second = block.encode([opening + " invoice", opening + " network"], Runtime())
    assert np.abs(first - second).max() > 1e-3


def test_a_warning_names_the_limit_of_what_is_read(tickets):
    tickets.loc[3, "message"] = "invoice " * 6300
    with pytest.warns(VectorWarning, match="'message' have more than 50,000 characters"):
        fit(tickets, text_encoder="ngrams")
