"""Text files, compressed or not, in their own encoding."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from charset_normalizer import from_bytes

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.source import Notice

# All of nearly any spreadsheet, whose only accent may be in its last row.
_SAMPLE_BYTES = 32_000_000
# In order of preference: bytes that are valid UTF-8 are hardly ever meant as anything else.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Tables are no prose, so an encoding is not ruled out for the look of the text.
_ANY_MESS = 100.0
_BOM, _UTF_16 = "\ufeff", (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Half of an emoji does not make UTF-8 another encoding. It is read and written as it is.
_HALF, _HALVES = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]"), "surrogatepass"
_NAME_IT = "Name its encoding with --encoding (encoding= in Python), or save it as UTF-8."


@contextmanager
def _open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    with path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{path.name} is damaged or cut short.") from None


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    bom: bool
    notices: list[Notice]

    @classmethod
    def open(cls, path: Path, encoding: str | None) -> Self:
        with _open_bytes(path) as file:
            sample = file.read(_SAMPLE_BYTES)
        if len(sample) == _SAMPLE_BYTES and not sample.startswith(_UTF_16):
            sample = sample.rstrip(bytes(range(128, 256)))
        notices = []
        if encoding is None:
            found = from_bytes(_HALF.sub(b"", sample), cp_isolation=_ENCODINGS, threshold=_ANY_MESS)
            possible = {name for match in found for name in match.could_be_from_charset}
            possible = {"utf_16"} if sample.startswith(_UTF_16) else possible
            encoding = next((name for name in _ENCODINGS if name in possible), None)
            if encoding is None:
                raise InputError(f"{path.name} cannot be read as text. {_NAME_IT}")
            if encoding == "cp1252":
                text = f"{path.name} is read as Windows-1252. If letters look wrong, name its "
                notices.append(Notice(text + "encoding with --encoding.", warn=True))
        encoding = _codec(encoding, sample)
        bom = sample[:4].decode(encoding, "ignore").startswith(_BOM)
        return cls(path, encoding, bom, notices)

    def lines(self, longest: int = limits.MAX_LINE_CHARACTERS) -> Iterator[str]:
        """Every line with its own line end."""
        with _open_bytes(self.path) as raw:
            file = io.TextIOWrapper(raw, self.encoding, _HALVES, newline="")  # type: ignore[type-var]
            try:
                file.read(self.bom)
                while line := file.readline(longest):
                    if len(line) == longest:
                        limit = f"the limit of {longest:,} characters"
                        raise InputError(f"A line of {self.path.name} is longer than {limit}.")
                    yield line
            except UnicodeError:
                raise InputError(f"{self.path.name} is not {self.encoding}. {_NAME_IT}") from None
            finally:
                file.detach()

    def all_lines(self) -> list[str]:
        """The lines of a format that is held in memory whole."""
        with _open_bytes(self.path) as file:
            packed = isinstance(file, gzip.GzipFile)
            size = file.seek(limits.MAX_HELD_BYTES + 1) if packed else self.path.stat().st_size
        limits.check_held(self.path.name, size=size)
        return list(self.lines(limits.MAX_HELD_BYTES))


def _codec(encoding: str, sample: bytes) -> str:
    """The codec that leaves a byte-order mark in the text, so that it can be written back."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is not a known encoding.") from None
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if sample.lstrip(b"\0").startswith(b"\xfe\xff") else "-le")
    return name.removesuffix("-sig")


@contextmanager
def writing_text(out: IO[bytes], encoding: str = "utf-8", bom: bool = False) -> Iterator[IO[str]]:
    """Text for the stream `out`, which is closed afterward."""
    with io.TextIOWrapper(out, encoding, _HALVES, newline="") as file:
        try:
            file.write(_BOM * bom)
            yield file
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            raise InputError(
                f"{letters!r} cannot be written in the file's encoding, {encoding}. "
                "Give an --out that ends in .xlsx."
            ) from None
