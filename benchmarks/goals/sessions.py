"""Sessions that share what was learned without labels, which takes most of the time."""

from copy import copy
from dataclasses import replace

import numpy as np

from headstart import Session
from headstart.labeling.record import random_keys


def redrawn(unlabeled: Session, draw: int) -> Session:
    """Another session of the same table, whose random order is that of this draw."""
    session, job = copy(unlabeled), unlabeled._job
    order = np.argsort(random_keys(draw, len(job.record)))
    session._job, session._asked = job.with_record(replace(job.record, order=order)), {}
    return session
