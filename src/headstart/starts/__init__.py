"""Ways to make a network that works before it is trained. Pass one as an estimator's ``start``."""

from headstart.starts.auto import Auto
from headstart.starts.he import He
from headstart.starts.shuffle import Shuffle

__all__ = [
    "Auto",
    "He",
    "Shuffle",
]
