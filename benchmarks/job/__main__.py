"""The whole job: python -m benchmarks.job [PART ...]. Finished runs are not repeated."""

import sys
import warnings

from benchmarks.job import counts, find, page, whole_job
from benchmarks.text.vector_cache import warm

# The peers warn of their default iteration limits.
warnings.filterwarnings("ignore", module="sklearn")

PARTS = {"job": whole_job.run, "counts": counts.run, "find": find.run, "page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
