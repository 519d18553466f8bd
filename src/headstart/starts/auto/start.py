"""The default start: a committee of pretrained and constructed members, weighed by the labels."""

import warnings
from collections.abc import Sequence
from typing import Any

from headstart.errors import InputError, check_choice
from headstart.rules.syntax import RuleSet
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.compilation import compile_members, with_knowledge
from headstart.starts.auto.members.class_names import spoken_names
from headstart.starts.auto.members.registry import EQUAL_SHARES, active_members
from headstart.starts.auto.tuned_encoder import with_tuned_encoder
from headstart.starts.base import Plan, Start
from headstart.starts.rules import Rules, misspellings, warn_of_misspellings
from headstart.starts.task import Task


class Auto(Start):
    """The most accurate start on most tables, above all with few labels. It needs no tuning.

    Held-out labels weigh members that are pretrained on all rows, pass labels between neighbors,
    or are constructed from discriminants and trees. The result is one network without any rows.

    Parameters
    ----------
    rules : an expert's rules, written as for :class:`Rules`. They need no labels. Each leads on
        its own rows until labels there contradict it, and the members decide all other rows.
    classes : names of classes that need no label. In a table with text they are matched with it,
        so that a model can be fitted without any labels, and they give way as labels arrive.
    tune_encoder : try tuning a pretrained text encoder on the labels, and keep the result where
        held-out labels show a clear gain. It seldom does, and the trial can take minutes.
    """

    regresses = True
    classes: Sequence[str] | None = None
    tune_encoder = False

    def __init__(
        self,
        *,
        rules: str | RuleSet | None = None,
        classes: Sequence[str] | None = None,
        tune_encoder: bool = False,
    ) -> None:
        self.rules = rules
        self.classes = classes
        self.tune_encoder = tune_encoder

    def own_classes(self) -> list[Any]:
        if isinstance(self.classes, str):
            raise InputError(f"classes must be a list of names; got {self.classes!r}")
        return [*Rules(self.rules).own_classes(), *(() if self.classes is None else self.classes)]

    def phrases(self) -> Sequence[tuple[str, str]]:
        return Rules(self.rules).phrases()

    def plan(self, task: Task) -> Plan:
        return self.compile(self.committee(task))

    def compile(self, committee: Committee) -> Plan:
        check_choice("tune_encoder", self.tune_encoder, (True, False))
        plan, task = compile_members(committee), committee.task
        tunes = self.tune_encoder and not task.regression and task.settings.epochs != 0
        return with_knowledge(with_tuned_encoder(plan, task) if tunes else plan, committee)

    def committee(self, task: Task, previous: Committee | None = None) -> Committee:
        if self.classes is not None and not task.guesses:
            _warn_of_misspelled(self.classes, task)
        if self.rules is None:
            if not (members := active_members(task)) and not task.guesses:
                raise InputError(
                    "Without labels of two classes, the classes' names must be words and X must "
                    "have a text column to match them with. With n-grams, they must occur in it"
                )
            return Committee(task, members or [EQUAL_SHARES], previous)
        if task.regression:
            raise InputError("Rules give classes, so they do not go with a numeric target")
        rules = Rules(self.rules).supplied()
        warn_of_misspellings(rules, task)
        if task.guesses or (self.classes is not None and spoken_names(task)):
            rules = rules.without_else  # guesses and names speak for the rows that no rule matches
        members = active_members(task) or [EQUAL_SHARES]
        return Committee(task, members, previous, rules=rules if rules.rules else None)


def _warn_of_misspelled(names: Sequence[str], task: Task) -> None:
    """Of a name that no row has, where a label that is not named is much alike."""
    assert task.classes is not None
    labels = sorted(set(map(str, task.classes[task.y])))
    for name, meant in misspellings(set(map(str, names)), labels):
        warnings.warn(
            f"No row is labeled {name!r}, which counts as a class of its own; some are "
            f"labeled {meant!r}",
            stacklevel=2,
        )
