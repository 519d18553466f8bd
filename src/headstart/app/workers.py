"""Long work in a process of its own, so that it holds up no request and can be stopped at once.

A new process imports this module first, so it must not load torch or pandas.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, NamedTuple

from headstart.errors import InputError
from headstart.importing import loading_libraries

# The server and the browser go first whenever they want the processor.
NICENESS = 15
WINDOWS_PRIORITY = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
# Seconds between two reports of progress, and that a worker has to clean up when it is stopped.
REPORT_SECONDS, GRACE_SECONDS = 0.2, 3
_CLOSED = (EOFError, OSError, pickle.UnpicklingError)


class Activity(NamedTuple):
    """What a worker is doing. With a `total` of 0, there is no telling how far it is."""

    title: str
    done: int = 0
    total: int = 0


class Warned(NamedTuple):
    """A Python warning, which the user would not look for in the terminal."""

    text: str


class Ended(NamedTuple):
    """A worker's last message."""

    error: str | None

    @classmethod
    def by_bug(cls, error: Exception) -> "Ended":
        traceback.print_exception(error)
        return cls(f"This is a bug in headstart, and the terminal has the details: {error!r}.")


class Channel:
    """A worker's end of its pipes. It ends with the server, even one that was killed."""

    def __init__(self) -> None:
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever a library prints must not get between the messages
        self._incoming, self._inbox = os.fdopen(os.dup(0), "rb"), SimpleQueue[bytes]()
        # On Windows, numpy cannot load while a thread waits for standard input.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        self._reported = 0.0
        Thread(target=self._listen, daemon=True).start()

    @property
    def has_messages(self) -> bool:
        return not self._inbox.empty()

    def receive(self) -> Any:
        return pickle.loads(self._inbox.get())

    def send(self, message: Any) -> None:
        with suppress(OSError):  # the server has gone, which `_listen` is about to find
            pickle.dump(message, self._outgoing)
            self._outgoing.flush()

    def report(self, title: str, done: int, total: int) -> None:
        if done + 1 >= total:
            self.send(Activity("Working"))
        elif time.monotonic() > self._reported + REPORT_SECONDS:
            self._reported = time.monotonic()
            self.send(Activity(title, done, total))

    def _listen(self) -> None:
        with suppress(*_CLOSED):
            while True:
                self._inbox.put(pickle.load(self._incoming))
        # Unlike a signal from outside, this lets a half-written file be removed on Windows too.
        signal.raise_signal(signal.SIGTERM)


class Worker:
    """Runs ``work(channel, *arguments)``. `receive` gets what it sends, on a thread of its own."""

    def __init__(
        self,
        receive: Callable[[Any], None],
        work: Callable[..., None],
        *arguments: Any,
        all_cores: bool = False,
    ) -> None:
        # Threads that wait for each other are slow whenever one of them has to give way.
        half = str(max((os.cpu_count() or 1) // 2, 1))
        threads = {} if all_cores else {"OMP_NUM_THREADS": half}
        command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=threads | dict(os.environ),
            creationflags=WINDOWS_PRIORITY,
        )
        self._receive, self._outbox, self._stopped = receive, SimpleQueue[Any](), False
        self.send((work, arguments))
        Thread(target=self._deliver, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def send(self, message: Any) -> None:
        """Returns at once, however busy the worker is."""
        self._outbox.put(message)

    def stop(self) -> None:
        """Returns at once. Python does not exit before the worker has ended."""
        self._stopped = True
        Thread(target=self._end, daemon=False).start()

    def _end(self) -> None:
        self._outbox.put(None)  # the worker ends itself when its pipe closes
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self._process.kill()
        self._process.wait()

    def _deliver(self, pipe: IO[bytes]) -> None:
        """Each message is wrapped once more, so that the worker can take it without imports."""
        with suppress(OSError), pipe:
            for message in iter(self._outbox.get, None):
                pickle.dump(pickle.dumps(message), pipe)
                pipe.flush()

    def _listen(self, pipe: IO[bytes]) -> None:
        message = None
        with pipe:
            while not isinstance(message, Ended):
                try:
                    message = pickle.load(pipe)
                except _CLOSED:
                    message = Ended("Its process has ended, perhaps for lack of memory.")
                if not self._stopped:
                    self._receive(message)
        self._end()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    channel = Channel()

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, UserWarning):
            channel.send(Warned(str(message)))

    warnings.showwarning = show
    warnings.filterwarnings("ignore", ".* missing_label=")  # the file's notices name the flag
    try:
        with loading_libraries():
            work, arguments = channel.receive()
            from headstart.networks.runtime import progress_listener

        progress_listener.set(channel.report)
        work(channel, *arguments)
    except (InputError, OSError) as error:
        channel.send(Ended(str(error)))
    except MemoryError:
        channel.send(Ended("There is not enough memory for this table."))
    except Exception as error:
        channel.send(Ended.by_bug(error))
    else:
        channel.send(Ended(None))
