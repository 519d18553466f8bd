"""Writing a file or folder so that it is either whole or absent, and as private as its source."""

import os
import secrets
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

# Short, like the name of the file inside, since Windows ends a path at 260 characters.
STAGE_PREFIX = ".hs-"
HELD = "{} could not be replaced, and may be open in another program. The new file is {}."
# Seconds after each attempt to replace a file. A virus scanner holds one only for a moment.
PAUSES = (0.1, 0.3, 1, 0)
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
    """Yield a temporary path that becomes `path` on success, and is gone after any failure."""
    with staging(path := Path(path)) as temporary:
        temporary.touch(_allowed.get()[0] & 0o666)
        yield temporary
        if (written := publish(temporary, path)) != path:
            raise PermissionError(HELD.format(path, written))


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Yield an unused path in a hidden folder beside `path`, and remove that folder afterward."""
    target = Path(os.path.realpath(path))
    folder = target.with_name(STAGE_PREFIX + secrets.token_urlsafe(4))
    private = target.exists() and not target.stat().st_mode & 0o004
    with _exiting_on_signals():
        try:
            folder.mkdir(0o700 if private else _allowed.get()[0])
            restrict(folder)
            yield folder / "".join(["x", *path.suffixes[-2:]])
        except OSError as error:
            # A full disk names no file, and the hidden folder means nothing to the user.
            if error.errno and (error.filename is None or folder.name in str(error.filename)):
                error.filename = str(path)
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def restrict(path: Path) -> None:
    """Take away the permissions that `private_as` does not allow."""
    mode, group = _allowed.get()
    if group is None:
        return
    try:
        os.chown(path, -1, group)
    except OSError:  # the user is not in that group, and their own may be everyone's
        mode = 0o700
    with suppress(PermissionError):  # a drive without permissions
        path.chmod(path.stat().st_mode & (mode | 0o7000))


def publish(temporary: Path, path: Path) -> Path:
    """Replace `path` or what it links to. If Excel, say, holds that, take and give a free name."""
    target = Path(os.path.realpath(path))
    _sync(temporary)
    with suppress(FileNotFoundError):
        with suppress(OSError, AttributeError):  # a group of other users; Windows has none
            os.chown(temporary, -1, target.stat().st_gid)
        shutil.copymode(target, temporary)
    restrict(temporary)
    for pause in PAUSES:
        try:
            if temporary.is_dir() and target.exists():
                target.rmdir()  # Windows renames nothing over a folder, even an empty one
            _sync(temporary.replace(target).parent)
            return path
        except OSError:
            time.sleep(pause)
    if claim(temporary, target):
        return path
    return next(name for name in numbered_names(target, "new") if claim(temporary, name))


def claim(temporary: Path, path: Path) -> bool:
    """Give a finished file or folder this name, unless another program has taken it."""
    _sync(temporary)
    restrict(temporary)
    try:
        path.hardlink_to(temporary)  # unlike a rename, it never replaces a file
    except OSError:  # also for a folder, and on a drive without links
        if os.path.lexists(path):
            return False
        temporary.rename(path)
    _sync(path.parent)
    return True


def numbered_names(path: Path, tag: str, suffix: str | None = None) -> Iterator[Path]:
    """Names beside `path`: ``sales_labeled.csv``, ``sales_labeled_2.csv``, and so on."""
    path = path.resolve() if path.name in ("", "..") else path
    packed = path.suffix if path.suffix.lower() == ".gz" else ""
    plain = Path(path.name.removesuffix(packed))
    stem, own = (path.name, "") if path.is_dir() else (plain.stem, plain.suffix + packed)
    before, tagged, after = stem.rpartition(f"_{tag}")
    if tagged and (not after or after.removeprefix("_").isdigit()):
        stem = before
    endings = (f"_{number}" if number > 1 else "" for number in count(1))
    return (path.with_name(f"{stem}_{tag}{ending}{suffix or own}") for ending in endings)


def _sync(path: Path) -> None:
    """Without this, a rename can reach the disk before the data does."""
    with ExitStack() as stack:
        if path.is_dir():  # Windows and some network drives cannot sync one
            stack.enter_context(suppress(OSError))
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, and no `finally` clause is run."""
    with ExitStack() as stack:
        for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
            if signal.getsignal(number) is signal.SIG_DFL:
                with suppress(ValueError):  # only the main thread may handle signals
                    signal.signal(number, lambda caught, frame: sys.exit(128 + caught))
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
