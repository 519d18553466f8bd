"""The corrected counts as a table of their own, since counting the predictions is biased."""

from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from headstart.labeling.counts import MOST_GROUPS, as_groups
from headstart.labeling.job import Job
from headstart.workflows.reading.codebook_file import name_beside, write_codebook_file
from headstart.workflows.reading.table import Table

ALL_ROWS, NO_VALUE = "(all rows)", "(blank)"
DECIMALS = 4


def groups_for(table: Table, by: str | None, *, or_subjects: bool) -> pd.Series | None:
    """Each row's value in the column `by`, or else in that of the subjects if they are few."""
    if by is None and or_subjects and table.groups is not None:
        by = str(table.groups.name) if table.groups.nunique() <= MOST_GROUPS else None
    if by is None:
        return None
    blocks = [table.rows] if table.is_whole else filter(len, table.document.in_blocks())
    is_date = is_datetime64_any_dtype(table.rows.frame[by])
    return as_groups(pd.concat(x.frame[by] if is_date else x.cells(by) for x in blocks).rename(by))


def share_table(job: Job, groups: pd.Series | None) -> pd.DataFrame:
    """A line for each class, in all rows and then in each group."""
    whole = job.counts().assign(rows=len(job.record))
    found = pd.concat([whole], keys=[ALL_ROWS], names=["group"])
    if groups is not None:
        found = pd.concat([found, job.counts_by(groups).rename_axis(["group", "class"])])
    for name, share in {"count": "share", "low": "share_low", "high": "share_high"}.items():
        found[share] = np.round(found[name] / found["rows"], DECIMALS)
    found = found.reset_index().fillna({"group": NO_VALUE}).astype({"group": str, "class": str})
    return found.drop(columns=["group"] if groups is None else [])


def write_shares(table: Table, shares: pd.DataFrame, out: Path) -> Path:
    path = name_beside(out, "counts")
    write_codebook_file(path, shares, table.document.path)
    return path
