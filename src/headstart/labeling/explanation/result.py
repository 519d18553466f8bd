"""An explanation, and its wording."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from heapq import nlargest
from typing import Any, NamedTuple

from headstart.encoding import category_text
from headstart.encoding.tags import joined

# What a spreadsheet's cell shows at a glance.
REASON_LENGTH = 120
# Characters of a name, a word or a cell, so that a long one does not fill a reason.
NAME_LENGTH = 24
# Columns or words that fit on a line.
SHOWN = 5


class Neighbor(NamedTuple):
    """A labeled row, by position."""

    row: int
    label: Any


@dataclass(frozen=True)
class Explanation:
    """Why the model gives one row its prediction.

    An effect is a change in the prediction's probability, or in the predicted number.

    Attributes
    ----------
    row : its position.
    prediction : the model's class or number. For a labeled row too, so it may not be the label.
    confidence : the probability of that class. None for numbers, as are the next two.
    second_choice, second_confidence : the next most probable class, and its probability.
    neighbors : the labeled rows that are nearest in the columns that matter, the nearest first.
    columns : each column's effect. That which speaks most for the class is first, or for numbers
        the largest of either sign. Of a wide table, only the columns that matter most.
    words : the same for the words of the row's texts.
    """

    row: int
    prediction: Any
    confidence: float | None
    second_choice: Any
    second_confidence: float | None
    neighbors: tuple[Neighbor, ...]
    columns: dict[str, float]
    words: dict[str, float]
    _causes: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def renamed(self, name: Callable[[Any], Any]) -> "Explanation":
        """With every class passed through ``name``."""
        neighbors = tuple(Neighbor(row, name(label)) for row, label in self.neighbors)
        first, second = name(self.prediction), name(self.second_choice)
        return replace(self, prediction=first, second_choice=second, neighbors=neighbors)

    def reason(self) -> str:
        """The main causes and the second choice, in at most 120 characters."""
        start = f"Points to {shortened(self._spelled(self.prediction))}"
        end = "."
        if self.second_confidence is not None:
            second = shortened(self._spelled(self.second_choice))
            # Where a class other than the likeliest is explained, the figure would only puzzle.
            lower = self.second_confidence <= (self.confidence or 0)
            end += f" Second choice: {second}{f' ({_percent(self.second_confidence)})' * lower}."
        causes = self._causes or ("no column stands out",)
        options = [
            f"{start}: {'; '.join(causes[:count])}{ending}"
            for ending in (end, ".")
            for count in range(len(causes), 0, -1)
        ]
        fitting = (text for text in options if len(text) <= REASON_LENGTH)
        return next(fitting, shortened(options[-1], REASON_LENGTH))

    def __str__(self) -> str:
        head, facts = f"Row {self.row}: {self._spelled(self.prediction)}", {}
        if self.confidence is not None:
            head += f" ({_percent(self.confidence)})"
        if self.second_confidence is not None:
            second = self._spelled(self.second_choice)
            facts["second choice"] = f"{second} ({_percent(self.second_confidence)})"
        for name, effects in (("columns", self.columns), ("words", self.words)):
            largest = set(nlargest(SHOWN, effects, key=lambda key: abs(effects[key])))
            shown = (f"{key} {self._signed(effects[key])}" for key in effects if key in largest)
            facts[name] = ", ".join(shown)
        facts["nearest labeled rows"] = ", ".join(
            f"{row} ({self._spelled(label)})" for row, label in self.neighbors
        )
        return "\n".join([head, *(f"  {name}: {text}" for name, text in facts.items() if text)])

    def _spelled(self, label: Any) -> str:
        label = joined(label) if isinstance(label, list) else label
        return number_text(label, 4) if self.confidence is None else category_text(label)

    def _signed(self, effect: float) -> str:
        return number_text(effect, 3, "+") if self.confidence is None else f"{effect:+z.2f}"


def number_text(number: float, digits: int, sign: str = "-") -> str:
    """With so many significant digits, or with all that stand before the point."""
    whole = 10 ** (digits - 1) <= abs(number) < 1e15
    return f"{number:{sign}z.0f}" if whole else f"{number:{sign}z.{digits}g}"


def _percent(probability: float) -> str:
    return {"0%": "under 1%", "100%": "over 99%"}.get(text := f"{probability:.0%}", text)


def shortened(text: str, length: int = NAME_LENGTH) -> str:
    """On one line, and cut to this length."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 3]}..."
