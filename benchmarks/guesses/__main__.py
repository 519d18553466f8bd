"""Guesses: python -m benchmarks.guesses [PART ...]. Finished runs are not repeated."""

import sys

from benchmarks.guesses import accuracy, asking, finishing, page
from benchmarks.text.vector_cache import warm

PARTS = {"accuracy": accuracy.run, "finishing": finishing.run, "asking": asking.run}
PARTS |= {"page": page.main}
for part in sys.argv[1:] or PARTS:
    warm(PARTS[part])
