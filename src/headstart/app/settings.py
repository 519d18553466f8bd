"""What she has chosen for one target. It is kept in the store, so fields may only be added."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from headstart.errors import InputError
from headstart.workflows.options import Columns, Fitting

ColumnKind = Literal["number", "date", "category", "text", "picture", "ignore"]
Task = Literal["classification", "tags", "regression"]
Accuracy = Annotated[float, Field(gt=0, le=1)]
Margin = Annotated[float, Field(gt=0, lt=0.5)]
NO_GOAL = {**dict.fromkeys(("accuracy", "find", "margin", "by")), "clean": False}


class Settings(BaseModel):
    """
    Attributes
    ----------
    kinds : the columns whose kind is not the one that `label` would give them.
    classes : the ids of those that were named in Start, and `definitions` by those ids.
    guesses, guess_confidence : the columns that hold someone else's, whatever their kinds.
    clean, margin, searching, accuracy : the first that is set is the goal. A search, which
        is also the goal without any, is to `find` the class with this id, up to the `recall`.
        They may all change without a new session.
    raters : the columns that each hold one person's answers, whatever their kinds.
    by : the column for whose values the classes are counted.
    learn_from : earlier files, from the store's folder.
    """

    model_config = ConfigDict(frozen=True)

    target: str
    task: Task = "classification"
    kinds: dict[str, ColumnKind] = {}
    classes: list[str] = []
    definitions: dict[str, str] = {}
    rules: str = ""
    group: str | None = None
    missing_label: list[str] = []
    accuracy: Accuracy | None = None
    find: str | None = None
    guesses: str | None = None
    guess_confidence: str | None = None
    recall: Accuracy | None = None
    searching: bool = False
    margin: Margin | None = None
    by: str | None = None
    learn_from: list[str] = []
    raters: list[str] = []
    clean: bool = False
    second_look: bool = True

    @property
    def numeric(self) -> bool:
        return self.task == "regression"

    def changed(self, **fields: object) -> "Settings":
        return Settings.model_validate(self.model_dump() | fields)

    def columns(self, numbers: Sequence[str]) -> Columns:
        """As the options of `label`. `numbers` are the columns that are read as such anyway."""

        taken = self.guesses, self.guess_confidence, *self.raters

        def of(*kinds: str) -> list[str]:
            own = (name for name, kind in self.kinds.items() if kind in kinds)
            return [name for name in own if name not in taken]

        return Columns(
            target=self.target,
            ignore=of("ignore"),
            use=of("date") + [name for name in of("number") if name in numbers],
            categorical=of("category"),
            group=self.group,
            task=self.task,
            missing_label=self.missing_label,
            text=of("text"),
            images=of("picture"),
            numeric=[name for name in of("number") if name not in numbers],
            guesses=self.guesses,
            guess_confidence=self.guess_confidence,
            raters=self.raters,
        )


def check_guessing(settings: Settings, fitting: Fitting, *, asking: bool) -> None:
    """Refuses a column of guesses, or `asking` a language model, where it does not suit."""
    if settings.guesses and asking:
        raise InputError(
            f"{settings.guesses!r} holds guesses already. To ask a language model instead, leave "
            "that column out."
        )
    if (settings.guesses or asking) and settings.numeric:
        raise InputError("Guesses are for classes, so give their column another kind.")
    if (settings.guesses or asking) and fitting.start != "auto":
        raise InputError("Guesses go with the default start, and the page was opened with another.")
