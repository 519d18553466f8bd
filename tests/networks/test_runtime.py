import pytest
import torch

from headstart import HeadstartClassifier
from headstart.networks.dense import Dense
from headstart.networks.runtime import Runtime


@pytest.fixture
def gpu(monkeypatch):
    """PyTorch reports a GPU. Where there is none, putting a tensor on it fails."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.mark.parametrize(
    ("device", "width", "expected"),
    [("auto", 256, "cpu"), ("auto", 1024, "cuda"), ("cuda", 8, "cuda"), ("cpu", 1024, "cpu")],
)
def test_a_gpu_trains_only_large_networks_unless_it_was_asked_for(gpu, device, width, expected):
    runtime = Runtime.on(device, verbose=False).for_training(Dense.zeros(width, width), 256)
    assert runtime.device.type == expected


@pytest.mark.parametrize("start", ["auto", "shuffle", "he"])
def test_an_ordinary_fit_is_the_same_beside_a_gpu(gpu, start):
    X = torch.randn(60, 3, generator=torch.Generator().manual_seed(0)).numpy()
    beside, without = (
        HeadstartClassifier(start, device=device, random_state=0).fit(X, X[:, 0] > 0)
        for device in ("auto", "cpu")
    )
    assert (beside.predict_proba(X) == without.predict_proba(X)).all()
