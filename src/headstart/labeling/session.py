"""The labeling loop: suggest rows, take their labels, and predict the others."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from headstart.encoding import category_text
from headstart.encoding.tags import check_tag, split
from headstart.errors import InputError, check_accuracy, check_count, check_margin
from headstart.estimators.suggestions import Suggestion
from headstart.estimators.targets import row_values, warn_of_order
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.findings import Finding
from headstart.labeling import display
from headstart.labeling.agreement import Agreement, agreement
from headstart.labeling.annotation import Annotation, Ask, why_for
from headstart.labeling.arguments import (
    read_class,
    read_class_name,
    read_new_labels,
    read_positions,
    read_reasons,
    read_tag_labels,
    warn_of_index,
    warn_of_tags,
)
from headstart.labeling.audit import Decision
from headstart.labeling.codebook import Codebook
from headstart.labeling.columns import take_column
from headstart.labeling.costs import ACCURACIES, costs
from headstart.labeling.discovery import Group, discover
from headstart.labeling.duplicates import originals
from headstart.labeling.explanation import Explanation, explain_rows
from headstart.labeling.goals import (
    RECALL,
    Accuracy,
    BetterModel,
    Cleaning,
    Goal,
    Margin,
    Recall,
    Step,
)
from headstart.labeling.guess_quality import GuessQuality, guess_quality
from headstart.labeling.job import Job, RankingsInMemory
from headstart.labeling.language_model.answers import CachedAnswers
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import Consultation
from headstart.labeling.record import FURTHER, Record, random_keys
from headstart.labeling.setup import Model, read_setup, task_for_guesses
from headstart.rules.syntax import RuleSet

# The accuracy that is aimed at where none is named.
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
        with text, their names predict until the labels know better. A dictionary also gives
        each a definition, which is read as its name is.
    rules : the text of an expert's rules, which predict until the labels know better.
    groups : (rows,) or a column's name. Rows of one group are held out together.
    task : ``"classification"``, ``"tags"`` or ``"regression"``. By default, labels are predicted as
        numbers if they have fractions, or if the first that you give are more than 20 distinct
        numbers. With tags a label is a list of names, and an empty one is a row without any.
    use : names or positions of columns to keep although they look like IDs, names or leaks.
    guesses, guess_confidence : (rows,) or a column's name. Someone else's guesses, which predict
        until the labels know better, and how sure each is.
    llm, llm_url, llm_limit : a language model to ask for such guesses, the address of its server,
        and the most rows to ask it about. The first call that needs a model asks it.
    earlier : ``(X, y)`` of a table that was labeled before, or a list of several. Its columns are
        matched by name, and its rows teach the model. Every promise is about this table alone.
    second_look : whether a few labeled rows come back on the way to an accuracy, which measures
        your slips.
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
        guesses: Any = None,
        guess_confidence: Any = None,
        llm: str | None = None,
        llm_url: str | None = None,
        llm_limit: int | None = None,
        earlier: Any = None,
        second_look: bool = True,
        **options: Any,
    ) -> None:
        if model := LanguageModel.of(llm, llm_url, llm_limit):
            task = task_for_guesses("llm", task, options)
            if guesses is not None:
                raise InputError("guesses and llm are two sources of guesses; give one of them")
        known = {"classes": classes, "guesses": guesses, "guess_confidence": guess_confidence}
        known["earlier"] = earlier
        setup, labels = read_setup(
            X, y, **known, rules=rules, groups=groups, task=task, use=use, options=options
        )
        keys = random_keys(setup.table.seed, len(setup.frame))
        record = Record.drawn(keys, Codebook(tags=task == "tags"))
        self._job = Job(setup, record, np.arange(len(keys)), originals=originals(setup.frame))
        # What has been shown, which is no part of the job until it gets an answer.
        self._asked: dict[int, Ask] = {}
        # Why rows were labeled whose label was taken back, until the user moves on to new rows.
        self._undone: dict[int, Ask] = {}
        self._guesses_shown, self._is_task_unsaid = False, task is None
        self._second_look = second_look
        self._add(labels, {})
        self._consultation = Consultation(model, CachedAnswers(model)) if model else None
        if self._consultation and (text := self._consultation.announcement(self._job)):
            print(text, file=sys.stderr)

    def __repr__(self) -> str:
        return display.as_text(self._job)

    def _repr_html_(self) -> str:
        return display.as_html(self._job)

    @property
    def task(self) -> str:
        """``"classification"``, ``"tags"`` or ``"regression"``."""
        return (
            "regression"
            if self._job.unscreened.numeric
            else self._job.setup.task or "classification"
        )

    @property
    def classes(self) -> np.ndarray:
        """The sorted classes, which are the columns of :meth:`predict_proba`. Empty for numbers."""
        return self._job.unscreened.classes.copy()

    @property
    def labels(self) -> pd.DataFrame:
        """By position: each ``label``, its ``reason``, and whether the estimate may rest on it."""
        state = self._job.state
        columns = {"label": self._shown(state.values), "reason": state.reasons}
        index = pd.Index(state.positions, name="row", copy=True)
        return pd.DataFrame(columns | {"representative": state.representative}, index)

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that the model does not see, each with the reason."""
        return dict(self._job.state.setup.left_out)

    @property
    def evaluation(self) -> Evaluation | RegressionEvaluation | None:
        """What to expect on the unlabeled rows, or None where the labels allow no estimate."""
        return self._consulted().state.evaluation

    @property
    def guesses(self) -> np.ndarray:
        """(rows,) the class of each row's guess, given or asked for, and None without one."""
        return self._shown(self._consulted().guesses())

    def guess_quality(self) -> GuessQuality | None:
        """The guesses' ``accuracy`` with its ``interval``, their ``confusion`` and ``shares``.

        None until you have labeled a row that has a guess.
        """
        if self._job.setup.guesses is None and self._consultation is None:
            raise InputError("There are no guesses; make the Session with guesses or llm")
        return guess_quality(self._consulted())

    def discover(self, n: int | None = None) -> list[Group]:
        """Groups of like rows among the unlabeled ones, the largest first: ``n``, or as many as
        the rows suggest. Each has a ``name``, its telling ``words``, its ``rows`` and ``examples``.
        """
        check_count("n", n, optional=True)
        return discover(self._job, n, self._consultation.model if self._consultation else None)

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
            step = self._noted(BetterModel().step(self._consulted(), n))
        else:
            step = self._noted(Recall(self._class("find", find)).likeliest(self._consulted(), n))
        return list(map(Suggestion._make, zip(step.rows.tolist(), step.reasons, strict=True)))

    def label(self, rows: Any, values: Any, *, reason: Any = None, by: str | None = None) -> None:
        """Give rows their labels. None takes a label back, and a new value is a new class.

        Parameters
        ----------
        rows : one position, several, or a mask over the table.
        values : one for each of those rows, or one for them all.
        reason : why each row, or all, were labeled, if the session cannot know. Pass
            ``"reviewed"`` for rows that you picked after seeing their predictions, which would
            bias the estimate, and ``"random"`` for rows that you drew by lot. By default a row has
            the reason for which it was last suggested. Any other is ``"chosen"``, or
            ``"reviewed"`` once you have asked for predictions.
        by : who gives them. Several people's answers on one row are all kept, and joined. A label
            without a name then decides the row.
        """
        if by is not None:
            if not isinstance(by, str) or not by.strip():
                raise InputError(f"by must be a person's name; got {by!r}")
            self._require_classes("cannot be joined from several people's answers")
        setup = self._job.setup
        positions = read_positions(rows, len(setup.frame))
        missing, given = setup.options.get("missing_label"), values
        if self.task == "tags":
            is_one = not is_list_like(rows) or not is_list_like(values) or not len(values)
            given = read_tag_labels([values] if is_one else values, self.classes.tolist(), missing)
            given = given[0] if is_one else given
        changes = read_new_labels(positions, given, missing)
        if self._is_task_unsaid and {*changes.values()} - {*self.classes.tolist(), None}:
            warn_of_tags([*changes.values(), *self.classes.tolist()])
        reasons = read_reasons(positions, reason)
        warn_of_index(setup.frame.index, positions, rows, values)
        self._add(changes, reasons, by or "")

    def rename(self, old: Any, new: Any) -> None:
        """Give a class another name. Where a class has that name already, the two are merged.

        Labels, rules and the promise follow, and the old name still leads to the class.
        """
        old, new = self._class("old", old), read_class_name("new", new)
        if self.task == "tags":
            check_tag(new := category_text(new))
        self._job = self._job.renamed(_typed(self._job, old), _typed(self._job, new))

    def predict(self) -> np.ndarray:
        """(rows,) your label where you gave one, else the prediction.

        Until two labels differ there is no model, unless rules or names of classes give one, and
        the other rows get None, or NaN for numbers. Once the audit has a label, the predictions
        are those that it checks.
        """
        self._guesses_shown |= self._consulted().unscreened.task is not None
        return self._shown(self._job.answers(self._job.held)[0])

    def predict_proba(self) -> np.ndarray:
        """Float32 probabilities (rows, classes). A labeled row has 1 for its label."""
        self._require_classes("have no probabilities")
        self._guesses_shown |= self._consulted().unscreened.task is not None
        return self._job.probabilities().copy()

    def explain(self, row: int) -> Explanation:
        """Why a row gets its prediction: the second choice, the nearest labeled rows, and the
        columns and words that decided. Print it, or take its one-line ``reason()``.
        """
        if is_list_like(row):
            raise InputError(f"explain takes the position of one row; got a {type(row).__name__}")
        job, [position] = self._consulted(), read_positions(row, len(self._job.record))
        if not job.is_checked or position in job.record.labels:
            [found] = explain_rows(job.state, [position])
        else:
            [found] = explain_rows(job.round_state(job.audit.ranking.first_round), [position])
            found = found.renamed(job.class_of)
        if self.task != "tags":
            return found
        return replace(found.renamed(lambda x: x and split(x)), second_choice=found.second_choice)

    def counts(
        self, *, unlabeled: bool = False, parents: bool = False, by: Any = None
    ) -> pd.DataFrame:
        """By class, its likely ``count`` of rows and a 90% interval from ``low`` to ``high``.

        The predictions' sums are corrected by the randomly drawn labels. With ``unlabeled``, the
        rows that have a label are not counted. With ``parents``, classes such as "Staff > Attitude"
        are summed under "Staff". ``by`` is a column's name, or a value for each row, and gives
        the counts for each of its values. Dates count by month.
        """
        self._require_classes("cannot be counted by class")
        job = self._consulted()
        if by is None:
            return job.counts(unlabeled=unlabeled, parents=parents)
        if isinstance(by, str):
            by = take_column(job.setup.frame, "by", by)
        warn_of_order(job.setup.frame, by=by)
        values = row_values("by", by, np.ones(len(job.record), dtype=bool))
        groups = pd.Series(values, name=getattr(by, "name", None) or "group").infer_objects()
        return job.counts_by(groups, unlabeled=unlabeled, parents=parents)

    def costs(self, accuracy: float | Sequence[float] = ACCURACIES) -> pd.DataFrame:
        """For each accuracy, about how many more labels it would take to promise it.

        ``audit`` and ``review`` add up to the ``total`` with the model as it is. Where it is likely
        to be cheaper to ``teach`` so many rows first, ``total_with_teaching`` is lower.
        ``expected`` is for :meth:`next_step`, which teaches a young model in any case.
        """
        accuracies = np.ravel(np.array(accuracy, dtype=object)).tolist()
        self._check_promise(*accuracies)
        self._require_model()
        return costs(self._job, list(map(float, accuracies)))

    def audit(
        self, n: int = 200, *, accuracy: float = ACCURACY, restart: bool | None = None
    ) -> np.ndarray:
        """The next ``n`` unlabeled rows of the audit, a random sample that checks the predictions.

        Label all these rows, and then call :meth:`accept`. The first rows that you label settle
        the ``accuracy`` for which the audit is sharpest. With ``restart``, an audit that has no
        label yet checks a model that has also learned the lessons of the round that is under way.
        """
        check_count("n", n)
        self._check_promise(accuracy)
        self._require_model()
        job, record = self._job, self._job.record
        number = record.round + 1 if restart and not record.terms else record.round
        audit = replace(job.audit, ranking=job.ranking(number))
        rows = audit.rows_within(len(record))
        waiting = len(audit.sample) + np.flatnonzero(audit.unread[rows[len(audit.sample) :]])[:n]
        if not len(waiting):
            return waiting
        size = int(waiting[-1]) + 1
        ask = Ask("random", "audit", number, (), float(accuracy), size, audit.reach_of(size))
        self._asked |= dict.fromkeys(rows[waiting].tolist(), ask)
        return rows[waiting]

    def accept(self, accuracy: float = ACCURACY) -> Decision:
        """Split the unlabeled rows into those ``accepted`` unseen and those to ``review``.

        Once you have labeled the latter, :meth:`predict` is at least this accurate over the whole
        table, with 90% confidence. Call it again after you change a label of the audit.
        """
        self._check_promise(accuracy)
        record = self._job.record
        if record.terms is None:
            raise InputError(
                "None of the audit's rows has a label, so nothing can be promised: "
                "label the rows that audit() draws first"
            )
        last = record.furthest_draw
        decision = replace(self._job.audit, reach=last.reach).decide(float(accuracy))
        self._asked |= dict.fromkeys(decision.review.tolist(), Ask("review", "aside", record.round))
        self._asked |= dict.fromkeys(decision.skipped.tolist(), last)
        return decision

    def next_step(
        self,
        accuracy: float | None = None,
        *,
        find: Any = None,
        recall: float | None = None,
        margin: float | None = None,
        clean: bool = False,
        n: int | None = None,
    ) -> Step:
        """What to label next on the way to a goal. Label the step's ``rows`` and ask again, until
        its ``action`` is ``"stop"``.

        Parameters
        ----------
        accuracy : the share of all rows that is to be right. Without another goal it is 0.95.
        find, recall : a class, and the share of its rows that you are to have read: 0.95.
        margin : how near every class's share is to be known, such as 0.03 for 3 points.
        clean : check the disputed and the doubted labels.
        n : the size of a step, where the goal leaves that open.
        """
        check_count("n", n, optional=True)
        if recall is not None and find is None:
            raise InputError("recall needs the class to find: pass it as find")
        given = {"margin": margin, "clean": clean or None, "find": find}
        given["accuracy"] = None if find is not None and recall is None else accuracy
        if len(goals := [name for name, value in given.items() if value is not None]) > 1:
            raise InputError(f"{goals[0]} and {goals[1]} are two goals; give one of them")
        goal: Goal
        if find is not None:
            check_accuracy("recall", recall := RECALL if recall is None else recall)
            goal = Recall(self._class("find", find), float(recall))
        elif margin is not None:
            check_margin("margin", margin)
            self._require_classes("have no classes whose shares could be told")
            goal = Margin(float(margin))
        elif clean:
            self._require_one_class()
            goal = Cleaning()
        else:
            self._check_promise(accuracy := ACCURACY if accuracy is None else accuracy)
            goal = Accuracy(float(accuracy), self._second_look)
        step = goal.step(self._consulted(), n)
        if margin is not None and step.action == "stop":
            self._job = self._job.up_to_date  # whose counts are those that were judged
        return self._noted(step, auditing=isinstance(goal, Accuracy))

    def findings(self) -> list[Finding]:
        """What deserves a look, as the values of :mod:`headstart.findings`."""
        return self._consulted().findings()

    def doubts(self) -> pd.DataFrame:
        """By position, the worst first: each ``label``, the ``suggested`` other class, and the
        ``doubt``, which is its chance of being wrong. Their sum is the number of wrong labels.

        Label a row again to confirm or to mend it, and it is no longer listed.
        """
        self._require_one_class()
        if (found := self._consulted().doubts) is None:
            return pd.DataFrame(columns=["label", "suggested", "doubt"]).rename_axis("row")
        return found.table.copy()

    def agreement(self) -> Agreement | None:
        """Krippendorff's ``alpha`` with its ``interval``, the ``disputed`` rows and the ``people``.

        None until two people have labeled the same row.
        """
        return agreement(self._job.record)

    def model(self) -> Model:
        """A fitted estimator of its own, for new rows, saving and export. It takes seconds."""
        return self._consulted().state.model()

    def _consulted(self) -> Job:
        """The job, once the language model has been asked all that it can be."""
        if (consultation := self._consultation) and consultation.is_due():
            said, job = consultation.trouble, consultation.finish(self._job)
            if job.setup is not self._job.setup and not job.record.terms:
                job = replace(job, rankings=RankingsInMemory())
            self._job = job
            if consultation.trouble not in ("", said):
                warnings.warn(consultation.trouble, stacklevel=3)
        return self._job

    def _noted(self, step: Step, *, auditing: bool = False) -> Step:
        """A row that was drawn for the audit stays one of it, whatever else asks for it."""
        read = self._job.record.read
        drawn = {x: ask for x, ask in self._asked.items() if ask.role == "audit" and x not in read}
        self._asked |= step.by_row | ({} if auditing else drawn)
        return step

    def _add(self, labels: dict[int, Any], reasons: dict[int, Any], by: str = "") -> None:
        job, record, annotations = self._job, self._job.record, []
        if job.setup.guessed and not record.codebook.is_edited:
            book = record.codebook.including(x for x in labels.values() if x is not None)
            known = {*record.counts, *book.classes}
            job = job.with_setup(job.setup.spelled_like(sorted(known, key=str)))
        if not record.labels:
            given = [value for value in labels.values() if value is not None]
            job = replace(job, setup=job.setup.begun_with(given))
        is_new = any(row not in record.read and row not in self._undone for row in labels)
        undone = {} if is_new else self._undone
        for row, value in labels.items():
            ask = self._asked.get(row, Ask("review" if self._guesses_shown else "chosen"))
            label = None if value is None else record.codebook.id_of(_typed(job, value))
            if label is None or (by and ask.role == "decision"):
                ask = Ask()
            elif not (by or reasons.get(row)) and ask.role != "again" and row in record.read:
                is_kept = record.codebook.loss(label, record.read[row].label) == 0
                ask = Ask(role="decision") if is_kept else ask
            annotation = record.placed(Annotation(row, label, ask, by=by))
            ask = undone.get(row, annotation.ask)
            if (reason := reasons.get(row)) and reason != ask.reason:
                ask = ask._replace(why=why_for(reason))
            annotations.append(annotation._replace(ask=ask))
        self._job = job.adding(annotations)
        self._asked = {
            row: ask
            for row, ask in self._asked.items()
            if ask.role not in FURTHER or row not in labels
        }
        asks = undone | {row: record.read[row].ask for row in labels if row in record.read}
        self._undone = {row: ask for row, ask in asks.items() if row not in self._job.record.read}

    def _shown(self, labels: np.ndarray) -> np.ndarray:
        """Tags as a list for each row."""
        if self.task != "tags":
            return labels
        return pd.Series([x and split(x) for x in labels], dtype=object).to_numpy(copy=True)

    def _class(self, argument: str, name: Any) -> Any:
        self._require_classes("have no classes")
        return read_class(argument, name, self.classes)

    def _check_promise(self, *accuracies: float) -> None:
        for accuracy in accuracies:
            check_accuracy("accuracy", accuracy)
        self._require_classes("have no accuracy to promise")

    def _require_one_class(self) -> None:
        self._require_classes("are not doubted")
        if self.task == "tags":
            raise InputError(
                "Labels are doubted only where a row has one class, and these are tags"
            )

    def _require_model(self) -> None:
        if self._consulted().unscreened.task is None:
            raise InputError(
                "There is no model to check before two labels differ; suggest() gives rows to label"
            )

    def _require_classes(self, lack: str) -> None:
        if self._job.unscreened.numeric:
            raise InputError(
                f"These labels are predicted as numbers, which {lack}; "
                "if they are classes, make the Session with task='classification'"
            )


def _typed(job: Job, name: Any) -> Any:
    """A numbered class is shown as text once another has been renamed to a word."""
    book = job.record.codebook
    if not book.is_edited:
        return name
    if any(isinstance(x, str) for x in job.unscreened.classes.tolist()):
        name = category_text(name)
    return {category_text(x): x for x in book.ids_by_name}.get(category_text(name), name)
