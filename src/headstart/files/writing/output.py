"""Where output goes."""

import os
from pathlib import Path

from headstart.errors import InputError
from headstart.files.atomic import numbered_names, staging
from headstart.files.formats.sheet_edit import check_movable
from headstart.files.formats.workbook import Workbook
from headstart.files.source import Source, format_suffix
from headstart.files.writing.convert import SUFFIXES

SHEET_ROWS = 1_048_576


def into_folder(source: Source, out: Path) -> bool:
    return source.path.is_dir() and format_suffix(out) not in SUFFIXES


def converts(source: Source, out: Path) -> bool:
    return not (into_folder(source, out) or source.writes(format_suffix(out)))


def choose_output(path: Path, source: Source, n_rows: int, out: Path | None, tag: str) -> Path:
    if out is None:
        readable_only = isinstance(source, Workbook) and not source.package
        names = numbered_names(path, tag, ".xlsx" if readable_only else source.copy_suffix)
        out = next(name for name in names if not os.path.lexists(name))
    suffix = format_suffix(out)
    check_writable(out, path, folder=into_folder(source, out))
    if not converts(source, out):
        if isinstance(source, Workbook) and source.package and source.layout.header is None:
            check_movable(source.package, source.sheet)
    elif suffix == ".ris":
        raise InputError(
            f"--out {out}: only a RIS or PubMed file can be written as RIS, and {path.name} is "
            f"neither. Give a name that ends in one of {', '.join(SUFFIXES)}."
        )
    elif suffix not in SUFFIXES:
        possible = (".ris", *SUFFIXES) if source.writes(".ris") else SUFFIXES
        raise InputError(f"--out {out} must end in one of {', '.join(possible)}.")
    elif suffix == ".xlsx" and n_rows >= SHEET_ROWS:
        raise InputError(f"--out {out}: a sheet holds {SHEET_ROWS:,} rows, not {n_rows + 1:,}.")
    if suffix in (".xlsx", ".parquet") and out.suffix.lower() == ".gz":
        raise InputError(f"--out {out}: {suffix} is compressed already. Leave out .gz.")
    return out


def check_writable(out: Path, *inputs: Path, option: str = "--out", folder: bool = False) -> None:
    """Refuse, before any long work, a path that is an input or that cannot be written."""
    real = Path(os.path.realpath(out))
    for path in (Path(os.path.realpath(path)) for path in inputs):
        alike = str(real).lower() == str(path).lower()  # one file, on Windows and macOS
        if (real.exists() and real.samefile(path)) if path.exists() else alike:
            raise InputError(f"{option} {out} would write over {path.name}. Choose another name.")
        if path.is_dir() and real.is_relative_to(path):
            raise InputError(f"{option} {out} is inside the input folder. Choose another place.")
    if folder and (os.path.ismount(real) or real == Path.cwd()):
        raise InputError(f"{option} {out} is in use, and cannot be replaced. Name a folder in it.")
    if folder and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{option} {out} exists already. Name a new or empty folder.")
    if not folder and out.exists() and not out.is_file():
        raise InputError(f"{option} {out} is not a file. Give a file name.")
    try:
        if os.path.lexists(real) and not real.is_dir():
            real.open("r+b").close()
        with staging(real) as temporary:
            temporary.with_name(real.name).touch()
    except OSError as error:
        cause = error.strerror
        if isinstance(error, PermissionError) and real.is_file():
            cause = "it is read-only, or open in another program"
        elif isinstance(error, FileNotFoundError) and real.parent.is_dir():
            cause = "its path is too long"  # which Windows reports as missing
        raise InputError(f"{option} {out} cannot be written: {cause}.") from None
