"""The classes of a job. Labels, rules and audits refer to ids, so a rename is one edit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from headstart.encoding import category_text
from headstart.encoding.tags import BETWEEN, each_tag, split


class Renaming(NamedTuple):
    """Gives the class ``id`` a ``name``. Where another class has that name, the two are merged.

    ``round`` is the job's at the time, or 0 before the audit has begun.
    """

    id: Any
    name: Any
    round: int = 0


class CodebookClass(NamedTuple):
    """``names`` are all that it has had, the present one last."""

    names: tuple[Any, ...]
    merged_into: Any = None
    merged_in_round: int = 0


@dataclass(frozen=True)
class Codebook:
    """A class's id is its first name, and an earlier name always leads to its class.

    A name that the codebook has not met is the id of a new class. ``classes`` keep the order in
    which they were met. With ``tags``, a label lists any number of ids or names, and each method
    that takes one class takes such a list too.
    """

    classes: Mapping[Any, CodebookClass] = field(default_factory=dict)
    tags: bool = False

    def including(self, ids: Iterable[Any]) -> "Codebook":
        parts = (x for label in ids for x in self.parts(label))
        new = {x: CodebookClass((x,)) for x in parts if x not in self.classes}
        return replace(self, classes={**self.classes, **new}) if new else self

    def parts(self, label: Any) -> list[Any]:
        """The classes that a label has."""
        return split(label) if self.tags else [label]

    def loss(self, one: Any, other: Any) -> float:
        """Between two labels, 1 less their F1 score. It is 1 if only one is None."""
        if one is None or other is None:
            return float(one is not other)
        one, other = (set(self.parts(self.standing(x))) for x in (one, other))
        return len(one ^ other) / max(len(one) + len(other), 1)

    def renamed(self, renaming: Renaming) -> "Codebook":
        book = self.including([renaming.id])
        own = book.standing(renaming.id)
        other = book._present_names.get(renaming.name, own)
        if other == own:
            changed = CodebookClass((*book.classes[own].names, renaming.name))
        else:
            changed = CodebookClass(book.classes[own].names, other, renaming.round)
        return replace(self, classes={**book.classes, own: changed})

    def retyped(self, cast: Callable[[Any], Any], ids: Iterable[Any]) -> "Codebook":
        """With only these classes, merged ones included, and ``cast`` applied to their names."""
        ids = set(ids)
        kept = {own: x for own, x in self.classes.items() if self.standing(own) in ids}
        for own in ids:
            kept[own] = CodebookClass((*kept[own].names, cast(kept[own].names[-1])))
        return Codebook(kept)

    def id_of(self, name: Any) -> Any:
        """Of the class that has this name, or had it."""
        if self._is_list(name):
            return each_tag(self.id_of, name)
        return self.standing(self.ids_by_name.get(name, name))

    def name_of(self, class_id: Any) -> Any:
        if self._is_list(class_id):
            return each_tag(self.name_of, class_id)
        found = self.classes.get(self.standing(class_id))
        return class_id if found is None else found.names[-1]

    def standing(self, class_id: Any, before_round: float = float("inf")) -> Any:
        """The id of the class that this one is part of, by the merges before that round."""
        if self._is_list(class_id):
            return each_tag(lambda tag: self.standing(tag, before_round), class_id)
        class_id = self._ids_by_text.get(class_id, class_id)
        while (found := self.classes.get(class_id)) and found.merged_into is not None:
            if found.merged_in_round >= before_round:
                break
            class_id = found.merged_into
        return class_id

    def _is_list(self, label: Any) -> bool:
        return self.tags and isinstance(label, str) and BETWEEN in label

    @cached_property
    def is_edited(self) -> bool:
        return any(x != CodebookClass((first,)) for first, x in self.classes.items())

    @cached_property
    def ids_by_name(self) -> dict[Any, Any]:
        """A present name goes before another class's earlier one."""
        earlier = {name: own for own, found in self.classes.items() for name in found.names}
        return earlier | self._present_names

    @cached_property
    def _ids_by_text(self) -> dict[Any, Any]:
        """A model knows numbered classes as text once one class is a word."""
        return {category_text(x): x for x in self.classes if category_text(x) not in self.classes}

    @cached_property
    def _present_names(self) -> dict[Any, Any]:
        return {x.names[-1]: own for own, x in self.classes.items() if x.merged_into is None}
