"""Wrong labels: python -m benchmarks.labels [PART ...]. Finished runs are not repeated."""

import sys

from benchmarks.labels import doubts, page, people, slips, team
from benchmarks.text.vector_cache import warm

PARTS = {"doubts": doubts.run, "slips": slips.run, "people": people.run, "team": team.run}
PARTS |= {"page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
