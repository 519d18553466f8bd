import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from headstart import HeadstartClassifier, load, starts

FIXTURES = Path(__file__).parent.parent / "fixtures"
X = np.random.default_rng(0).normal(size=(30, 2))


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.headstart"
    HeadstartClassifier("logistic", epochs=0).fit(X, X[:, 0] > 0).save(path)
    return path


def rewrite_header(path, change):
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["headstart"])
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    save_file(tensors, path, {"headstart": json.dumps(header | change)})


@pytest.mark.parametrize("name", ["auto", "forest", "prototypes", "rules", "regressor"])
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
