import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = [
    "tests.commands",
    "tests.pages",
    "tests.browsers",
    "tests.texts",
    "tests.guessing",
    "tests.tagging",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of whichever of our modules have been imported so far, which
# would make a test's examples depend on the tests before it. It has no setting against that.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session", autouse=True)
def vector_cache(tmp_path_factory):
    """Keeps the tests' vectors out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADSTART_CACHE", str(tmp_path_factory.mktemp("vectors")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public tables."""
    if "HEADSTART_DATA" not in os.environ:
        pytest.skip("HEADSTART_DATA is not set")
    return Path(os.environ["HEADSTART_DATA"]).resolve()
