"""Rules as their author sees them, in the table's names and units, and as text."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

Value = bool | int | float | str

KEYWORDS = {"if", "and", "or", "not", "in", "then", "else", "true", "false"}
WORD = r"[^\W\d][\w.]*"
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
CONTAINING = ("contains", "not contains")


@dataclass(frozen=True)
class Condition:
    """``operator`` is in ``MIRRORED`` or ``CONTAINING``, or is ``in`` or ``not in`` for a list."""

    column: str
    operator: str
    values: tuple[Value, ...]
    line: int = field(default=0, compare=False)

    def __str__(self) -> str:
        values = ", ".join(map(spell, self.values))
        listed = f"({values})" if self.operator in ("in", "not in") else values
        return f"{_spell_name(self.column)} {self.operator} {listed}"


@dataclass(frozen=True)
class Rule:
    """The rule without conditions is the ``else``."""

    conditions: tuple[Condition, ...]
    label: Value

    def __str__(self) -> str:
        if not self.conditions:
            return f"else {spell(self.label)}"
        return f"if {' and '.join(self._phrases())} then {spell(self.label)}"

    def _phrases(self) -> Iterator[str]:
        """The conditions, with a lower bound and the upper one after it written as one range."""
        rest = list(self.conditions)
        while rest:
            low = rest.pop(0)
            paired = rest and rest[0].column == low.column
            if paired and low.operator in (">", ">=") and rest[0].operator in ("<", "<="):
                yield f"{spell(low.values[0])} {MIRRORED[low.operator]} {rest.pop(0)}"
            else:
                yield str(low)


@dataclass(frozen=True)
class RuleSet:
    """Rules in order, of which the last may be an ``else``. ``str`` gives text that parses back."""

    rules: tuple[Rule, ...]

    @property
    def without_else(self) -> "RuleSet":
        return RuleSet(tuple(rule for rule in self.rules if rule.conditions))

    @property
    def conditions(self) -> list[Condition]:
        return [condition for rule in self.rules for condition in rule.conditions]

    def renamed(self, name: Callable[[Value], Value]) -> "RuleSet":
        """With every class passed through ``name``."""
        return RuleSet(tuple(replace(rule, label=name(rule.label)) for rule in self.rules))

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))

    __repr__ = __str__


def spell(value: Value) -> str:
    """A value as it is written in a rule."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def _spell_name(name: str) -> str:
    if re.fullmatch(WORD, name) and name.lower() not in KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"
