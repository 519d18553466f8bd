"""Neural networks for tables that start from what is already known.

Names are imported on first use, so that ``headstart --help`` loads neither torch nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headstart import findings, init, starts
    from headstart.errors import InputError
    from headstart.estimators import Embedder, HeadstartClassifier, HeadstartRegressor, load
    from headstart.files import read_table
    from headstart.labeling.session import Session
    from headstart.workflows.predict_file import predict_file

__version__ = "0.2.0"
__all__ = [
    "Embedder",
    "HeadstartClassifier",
    "HeadstartRegressor",
    "InputError",
    "Session",
    "findings",
    "init",
    "load",
    "predict_file",
    "read_table",
    "starts",
]
_HOMES = {
    "InputError": "errors",
    "Session": "labeling.session",
    "predict_file": "workflows.predict_file",
    "read_table": "files",
}


def __getattr__(name: str) -> Any:
    if name in ("findings", "init", "starts"):
        return import_module(f"headstart.{name}")
    if name in __all__:
        return getattr(import_module(f"headstart.{_HOMES.get(name, 'estimators')}"), name)
    raise AttributeError(f"module 'headstart' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
