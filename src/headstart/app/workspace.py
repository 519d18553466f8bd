"""All that one `headstart open` holds: her file, its store, and the job in hand."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from filelock import FileLock, Timeout

from headstart.app.export import Export
from headstart.app.first_settings import learning_from, likely_target, usual_settings, with_flags
from headstart.app.open_file import OpenFile, read_document, signature
from headstart.app.open_job import OpenJob
from headstart.app.settings import Settings
from headstart.app.team import Team
from headstart.errors import InputError
from headstart.files import Document, check_writable
from headstart.workflows.earlier_files import stored_names
from headstart.workflows.goals import check_wishes, goal_settings
from headstart.workflows.opening import resolve_target
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Wishes
from headstart.workflows.reading.column_names import find_columns, same_name
from headstart.workflows.reading.knowledge import language_model
from headstart.workflows.sessions import check_fitting
from headstart.workflows.store.database import Store
from headstart.workflows.store.location import open_store, store_path
from headstart.workflows.store.row_ids import RowIds


class Workspace:
    """Whoever reads or changes it holds `lock`.

    `columns`, `knowledge` and `wishes` are the flags. An empty target is left to the page.
    """

    def __init__(
        self,
        source: File,
        columns: Columns,
        fitting: Fitting,
        knowledge: Knowledge,
        wishes: Wishes | None = None,
    ) -> None:
        check_fitting(fitting)
        self._wishes = wishes or Wishes()
        check_wishes(self._wishes)
        self.source, self.fitting, self._flags = source, fitting, (columns, knowledge)
        self.llm = language_model(knowledge, columns)
        """The one that the user has named. A job asks it only once the user knows what is sent."""
        self.lock = RLock()
        self.file: OpenFile
        self.job: OpenJob | None = None
        self.export: Export | None = None
        self.trouble: str | None = None
        """Why the job that she last had cannot go on with the file as it is now."""
        self._signature, document = self._read(source)
        with ExitStack() as stack:
            self.store = stack.enter_context(_own_store(document))
            self.team = Team(self.store)
            target = (
                resolve_target(columns.target, document, self.store) if columns.target else None
            )
            self._take(document, target)
            if target is not None:
                self.start(self.settings_for(target))
            elif last := self.store.get("", "target"):
                self._resume(last)
            if self.job is None:
                self.settings_for("")  # checks her flags
            self._closing = stack.pop_all()

    def close(self) -> None:
        with self.lock, self._closing:
            if self.job:
                self.job.learner.stop()
            if self.export:
                self.export.stop()

    @property
    def is_outdated(self) -> bool:
        """Whether her file has been saved since it was read."""
        return signature(self.file.document.path) != self._signature

    @property
    def target(self) -> str | None:
        return self.job.target if self.job else likely_target(self.file, self.store)

    def required_job(self, key: str | None = None) -> OpenJob:
        """With the `key` of the job that a tab knows, one for another target is refused."""
        if self.job is None:
            raise InputError("Choose the column to label in Start first.")
        if key is not None and key != self.job.key:
            raise InputError("Nothing was saved, since the settings have just changed. Try again.")
        self.job.catch_up()
        return self.job

    def settings_for(self, target: str) -> Settings:
        """Her flags count until a job has begun, and after that what she chooses on the page."""
        settings = usual_settings(self.file, self.store, target)
        if self.job:
            return settings
        if paths := self._flags[1].learn_from:
            names = stored_names(paths, self.store)
            settings = learning_from(names, settings, self.file, self.store, self.fitting)
        return with_flags(settings, self.file, *self._flags)

    def start(self, settings: Settings) -> None:
        """Settings that do not suit her file raise, and leave the job in hand as it is."""
        job = OpenJob(self.store, self.file, settings, self.fitting, self.lock)
        if goals := goal_settings(job.table, job.journal, self._wishes):
            job.settings = job.settings.changed(**goals)
            self.store.put(job.target, settings=job.settings.model_dump())
        self._wishes = Wishes()
        self.store.put("", target=job.target)
        if last := self.job:
            last.learner.stop()
            is_alike = last.target == job.target and {*job.sent_columns} <= {*last.sent_columns}
            job.llm = last.llm if is_alike and not (settings.guesses or settings.numeric) else None
        self.job, self.file, self.trouble = job, self.file.with_ids(job.file.ids), None
        job.start()

    def read_again(self, *, keep_changed: bool = False) -> None:
        """With `keep_changed`, rows whose cells have changed get their labels back."""
        signed, document = self._read(self.file.pinned(self.source))
        self._take(document, None, keep_changed)
        self._signature = signed
        if job := self.job:
            job.learner.stop()
            self._resume(job.target)

    def save(self, fitting: Fitting, *, tag_columns: bool = False) -> None:
        job = self.required_job()

        def done(saved: dict[str, Any]) -> None:
            with self.lock, suppress(InputError):
                self.store.put(job.target, saved=saved)
                # The run has stored its accuracy, and the user may have chosen another since.
                if self.job and self.job.target == job.target:
                    self.store.put(job.target, settings=self.job.settings.model_dump())

        if not (self.export and self.export.activity):
            self.export = Export(self.source, job, fitting, tag_columns, done)
            job.learner.reassess()  # so that Progress lists the slips that the saved file does

    def _read(self, source: File) -> tuple[tuple[int, int] | None, Document]:
        in_home = Path(os.path.expanduser(source.path))  # noqa: PTH111
        before = signature(source.path) or signature(in_home)
        return before, read_document(source, self._flags[0].ignore)

    def _take(self, document: Document, target: str | None, keep_changed: bool = False) -> None:
        ignored = find_columns("--ignore", self._flags[0].ignore, document.columns)
        guessing = [same_name(x, document.columns) or x for x in self._flags[0].guessing]
        guessing += find_columns("--raters", self._flags[0].raters, document.columns)
        guessing += self.store.guess_columns()
        targets = [target] if target else []
        ids = RowIds.of(
            document, self.store, targets, ignored + guessing, keep_changed=keep_changed
        )
        self.file = OpenFile(document, ids, guessing)

    def _resume(self, target: str) -> None:
        try:
            self.start(self.settings_for(resolve_target(target, self.file.document, self.store)))
        except InputError as error:
            self.job, self.trouble = None, str(error)


@contextmanager
def _own_store(document: Document) -> Iterator[Store]:
    """No other server may have it meanwhile. If she chooses no target, it is not left behind."""
    path = store_path(document)
    check_writable(path, option="The store of your labels,")
    lock = FileLock(
        path.with_name(f".{path.name}.lock"), mode=document.path.stat().st_mode & 0o666 | 0o600
    )
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{document.path.name} is open already, or a copy of it. Use the address that the "
            "other 'headstart open' printed, or stop it."
        ) from None
    try:
        with open_store(path, document) as store:
            yield store
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()
