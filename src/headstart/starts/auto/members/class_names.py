"""A member that needs no labels: it matches the rows' text with the names of the classes."""

from collections.abc import Collection

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.characters import normalize
from headstart.encoding.strings import name_words, word_count
from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.representation.vectors import NameMaps
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.task import Task

# Names that suit a table miss fewer of its labels than this.
MOST_MISSED = 0.25


def spoken_names(task: Task) -> list[str] | None:
    """``lost card`` for ``lost_card``, and so on. None unless they can be matched with the text."""
    if task.classes is None or not can_match(task.classes, task.representation.encoder):
        return None
    return [spoken(label) for label in task.classes]


def can_match(classes: Collection[object], encoder: Encoder) -> bool:
    """Whether all classes are strings, and one of them is a word that the table's blocks know."""
    names = [spoken(label) for label in classes if isinstance(label, str) and encoder.blocks]
    return len(names) == len(classes) and any(
        block.understands(name) for name in names if word_count(name) for block in encoder.blocks
    )


def spoken(label: str) -> str:
    return " ".join(name_words(label)) if label.isascii() else normalize(label).replace("_", " ")


def name_maps(task: Task, column: int | None = None) -> NameMaps | None:
    names = spoken_names(task)
    return None if names is None else task.representation.vectors(column).name_maps(names)


def contradicted(task: Task) -> bool:
    """Whether the names miss so many labels that they are of little use."""
    missed = class_names(task).held_out.argmax(axis=1) != task.y
    return bool(missed.sum() > MOST_MISSED * len(missed))


def class_names(task: Task) -> MemberScores:
    """No label has a part in its scores, so all of them are held out."""
    maps, geometry = name_maps(task), task.representation.geometry
    assert maps is not None
    return MemberScores(
        geometry.scaled(task.labeled) @ maps.logits,
        lambda at: geometry.scaled(at) @ maps.logits,
        lambda: Chain([task.inputs(), Dense(maps.logits.T, np.zeros(task.n_outputs))]),
    )
