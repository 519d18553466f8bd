"""What was done, as a paragraph for a paper."""

from collections import Counter
from collections.abc import Sequence

from headstart import __version__
from headstart.evaluation.promise import CONFIDENCE
from headstart.labeling.audit import percent
from headstart.labeling.goals import Accuracy, Goal, Margin, Recall, Step
from headstart.labeling.job import Job
from headstart.labeling.readings import decision
from headstart.labeling.slips import Slips
from headstart.workflows.advice import bound_text, points
from headstart.workflows.earlier_files import EarlierFile
from headstart.workflows.label_quality import agreement_figures, agreement_lines

SURE = f"with {CONFIDENCE:.0%} confidence"
AUDIT_SOURCES = (
    "Candès, Ilyas and Zrnic (2025), Probably approximately correct labels, arXiv:2506.10908",
    "Lan and DeMets (1983), Discrete sequential boundaries for clinical trials, Biometrika 70(3)",
)
SEARCH_SOURCES = (
    "Cormack and Grossman (2016), Engineering quality and reliability in technology-assisted "
    "review, SIGIR",
    "Lewis, Yang and Frieder (2021), Certifying one-phase technology-assisted reviews, CIKM",
)
COUNT_SOURCES = (
    "Angelopoulos et al. (2023), Prediction-powered inference, Science 382(6671)",
    "Fisch et al. (2024), Stratified prediction-powered inference for hybrid language model "
    "evaluation, arXiv:2406.04291",
)
_CHOSEN = {
    "random": "drawn at random",
    "likely": "ranked as likeliest to be of the class sought",
    "chosen": "picked by hand",
    "review": "picked by a person or left to review",
}


def methods(
    job: Job,
    goal: Goal,
    step: Step,
    encoders: Sequence[str],
    guessed_by: str | None,
    earlier: Sequence[EarlierFile],
) -> str:
    """`guessed_by` says where someone else's guesses came from."""
    sentences = [_labels(job), _model(job, encoders, guessed_by, earlier)]
    sentences += _readings(job)
    sources: tuple[str, ...] = ()
    if isinstance(goal, Recall):
        sentences, sources = [*sentences, _search(job, goal, step)], SEARCH_SOURCES
    elif isinstance(goal, Accuracy) and job.is_checked and len(job.record.read) < len(job.record):
        sentences, sources = [*sentences, _audit(job, goal, step)], AUDIT_SOURCES
    elif not isinstance(goal, Margin) and len(job.record.read) < len(job.record):
        sentences.append("No audit has checked the model's labels, so they carry no guarantee.")
    if not isinstance(goal, Recall) and job.can_count and job.tally.drawn:
        sentences, sources = [*sentences, _counts(job, goal, step)], sources + COUNT_SOURCES
    if sources:
        if not (sources[:1] == AUDIT_SOURCES[:1] and job.audit.slips.wrong):
            sentences.append("This takes the labels of people to be right.")
        sentences.append(f"See {'; '.join(sources)}.")
    return " ".join(filter(None, sentences))


def _labels(job: Job) -> str:
    record = job.record
    ways = Counter(_CHOSEN.get(x.ask.why, "picked by a model") for x in record.read.values())
    how = ", ".join(f"{count:,} {way}" for way, count in ways.most_common())
    text = (
        f"Rows were labeled with headstart {__version__}. Of {len(record):,} rows, "
        f"{len(record.read):,} were labeled by a person{f' ({how})' if how else ''}"
    )
    if bulk := len(record.labels) - len(record.read):
        text += f", and {bulk:,} were given labels in bulk without being read one by one"
    return f"{text}."


def _model(
    job: Job, encoders: Sequence[str], guessed_by: str | None, earlier: Sequence[EarlierFile]
) -> str:
    if not (rest := len(job.record) - len(job.record.labels)) or job.state.task is None:
        return ""
    known = ["the labels of people"] if job.record.labels else []
    if earlier:
        accepted = sum(len(x.accepted) for x in earlier)
        read = sum(len(x.labels) for x in earlier) - accepted
        unread = f" and {accepted:,} of a model" if accepted else ""
        known.append(f"earlier files with {read:,} labels of people{unread}")
    known += [guessed_by] if guessed_by else []
    known += ["written rules"] if getattr(job.setup.start, "rules", None) else []
    read_by = f", with text or pictures encoded by {' and '.join(encoders)}" if encoders else ""
    return (
        f"The other {rest:,} labels are a model's, and nobody has read those rows. The model was "
        f"fitted to {' and '.join(known) or 'the names of the classes'}{read_by}."
    )


def _readings(job: Job) -> list[str]:
    slips, found = Slips(job.record), agreement_figures(job.agreement)
    lines = agreement_lines(found)
    if slips.looks and not found:
        lines.append(
            f"Of {slips.looks:,} labels that were given again without sight of the first, "
            f"{slips.differing:,} differed."
        )
    if decided := sum(decision(own) is not None for own in job.record.readings.by_row.values()):
        lines.append(f"{decided:,} doubted or disputed labels were checked and decided.")
    return lines


def _audit(job: Job, goal: Accuracy, step: Step) -> str:
    decided = job.audit.decide(goal.accuracy)
    bound = bound_text(min(step.bound or 0, goal.accuracy))
    claim = f"at least {bound} of all labels are right"
    if job.record.codebook.tags:
        claim = f"the rows' mean F1 score is at least {bound}"
    if slips := job.audit.slips.wrong:
        claim += f", where {slips:,} labels of people are counted as slips"
    return (
        f"A random sample of {decided.audited:,} rows, held out from the model, was labeled to "
        f"audit it, and the rows of which it was least sure were labeled by a person. By an exact "
        f"sequential test, {claim}, {SURE}."
    )


def _search(job: Job, goal: Recall, step: Step) -> str:
    search, name = goal.search(job), f"“{goal.name}”"
    text = "Rows were read in the order of a ranking that was refitted as they came, and "
    text += f"{int(search.found.sum()):,} of {name} were found."
    if copies := len(job.record) - len(set(search.originals.tolist())):
        text += f" {copies:,} duplicate records were not screened separately."
    if step.action != "stop":
        return f"{text} The search is not finished, and no recall is guaranteed."
    if search.is_certain:
        return f"{text} So few rows are unread that the recall is at least {percent(goal.recall)}."
    but = f" but at most {search.spared}" if search.spared else ""
    targets = int(search.found[search.sample].sum())
    return (
        f"{text} A random sample of {len(search.sample):,} of the {len(search.pool):,} rows then "
        f"unread was screened, and held {targets:,} of {name}. The rule was to hide any such rows "
        f"from the ranking, and to stop once it had reached all{but} of them by itself. That gives "
        f"a recall of at least {percent(goal.recall)} {SURE}, whatever the ranking's quality."
    )


def _counts(job: Job, goal: Goal, step: Step) -> str:
    text = (
        "Each class's count is the sum of the model's probabilities, corrected by its held-out "
        f"errors on the {job.tally.drawn:,} labeled rows that stand for the unlabeled ones, and "
        f"has a {CONFIDENCE:.0%} interval of its own."
    )
    if isinstance(goal, Margin) and step.action == "stop":
        text += f" Rows were drawn until every interval lay within {points(goal.margin)}."
    return text
