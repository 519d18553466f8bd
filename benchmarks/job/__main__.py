"""The whole job: python -m benchmarks.job [PART ...]. Finished runs are not repeated."""

import sys
import warnings

from benchmarks.job import find, page, promises, whole_job
from benchmarks.text.vector_cache import warm

# The peers warn of their default iteration limits.
warnings.filterwarnings("ignore", module="sklearn")

PARTS = {"job": whole_job.run, "promises": promises.run, "find": find.run, "page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
