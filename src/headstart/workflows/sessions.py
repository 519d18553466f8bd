"""A session on the rows that were read from her file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from headstart.errors import InputError, VectorWarning, check_choice
from headstart.files import Notice
from headstart.labeling.session import Session
from headstart.networks.runtime import choose_device
from headstart.starts import Auto
from headstart.starts.registry import STARTS
from headstart.workflows.options import Fitting
from headstart.workflows.reading.table import Table


def check_fitting(fitting: Fitting) -> None:
    """Refuse a wrong option before the file is read."""
    check_choice("--start", fitting.start, list(STARTS))
    choose_device(fitting.device)


def session_options(fitting: Fitting) -> dict[str, Any]:
    tunes = fitting.start == "auto" and fitting.tuning
    return {
        "start": Auto(tune_encoder=True) if tunes else fitting.start,
        "class_weight": fitting.class_weight,
        "device": fitting.device,
        "random_state": fitting.seed,
        "verbose": fitting.verbose,
    }


def open_session(table: Table, fitting: Fitting, **options: Any) -> Session:
    """Its positions are those of `table.X`. Her file's notes tell why each row was labeled."""
    y = table.y.rename(table.target)
    session = Session(table.X, y, **table_options(table, fitting) | options)
    known = table.reasons[table.reasons != "chosen"]
    positions = table.X.index.get_indexer(known.index)
    session.label(positions, y[known.index], reason=known.tolist())
    return session


def table_options(table: Table, fitting: Fitting) -> dict[str, Any]:
    """The keyword arguments of a session on `table.X`."""
    if table.labels.numeric and fitting.class_weight:
        raise InputError(
            f"--class-weight is for classes, and {table.target!r} is predicted as a number."
        )
    unsuited = {"--start": fitting.start != "auto", "--class-weight": fitting.class_weight}
    unsuited["--tuning"] = fitting.tuning
    if table.labels.tags and (option := next(filter(unsuited.get, unsuited), None)):
        raise InputError(
            f"{table.target!r} holds tags, which take the default model; {option} is for one class "
            "a row. For a class of each combination, give --task classification."
        )
    own = {"groups": table.groups, "task": table.labels.task, "use": table.used} | table.guessing
    return own | session_options(fitting) | _column_options(table, fitting.encoder)


def _column_options(table: Table, encoder: str) -> dict[str, Any]:
    """--encoder is the text's, or in a table without text the pictures'."""
    options: dict[str, Any] = {
        f"{kind.removesuffix('s')}_features": names for kind, names in table.kinds.items() if names
    }
    if table.kinds["text"]:
        options["text_encoder"] = encoder
    elif table.kinds["images"] and encoder != "ngrams":
        options["image_encoder"] = encoder
    elif encoder not in ("auto", "ngrams"):
        raise InputError("--encoder has nothing to read: no column is text. --text names one.")
    return options


@contextmanager
def collecting_warnings(notices: list[Notice]) -> Iterator[None]:
    """Adds the warnings about text and pictures to `notices`, so that --json has them too."""
    with warnings.catch_warnings(record=True, action="always", category=VectorWarning) as caught:
        yield
    for found in caught or ():
        if not issubclass(found.category, VectorWarning):
            warnings.warn_explicit(found.message, found.category, found.filename, found.lineno)
        elif (notice := Notice(str(found.message), warn=True)) not in notices:
            notices.append(notice)
