"""Results to standard output and notices to standard error, all as plain text."""

import io
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, TextIO

# Longer lines are hard to read, however wide the terminal is.
MAX_WIDTH = 100
# A name in a printed table is cut to this.
MAX_CELL = 45
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def notify(text: str) -> None:
    """One line on standard error."""
    _print(" ".join(text.splitlines()), sys.stderr)


def show(result: Any, lines: Iterable[str], *, quiet: bool, as_json: bool) -> None:
    """Print a workflow's result, a dataclass: as JSON, or as `lines` and its warnings.

    Its `notices` and `warnings`, where it has them, go to standard error, but for any warning
    that `lines` already hold.
    """
    lines = [] if quiet or as_json else list(lines)
    for text in () if quiet else getattr(result, "notices", ()):
        notify(text)
    for text in map(warning, getattr(result, "warnings", ())):
        if text not in lines:
            notify(text)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    width = min(shutil.get_terminal_size().columns, MAX_WIDTH)
    for line in lines:
        # A script that searches the output should find each sentence on one line.
        fits = len(line) <= width or not sys.stdout.isatty()
        for part in [line] if fits else _wrap(line, width):
            _print(part, sys.stdout)


def keep_every_letter() -> None:
    """For output that is saved with ``>`` and read again. Windows would write its code page."""
    stream = sys.stdout
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty() and stream.encoding != "utf-8":
        # Windows PowerShell decodes a program's output, and knows UTF-8 only by its mark.
        stream.reconfigure(encoding="utf-8-sig")


def warning(text: str) -> str:
    return f"Warning: {text}"


def table(rows: Sequence[Sequence[str]], width: int = MAX_WIDTH) -> list[str]:
    """Aligned lines: the first column to the left, cut to fit, and the others to the right."""
    _, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    room = min(MAX_CELL, width - sum(rest) - 2 * len(rest) - 2)
    rows = [[_cut(name, room), *cells] for name, *cells in rows]
    first = max(len(row[0]) for row in rows)
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, rest)]).rstrip()
        for name, *cells in rows
    ]


def _cut(cell: str, room: int) -> str:
    return cell if len(cell) <= room else cell[: room - 3] + "..."


def _wrap(line: str, width: int) -> list[str]:
    return textwrap.wrap(
        line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def _print(text: str, stream: TextIO) -> None:
    """A cell may hold a terminal's control codes, or letters that the stream cannot encode."""
    encoding = stream.encoding or "utf-8"
    plain = _CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding)
    print(plain, file=stream)
