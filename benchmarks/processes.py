"""CPU time and peak memory, measured where earlier runs cannot affect them."""

import re
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """What ``work`` returns, and its CPU seconds."""
    began = time.process_time()
    return work(), time.process_time() - began


def peak_mb() -> int:
    """This process's largest resident size. On Linux, ``ru_maxrss`` starts from its parent's."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024**2
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def in_a_new_process(work: Callable[..., Result], **arguments: Any) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, **arguments).result()
