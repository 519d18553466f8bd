"""Writing a file so that it is either whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` on success.

    After any failure or interrupt the temporary file is gone and `path` is as it was.
    """
    target = Path(path)
    temporary = _beside(target)
    try:
        # Unlike tempfile's private files, this one takes its permissions from the umask.
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(target)) from None
    try:
        yield temporary
        temporary.replace(target)
    except OSError as error:
        # A full disk names no file.
        if error.errno and error.filename is None:
            error.filename = str(target)
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder that becomes `path` on success. `path` must be new or empty."""
    temporary = _beside(path.absolute())
    temporary.mkdir()
    try:
        yield temporary
        temporary.replace(path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".headstart-{secrets.token_hex(6)}.part")
