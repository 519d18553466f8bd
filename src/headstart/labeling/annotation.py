"""One answer about one row, with why and how the row was shown."""

from typing import Any, Literal, NamedTuple

Reason = Literal["chosen", "typical", "random", "suggested", "reviewed"]

_REASONS: dict[str, Reason] = {
    "chosen": "chosen",
    "typical": "typical",
    "random": "random",
    "review": "reviewed",
}


def why_for(reason: str) -> str:
    """The ``why`` of an ask that has this ``reason``."""
    return {"reviewed": "review", "suggested": "uncertain"}.get(reason, reason)


class Ask(NamedTuple):
    """Why a row is shown.

    Attributes
    ----------
    why : as in a step's ``reasons``, or "chosen" or "review" for a row that the user picked,
        before or after seeing its prediction.
    role : a "lesson" teaches the model that the audit checks. The others are held out from it
        until a lesson ``passes`` them: the audit's rows, those that are labeled "aside", and
        the "extra" ones that fill a step beyond its round, which ends with the first of them.
        A row that has a label is read "again" without sight of it, or gets a "decision".
    round : of the way to an accuracy, from 1. It is 0 for a row that is off that way.
    passes : the held-out rows that the model would have asked for next, had they no label.
    accuracy, planned, reach : for a row of the audit, the goal for which it was drawn, the size
        that the audit was to have, and how far into the random order that draw went. Only the
        first draw is ``planned``.
    reorders : for a row of the audit, whether later rounds may put the rows in another order.
    look : how many readings the row had when it was asked for again, or 0 if it was not.
    sought : the class whose search asked for the row.
    refound : the rows of that search's sample to which its ranking came along with this one.
    after : the classes whose searches had begun their samples by then.
    margin : the goal for which the row was drawn, if that was one for the classes' shares.
    """

    why: str = "chosen"
    role: Literal["lesson", "audit", "aside", "extra", "again", "decision"] = "lesson"
    round: int = 0
    passes: tuple[int, ...] = ()
    accuracy: float = 0.0
    planned: int = 0
    reach: int = 0
    reorders: bool = False
    look: int = 0
    sought: Any = None
    refound: tuple[int, ...] = ()
    after: tuple[Any, ...] = ()
    margin: float = 0.0

    @property
    def reason(self) -> Reason:
        """In the terms of ``Session.labels``."""
        return _REASONS.get(self.why, "suggested")

    @property
    def checks_model(self) -> bool:
        """Whether the row is to be labeled without sight of the guess."""
        return self.why == "random" or (self.why == "review" and self.round > 0)


class Annotation(NamedTuple):
    """Annotations are only ever appended, and a row's latest counts.

    Attributes
    ----------
    label : a class's id, or a number. None takes the row's label back, unless it is ``skipped``.
    source : a "person" who read the row, or a "bulk" action on many rows.
    confirmed : whether the user looked at the row again, and kept its label.
    by : who gave it, or "" for whoever runs the job.
    """

    row: int
    label: Any
    ask: Ask = Ask()
    source: Literal["person", "bulk"] = "person"
    guess_shown: bool = False
    skipped: bool = False
    confirmed: bool = False
    by: str = ""
