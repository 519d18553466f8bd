"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` on success.

    After any failure or interrupt the temporary file is gone and `path` is as it was.
    """
    target = Path(path)
    temporary = target.with_name(f".headstart-{secrets.token_hex(6)}.part")
    try:
        # Unlike tempfile's private files, this one takes its permissions from the umask.
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(target)) from None
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
