"""How well the people who have labeled the same rows agree."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from headstart.evaluation.agreement import alpha
from headstart.labeling.readings import decision, is_suspected, votes
from headstart.labeling.record import Record


@dataclass(frozen=True, eq=False)
class Agreement:
    """Of each person's first answers, so that no decision changes it.

    Rows that were read again because the first answer was in doubt count only as ``disputed``.

    Attributes
    ----------
    alpha : Krippendorff's, for nominal labels. NaN while all answers are the same class.
    interval : the low and high end of a 90% interval for it.
    rows : how many were labeled by several people.
    disputed : the rows whose answers differ, and that have no decision. The most evenly
        divided is first.
    people : by person, the rows ``labeled``, those that are ``shared`` with others, and the share
        of the others' answers there that are the same (``agreement``).
    """

    alpha: float
    interval: tuple[float, float]
    rows: int
    disputed: np.ndarray = field(repr=False)
    people: pd.DataFrame = field(repr=False)


def agreement(record: Record) -> Agreement | None:
    """None until two people have labeled the same row, other than on suspicion."""
    answers = record.readings.by_person(record.codebook.standing)
    suspected = [row for row, own in record.readings.by_row.items() if is_suspected(own)]
    answers = answers[~answers["row"].isin(suspected)]
    if answers.empty:
        return None
    found, *interval = alpha(pd.factorize(answers["row"])[0], pd.factorize(answers["label"])[0])
    size = answers.groupby("row")["row"].transform("size")
    same = answers.groupby(["row", "label"], sort=False)["row"].transform("size")
    sums = pd.DataFrame({"shared": 1, "same": same - 1, "others": size - 1})
    sums = sums.groupby(answers["person"].astype(str)).sum()
    people = labels_by_person(record).to_frame("labeled")
    people["shared"] = sums["shared"].reindex(people.index, fill_value=0)
    people["agreement"] = sums["same"] / sums["others"]
    rows = answers["row"].nunique()
    return Agreement(found, (interval[0], interval[1]), rows, disputed_rows(record), people)


def disputed_rows(record: Record) -> np.ndarray:
    answers = record.readings.by_person(record.codebook.standing)
    same = answers.groupby(["row", "label"], sort=False).size().groupby("row")
    leading = (same.max() / same.sum()).sort_values(kind="stable")
    rows = [row for row in leading.index[leading < 1] if not decision(record.readings.by_row[row])]
    return np.array(rows, dtype=np.int64)


def labels_by_person(record: Record) -> pd.Series:
    """How many rows each has answered."""
    pairs = {(row, x.by) for row, x in record.read.items()}
    for row, own in record.readings.by_row.items():
        pairs |= {(row, x.by) for x in votes(own)}
    names = pd.Series([name for _, name in pairs], name="person", dtype=str)
    return names.value_counts().sort_index()
