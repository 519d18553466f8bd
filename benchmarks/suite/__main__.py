"""The whole suite: python -m benchmarks.suite. Finished runs are not repeated."""

import logging
import warnings

from benchmarks.suite import agreement, alarms, loop, page
from benchmarks.suite.runs import run_all

# The peers warn of their default iteration limits, and RealMLP logs every fit.
warnings.filterwarnings("ignore", module="sklearn|pytabkit|pytorch_lightning")
logging.disable(logging.INFO)

run_all()
page.main()
loop.main()
agreement.main()
alarms.main()
