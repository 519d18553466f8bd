"""Where headstart keeps its vectors during a run."""

import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.processes import Result, in_a_new_process
from benchmarks.store import CACHE


def warm(work: Callable[..., Result], **arguments: Any) -> Result:
    """With the vectors of earlier runs, which changes the time but not the result."""
    with _vectors_in(CACHE / "vectors"):
        return work(**arguments)


def cold(work: Callable[..., Result], **arguments: Any) -> Result:
    """In a new process with no vectors, so that loading the encoder and embedding are counted."""
    with tempfile.TemporaryDirectory() as folder, _vectors_in(Path(folder)):
        return in_a_new_process(work, **arguments)


def _vectors_in(folder: Path) -> AbstractContextManager[object]:
    return patch.dict(os.environ, HEADSTART_CACHE=str(folder))
