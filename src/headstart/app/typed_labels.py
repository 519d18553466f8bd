"""A label as it is typed on the page."""

import math
import unicodedata
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from headstart.encoding.tags import each_tag
from headstart.errors import InputError
from headstart.estimators.targets import MAX_CLASSES
from headstart.files.cells import MISSING, tidy
from headstart.files.inference.numbers import parse_numbers, tally_numbers
from headstart.workflows.reading.table import Table
from headstart.workflows.store.journal import Journal

# A longer label was pasted by mistake.
MAX_CHARACTERS = 200


def read_label(typed: str, journal: Journal, table: Table) -> Any:
    """A number, or the id of the class that is meant, or those of the tags."""
    if journal.numeric:
        if (number := read_number(typed)) is None:
            raise InputError(f"{typed.strip()!r} is not a number, and these labels are numbers.")
        return number
    name = (
        each_tag(partial(read_name, table=table), typed)
        if table.labels.tags
        else read_name(typed, table)
    )
    label = journal.ids_of([name])[name]
    if len({*journal.classes, label}) > MAX_CLASSES:
        raise InputError(f"The limit is {MAX_CLASSES:,} classes.")
    return label


def read_name(typed: str, table: Table) -> str:
    text, evidence = " ".join(tidy(typed).split()), table.document.survey.evidence.get(table.target)
    if text in (evidence.missing if evidence else MISSING):
        raise InputError(
            f"{text!r} cannot be a class, since in your file it would count as no label."
        )
    if len(text) > MAX_CHARACTERS and text not in table.labels.values.tolist():
        raise InputError(f"A label has at most {MAX_CHARACTERS} characters.")
    return text


def read_number(typed: str) -> float | None:
    """It may be spelled as in a file, with a decimal comma or a percent sign."""
    text = " ".join(unicodedata.normalize("NFKC", tidy(typed)).split())
    cell = pa.array([text])
    found, spelling = tally_numbers(cell, np.ones(1, dtype=np.int64))
    if spelling["1,234"]:
        raise InputError(
            f"The comma in {text} may mark thousands or decimals. Use a point or none."
        )
    number = parse_numbers(cell, "," if spelling[","] else ".", whole=False)[0].as_py()
    return number if found[0] and math.isfinite(number) else None
