"""The labeling loop: suggest rows, take their labels, and predict the others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from headstart.errors import InputError, check_accuracy, check_count
from headstart.estimators.suggestions import Suggestion
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.findings import Finding
from headstart.labeling import display, steps
from headstart.labeling.arguments import (
    Reason,
    read_class,
    read_new_labels,
    read_positions,
    read_reasons,
    warn_of_index,
)
from headstart.labeling.audit import Audit, Decision
from headstart.labeling.counts import class_counts, unlabeled_counts
from headstart.labeling.explanation import Explanation, explain_rows
from headstart.labeling.finishing import Finishing, following, progress, table_labels
from headstart.labeling.planning import ACCURACIES, LEAST_ROUND
from headstart.labeling.review import review
from headstart.labeling.setup import Model, read_setup
from headstart.labeling.state import Label, LabelState
from headstart.rules.syntax import RuleSet

_REASON_FOR_LABEL: dict[str, Reason] = {
    "random": "random",
    "typical": "typical",
    "review": "reviewed",
}
# The accuracy that is aimed at where she has named none.
ACCURACY = 0.95


class Session:
    """A table whose rows are labeled a few at a time, with a model that follows every label.

    Rows are always named by position, from 0. The first call that needs a model takes seconds,
    since it pretrains on the rows; after that a label costs a fraction of a second. A call that
    raises :class:`InputError` leaves the session as it was.

    Parameters
    ----------
    X : (rows, columns) a pandas or polars DataFrame, a NumPy array or nested lists.
    y : (rows,) the labels so far, missing on the other rows, or the name of their column in X.
    classes : classes that you expect. Others may still be added by labeling a row. In a table
        with text, their names predict until the labels know better.
    rules : the text of an expert's rules, which predict until the labels know better.
    groups : (rows,) or a column's name. Rows of one group are held out together.
    task : ``"classification"`` or ``"regression"``. By default, labels are predicted as numbers
        if they have fractions or are more than 20 distinct numbers.
    use : names or positions of columns to keep although they look like IDs, names or leaks.
    **options : any parameter of :class:`HeadstartClassifier`, such as ``random_state``.

    Examples
    --------
    >>> session = Session([[0.0], [0.1], [0.2], [0.8], [0.9], [1.0]], random_state=0)
    >>> session.label([0, 5], ["low", "high"])
    >>> session.predict().tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        classes: Any = None,
        rules: str | RuleSet | None = None,
        groups: Any = None,
        task: str | None = None,
        use: Any = None,
        **options: Any,
    ) -> None:
        setup, labels = read_setup(
            X, y, classes=classes, rules=rules, groups=groups, task=task, use=use, options=options
        )
        self._state = LabelState(setup, {row: Label(labels[row], "chosen") for row in labels})
        self._offered: dict[int, Reason] = {}
        self._finishing: Finishing | None = None

    def __repr__(self) -> str:
        return display.as_text(self._state)

    def _repr_html_(self) -> str:
        return display.as_html(self._state)

    @property
    def task(self) -> str:
        """``"classification"`` or ``"regression"``."""
        return "regression" if self._state.numeric else "classification"

    @property
    def classes(self) -> np.ndarray:
        """The sorted classes, which are the columns of :meth:`predict_proba`. Empty for numbers."""
        return self._state.classes.copy()

    @property
    def labels(self) -> pd.DataFrame:
        """By position: each ``label``, its ``reason``, and whether the estimate may rest on it."""
        state = self._state
        columns = {"label": state.values, "reason": state.reasons}
        index = pd.Index(state.positions, name="row", copy=True)
        return pd.DataFrame(columns | {"representative": state.representative}, index)

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that the model does not see, each with the reason."""
        return dict(self._state.setup.left_out)

    @property
    def evaluation(self) -> Evaluation | RegressionEvaluation | None:
        """What to expect on the unlabeled rows, or None where the labels allow no estimate."""
        return self._state.evaluation

    def suggest(self, n: int = 10, *, find: Any = None) -> np.ndarray:
        """Positions of the ``n`` unlabeled rows most worth labeling, the best first.

        With a class as ``find``, they are those likeliest to be of it.
        """
        rows = self.explain_suggestions(n, find=find)
        return np.array([row.position for row in rows], dtype=np.int64)

    def explain_suggestions(self, n: int = 10, *, find: Any = None) -> list[Suggestion]:
        """The rows of :meth:`suggest`, each with its ``position`` and ``reason``.

        They are typical rows until two labels differ, then random ones until an estimate has
        enough to rest on. From there on one in five is random, even if you ask for one at a time.
        With ``find`` none is.
        """
        check_count("n", n, 0)
        if find is None:
            rows = steps.suggestions(self._state, n)
        else:
            rows = steps.likeliest(self._state, n, self._class_to_find(find))
        self._offer(rows)
        return rows

    def label(self, rows: Any, values: Any, *, reason: Any = None) -> None:
        """Give rows their labels. None takes a label back, and a new value is a new class.

        Parameters
        ----------
        rows : one position, several, or a mask over the table.
        values : one for each of those rows, or one for them all.
        reason : why each row, or all, were labeled, if the session cannot know. Pass
            ``"reviewed"`` for rows that you picked after seeing their predictions, which would
            bias the estimate, and ``"random"`` for rows that you drew by lot. By default a row has
            the reason for which it was last suggested, or else ``"chosen"``.
        """
        setup = self._state.setup
        positions = read_positions(rows, len(setup.table.rows))
        changes = read_new_labels(positions, values, setup.options.get("missing_label"))
        reasons = read_reasons(positions, reason)
        warn_of_index(setup.index, positions, rows, values)
        labels, offered = dict(self._state.labels), dict(self._offered)
        for row, value in changes.items():
            if row in labels:  # mending or repeating a label does not change why it was given
                offered[row] = labels.pop(row).reason
            if value is not None:
                labels[row] = Label(value, reasons[row] or offered.get(row, "chosen"))
        new = labels.keys() - self._state.labels
        self._state, self._offered = self._state.with_labels(labels), offered
        if self._finishing and new:
            self._finishing = self._finishing.after(new, self._state)

    def predict(self) -> np.ndarray:
        """(rows,) your label where you gave one, else the prediction.

        Until two labels differ there is no model, unless rules or names of classes give one, and
        the other rows get None, or NaN for numbers. From an :meth:`audit` on, the predictions are
        those that it checks.
        """
        if self._finishing is None or not len(self._state.classes):
            return self._state.predictions.copy()
        return self._finishing.predictions(self._state)

    def predict_proba(self) -> np.ndarray:
        """Float32 probabilities (rows, classes). A labeled row has 1 for its label."""
        self._require_classes("have no probabilities")
        if self._finishing is None:
            return self._state.probabilities.copy()
        return self._finishing.all_probabilities(self._state)

    def explain(self, row: int) -> Explanation:
        """Why a row gets its prediction: the second choice, the nearest labeled rows, and the
        columns and words that decided. Print it, or take its one-line ``reason()``.
        """
        if is_list_like(row):
            raise InputError(f"explain takes the position of one row; got a {type(row).__name__}")
        state, [position] = self._state, read_positions(row, len(self._state.labeled))
        if self._finishing and position in self._finishing.held(state):
            state = self._finishing.audited
        return explain_rows(state, [position])[0]

    def counts(self, *, unlabeled: bool = False) -> pd.DataFrame:
        """By class, its likely ``count`` of rows and a 90% interval from ``low`` to ``high``.

        The predictions' sums are corrected by the representative labels. With ``unlabeled``, the
        rows that have a label are not counted, which tells how many of a class are still unfound.
        """
        self._require_classes("cannot be counted by class")
        return unlabeled_counts(self._state) if unlabeled else class_counts(self._state)

    def costs(self, accuracy: float | Sequence[float] = ACCURACIES) -> pd.DataFrame:
        """For each accuracy, about how many more labels it would take to promise it.

        ``audit`` and ``review`` add up to the ``total`` with the model as it is. Where it is likely
        to be cheaper to ``teach`` so many rows first, ``total_with_teaching`` is lower.
        """
        accuracies = np.ravel(np.array(accuracy, dtype=object)).tolist()
        self._check_promise(*accuracies)
        return progress(self._state, self._finishing).costs(list(map(float, accuracies)))

    def audit(self, n: int = 200, *, restart: bool | None = None) -> np.ndarray:
        """Hold the predictions fixed, and draw ``n`` unlabeled rows at random to check them.

        Label all these rows, and then call :meth:`accept`. Once one of them has a label, a further
        call draws more rows for the same audit. With ``restart`` it checks the model that has all
        your labels instead, which takes more rows, since the first audit has used most of the risk.
        By default that is done only if you have taught the model so much since that it pays.
        """
        check_count("n", n)
        self._check_promise()
        job = progress(self._state, self._finishing)
        begun = job.audit is not None and job.audit.is_begun(job.labels)
        if restart is None and begun and self._finishing and self._finishing.taught:
            restart = job.without_teaching(ACCURACY).restart
        audit = job.audit if job.audit and begun and not restart else job.new_audit
        longer = audit.extended(n, job.labels, self._state.setup.table.seed)
        rows = longer.drawn[len(audit.draws) :]
        rows = rows[~job.labels.cover(rows)]
        self._follow(longer)
        self._offer((row, "random") for row in rows.tolist())
        return rows

    def accept(self, accuracy: float = ACCURACY) -> Decision:
        """Split the unlabeled rows into those ``accepted`` unseen and those to ``review``.

        Once you have labeled the latter, :meth:`predict` is at least this accurate over the whole
        table, with 90% confidence. Call it again after you change a label of the audit.
        """
        self._check_promise(accuracy)
        labels, finishing = table_labels(self._state), self._finishing
        if finishing is None:
            raise InputError("accept needs an audit: label the rows that audit() draws first")
        if finishing.audit.pending(labels).any() and not finishing.audit.is_begun(labels):
            raise InputError(
                "None of the audit's rows has a label, so nothing can be promised: "
                "give the rows from audit() to label()"
            )
        return self._decide(accuracy)

    def next_step(
        self, accuracy: float = ACCURACY, *, find: Any = None, n: int | None = None
    ) -> steps.Step:
        """What to do next on the way to this accuracy that is likely to take the fewest labels.

        It draws the audit and accepts rows when their time has come. Label the step's ``rows`` and
        ask again, until its ``action`` is ``"stop"``. With ``find`` the goal is instead to find
        95% of a class. ``n`` is the size of a round of teaching or finding.
        """
        check_count("n", n, optional=True)
        state = self._state
        if find is not None:
            step = steps.finding_step(state, self._class_to_find(find), n or LEAST_ROUND)
        else:
            self._check_promise(accuracy)
            job, index = progress(state, self._finishing), pd.RangeIndex(len(state.labeled))
            step, audit = steps.finishing_step(state, job, accuracy, n, index)
            if audit is not None:
                self._follow(audit)
                self._decide(accuracy)
        self._offer(zip(step.rows.tolist(), step.reasons, strict=True))
        return step

    def findings(self) -> list[Finding]:
        """What deserves a look, as the values of :mod:`headstart.findings`."""
        return review(self._state)

    def model(self) -> Model:
        """A fitted estimator of its own, for new rows, saving and export. It takes seconds."""
        return self._state.model()

    def _offer(self, rows: Iterable[tuple[int, str]]) -> None:
        """Remember why each of these rows is asked for. An audit's rows stay random ones."""
        self._offered |= {row: _REASON_FOR_LABEL.get(why, "suggested") for row, why in rows}
        if self._finishing:
            self._offered |= dict.fromkeys(self._finishing.audit.drawn.tolist(), "random")

    def _follow(self, audit: Audit) -> None:
        self._finishing = following(self._finishing, audit, self._state)

    def _decide(self, accuracy: float) -> Decision:
        assert self._finishing is not None
        decision = self._finishing.audit.decide(table_labels(self._state), float(accuracy))
        self._finishing = replace(self._finishing, accepted=decision.accepted.copy())
        self._offer((row, "review") for row in decision.review.tolist())
        return decision

    def _class_to_find(self, label: Any) -> Any:
        self._require_classes("have no class to find")
        return read_class("find", label, self._state.classes)

    def _check_promise(self, *accuracies: float) -> None:
        for accuracy in accuracies:
            check_accuracy("accuracy", accuracy)
        self._require_classes("have no accuracy to promise")

    def _require_classes(self, lack: str) -> None:
        if self._state.numeric:
            raise InputError(
                f"These labels are predicted as numbers, which {lack}; "
                "if they are classes, make the Session with task='classification'"
            )
