import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from headstart import HeadstartClassifier, InputError, load, predict_file, starts

FIXTURES = Path(__file__).parent.parent / "fixtures"
X = np.random.default_rng(0).normal(size=(30, 2))


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.headstart"
    HeadstartClassifier("logistic", epochs=0).fit(X, X[:, 0] > 0).save(path)
    return path


def contents(path):
    with safe_open(path, "pt") as file:
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        return json.loads(file.metadata()["headstart"]), tensors


def rewrite_header(path, change):
    header, tensors = contents(path)
    save_file(tensors, path, {"headstart": json.dumps(header | change)})


@pytest.mark.parametrize("name", ["auto", "forest", "prototypes", "rules", "regressor", "checksum"])
def test_models_of_the_first_format_still_predict_the_same(name):
    """These files are never written again: a new format adds files of its own."""
    model = load(FIXTURES / f"format-1-{name}.headstart")
    table = pd.read_csv(FIXTURES / "format-1-rows.csv", parse_dates=["day"])
    expected = json.loads((FIXTURES / "format-1-predictions.json").read_text())[name]
    if name == "regressor":
        np.testing.assert_allclose(model.predict(table), expected["values"], atol=1e-4)
    else:
        assert model.predict(table).tolist() == expected["classes"]
        np.testing.assert_allclose(model.predict_proba(table), expected["probabilities"], atol=1e-5)


def test_a_stored_profile_and_calibration_still_give_the_same_notes_and_confidences():
    expected = pd.read_csv(FIXTURES / "format-1-profile-answers.csv")
    with pytest.warns(UserWarning, match="unlike the training rows"):
        answers = predict_file(
            load(FIXTURES / "format-1-profile.headstart"), FIXTURES / "format-1-profile-answers.csv"
        )
    # The stored confidences end in check digits after their third decimal.
    pd.testing.assert_frame_equal(answers, expected[list(expected)[-3:]], rtol=0, atol=1e-3)


def test_options_and_results_come_back_whole(tmp_path):
    model = HeadstartClassifier(
        starts.Shuffle(steps=3),
        hidden_layer_sizes=(8, 4),
        class_weight={3: 2.0, 7: 1.0},
        categorical_features=["b"],
        cv=3,
        random_state=np.int64(4),
    )
    model.fit(pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0}), np.where(X[:, 0] > 0, 3, 7))
    model.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.get_params() | {"start": None} == model.get_params() | {"start": None}
    assert loaded.evaluation_ == model.evaluation_
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-5]),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps({"a": 1})),
        lambda path: save_file({"weight": torch.ones(1)}, path),
        lambda path: rewrite_header(path, {"network": {"layer": "eval", "arguments": {}}}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, damage):
    damage(saved)
    with pytest.raises(ValueError, match="not a headstart model, or is cut short"):
        load(saved)


@pytest.mark.parametrize("place", [0.02, 0.3, 0.6, 0.9, 0.99])
def test_a_zeroed_block_is_refused(tmp_path, place):
    HeadstartClassifier("he", epochs=1).fit(X, X[:, 0] > 0).save(path := tmp_path / "model")
    content = bytearray(path.read_bytes())
    start = int(place * len(content))
    content[start : start + 64] = bytes(len(content[start : start + 64]))
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load(path)


def test_one_changed_letter_of_the_header_is_refused(saved):
    saved.write_bytes(saved.read_bytes().replace(b"x1", b"x2"))
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def edited_fixture(name, folder, edit):
    """A copy of a file without its checksum, after ``edit(header, tensors)``."""
    header, tensors = contents(FIXTURES / f"format-1-{name}.headstart")
    header.pop("checksum", None)
    edit(header, tensors)
    save_file(tensors, folder / "model", {"headstart": json.dumps(header)})
    return folder / "model"


def tensor(header, tensors, name):
    return tensors[header["network"]["arguments"][name]["tensor"]]


def combinations(header):
    return header["profile"]["combinations"]


FAULTS = {
    "no classes": ("forest", lambda h, t: h["attributes"].pop("classes_")),
    "a class too few": ("forest", lambda h, t: h["attributes"]["classes_"]["array"].pop()),
    "no target name": ("forest", lambda h, t: h["attributes"].pop("target_name_")),
    "no evaluation": ("regressor", lambda h, t: h["attributes"].pop("evaluation_")),
    "a column too few": ("prototypes", lambda h, t: h["columns"].pop()),
    "an unknown kind": ("prototypes", lambda h, t: h["columns"][0].update(kind="sound")),
    "a layer too few": ("prototypes", lambda h, t: h["network"]["arguments"]["layers"].pop(0)),
    "a cycle": ("forest", lambda h, t: tensor(h, t, "branches").zero_()),
    "a lost node": ("forest", lambda h, t: tensor(h, t, "branches")[-1].fill_(10**6)),
    "no fences": ("profile", lambda h, t: h["profile"].pop("fences")),
    "shares for tails": ("profile", lambda h, t: h["profile"].update(tails=h["profile"]["shares"])),
    "a share above 1": ("profile", lambda h, t: t[h["profile"]["shares"]["tensor"]].fill_(2)),
    "rows as text": ("profile", lambda h, t: h["profile"].update(rows="many")),
    "a lost column": ("profile", lambda h, t: t[combinations(h)["columns"]["tensor"]].add_(9)),
    "no variance": ("profile", lambda h, t: t[combinations(h)["variances"]["tensor"]].zero_()),
    "a negative gain": ("profile", lambda h, t: h["calibration"].update(gain=-1.0)),
    "no shift": ("profile", lambda h, t: t[h["calibration"]["shift"]["tensor"]].fill_(np.nan)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_without_a_checksum_is_refused_if_it_could_not_predict(fault, tmp_path):
    name, edit = FAULTS[fault]
    with pytest.raises(InputError, match="damaged"):
        load(edited_fixture(name, tmp_path, edit))


def test_an_infinite_margin_is_written_as_it_is(headstart, tmp_path):
    def widen(header, _):
        header["attributes"]["evaluation_"]["fields"]["margin"] = np.inf

    model, rows = edited_fixture("regressor", tmp_path, widen), FIXTURES / "format-1-rows.csv"
    assert headstart("predict", model, rows, "--target", "y", "--out", "out.csv").status == 0
    assert (pd.read_csv("out.csv")["y_high"] == np.inf).all()


def test_a_model_of_the_first_format_is_saved_again_in_the_newest(tmp_path):
    model = load(FIXTURES / "format-1-auto.headstart")
    table = pd.read_csv(FIXTURES / "format-1-rows.csv", parse_dates=["day"])
    model.save(path := tmp_path / "model")
    assert contents(path)[0]["format_version"] == 3
    np.testing.assert_array_equal(load(path).predict_proba(table), model.predict_proba(table))


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite_header(saved, {"format_version": 999})
    with pytest.raises(ValueError, match="newer version of headstart"):
        load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before, model = saved.read_bytes(), load(saved)

    def fill_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*model"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
