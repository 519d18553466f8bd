"""One set of labels, and all that follows from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.estimators.targets import read_classes, read_numbers, read_target
from headstart.evaluation.bias import Bias
from headstart.evaluation.blocks import detect_block, fares_worse, held_out_losses
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.held_out import MIN_HELD_OUT, HeldOut
from headstart.evaluation.label_shift import detect_label_shift
from headstart.evaluation.leaks import detect_leak
from headstart.evaluation.regression import RegressionEvaluation
from headstart.evaluation.shift import NoveltyDetector, detect_shift
from headstart.evaluation.targets import fold_groups
from headstart.findings import LabeledBlock, OnlyCorrections, PossibleLeak, Shift, SkewedShares
from headstart.labeling.annotation import Reason
from headstart.labeling.setup import Model, Setup
from headstart.starts import Auto
from headstart.starts.auto.class_shares import needs_shares
from headstart.starts.auto.committee import Committee
from headstart.starts.scoring import Scorer, evaluate, fit_scorer
from headstart.starts.task import Task

# These rows were picked without a model's help, but not by lot, so they may not be like the rest.
UNGUIDED = ("chosen", "typical")
# A suspect column that is of use on so many random rows goes back into the model.
CLEARING_ROWS = 10
# So many random rows can bear out labels that lie in one block.
CHECKING_ROWS = 20


class Label(NamedTuple):
    value: Any
    reason: Reason


class LabelState:
    """Making one checks the labels. It never changes, and the dear parts wait until asked for.

    ``previous`` gives the scorer of other labels, which saves work. Its members may then lack the
    latest labels, unless the state is to be ``exact``.

    Attributes
    ----------
    positions, values, reasons : (labels,) by rising position.
    classes : sorted, with those that have no label yet. Empty for numbers.
    task : None while there is nothing to learn: fewer than two different labels, and neither
        rules, guesses nor names of classes to go by.
    whole_task : that with the earlier tables' labels after the job's own. The scorer has it, and
        nothing else here knows of those rows.
    """

    has_tags = False

    def __init__(
        self,
        setup: Setup,
        labels: Mapping[int, Label],
        previous: Callable[[], Scorer | None] = lambda: None,
        *,
        exact: bool = False,
    ) -> None:
        self.setup, self.labels, self._previous, self._exact = setup, labels, previous, exact
        rows = sorted(labels)
        self.positions = np.array(rows, dtype=np.int64)
        self.reasons = np.array([labels[row].reason for row in rows], dtype=str)
        earlier = setup.earlier.labels if setup.earlier else []
        self.values = _typed([*(labels[row].value for row in rows), *earlier], setup.classes)
        at = np.r_[self.positions, len(setup.frame) + np.arange(len(earlier))]
        self.numeric = setup.is_numeric(self.values)
        self.classes, self._learned_classes = np.array([], dtype=object), None
        if self.numeric:
            self.values = read_numbers(self.values, at)
        else:
            own = list(setup.start.own_classes())
            self.classes = self._read_classes([*own, *setup.classes])
            self._learned_classes = self._read_classes(own)
        self.task = self.whole_task = self._task(at)
        self.values = self.values[: len(rows)]
        if self.whole_task and earlier:
            self.task = self.whole_task.subset(at < len(setup.frame))

    def without_leaks(self) -> "LabelState":
        """The same labels on the table without the columns that give them away."""
        leak, columns = self.leak, self.setup.table.encoder.columns
        if leak is None or sum(column.kind != "empty" for column in columns) < 2:
            return self
        if not leak.confirmed and np.sum(self.reasons == "random") >= CLEARING_ROWS:
            return self
        state = type(self)(self.setup.without(leak), self.labels, self._previous, exact=self._exact)
        return state.without_leaks()

    @property
    def is_fitted(self) -> bool:
        return "scorer" in vars(self)

    @cached_property
    def labeled(self) -> np.ndarray:
        """A mask over the table's rows."""
        mask = np.zeros(len(self.setup.frame), dtype=bool)
        mask[self.positions] = True
        return mask

    @property
    def picked(self) -> np.ndarray:
        """Marks the labels of rows that a model picked, or she after seeing its answers."""
        return np.isin(self.reasons, ["suggested", "reviewed"])

    @cached_property
    def scorer(self) -> Scorer:
        if self.whole_task is None:
            raise InputError(
                "A model needs at least two different labels; suggest() gives rows to label"
            )
        previous = self._previous()
        if previous and previous.task.representation is not self.setup.table:
            previous = None
        scorer = fit_scorer(self.setup.start, self.whole_task, previous)
        return scorer.up_to_date() if self._exact else scorer

    @property
    def own_held_out(self) -> HeldOut | None:
        """The scorer's for the job's own labels, in the model's classes."""
        if self.task is None or (found := self.scorer.held_out) is None:
            return None
        return replace(found, predictions=found.predictions[: len(self.positions)])

    @cached_property
    def held_out(self) -> np.ndarray:
        """(labels, classes) probabilities made without each label, or even ones."""
        found = np.full((len(self.positions), len(self.classes)), np.nan)
        if own := self.own_held_out:
            found = self.by_class(own.predictions, 0)
        return np.nan_to_num(found, nan=1 / len(self.classes))

    def outputs(self, labels: np.ndarray | pd.Categorical) -> np.ndarray:
        """A mask (labels, classes)."""
        return self._columns(labels)[:, None] == np.arange(len(self.classes))

    def decide(self, probabilities: np.ndarray) -> pd.Categorical:
        """The answers for these probabilities (rows, classes)."""
        return pd.Categorical.from_codes(probabilities.argmax(axis=1), pd.Index(self.classes))

    def chances(self, probabilities: np.ndarray, answers: pd.Categorical) -> np.ndarray:
        """The score that each answer is expected to get, which is 0 for a missing one."""
        columns = self._columns(answers)
        return np.where(columns < 0, 0, probabilities[np.arange(len(columns)), columns])

    def scores(self, labels: np.ndarray, answers: pd.Categorical) -> np.ndarray:
        """How right each answer is, from 0 to 1."""
        return 1.0 * (self._columns(labels) == self._columns(answers))

    def margins(self, confidence: np.ndarray) -> np.ndarray:
        """How far each row's answer, which has this ``confidence``, leads the next best."""
        second, first = np.sort(self.probabilities, axis=1)[:, -2:].T
        # An answer that is not the model's own has that one as its rival.
        rival = np.where(confidence > (first + second) / 2, second, first)
        return confidence - np.minimum(rival, 1 - confidence)

    def typed(self, label: Any) -> Any:
        """In the type that the classes have, or None if it is not among them."""
        return self._by_text.get(category_text(label))

    def by_class(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """From a last axis over the model's classes to one that also has the others."""
        assert self.task is not None
        found = np.full((*values.shape[:-1], len(self.classes)), float(otherwise))
        found[..., pd.Index(self.classes).get_indexer(self.task.classes)] = values
        return found

    @cached_property
    def block(self) -> LabeledBlock | None:
        """Whether the user's own picks lie in one stretch that random rows have not borne out."""
        picked, drawn = self.reasons == "chosen", self.reasons == "random"
        found = detect_block(self.positions[picked], len(self.labeled))
        if found and self.task and drawn.sum() >= CHECKING_ROWS and self.own_held_out:
            losses = held_out_losses(self.own_held_out.predictions, self.task)
            return found if fares_worse(losses[drawn], losses[picked]) else None
        return found

    @cached_property
    def shift(self) -> Shift | None:
        """How the rows that she picked differ from the unlabeled ones, if they do."""
        return None if self.task is None else self._shift_of(np.isin(self.reasons, UNGUIDED))

    @cached_property
    def leak(self) -> PossibleLeak | None:
        """The column that gives away the labels that she picked, if one does."""
        if self.task is None:
            return None
        picked, drawn = np.isin(self.reasons, UNGUIDED), self.reasons == "random"
        # In her file, labels that have stopped counting come back as reviewed ones.
        picked = picked if picked.any() else ~drawn
        table, used = self.setup.table, self.setup.used
        leak = detect_leak(table, self.positions, self.task, picked, drawn, used)
        # In one corner of a table an honest column may well tell every label.
        if leak and (shift := self._shift_of(picked)) and shift.column != leak.column:
            return None
        return leak

    @cached_property
    def skew(self) -> SkewedShares | None:
        """The class of which she picked more than its share. A leak would only mimic one."""
        if self.task is None or self.leak or self.setup.leaks:
            return None
        picked = self.task.subset(np.isin(self.reasons, UNGUIDED))
        drawn = self.task.y[self.reasons == "random"]
        return detect_label_shift(self.setup.table, picked.labeled, picked, drawn)

    @cached_property
    def _corrected(self) -> np.ndarray:
        """Marks the labels that seem to have been given because the row's guess is wrong."""
        if self.task and self.task.guesses and isinstance(self.scorer, Committee):
            assert self.scorer.mending is not None
            return self.scorer.mending.corrections[: len(self.positions)]
        return np.zeros(len(self.positions), dtype=bool)

    @property
    def corrections(self) -> OnlyCorrections | None:
        """Rows that were picked after seeing their predictions count for no estimate anyway."""
        return OnlyCorrections() if (self._corrected & ~self.picked).any() else None

    @cached_property
    def guesses(self) -> pd.Categorical:
        """(rows,) someone else's guess, or a missing value."""
        if self.task is None or self.task.guesses is None:
            return pd.Categorical.from_codes(np.full(len(self.labeled), -1), pd.Index([]))
        codes = self.task.guesses.codes[: len(self.labeled)]
        return pd.Categorical.from_codes(codes, pd.Index(self.task.guesses.labels))

    @cached_property
    def bias(self) -> Bias | None:
        """Why the labels that she picked do not stand for the rest, if they do not."""
        if self.task is None:
            return None
        corrected = isinstance(self.setup.start, Auto) and needs_shares(self.task)
        leak = next(iter(self.setup.leaks), self.leak)
        skew = None if corrected else self.skew
        return leak or self.corrections or self.shift or skew or self.block

    @cached_property
    def representative(self) -> np.ndarray:
        """Marks the labels on which an estimate may rest."""
        reasons = ["random"] if self.bias else ["random", *UNGUIDED]
        return np.isin(self.reasons, reasons) & ~self._corrected

    @property
    def alone_in_class(self) -> np.ndarray:
        """Marks the labels that cannot be held out, since their class has no other."""
        assert self.whole_task is not None
        return self.whole_task.alone_in_class[: len(self.positions)]

    @property
    def lacks_representative_labels(self) -> bool:
        return (self.representative & ~self.alone_in_class).sum() < MIN_HELD_OUT

    @cached_property
    def evaluation(self) -> Evaluation | RegressionEvaluation | None:
        return None if self.task is None else evaluate(self.scorer, self.representative)

    @cached_property
    def novelty_detector(self) -> NoveltyDetector | None:
        if (task := self.whole_task) is None:
            return None
        picked = np.pad(self.picked, (0, len(task.y) - len(self.picked)))
        return NoveltyDetector.fit(self.setup.table, task.labeled, task.groups, picked)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(rows, classes): certain for labeled rows, and even while there is no model."""
        shape = len(self.labeled), len(self.classes)
        if self.task is None:
            found = np.ones(shape, np.float32) / max(shape[1], 1)
        else:
            found = np.zeros(shape, np.float32)
            columns = pd.Index(self.classes).get_indexer(self.task.classes)
            found[:, columns] = self.scorer.predictions(np.arange(shape[0]))
        found[self.positions] = self.outputs(self.values)
        return found

    @cached_property
    def unseen_probabilities(self) -> np.ndarray:
        """The same as if no row had its own label."""
        found = self.probabilities.copy()
        found[self.positions] = self.held_out
        return found

    @cached_property
    def predictions(self) -> np.ndarray:
        """(rows,) her label, else the prediction, or a missing value while there is no model."""
        if self.task is None:
            found = np.full(len(self.labeled), np.nan if self.numeric else None)
        elif self.numeric:
            mean, deviation = self.task.target_units
            standardized = self.scorer.predictions(np.arange(len(self.labeled)))[:, 0]
            found = standardized.astype(np.float64) * deviation + mean
        else:
            return np.asarray(self.decide(self.probabilities), dtype=self.classes.dtype)
        found[self.positions] = self.values
        return found

    def model(self) -> Model:
        return self._estimator()._compile(self.scorer.up_to_date(), self.representative)

    def _shift_of(self, labels: np.ndarray) -> Shift | None:
        assert self.task is not None
        picked = self.task.subset(labels)
        return detect_shift(self.setup.table, picked.labeled, picked, picked.unlabeled)

    def _columns(self, labels: np.ndarray | pd.Categorical) -> np.ndarray:
        """Where these are among the classes, or -1."""
        own = pd.Categorical(labels)
        return np.append(pd.Index(self.classes).get_indexer(own.categories), -1)[own.codes]

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        return {category_text(label): label for label in self.classes.tolist()}

    def _read_classes(self, named: list[Any]) -> np.ndarray:
        return read_classes(self.values, named)

    def _can_learn(self) -> bool:
        classes = self._learned_classes
        return len(pd.unique(self.values) if classes is None else classes) > 1

    def _estimator(self) -> Model:
        return self.setup.estimator(self._learned_classes)

    def _task(self, at: np.ndarray) -> Task | None:
        model, table, groups = self._estimator(), self.setup.table, self.setup.groups
        model._start()  # refuses a start that does not suit the task
        if not self._can_learn():
            return None
        own, weights = self.positions, np.ones(len(at))
        if groups is not None:
            groups = pd.Series(groups[own]).reindex(range(len(at))).to_numpy()
        groups = fold_groups(table.hashes[at], groups)
        if self.setup.earlier:
            weights[len(own) :] = self.setup.earlier.weights
        values = self.values
        if self.has_tags:
            model._tags = tags = np.asarray(self._learned_classes)
            values = self.outputs(values).compress(np.isin(self.classes, tags), axis=1)
        targets = model._targets(values, at, weights, groups)
        task = replace(
            Task.of(table, at, targets, model._settings()),
            checked=True,
            definitions=self.setup.definitions,
        )
        if self.setup.guesses is None or task.classes is None:
            return task
        guesses = self.setup.guesses.for_classes(table, task.classes, tags=self.has_tags)
        chosen = own[np.isin(self.reasons, ["chosen", "reviewed"])].tolist()
        drawn = own[self.reasons == "random"].tolist()
        return (
            replace(task, guesses=guesses, chosen=chosen, drawn=drawn)
            if len(guesses.sample)
            else task
        )


def _typed(values: list[Any], classes: list[Any]) -> np.ndarray:
    """The labels in one type, which is also that of the classes named beforehand."""
    texts = [value for value in (*classes, *values) if isinstance(value, str)]
    if texts and (others := [x for x in (*classes, *values) if not isinstance(x, str)]):
        hint = "; where -1 marks unlabeled rows, pass missing_label=-1" * (-1 in others)
        raise InputError(
            f"Labels must all be text or all be numbers, but there are {texts[0]!r} and "
            f"{others[0]}{hint}"
        )
    plain = [str(x) if texts else float(x) if isinstance(x, Decimal) else x for x in values]
    return read_target(plain, len(plain), None)[1]
