"""The learner's answer for the Discover view."""

from typing import NamedTuple

import numpy as np

from headstart.labeling.discovery.grouping import Neighborhoods
from headstart.labeling.discovery.groups import Group, groups_of
from headstart.labeling.job import Job

# More groups are tedious to edit one by one.
MOST_UNASKED = 20


class Grouped(NamedTuple):
    """`places` are x and y on the map, by row."""

    groups: list[Group]
    places: dict[int, list[float]]


def find_groups(job: Job, rows: tuple[int, ...] | None, n: int | None, serial: int) -> Grouped:
    """Of these `rows`, or of all unlabeled ones, which also get a map.

    `serial` only keeps the question apart from an earlier one.
    """
    positions = np.flatnonzero(~job.state.labeled) if rows is None else job.in_memory(list(rows))
    if not len(positions):
        return Grouped([], {})
    near = Neighborhoods(job.state.setup.table, positions)
    places = near.map().round(3).tolist() if rows is None else []
    mapped = zip(job.held[near.nodes].tolist(), places, strict=False)
    return Grouped(groups_of(job, positions, near, n, MOST_UNASKED), dict(mapped))
