"""Where training runs, in what precision, and whether it shows."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import torch
from torch import nn

from headstart.errors import InputError

# A step with fewer products of a weight and a row is over before a GPU has been handed its parts.
GPU_PRODUCTS = 100_000_000

Listener = Callable[[str, int, int], None]
progress_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)
"""In place of a progress bar, it is told each title, the steps done, and the steps in all."""


def choose_device(name: str | torch.device) -> torch.device:
    """``"auto"`` is CUDA where there is one, else the processor."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {name!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"device is {name!r}, but PyTorch finds no such CUDA device")
    return torch.device(name)


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself; emulation is slower than float32.

    Asking rather than timing keeps a seed's result the same from run to run.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if not hasattr(torch.cpu, "get_capabilities"):  # older releases of PyTorch cannot tell
        return False
    found = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(found.get("avx512_bf16") or found.get("amx_bf16"))


@dataclass(frozen=True)
class Runtime:
    """``verbose=None`` shows a progress bar on a terminal and nothing elsewhere.

    A device that is ``automatic`` was not asked for, and is used only for work that is large.
    """

    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    verbose: bool | None = None
    automatic: bool = False

    @classmethod
    def on(cls, device: str | torch.device, verbose: bool | None) -> "Runtime":
        return cls(choose_device(device), verbose, automatic=device == "auto")

    def for_training(self, network: nn.Module, batch_size: int) -> "Runtime":
        """Where to train this network on so many rows a step."""
        products = batch_size * sum(parameter.numel() for parameter in network.parameters())
        small = self.automatic and products < GPU_PRODUCTS
        return replace(self, device=torch.device("cpu")) if small else self

    def precision(self, low: bool) -> AbstractContextManager[Any]:
        """A context in which products use bfloat16, if that is allowed and faster."""
        enabled = low and has_fast_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def progress(self, steps: int, title: str) -> Iterable[int]:
        if listener := progress_listener.get():
            return _reported(steps, title, listener)
        if not (sys.stderr.isatty() if self.verbose is None else self.verbose):
            return range(steps)
        from rich.console import Console
        from rich.progress import track

        return track(range(steps), title, console=Console(stderr=True), transient=not self.verbose)


def _reported(steps: int, title: str, listener: Listener) -> Iterator[int]:
    for step in range(steps):
        listener(title, step, steps)
        yield step
