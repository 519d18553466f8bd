"""Running a measurement in a new process, with today's code or with that of an earlier commit."""

import compileall
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from benchmarks.store import CACHE, ROOT

TODAY, RELEASE = "headstart", "release 908c948"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@cache
def source_of(version: str) -> Path:
    """The folder to import from, compiled as an installation would be."""
    folder, commit = ROOT, version.removeprefix("release ")
    if version != TODAY:
        folder, command = CACHE / commit, ["git", "archive", commit, "src"]
        archive = subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "src", quiet=1)
    return folder / "src"


def call(version: str, work: Callable[..., Any], threads: int | None = 1, **arguments: Any) -> Any:
    """``work(**arguments)``, whose processes all use that version. Both ends are JSON.

    With ``threads=None`` their number is left to the code.
    """
    variables = {name: x for name, x in os.environ.items() if name not in THREAD_VARIABLES}
    variables |= dict.fromkeys(THREAD_VARIABLES if threads else (), str(threads))
    variables["PYTHONPATH"] = str(source_of(version))
    command = [
        sys.executable,
        "-m",
        __name__,
        work.__module__,
        work.__name__,
        json.dumps(arguments),
    ]
    done = subprocess.run(command, cwd=ROOT, env=variables, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    module, name, arguments = sys.argv[1:]
    print(json.dumps(getattr(import_module(module), name)(**json.loads(arguments))))
