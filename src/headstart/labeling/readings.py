"""The rows that have been read more than once: by one person again, or by several."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from headstart.evaluation.agreement import joined_labels
from headstart.labeling.annotation import Annotation
from headstart.labeling.codebook import Codebook

# With fewer people on a row, none can be shown to be the more reliable.
LEAST_WEIGHED = 3

Standing = Callable[[Any], Any]
"""From a class's id to that of the class which it is part of."""


@dataclass(frozen=True, eq=False)
class Readings:
    """``by_row`` has each such row's annotations in turn, the first one too."""

    by_row: Mapping[int, tuple[Annotation, ...]] = field(default_factory=dict)
    _joined: dict[tuple[Any, ...], dict[int, Any]] = field(default_factory=dict)

    def labels(self, codebook: Codebook) -> dict[int, Any]:
        """Each row's decision, or else what its readings point to."""
        key = tuple(map(codebook.standing, codebook.classes))
        if key not in self._joined:
            self._joined.clear()
            found = {row: label_of(own, codebook.standing) for row, own in self.by_row.items()}
            self._joined[key] = found | self._weighed(codebook.standing)
        return self._joined[key]

    def by_person(self, standing: Standing) -> pd.DataFrame:
        """Each ``person``'s first ``label`` of each ``row`` that several people have read."""
        lines = [
            (row, x.by, standing(x.label)) for row, own in self.by_row.items() for x in votes(own)
        ]
        found = pd.DataFrame(lines, columns=["row", "person", "label"], dtype=object)
        found = found.drop_duplicates(["row", "person"])
        return found[found.duplicated("row", keep=False)]

    def _weighed(self, standing: Standing) -> dict[int, Any]:
        if all(len(own) < LEAST_WEIGHED for own in self.by_row.values()):
            return {}
        answers = self.by_person(standing).sort_values(["row", "person"])
        sizes = answers["row"].value_counts()
        rows = [x for x in sizes.index[sizes >= LEAST_WEIGHED] if not decision(self.by_row[x])]
        if not rows:
            return {}
        (items, names), (people, _), (codes, labels) = (pd.factorize(answers[x]) for x in answers)
        found = joined_labels(items, people, codes)
        # Only an answer that someone gave can be the label.
        given = np.zeros(found.shape, dtype=bool)
        given[items, codes] = True
        best = pd.Series(labels[np.where(given, found, -1).argmax(axis=1)], names)
        return best[rows].to_dict()


def with_reading(own: tuple[Annotation, ...], new: Annotation) -> tuple[Annotation, ...]:
    """It takes the place of what the same person said at the same look. No label takes that out.

    Where that was the first reading, the next takes its place. Without any, nothing is left.
    """
    turn = new.by, new.ask.look, new.ask.role == "decision"
    turns = [(x.by, x.ask.look, x.ask.role == "decision") for x in own]
    at = turns.index(turn) if turn in turns else len(own)
    if new.ask.role == "decision" and new.label is None:
        return own
    if new.label is not None or new.skipped:
        return (*own[:at], new, *own[at + 1 :])
    rest = own[:at] + own[at + 1 :]
    if not (left := votes(rest)):
        return ()
    return (left[0]._replace(ask=own[0].ask), *(x for x in rest if x is not left[0]))


def votes(own: tuple[Annotation, ...]) -> list[Annotation]:
    return [x for x in own if x.label is not None and x.ask.role != "decision"]


def is_suspected(own: tuple[Annotation, ...]) -> bool:
    """Whether a doubt led to the second reading, which then differs more often than others."""
    return any(x.ask.why == "review" for x in votes(own)[1:2])


def decision(own: tuple[Annotation, ...]) -> Annotation | None:
    return next((x for x in own if x.ask.role == "decision"), None)


def label_of(own: tuple[Annotation, ...], standing: Standing) -> Any:
    """The decision, or else the commonest answer. Of equally common ones it is the first."""
    if decided := decision(own):
        return decided.label
    leading = Counter(standing(x.label) for x in votes(own)).most_common(1)[0][0]
    return next(x.label for x in votes(own) if standing(x.label) == leading)


def is_tied(own: tuple[Annotation, ...], standing: Standing) -> bool:
    counts = sorted(Counter(standing(x.label) for x in votes(own)).values())
    return not decision(own) and len(counts) > 1 and counts[-1] == counts[-2]
