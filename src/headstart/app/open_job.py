"""The job that the page has open: its record in the store, and the learner that follows it."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from headstart.app.class_keys import assign_keys, by_number
from headstart.app.column_kinds import names_pictures
from headstart.app.learning.messages import Advice, OtherGoal, Predictions, Ranked, Update
from headstart.app.learning.proxy import LearnerProxy
from headstart.app.open_file import OpenFile
from headstart.app.rules import usable_rules
from headstart.app.settings import Settings, check_guessing
from headstart.app.standing import Standing
from headstart.app.typed_labels import read_name
from headstart.encoding.tags import parent_of
from headstart.errors import InputError
from headstart.files import Notice
from headstart.files.cells import show
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.goals import RECALL, Accuracy, Cleaning, Margin, Recall
from headstart.labeling.language_model.answers import still_valid
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import announcement
from headstart.labeling.readings import Readings
from headstart.labeling.record import Record
from headstart.rules.parsing import parse
from headstart.workflows.earlier_files import read_earlier_files, teaching_rows
from headstart.workflows.opening import JobPlan, knowledge_options, open_journal
from headstart.workflows.options import Fitting
from headstart.workflows.reading.knowledge import keeping_ruled_columns
from headstart.workflows.sessions import table_options
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.database import Store


class Asked(NamedTuple):
    """`why` is one of a step's reasons, or "audit", "ahead" or "skipped"."""

    position: int
    why: str


