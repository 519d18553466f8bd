"""Tags: python -m benchmarks.tags [PART ...]. Finished runs are not repeated."""

import sys

from benchmarks.tags import accuracy, finishing, page, parents, speed
from benchmarks.text.vector_cache import warm

PARTS = {"accuracy": accuracy.run, "setfit": accuracy.run_setfit, "finishing": finishing.run}
PARTS |= {"speed": speed.run, "parents": parents.run, "page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
