"""Labeling one target of her file: her labels, the learner that follows them, and the audit."""

import secrets
from collections.abc import Mapping
from threading import RLock
from typing import NamedTuple

import numpy as np
import pandas as pd

from headstart.app.column_kinds import names_pictures
from headstart.app.label_log import Entry, LabelLog
from headstart.app.learning.messages import Plan, Predictions, Stage
from headstart.app.learning.proxy import LearnerProxy
from headstart.app.learning.rounds import going_on
from headstart.app.open_file import OpenFile
from headstart.app.rules import coverage, rule_classes, with_text_classes
from headstart.app.settings import Settings
from headstart.errors import InputError
from headstart.labeling.audit import Audit, TableLabels
from headstart.rules.parsing import parse
from headstart.workflows.audit_column import read_audit, with_classes
from headstart.workflows.options import Fitting
from headstart.workflows.reading.knowledge import keeping_ruled_columns
from headstart.workflows.reading.table import prepare_table
from headstart.workflows.sessions import table_options
from headstart.workflows.store.database import Store
from headstart.workflows.store.stored import audit_records, load_audit, other_targets


class Asked(NamedTuple):
    """`why` is one of a step's reasons, or "audit", or "skipped" where only such rows are left."""

    position: int
    why: str


class Job:
    """Making one checks the settings and changes nothing. Its callers hold `lock`.

    Attributes
    ----------
    key : differs from job to job, which tells a tab that another has changed the settings.
    columns : the settings as the options of `label`.
    shown, pictures : the columns that she reads, and those of them that are shown as pictures.
    range : of the numbers that her file has as labels, which shows her their unit.
    changes : what her file's changes mean for her work, and `dismissed` those that she has seen.
    announced : the row that was last shown, and the one after it.
    in_audit : marks the rows that the audit has drawn, whose guesses she must not see.
    """

    def __init__(
        self, store: Store, file: OpenFile, settings: Settings, fitting: Fitting, lock: RLock
    ) -> None:
        self.key, self.file, self._store, self._lock = secrets.token_hex(4), file, store, lock
        rules = parse(settings.rules) if settings.rules.strip() else None
        if settings.numeric and (rules or settings.classes):
            raise InputError("Rules and names are for classes, and these labels are numbers.")
        self.columns = columns = settings.columns(file.numbers)
        columns = keeping_ruled_columns(columns, rules, file.document) if rules else columns
        self.table = table = prepare_table(
            file.document, columns, fitting.seed, new=True, whole=True, exact=True
        )
        table.added.check_free(table.document)
        self.log = log = LabelLog(store, file, table, settings.classes, rule_classes(rules))
        self.settings = settings.changed(classes=log.named)
        self.rules = rules and with_text_classes(rules, log)
        self.coverage = coverage(self.rules, table, log) if self.rules else []
        self._options = table_options(table, fitting) | {"classes": log.named, "rules": self.rules}
        self.notices = [*table.notices, *other_targets(file.document, table.target)]
        given = table.labels.values
        self.range = [given.min(), given.max()] if settings.numeric and len(given) else None
        self.shown = [name for name in file.columns if name != table.target]
        unread = (x for x in self.shown if settings.kinds.get(x, "ignore") == "ignore")
        found = [name for name in unread if names_pictures(file, name)]
        self.pictures = {*table.kinds["images"], *found}
        self.audit: Audit | None = None
        self.announced: list[Asked] = []
        self.in_audit = np.zeros(len(file), dtype=bool)
        self._hold(None if settings.numeric else self._stored_audit())
        self.changes = [*log.stored.warnings(file.document), *self._audit_warnings()]
        self.dismissed = store.get(self.target, "dismissed")
        stage = store.get(self.target, "stage")
        self._stage = Stage(*stage) if stage else None
        self.learner = LearnerProxy(lock, self._keep)

    @property
    def target(self) -> str:
        return self.table.target

    @property
    def plan(self) -> Plan | None:
        """The latest, unless it was made for another accuracy."""
        plan = self.learner.plan
        made_for = plan.stage.accuracy if plan and plan.stage else None
        return plan if made_for == self.settings.accuracy else None

    def start(self) -> None:
        """Begin learning, or begin again after a failure."""
        self._store.put(self.target, settings=self.settings.model_dump())
        self.learner.stop()
        self.learner = LearnerProxy(self._lock, self._keep)
        self.learner.start(self.table.X, self._options, self._stage, self.audit)
        self.learn(self.log.entries)
        # An audit or a review goes on at once, long before the model is fitted again.
        if self.audit and self._stage and self._stage.accuracy == self.settings.accuracy:
            labels, serial = self.table_labels(), self.learner.serial
            self.learner.plan = going_on(self._stage, self.audit, labels, self.log.skipped, serial)

    def learn(self, changes: Mapping[int, Entry]) -> None:
        settings, kind = self.settings, float if self.settings.numeric else str
        labels = {
            row: (None if entry.label is None else kind(entry.label), entry.reason)
            for row, entry in changes.items()
        }
        self.learner.update(labels, frozenset(self.log.skipped), settings.accuracy, settings.find)

    def aim(self, **goals: object) -> None:
        """Change the `accuracy` or the class to `find`."""
        if self.settings.numeric:
            raise InputError("That takes classes, and these labels are numbers.")
        settings = self.settings.changed(**goals)
        if settings.accuracy is not None:
            self.table.added.check_free(self.table.document, [self.table.added.audit])
        self._store.put(self.target, settings=settings.model_dump())
        self.settings, self.announced = settings, []
        self.learn({})

    def dismiss(self) -> None:
        self._store.put(self.target, dismissed=self.changes)
        self.dismissed = self.changes

    def table_labels(self) -> TableLabels:
        labels = {row: x.label for row, x in self.log.entries.items() if x.label is not None}
        values = pd.Series(list(labels.values()), pd.Index(list(labels), np.int64), dtype=object)
        return TableLabels(values, pd.unique(values.to_numpy()), len(self.file))

    def _stored_audit(self) -> Audit | None:
        """The page's own, unless her file has one that `label` has taken further."""
        classes = np.array(self.log.classes, dtype=object)
        own = load_audit(self._store, self.target, self.file.ids)
        hers, notices = read_audit(self.table, classes)
        if own and not (hers and hers.is_further(own)):
            return with_classes(own, classes)
        self.notices += notices
        return hers

    def _audit_warnings(self) -> list[str]:
        if self.audit is None:
            lost = self._store.get(self.target, "audits")
            return ["Too few of the audit's rows are left, so it no longer counts."] * bool(lost)
        outside = np.setdiff1d(
            self.table_labels().others(self.audit.positions), [*self.log.entries]
        )
        text = (
            f"Rows that are new since the audit began: {len(outside):,}. It cannot vouch for them, "
            "so the promise takes more labels."
        )
        return [text] * bool(len(outside))

    def _hold(self, audit: Audit | None) -> None:
        self.audit = audit
        self.in_audit = np.isin(np.arange(len(self.file)), audit.drawn if audit else [])

    def _keep(self, message: Plan | Predictions) -> None:
        """An audit is on disk before any of its rows is shown, so it is never drawn again."""
        if isinstance(message, Predictions):
            if found := message.estimate:
                score = found["r2" if self.settings.numeric else "accuracy"]
                self._store.add_estimates(
                    self.target, [(message.labels, score, *found["interval"])]
                )
        elif message.audit is not None:
            records = audit_records(self._store, self.target, self.file.ids, message.audit)
            self._store.put(self.target, audits=records, stage=message.stage)
            self._stage = message.stage
            self._hold(message.audit)
        elif message.stage != self._stage:
            self._store.put(self.target, stage=message.stage)
            self._stage = message.stage
