"""How good someone else's guesses are, as data and in plain words."""

from typing import Any

from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.findings import UnusableGuesses
from headstart.labeling.guess_quality import guess_quality
from headstart.labeling.job import Job

# As many pairs of classes, and classes, as a sentence has room for.
NAMED_PAIRS, NAMED_SHARES = 3, 2
FIGURES = ("accuracy", "interval", "n_labels", "guessed", "labeled", "agreeing")


def guess_figures(job: Job) -> dict[str, Any] | None:
    """`confused` has a label, the guess and their rows, the commonest first. None before a row
    with a guess has a label.
    """
    if not job.setup.has_others_guesses or (found := guess_quality(job)) is None:
        return None
    pairs = found.confusion.stack().sort_values(ascending=False, kind="stable")
    return {
        **{name: getattr(found, name) for name in FIGURES},
        "confused": [[str(x), str(y), n] for (x, y), n in pairs[pairs > 0].items() if x != y],
        "shares": found.shares.rename(index=str).to_dict("index"),
    }


def guess_lines(figures: dict[str, Any] | None) -> list[str]:
    if figures is None:
        return []
    low, high = figures["interval"]
    guessed = f"{figures['guessed']:,} rows on which they name a class"
    if figures["accuracy"] is None:
        lines = [
            f"The given guesses agree with {figures['agreeing']:,} of {figures['labeled']:,} "
            "labels. Rows drawn at random will tell how accurate they are."
        ]
    elif low == high:
        lines = [f"The given guesses are right on {low:.1%} of the {guessed}."]
    else:
        lines = [
            f"The given guesses are right on {low:.0%} to {high:.0%} of the {guessed} (90% "
            f"interval, from {figures['n_labels']:,} labels on rows that no model picked)."
        ]
    if pairs := figures["confused"][:NAMED_PAIRS]:
        listed = ", ".join(f"{guess!r} for {label!r} ({count:,})" for label, guess, count in pairs)
        lines.append(f"On your labeled rows they most often say {listed}.")
    if not figures["agreeing"] and figures["labeled"] >= MIN_HELD_OUT:
        lines.append("If they only have other names for your classes, rename yours to match.")
    off = [(name, x) for name, x in figures["shares"].items() if _is_off(x)]
    off.sort(key=lambda pair: -abs(pair[1]["guessed"] - pair[1]["likely"]))
    return lines + [
        f"{name!r} is {x['guessed']:.1%} of the guesses, but likely {x['likely']:.1%} of the rows "
        f"({x['low']:.1%} to {x['high']:.1%})."
        for name, x in off[:NAMED_SHARES]
    ]


def unusable_text(found: UnusableGuesses) -> str:
    examples = ", ".join(map(repr, found.examples))
    parts = {
        "Rows without a guess: {:,}.": found.missing,
        "Guesses that name no class: {:,}, such as {}.": found.name_no_class,
        "Confidences that cannot be read: {:,}.": found.confidences,
    }
    listed = [form.format(count, examples) for form, count in parts.items() if count]
    return " ".join([*listed, "The model does without them."])


def _is_off(share: dict[str, float]) -> bool:
    return not share["low"] <= share["guessed"] <= share["high"]
