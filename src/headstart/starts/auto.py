"""The default start."""

from headstart.starts.base import Plan, Start
from headstart.starts.shuffle import Shuffle
from headstart.starts.task import Task


class Auto(Start):
    """The best start that we know of for a table with few labels."""

    regresses = True

    def plan(self, task: Task) -> Plan:
        return Shuffle().plan(task)
