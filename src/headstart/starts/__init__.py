"""Ways to make a network that works before it is trained. Pass one as an estimator's ``start``."""

from headstart.starts.auto import Auto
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

__all__ = [
    "Auto",
    "Dipol",
    "Fisher",
    "Forest",
    "Glorot",
    "He",
    "HoKashyap",
    "Hyperplanes",
    "LeastSquares",
    "Logistic",
    "Lsuv",
    "Orthogonal",
    "Prototypes",
    "Quadratic",
    "Restarts",
    "Rules",
    "Shuffle",
    "Tree",
    "Uniform",
]
