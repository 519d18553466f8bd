"""A member that needs no labels: it matches the rows' text with the names of the classes."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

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
    """What the text is matched with for each class. None unless it can be."""
    encoder, definitions = task.representation.encoder, task.definitions
    if task.classes is None or not can_match(task.classes, definitions, encoder):
        return None
    return described(task.classes, definitions)


def can_match(classes: Collection[Any], definitions: Mapping[Any, str], encoder: Encoder) -> bool:
    """Whether all classes are strings or defined, and the table's blocks know a word of one."""
    names = described(classes, definitions) if encoder.blocks else []
    return len(names) == len(classes) and any(
        block.understands(name) for name in names if word_count(name) for block in encoder.blocks
    )


def described(classes: Iterable[Any], definitions: Mapping[Any, str]) -> list[str]:
    """``lost card`` for ``lost_card``, and then its definition. A number has only that."""
    found = ((spoken(x) if isinstance(x, str) else None, definitions.get(x)) for x in classes)
    return [": ".join(filter(None, pair)) for pair in found if pair != (None, None)]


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
