"""What stays the same through a session: its table, its columns and its options."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import clone

from headstart.encoding import as_frame, category_text
from headstart.encoding.encoder import is_auto
from headstart.encoding.guesses import NO_CLASS, matching
from headstart.encoding.tags import each_tag
from headstart.encoding.vectors.items import Items
from headstart.errors import InputError, check_choice
from headstart.estimators import HeadstartClassifier, HeadstartRegressor
from headstart.estimators.targets import read_target, row_values, target_name, warn_of_order
from headstart.findings import PossibleLeak
from headstart.labeling.arguments import read_codebook, read_tag_labels, warn_of_tags
from headstart.labeling.codebook import Codebook
from headstart.labeling.columns import (
    blanked,
    columns_in_use,
    columns_to_blank,
    columns_to_keep,
    take_column,
)
from headstart.labeling.earlier import Earlier, read_earlier
from headstart.labeling.guesses import (
    GivenGuesses,
    guess_cells,
    guessed_classes,
    read_guesses,
    spelled_like,
)
from headstart.labeling.screening import GIVES_AWAY, WHO_ANSWERED
from headstart.representation import Representation
from headstart.rules.binding import deciding_rules
from headstart.rules.syntax import RuleSet
from headstart.starts import Auto, Rules
from headstart.starts.auto.members.class_names import can_match
from headstart.starts.base import Start
from headstart.starts.registry import resolve

Model = HeadstartClassifier | HeadstartRegressor

TASKS = ("classification", "tags", "regression")
# Whole numbers with more distinct values than this are amounts and not classes.
MAX_NUMBERED_CLASSES = 20
# Folds behind the estimate of a start that has none of its own.
FOLDS = 5


@dataclass(frozen=True)
class Setup:
    """
    Attributes
    ----------
    frame : ``X``, from which a model takes the columns' names.
    left_out : the columns that ``table`` holds as empty, each with the reason.
    used : the columns that are fine by her word, so that none is taken for a leak.
    groups : (rows,) or None.
    classes : those named beforehand, which need no label.
    task : one of ``TASKS``, or None for classes unless a label has a fraction.
    options : the estimators' parameters.
    definitions : of some of the classes, for a language model.
    guesses : someone else's. ``table`` holds their columns as empty too.
    guessed : those of ``classes`` that only guesses have named.
    earlier : other tables' labeled rows, which follow those of ``frame`` in ``table``.
    leaks : the columns in ``left_out`` that were found to give the labels away.
    """

    table: Representation
    frame: pd.DataFrame
    left_out: dict[str, str]
    used: set[str]
    groups: np.ndarray | None
    classes: list[Any]
    task: str | None
    options: dict[str, Any]
    target_name: str | None
    definitions: Mapping[Any, str] = field(default_factory=dict)
    guesses: GivenGuesses | None = None
    guessed: tuple[Any, ...] = ()
    earlier: Earlier | None = None
    leaks: tuple[PossibleLeak, ...] = ()
    _tables: dict[frozenset[str], Representation] = field(default_factory=dict)

    @property
    def start(self) -> Start:
        return _start(self.options)

    @property
    def has_others_guesses(self) -> bool:
        """Only those are shown and judged."""
        return self.guesses is not None and not self.guesses.are_groups

    def is_numeric(self, values: np.ndarray) -> bool:
        """Whether these labels are predicted as numbers."""
        if self.task is not None:
            return self.task == "regression"
        return values.dtype.kind == "f" and bool((values % 1).any())

    def begun_with(self, labels: list[Any]) -> "Setup":
        """With the task that a job's first labels show. Later ones do not change it."""
        numbers = pd.Series(labels)
        amounts = numbers.dtype.kind in "iuf" and numbers.nunique() > MAX_NUMBERED_CLASSES
        return replace(self, task="regression") if amounts and self.task is None else self

    def without(self, leak: PossibleLeak) -> "Setup":
        left_out = self.left_out | {leak.column: GIVES_AWAY}
        if (key := frozenset(left_out)) not in self._tables:
            reader = HeadstartClassifier(**self.options).set_params(random_state=self.table.seed)
            unused = [*key, *_named(self.guesses)]
            self._tables[key] = _represent(reader, self.frame, self.earlier, unused)
        return replace(self, table=self._tables[key], left_out=left_out, leaks=(*self.leaks, leak))

    def with_guesses(self, guesses: GivenGuesses) -> "Setup":
        """They make a model of the named classes, even without a label."""
        names = list(map(category_text, self.classes))
        if self.task == "tags":
            is_usable = bool(Items(names).vectors(guesses.texts)[:, :-1].any())
        else:
            is_usable = any(x != NO_CLASS for x in matching(guesses.texts, names))
        options = _learning(self.options, self.classes) if is_usable else self.options
        more = (0, len(self.table.rows) - len(guesses.codes))  # earlier rows have no guess
        codes = np.pad(guesses.codes, more, constant_values=-1)
        confidence = np.pad(guesses.confidence, more, constant_values=np.nan)
        guesses = replace(guesses, codes=codes, confidence=confidence)
        return replace(self, guesses=guesses, options=options)

    def spelled_like(self, labels: list[Any]) -> "Setup":
        """With the classes that guesses have named in the spelling and the type of these labels."""
        names = list(map(category_text, self.guessed))
        found = spelled_like(names, labels, infer_dtype(labels)) if names and labels else []
        new = {x: y for x, y in zip(names, found, strict=False) if y is not None}
        if all(
            repr(new.get(x, old)) == repr(old) for x, old in zip(names, self.guessed, strict=True)
        ):
            return self
        setup = self.renamed(lambda x: new.get(category_text(x), x))
        return replace(setup, guessed=tuple(map(new.get, names, self.guessed)))

    def renamed(self, name: Callable[[Any], Any]) -> "Setup":
        """With each class that an option names passed through ``name``."""
        start, options, rules = clone(self.start), dict(self.options), _written_rules(self.options)
        if rules:
            start.set_params(
                **{"rules" if isinstance(start, Auto) else "text": rules.renamed(name)}
            )
        if isinstance(start, Auto) and start.classes is not None:
            start.set_params(classes=list(dict.fromkeys(map(name, start.classes))))
        if isinstance(weights := options.get("class_weight"), dict):
            options["class_weight"] = {name(label): weight for label, weight in weights.items()}
        if len(start.own_classes()):
            options["start"] = start
        classes = list(dict.fromkeys(map(name, self.classes)))
        definitions = {name(label): text for label, text in self.definitions.items()}
        earlier = self.earlier
        if earlier:
            rename = partial(each_tag, name) if self.task == "tags" else name
            new = {label: rename(label) for label in set(earlier.labels)}
            earlier = replace(earlier, labels=[new[label] for label in earlier.labels])
        return replace(
            self, classes=classes, definitions=definitions, options=options, earlier=earlier
        )

    def estimator(self, classes: np.ndarray | None) -> Model:
        """A new one that knows the columns, for these classes or, with None, for numbers."""
        options = dict(self.options)
        weights = options.pop("class_weight", None)
        if isinstance(weights, dict) and classes is not None:  # other classes may be yet to come
            met = {category_text(label) for label in classes}
            weights = {key: value for key, value in weights.items() if category_text(key) in met}
        model = (
            HeadstartRegressor(**options)
            if classes is None
            else HeadstartClassifier(class_weight=weights, **options)
        )
        model._frame(self.frame.iloc[:1], reset=True)
        model.target_name_ = self.target_name
        return model