class OpenJob:
    """Settings that do not suit the file raise, and change nothing. Its callers hold `lock`.

    Attributes
    ----------
    key : differs from job to job, which tells a tab that another has changed the settings.
    columns : the settings as the options of `label`.
    shown, pictures : the columns that are read, and those of them that are shown as pictures.
    range : of the numbers that the file has as labels, which shows their unit.
    changes : what the file's changes mean for the work, and `dismissed` those that were seen.
    announced : by person, the row that was last shown, and the one after it. `shown_at` is when.
    llm : the language model to ask, and `announced_requests` what the user was told of that.
    asks : by person and row, why it was shown, where that is not for an accuracy.
    put_off : the rows that have been skipped more than once, or in a check, in turn.
    """

    def __init__(
        self, store: Store, file: OpenFile, settings: Settings, fitting: Fitting, lock: RLock
    ) -> None:
        self.key, self._store, self._lock = secrets.token_hex(4), store, lock
        if settings.numeric and (settings.rules.strip() or settings.classes):
            raise InputError("Rules and names are for classes, and these labels are numbers.")
        check_guessing(settings, fitting, asking=False)
        rules, self.rules_trouble = usable_rules(settings.rules, file, settings.target)
        self.columns = columns = settings.columns(file.numbers)
        columns = keeping_ruled_columns(columns, rules, file.document) if rules else columns
        self.earlier = read_earlier_files(
            settings.learn_from, store, settings.target, settings.task
        )
        with store.transaction():
            self.opened = open_journal(
                file.document,
                store,
                file.ids,
                columns,
                fitting.seed,
                whole=True,
                names=[*settings.classes, *(x for own in self.earlier for x in own.classes)],
            )
            self.table, self.journal = table, journal = self.opened.table, self.opened.journal
            names = [read_name(name, table) for name in settings.classes]
            definitions = self._definitions_by_id(settings.definitions)
            taught, lacks = teaching_rows(self.earlier, table, journal)
            knowledge = knowledge_options(table, journal, names, definitions, rules)
            options = table_options(table, fitting) | knowledge | {"earlier": taught}
            self._plan = JobPlan.of(table, journal.ids, options)
            # A merged class stays named, since the merge may be undone.
            merged = [x for x in names if self.record.codebook.standing(x) != x]
            classes = [*journal.declare(names), *merged]
            definitions = {x: text for x, text in definitions.items() if x in classes}
            self.settings = settings.changed(classes=classes, definitions=definitions)
            store.put(self.target, settings=self.settings.model_dump())
        # The page shows a given guess beside the model's own, and hides the two together.
        self.file = file = file.with_ids(journal.ids).without([*columns.guessing, *table.raters])
        self.rules, self._knowledge, self._fitting = knowledge["rules"], knowledge, fitting
        self.llm: LanguageModel | None = None
        self.announced_requests = ""
        self.notices = [*lacks, *table.notices, *self.opened.notices]
        self.notices += [Notice(self.rules_trouble, warn=True)] if self.rules_trouble else []
        given = table.labels.values
        self.range = [given.min(), given.max()] if settings.numeric and len(given) else None
        self.shown = [name for name in file.columns if name != table.target]
        unread = (x for x in self.shown if settings.kinds.get(x, "ignore") == "ignore")
        found = [name for name in unread if names_pictures(file, name)]
        self.pictures = {*table.kinds["images"], *found}
        self.announced: dict[str, list[Asked]] = {}
        self.shown_at: dict[str, float] = {}
        self.asks: dict[tuple[str, int], Ask] = {}
        self.put_off: dict[int, None] = {}
        self.changes = [*self.opened.losses, *filter(None, [self.rules_trouble, *map(str, lacks)])]
        self.dismissed = store.get(self.target, "dismissed")
        self.learner = LearnerProxy(lock, self._keep)
        self._keys: dict[str, str] = store.get(self.target, "keys") or {}
        self._learned = self.record
        self._standing: Standing | None = None

    def _definitions_by_id(self, definitions: dict[str, str]) -> dict[str, str]:
        """From those by id or by name. A merged class keeps its own, for an undo."""
        ids, known = self.journal.ids_of(definitions), self.record.codebook.classes
        return {x if x in known else ids[x]: text.strip() for x, text in definitions.items()}

    @property
    def target(self) -> str:
        return self.table.target

    @property
    def record(self) -> Record:
        return self.journal.record

    @property
    def classes(self) -> list[str]:
        """Their present names: numbers in their own order, and words in that in which they came.

        A parent's children stand together, after the classes that have no parent.
        """
        names = sorted(map(self.record.codebook.name_of, self.journal.classes), key=by_number)
        parents = {x: i for i, x in enumerate(dict.fromkeys([None, *map(parent_of, names)]))}
        return sorted(names, key=lambda name: parents[parent_of(name)])

    @property
    def keys(self) -> dict[str, str]:
        """By the names of the classes that have one."""
        name_of = self.record.codebook.name_of
        return {name_of(x): self._keys[x] for x in self.journal.classes if x in self._keys}

    @property
    def definitions(self) -> dict[str, str]:
        """By the names of the classes that have one."""
        known, name_of = self.settings.definitions, self.record.codebook.name_of
        return {name_of(x): known[x] for x in self.journal.classes if known.get(x)}

    @property
    def accuracy(self) -> float | None:
        """The chosen one, or else the one for which the audit was begun."""
        terms = self.record.terms
        return self.settings.accuracy or (terms.accuracy if terms else None)

    @property
    def wanted(self) -> str | None:
        """The name of the class to find."""
        return self.settings.find and self.record.codebook.name_of(self.settings.find)

    @property
    def search(self) -> Recall | None:
        """That of the Find view."""
        if self.settings.find is None or not self.journal.is_class(self.settings.find):
            return None
        return Recall(self.wanted, self.settings.recall or RECALL)

    @property
    def goal(self) -> OtherGoal | None:
        """The one that goes before an accuracy, or stands in for it."""
        return Cleaning() if self.settings.clean else self.labeling_goal

    @property
    def labeling_goal(self) -> Margin | Recall | None:
        """The same for an invited person, who checks no labels."""
        if self.settings.margin:
            return Margin(self.settings.margin)
        return self.search if self.settings.searching or not self.accuracy else None

    def advice(self, goal: OtherGoal | None) -> Advice | None:
        """The learner's latest for this goal. A stop counts only if it has seen every label."""
        plan = self.learner.plan
        found = plan.goals.get(goal) if plan and goal else None
        if plan and found and found.step.action == "stop" and plan.serial < self.learner.serial:
            return None
        return found

    @property
    def standing(self) -> Standing:
        known = self._standing
        goal = Accuracy(self.accuracy, self.settings.second_look) if self.accuracy else None
        if known is None or known.record is not self.record or known.goal != goal:
            known = self._standing = Standing.of(self.record, goal, self.journal.rankings)
        return known

    @property
    def unseen(self) -> np.ndarray:
        """Marks the rows that show no guess: the audit's, and a random one that is up next."""
        drawn = (x.position for own in self.announced.values() for x in own if x.why == "random")
        return self.standing.hidden | self.record.mask(drawn)

    def label_of(self, row: int) -> str | None:
        return None if (name := self.record.name_at(row)) is None else show(name)

    def guesses(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's guess as it would be saved, or None, and its confidence."""
        audit, found = self.standing.audit, self.learner.predictions
        if self.record.terms:
            if audit and audit.ranking.classes:
                return audit.ranking.answers(rows, self._name), audit.ranking.confidence[rows]
        elif found and found.values is not None:
            codes, distinct = pd.factorize(found.values.array[rows])
            names = distinct.tolist() if self.settings.numeric else map(self._name, distinct)
            return np.array([*names, None], dtype=object)[codes], found.confidence[rows]
        return np.full(len(rows), None), np.full(len(rows), np.nan)

    @property
    def has_given_guesses(self) -> bool:
        found = self.learner.predictions
        return bool(self.settings.guesses or self.llm or (found and found.given is not None))

    def given_guesses(self, rows: np.ndarray) -> np.ndarray:
        """The class of someone else's guess for each row, or None."""
        if (found := self.learner.predictions) is None or found.given is None:
            return np.full(len(rows), None)
        codes, distinct = pd.factorize(found.given.array[rows])
        return np.array([*map(self._name, distinct), None], dtype=object)[codes]

    @property
    def sent_columns(self) -> list[str]:
        return [name for name in self.table.X if name not in self.table.kinds["images"]]

    def announcement(self, llm: LanguageModel) -> str:
        """What asking it would send. Refuses one that does not suit the settings."""
        check_guessing(self.settings, self._fitting, asking=True)
        answers = StoredAnswers(self._store, self.target, self.file.ids.ids, llm.name)
        valid = still_valid(answers.known, self.record.codebook, self.classes)
        return announcement(llm, self.record, self.sent_columns, len(valid))

    def consult(self, llm: LanguageModel | None) -> None:
        if llm != self.llm:
            self.llm = llm
            self.start()

    def _name(self, class_id: str) -> str | None:
        """None for a class that has lost its last label since the model was fitted."""
        return self.record.codebook.name_of(class_id) if self.journal.is_class(class_id) else None

    def start(self) -> None:
        """Begin learning, or begin again after a failure."""
        self.learner.stop()
        self.learner = LearnerProxy(self._lock, self._keep)
        self._learned = replace(self.record, answers={}, bulk={}, readings=Readings())
        self.announced_requests = self.announcement(self.llm) if self.llm else ""
        if self.announced_requests:  # the audit waits for the answers
            self.journal.rankings.memory.by_key.clear()
            self._standing = None
        stored = self._store.path, self.target, self.file.ids.ids
        self.learner.start(self._plan, self._learned, self.llm, stored)
        self.learn()

    def learn(self) -> None:
        """Follow a change of the record or of a goal."""
        record, earlier, self._learned = self.record, self._learned, self.record
        key = record.key(record.round) if self.accuracy else None
        goals = tuple(filter(None, dict.fromkeys([self.search, self.labeling_goal, self.goal])))
        self.learner.update(
            Update(0, record.since(earlier), record.codebook, key, goals, self.labeling_goal)
        )
        names = {x: record.codebook.name_of(x) for x in self.journal.classes}
        if any(map(parent_of, names.values())):
            names = {record.codebook.id_of(name): name for name in self.classes}
        keys = assign_keys(names, self._keys)
        if keys != self._keys:
            self._store.put(self.target, keys=keys)
            self._keys = keys

    def catch_up(self) -> None:
        """With what a run of `label` has added to the store meanwhile."""
        if self._store.latest_action() != self.journal.revision:
            self.journal.load()
            self.learn()

    def annotate(self, annotations: Sequence[Annotation], tab: str) -> None:
        with self._store.transaction():
            self.catch_up()
            record, audit = self.record, self.standing.audit
            if audit and not record.terms and any(x.ask.role == "audit" for x in annotations):
                self.journal.rankings.pin(record, record.round, audit.ranking)
            excerpts = self.file.excerpts([x.row for x in annotations], self.target)
            self.journal.append(annotations, tab, excerpts)
        self.learn()

    def rename(self, old: str, new: str, tab: str) -> str:
        """Gives the name that the class has now, which after a merge is the other's."""
        class_id = self.journal.ids_of([old])[old]
        if not self.journal.is_class(class_id):
            raise InputError(f"There is no class {old!r} any more.")
        self.journal.rename(class_id, read_name(new, self.table), tab)
        self.learn()
        return self.record.codebook.name_of(class_id)

    def is_set_up_for_its_classes(self) -> bool:
        """Not once a merge is undone that its rules or named classes have had from the start."""
        rules = parse(self.settings.rules) if self.rules else None
        named = self.settings.classes, self.settings.definitions
        return knowledge_options(self.table, self.journal, *named, rules) == self._knowledge

    def aim(self, **goals: Any) -> None:
        """Change those of the settings that need no new model."""
        if self.settings.numeric:
            raise InputError("That takes classes, and these labels are numbers.")
        settings = self.settings.changed(**goals)
        self._store.put(self.target, settings=settings.model_dump())
        self.settings, self.announced = settings, {}
        self.learn()

    def dismiss(self) -> None:
        self._store.put(self.target, dismissed=self.changes)
        self.dismissed = self.changes

    def _keep(self, message: Ranked | Predictions) -> None:
        if isinstance(message, Ranked):
            self.journal.rankings.memory.put(*message)
            self._standing = None
        elif found := message.estimate:
            score = found["r2" if self.settings.numeric else "accuracy"]
            self._store.add_estimates(self.target, [(message.labels, score, *found["interval"])])
