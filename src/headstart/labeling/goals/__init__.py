"""What "done" means, and which rows lead there. Each goal has a file."""

from headstart.labeling.goals.accuracy import Accuracy, BetterModel
from headstart.labeling.goals.cleaning import Cleaning
from headstart.labeling.goals.margin import Margin
from headstart.labeling.goals.recall import RECALL, Recall
from headstart.labeling.goals.step import Goal, Step

__all__ = ["RECALL", "Accuracy", "BetterModel", "Cleaning", "Goal", "Margin", "Recall", "Step"]
