"""The labeling loop: suggest rows, take their labels, and predict the others."""

from typing import Any

import numpy as np
import pandas as pd

from headstart.errors import InputError, check_count
from headstart.estimators.suggestions import RANDOM_SHARE, Suggestion, suggest_rows, typical_rows
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.findings import Finding
from headstart.labeling import display
from headstart.labeling.arguments import (
    Reason,
    read_new_labels,
    read_positions,
    read_reasons,
    warn_of_index,
)
from headstart.labeling.review import review
from headstart.labeling.setup import Model, read_setup
from headstart.labeling.state import Label, LabelState
from headstart.rules.syntax import RuleSet

_REASON_FOR_LABEL: dict[str, Reason] = {"random": "random", "typical": "typical"}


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

    def suggest(self, n: int = 10) -> np.ndarray:
        """Positions of the ``n`` unlabeled rows most worth labeling, the best first."""
        return np.array([row.position for row in self.explain_suggestions(n)], dtype=np.int64)

    def explain_suggestions(self, n: int = 10) -> list[Suggestion]:
        """The rows of :meth:`suggest`, each with its ``position`` and ``reason``.

        They are typical rows until two labels differ, then random ones until an estimate has
        enough to rest on. From there on one in five is random, even if you ask for one at a time.
        """
        check_count("n", n, 0)
        state = self._state
        table, count = state.setup.table, len(state.labels)
        if len(pd.unique(state.values)) < 2:
            rows = typical_rows(table, state.labeled, n)
        elif state.lacks_representative_labels:
            rows = suggest_rows(table, state.labeled, n, n)
        else:
            period = round(1 / RANDOM_SHARE)
            n_random = (count + n) // period - count // period
            probabilities = None if state.numeric else state.scorer.predictions
            rows = suggest_rows(table, state.labeled, n, n_random, probabilities)
        self._offered |= {row: _REASON_FOR_LABEL.get(why, "suggested") for row, why in rows}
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
        self._state, self._offered = self._state.with_labels(labels), offered

    def predict(self) -> np.ndarray:
        """(rows,) your label where you gave one, else the prediction.

        Until two labels differ there is no model, unless rules or names of classes give one, and
        the other rows get None, or NaN for numbers.
        """
        return self._state.predictions.copy()

    def predict_proba(self) -> np.ndarray:
        """Float32 probabilities (rows, classes). A labeled row has 1 for its label."""
        if self._state.numeric:
            raise InputError(
                "These labels are predicted as numbers, which have no probabilities; "
                "if they are classes, make the Session with task='classification'"
            )
        return self._state.probabilities.copy()

    def findings(self) -> list[Finding]:
        """What deserves a look, as the values of :mod:`headstart.findings`."""
        return review(self._state)

    def model(self) -> Model:
        """A fitted estimator of its own, for new rows, saving and export. It takes seconds."""
        return self._state.model()
