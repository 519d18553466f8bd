"""Why a session's model gives a row its prediction."""

from headstart.labeling.explanation.explainer import explain_rows
from headstart.labeling.explanation.result import Explanation, Neighbor

__all__ = ["Explanation", "Neighbor", "explain_rows"]
