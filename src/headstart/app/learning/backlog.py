"""Texts that the encoder has yet to read. The job begins without them, and is set up again as they
come, so that nobody waits.

The vectors travel through their cache. Until all are there the job is provisional, and none of its
rankings is kept or audited: a promise then rests on the same model however fast the machine is.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from headstart.app.learning.messages import Instalment
from headstart.app.workers import Activity, Channel
from headstart.encoding.columns import distinct_cells
from headstart.encoding.vectors.sentences import SentenceEncoder, postponing
from headstart.labeling.job import Job, Rankings, RankingsInMemory
from headstart.labeling.record import Record
from headstart.networks.runtime import progress_listener
from headstart.starts.auto.members.class_names import described

# The pieces of a column in the first instalment, which are enough for its principal axes. Each
# further one is so many times larger, since a job takes seconds to set up.
FIRST_PIECES, GROWTH = 300, 3
READING = "Reading the texts for better guesses"


class Backlog:
    def __init__(self, set_up: Callable[[Record, Rankings], Job], rankings: Rankings) -> None:
        self._set_up, self._rankings = set_up, rankings
        self._unread: dict[SentenceEncoder, dict[str, None]] = {}
        self._sent: set[str] = set()
        self._size, self._cached = FIRST_PIECES, 0
        self.is_open = True

    @property
    def is_untouched(self) -> bool:
        return self.is_open and not self._sent

    def first_job(self, record: Record) -> Job:
        """The final one, if the cache has every text."""
        postponing.set(self._add)
        job = self._set_up(record, RankingsInMemory())
        if not any(self._unread.values()):
            self.close()
            return replace(job, rankings=self._rankings)
        texts = sum(len(x.categories) for x in job.setup.table.encoder.columns if x.kind == "text")
        self._cached = max(texts - sum(map(len, self._unread.values())), 0)
        postponing.set(lambda encoder, cells: None)
        return job

    def job(self, record: Record) -> Job:
        """With all that has been read by now."""
        return self._set_up(record, RankingsInMemory() if self.is_open else self._rankings)

    def close(self) -> None:
        """From now on, a job waits for whatever is still unread."""
        self.is_open = False
        self._unread.clear()
        self._sent.clear()
        postponing.set(None)

    def next_instalment(self, job: Job, urgent: list[int]) -> Instalment | None:
        """The classes' names, and the texts of the `urgent` rows before the others. Every text's
        first piece comes before any second one.
        """
        state, firsts, others = job.unscreened, {}, {}
        names = described(state.classes.tolist(), state.setup.definitions)
        texts = _texts(job, urgent)
        for encoder, unread in self._unread.items():
            cells = dict.fromkeys([*(cell for cell in texts if cell in unread), *unread])
            cut = [encoder.pieces(cell) for cell in cells]
            firsts[encoder] = self._unsent(pieces[0] for pieces in cut)
            others[encoder] = self._unsent(chain(*(pieces[1:] for pieces in cut)))
        if not (left := sum(map(len, [*firsts.values(), *others.values()]))):
            return None
        due = firsts if any(firsts.values()) else others
        parts = {encoder: pieces[: self._size] for encoder, pieces in due.items()}
        done, self._size = self._cached + len(self._sent), self._size * GROWTH
        self._sent.update(*parts.values())
        for encoder, pieces in parts.items():
            pieces += chain(*map(encoder.pieces, names))
        return Instalment(list(parts.items()), state.setup.table.runtime, done, done + left)

    def _unsent(self, pieces: Iterable[str]) -> list[str]:
        return [piece for piece in dict.fromkeys(pieces) if piece not in self._sent]

    def _add(self, encoder: SentenceEncoder, cells: list[str]) -> None:
        """In random order, so that those read first stand for all."""
        order = np.random.default_rng(0).permutation(len(cells))
        self._unread.setdefault(encoder, {}).update(dict.fromkeys(cells[i] for i in order))


def _texts(job: Job, rows: list[int]) -> list[str]:
    cells = job.setup.frame.iloc[job.in_memory(rows)]
    pairs = zip(job.setup.table.encoder.columns, cells.items(), strict=True)
    texts = [column.read(values) for column, (_, values) in pairs if column.kind == "text"]
    return [text for values in texts for text in distinct_cells(values)[1]]


def read(channel: Channel) -> None:
    """Puts each instalment's vectors into the cache, and sends it back empty."""
    while True:
        instalment: Instalment = channel.receive()
        done = instalment.done
        for encoder, pieces in instalment.parts:
            progress_listener.set(_reporter(channel, done, len(pieces), instalment.total))
            encoder.read(pieces, instalment.runtime)
            done += len(pieces)
        channel.send(instalment._replace(parts=[]))


def _reporter(channel: Channel, done: int, count: int, total: int) -> Callable[..., None]:
    def report(title: str, step: int, steps: int) -> None:
        channel.send(Activity(READING, min(done + count * step // steps, total), total))

    return report