def read_setup(
    X: Any,
    y: Any,
    *,
    classes: Any,
    rules: str | RuleSet | None,
    groups: Any,
    task: str | None,
    use: Any,
    options: dict[str, Any],
    guesses: Any = None,
    guess_confidence: Any = None,
    earlier: Any = None,
    screened: bool = False,
) -> tuple[Setup, dict[int, Any]]:
    """The arguments of :class:`Session`, checked, and the labels in ``y`` by position.

    With ``screened``, the columns that would mislead have been dropped already.
    """
    options, (classes, definitions) = _read_options(options, rules), read_codebook(classes, task)
    is_unsaid = task is None
    task, frame, left_out = _read_task(task, options, classes), as_frame(X), {}
    if guesses is not None:
        task = task_for_guesses("guesses", task, options)
    elif guess_confidence is not None:
        raise InputError("guess_confidence needs guesses")
    if isinstance(groups, str):
        left_out[groups], groups = "the groups", take_column(frame, "groups", groups)
    if isinstance(y, str):
        y = take_column(frame, "y", y)
        frame = frame.drop(columns=y.name)
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        task = task or "classification"
    warn_of_order(frame, y=y, groups=groups, guesses=guesses, guess_confidence=guess_confidence)

    reader, written = HeadstartClassifier(**options), _written_rules(options)
    frame, count = reader._frame(frame, reset=True), len(frame)
    target = target_name(y)
    if task == "tags" and y is not None:
        y = read_tag_labels(y, classes, reader.missing_label)
    labeled, values = read_target([None] * count if y is None else y, count, reader.missing_label)
    if is_unsaid:
        warn_of_tags(values)
    kept = columns_to_keep(frame, use, reader, written)
    finds_text = is_auto(reader._vector_options().text_features)
    given = None if guesses is None else read_guesses(frame, guesses, guess_confidence)
    if ruled := [x for x in (written.conditions if written else ()) if x.column in _named(given)]:
        raise InputError(
            f"Line {ruled[0].line} of the rules names {ruled[0].column!r}, the guesses"
        )
    if not screened:
        own = frame.drop(columns=_named(given)) if given else frame
        left_out = columns_to_blank(own, labeled, kept, text=finds_text) | left_out
    left_out = {name: why for name, why in left_out.items() if name not in kept}
    for name in (x for x, why in left_out.items() if why == WHO_ANSWERED):
        warnings.warn(
            f"X seems to have a line for each answer of each {name!r}, so that column is left out. "
            "Give each item one row, and its answers with label(rows, values, by=name)",
            stacklevel=3,
        )
    unused, named = [*left_out, *_named(given)], list(classes)
    tags = classes if task == "tags" else None
    if taught := read_earlier(earlier, frame, unused, reader.missing_label, tags):
        numbers = pd.Series(taught.labels)
        if task is None and numbers.dtype.kind in "iuf" and why_amounts(numbers):
            task = "regression"
    if given:
        cells = guess_cells(frame, "guesses", guesses)
        met = dict.fromkeys([*values.tolist(), *(taught.labels if taught else ())])
        known = Codebook(tags=task == "tags").including(met).classes
        classes = guessed_classes(cells, classes, list(known), tags=task == "tags")
    table = _represent(reader, frame, taught, unused)
    if written:
        deciding_rules(written, table.encoder.columns, table.rows[:1])  # checks their columns
    if isinstance(_start(options), Auto) and can_match(classes, definitions, table.encoder):
        options = _learning(options, classes)
    setup = Setup(
        table=table,
        frame=frame.copy(),
        left_out=left_out,
        used=columns_in_use(frame, use),
        groups=row_values("groups", groups, np.ones(count, dtype=bool)),
        classes=classes,
        task=task,
        options=options,
        target_name=target,
        definitions=definitions,
        guessed=tuple(x for x in classes if x not in named),
        earlier=taught,
    )
    setup = setup.with_guesses(given) if given else setup
    return setup, dict(zip(np.flatnonzero(labeled).tolist(), values, strict=True))


