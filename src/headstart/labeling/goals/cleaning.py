"""The goal of having checked every label that is worth a check."""

from dataclasses import dataclass

from headstart.labeling.agreement import disputed_rows
from headstart.labeling.annotation import Ask
from headstart.labeling.goals.step import Step
from headstart.labeling.job import Job
from headstart.labeling.record import LEAST_ROUND

# A label with a smaller chance of being wrong is not worth the reading.
LEAST_DOUBT = 0.1


@dataclass(frozen=True)
class Cleaning:
    """Disputed rows come first, and then the doubted ones."""

    def step(self, job: Job, n: int | None = None) -> Step:
        record, whys = job.record, dict.fromkeys(disputed_rows(job.record).tolist(), "dispute")
        if job.doubts is not None:
            doubt = job.doubts.table["doubt"]
            whys |= {row: "doubt" for row in doubt.index[doubt >= LEAST_DOUBT] if row not in whys}
        asks = [(row, Ask(why, "decision", record.round)) for row, why in whys.items()]
        step = Step.of("check" if asks else "stop", asks[: LEAST_ROUND if n is None else n])
        return step._replace(bound=job.bound, left=(len(asks), len(asks)))
