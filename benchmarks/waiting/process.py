"""Running a measurement in a new process, with a chosen number of threads."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from benchmarks.store import ROOT

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def call(work: Callable[..., Any], threads: int | None = 1, **arguments: Any) -> Any:
    """``work(**arguments)``, where both ends are JSON. ``threads=None`` leaves them to the code."""
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an installation would be
    variables = {name: x for name, x in os.environ.items() if name not in THREAD_VARIABLES}
    variables |= dict.fromkeys(THREAD_VARIABLES if threads else (), str(threads))
    names = work.__module__, work.__name__
    command = [sys.executable, "-m", __name__, *names, json.dumps(arguments)]
    done = subprocess.run(command, cwd=ROOT, env=variables, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    module, name, arguments = sys.argv[1:]
    print(json.dumps(getattr(import_module(module), name)(**json.loads(arguments))))