def task_for_guesses(argument: str, task: str | None, options: dict[str, Any]) -> str:
    """Refuses what the guesses of this ``argument`` do not go with."""
    if task == "regression":
        raise InputError(f"{argument} cannot be used with task='regression'")
    if not isinstance(_start(options), Auto):
        raise InputError(f"{argument} can be used only with the start 'auto'")
    return task or "classification"


def why_amounts(numbers: pd.Series) -> str | None:
    """Why labels that are numbers are not taken for classes, if they are not."""
    if (numbers % 1).any():
        return "fractions"
    many = numbers.nunique() > MAX_NUMBERED_CLASSES
    return f"more than {MAX_NUMBERED_CLASSES} distinct numbers" if many else None


def _represent(
    reader: HeadstartClassifier, frame: pd.DataFrame, earlier: Earlier | None, unused: list[str]
) -> Representation:
    return reader._represent(blanked(frame, unused), earlier and blanked(earlier.frame, unused))


def _start(options: dict[str, Any]) -> Start:
    return resolve(options.get("start", "auto"))


def _learning(options: dict[str, Any], classes: list[Any]) -> dict[str, Any]:
    """With a default start that gives these classes a probability before they have a label."""
    start = _start(options)
    assert isinstance(start, Auto)
    own = dict.fromkeys([*([] if start.classes is None else start.classes), *classes])
    return options | {"start": clone(start).set_params(classes=list(own))}


def _named(guesses: GivenGuesses | None) -> list[str]:
    return [column.name for column in guesses.columns.values()] if guesses else []


def _read_options(options: dict[str, Any], rules: str | RuleSet | None) -> dict[str, Any]:
    """The estimators' parameters, with ``rules`` as a member of the default start."""
    known = HeadstartClassifier().get_params(deep=False)
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"{unknown[0]!r} is not an option of Session or of the estimators")
    if not isinstance(weights := options.get("class_weight"), dict):
        check_choice("class_weight, unless it is a dictionary,", weights, (None, "balanced"))
    start = _start(options)
    if rules is None:
        return options if isinstance(start, Auto) else {"cv": FOLDS} | options
    if not isinstance(start, Auto):
        raise InputError("rules go with the start 'auto'; for rules alone pass start=Rules(text)")
    return options | {"start": clone(start).set_params(rules=rules)}


def _read_task(task: str | None, options: dict[str, Any], classes: list[Any]) -> str | None:
    """``task``, or "classification" where another argument only makes sense for classes."""
    check_choice("task", task, (None, *TASKS))
    hints = {
        "classes": classes,
        "rules": _start(options).own_classes(),
        "class_weight": options.get("class_weight"),
    }
    given = [name for name, value in hints.items() if value]
    if given and task == "regression":
        raise InputError(f"{given[0]} cannot be used with task='regression'")
    start = _start(options)
    if task == "tags" and (not isinstance(start, Auto) or start.rules or hints["class_weight"]):
        raise InputError("Tags go with the start 'auto', without rules or class weights")
    return task or ("classification" if given else None)


def _written_rules(options: dict[str, Any]) -> RuleSet | None:
    start = _start(options)
    text = start.rules if isinstance(start, Auto) else isinstance(start, Rules) and start.text
    return Rules(text).supplied() if text else None
