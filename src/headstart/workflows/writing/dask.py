"""Predicting on a Dask cluster, whose workers see the same files as this machine."""

import logging
import pickle
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from headstart.errors import InputError
from headstart.files.writing.writer import Job, Run, Writer, run_here

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 10
POLL_SECONDS = 0.25
# Long enough for a cluster to start a worker, or to replace one that died.
NO_WORKER_SECONDS = 120


@contextmanager
def runner(scheduler: str | None) -> Iterator[Run]:
    """What predicts and writes the parts of a table: this process, or the scheduler's workers.

    Connects on entry, so that a wrong address is known before the fit.
    """
    if scheduler is None:
        yield run_here
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "headstart[dask]".') from None
    with _silenced("distributed"):
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {scheduler} cannot be reached: {error}") from None
        with client:
            yield partial(_run, client)


@contextmanager
def _silenced(package: str) -> Iterator[None]:
    """Dask logs tracebacks from its own thread, for failures that are also raised in this one."""
    names = [name for name in logging.root.manager.loggerDict if name.split(".")[0] == package]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    try:
        for logger in levels:
            logger.setLevel(logging.CRITICAL)
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _run(client: "Client", writer: Writer, jobs: Sequence[Job]) -> list[Counter]:
    """Each job replaces one whole file, so one that Dask runs twice leaves no row twice."""
    from cloudpickle import dumps
    from distributed import KilledWorker

    try:
        with _connected(client):
            with warnings.catch_warnings():
                # Dask advises scattering a large model, but scattered data is lost with its worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(bytes, dumps(writer), pure=False)
            futures = [client.submit(_do, job, shared, pure=False) for job in jobs]
            _wait(client, futures)
            return client.gather(futures)
    except KilledWorker:
        raise InputError(
            "--scheduler: one file made several workers die. See their logs."
        ) from None
    except (FileNotFoundError, ModuleNotFoundError) as error:
        raise InputError(
            f"--scheduler: a worker needs headstart, and the files at the same paths. {error}"
        ) from None


def _do(job: Job, writer: bytes) -> Counter:
    """Workers pass each other bytes, since a writer cannot be pickled while a job changes it."""
    return job(pickle.loads(writer))


@contextmanager
def _connected(client: "Client") -> Iterator[None]:
    """What Dask raises without its scheduler depends on the moment, and can be a bare Exception."""
    from distributed.comm import CommClosedError

    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise InputError(
            "--scheduler stopped before the work was done. Start it again, or leave the option out."
        ) from None


def _wait(client: "Client", futures: list) -> None:
    """Until all are done. Dask itself would wait forever on a cluster without workers."""
    last_worker = time.monotonic()
    while not all(future.done() for future in futures):
        if client.nthreads():
            last_worker = time.monotonic()
        elif time.monotonic() - last_worker > NO_WORKER_SECONDS:
            raise InputError(f"--scheduler has had no worker for {NO_WORKER_SECONDS} seconds.")
        time.sleep(POLL_SECONDS)
