"""Writing a file or folder so that it is either whole or absent, and as private as its source."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path

STAGE_PREFIX = ".headstart-"
# The permissions that a new file may have, and the group that it needs for them.
_allowed: ContextVar[tuple[int, int | None]] = ContextVar("allowed", default=(0o777, None))


@contextmanager
def private_as(original: Path) -> Iterator[None]:
    """Whoever cannot read this file or folder cannot read what is written inside the context."""
    parts = [part.stat() for part in (original, *original.rglob("*")) if part.exists()]
    mode, group = _allowed.get()
    if not all(part.st_mode & 0o004 for part in parts):
        group = parts[0].st_gid if group is None else group
        shared = all(part.st_mode & 0o040 and part.st_gid == group for part in parts)
        mode &= 0o770 if shared else 0o700
    token = _allowed.set((mode, group))
    try:
        yield
    finally:
        _allowed.reset(token)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` on success.

    After any failure or interrupt the temporary file is gone and `path` is as it was.
    """
    with staging(Path(path)) as temporary:
        temporary.touch(_allowed.get()[0] & 0o666)
        yield temporary
        publish(temporary, Path(path))


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Yield an unused path in a hidden folder beside `path`, and remove that folder afterward."""
    target = Path(os.path.realpath(path))
    folder = target.with_name(f"{STAGE_PREFIX}{secrets.token_hex(6)}.part")
    private = target.exists() and not target.stat().st_mode & 0o004
    with _exiting_on_signals():
        try:
            folder.mkdir(0o700 if private and os.name == "posix" else _allowed.get()[0])
            _restrict(folder)
            yield folder / path.name
        except OSError as error:
            # A full disk names no file, and the hidden folder means nothing to the user.
            if error.errno and (error.filename is None or folder.name in str(error.filename)):
                error.filename = str(path)
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def keep_private(copy: Path, original: Path) -> None:
    """For a file that gets its name in another way than by `publish`."""
    with private_as(original):
        _restrict(copy)


def _restrict(path: Path) -> None:
    mode, group = _allowed.get()
    if group is None:
        return
    try:
        os.chown(path, -1, group)
    except OSError:  # the user is not in that group, and their own may be everyone's
        mode = 0o700
    with suppress(PermissionError):  # a drive without permissions
        path.chmod(path.stat().st_mode & (mode | 0o7000))


def publish(temporary: Path, path: Path) -> None:
    """Put a finished file or folder in the place of `path`, or of what `path` links to."""
    target = Path(os.path.realpath(path))
    _sync(temporary)
    if target.exists():
        with suppress(OSError, AttributeError):  # a group of other users; Windows has none
            os.chown(temporary, -1, target.stat().st_gid)
        shutil.copymode(target, temporary)
        if temporary.is_dir():
            target.rmdir()  # Windows renames nothing over a folder, even an empty one
    _restrict(temporary)
    temporary.replace(target)
    _sync(target.parent)


def publish_as_new(temporary: Path, free_name: Callable[[], Path]) -> Path:
    """Give a finished file or folder a name that no other program has taken meanwhile."""
    _sync(temporary)
    _restrict(temporary)
    while True:
        path = free_name()
        try:
            # A rename replaces a file without a word, but never a folder that holds something.
            if temporary.is_file():
                path.touch(0o600, exist_ok=False)
        except FileExistsError:
            continue
        try:
            temporary.replace(path)
        except OSError:
            if path.is_dir():
                continue
            raise
        _sync(path.parent)
        return path


def _sync(path: Path) -> None:
    """Without this, a rename can reach the disk before the data does."""
    # Windows and some network drives cannot sync a folder.
    with suppress(OSError) if path.is_dir() else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, and no `finally` clause is run."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
            if in_main_thread and signal.getsignal(number) is signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, leave))
        yield
