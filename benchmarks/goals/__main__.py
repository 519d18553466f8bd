"""Other goals: python -m benchmarks.goals [PART ...]. Finished runs are not repeated."""

import sys

from benchmarks.goals import earlier, margin, page, recall
from benchmarks.text.vector_cache import warm

PARTS = {"recall": recall.run, "margin": margin.run, "earlier": earlier.run, "page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
