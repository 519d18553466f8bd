"""What is known of the labels themselves, in plain words: slips, doubts and agreement."""

import math
from typing import Any

from headstart.labeling.agreement import Agreement
from headstart.labeling.doubts import Doubts
from headstart.labeling.goals import Step
from headstart.labeling.job import Job
from headstart.labeling.slips import Slips

OWN_LABELS = "This takes your own labels to be right."
# What is written for labels that were given without a name.
NO_NAME = "you"


def slip_lines(slips: Slips) -> list[str]:
    """What a promise is relative to."""
    if not slips.have_shown:
        looked = f" A second look at {slips.looks:,} of them found no slip."
        return [OWN_LABELS + looked if slips.looks > 1 else OWN_LABELS]
    return [
        f"Of {slips.looks:,} labels that were read again at random, {slips.differing:,} differed. "
        f"To be safe, {slips.wrong:,} of all the labels count as slips."
    ]


def cleaning_lines(job: Job, step: Step) -> list[str]:
    lines = ["No label is doubtful enough to be worth a check."]
    if step.left and step.left[0]:
        lines = [f"Labels that are worth a check: {step.left[0]:,}."]
    elif job.doubts is None:
        lines = ["The labels cannot be judged before there is a model of their classes."]
    return lines + wrong_lines(job.doubts)


def wrong_lines(doubts: Doubts | None) -> list[str]:
    if doubts is None or doubts.table.empty:
        return []
    _, low, high = doubts.wrong
    wrong = f"{low:,} to {high:,}" if high else "none"
    return [
        f"Of the {len(doubts.table):,} labels that nobody has checked, {wrong} "
        "seem to be wrong (a 90% interval). Mistakes that were made alike throughout do not show."
    ]


def agreement_figures(found: Agreement | None) -> dict[str, Any] | None:
    """As ``--json`` and the page have them."""
    if found is None:
        return None
    people = found.people.rename(index={"": NO_NAME}).reset_index()
    is_known = not math.isnan(found.alpha)
    return {
        "alpha": found.alpha if is_known else None,
        "interval": list(found.interval) if is_known else None,
        "rows": found.rows,
        "disputed": len(found.disputed),
        "people": people.astype(object).where(people.notna(), None).to_dict("records"),
    }


def agreement_lines(figures: dict[str, Any] | None) -> list[str]:
    if figures is None:
        return []
    rows = f"On the {figures['rows']:,} rows that several people labeled"
    if figures["alpha"] is None:
        return [f"{rows}, every answer is the same class."]
    low, high = figures["interval"]
    alpha = f"{figures['alpha']:.2f} ({low:.2f} to {high:.2f}, a 90% interval)"
    return [
        f"{rows}, Krippendorff's alpha is {alpha}, where 1 is full agreement and 0 is chance. "
        f"Disputed rows: {figures['disputed']:,}."
    ]
