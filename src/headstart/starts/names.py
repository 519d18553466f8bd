"""The table of starts by name."""

from typing import Any

from headstart.starts.auto import Auto
from headstart.starts.base import Start, check_choice
from headstart.starts.dipol import Dipol
from headstart.starts.fisher import Fisher
from headstart.starts.forest import Forest
from headstart.starts.glorot import Glorot
from headstart.starts.he import He
from headstart.starts.ho_kashyap import HoKashyap
from headstart.starts.hyperplanes import Hyperplanes
from headstart.starts.least_squares import LeastSquares
from headstart.starts.logistic import Logistic
from headstart.starts.lsuv import Lsuv
from headstart.starts.orthogonal import Orthogonal
from headstart.starts.prototypes import Prototypes
from headstart.starts.quadratic import Quadratic
from headstart.starts.restarts import Restarts
from headstart.starts.rules import Rules
from headstart.starts.shuffle import Shuffle
from headstart.starts.tree import Tree
from headstart.starts.uniform import Uniform

STARTS: dict[str, type[Start]] = {
    "auto": Auto,
    "he": He,
    "glorot": Glorot,
    "orthogonal": Orthogonal,
    "lsuv": Lsuv,
    "uniform": Uniform,
    "hyperplanes": Hyperplanes,
    "restarts": Restarts,
    "shuffle": Shuffle,
    "fisher": Fisher,
    "least_squares": LeastSquares,
    "ho_kashyap": HoKashyap,
    "logistic": Logistic,
    "quadratic": Quadratic,
    "dipol": Dipol,
    "prototypes": Prototypes,
    "tree": Tree,
    "forest": Forest,
    "rules": Rules,
}


def resolve(start: Any) -> Start:
    """A start from itself or its name."""
    if isinstance(start, Start):
        return start
    check_choice("start", start, list(STARTS))
    return STARTS[start]()


def name_of(start: Start) -> str:
    """The name of a start, or of the one that it derives from."""
    names = {kind: name for name, kind in STARTS.items()}
    return next(names[kind] for kind in type(start).__mro__ if kind in names)
