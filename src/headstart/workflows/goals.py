"""The goal that a run's options ask for."""

from typing import Any

from headstart.errors import InputError, check_accuracy, check_margin
from headstart.labeling.goals import RECALL, Accuracy, BetterModel, Cleaning, Goal, Margin, Recall
from headstart.labeling.record import Record
from headstart.workflows.options import Wishes
from headstart.workflows.reading.column_names import find_column, quoted
from headstart.workflows.reading.table import Table
from headstart.workflows.store.journal import Journal


def check_wishes(wishes: Wishes) -> None:
    """Refuse a wrong option before the file is read."""
    for option, share in (("--accuracy", wishes.accuracy), ("--recall", wishes.recall)):
        if share is not None:
            check_accuracy(option, share)
    if wishes.margin is not None:
        check_margin("--margin", wishes.margin)
    if wishes.recall is not None and wishes.find is None:
        raise InputError("--recall needs the class whose rows are to be found. --find names it.")
    if len(goals := _goal_options(wishes)) > 1:
        raise InputError(f"{goals[0]} and {goals[1]} are two goals. Give one of them in each run.")


def goal_settings(table: Table, journal: Journal, wishes: Wishes) -> dict[str, Any]:
    """What the wishes change in the job's settings. One that cannot apply is refused."""
    options = _goal_options(wishes) + ["--by"] * bool(wishes.by)
    options += ["--probabilities"] * wishes.probabilities
    if table.labels.numeric and options:
        raise InputError(
            f"{options[0]} is for classes, and {table.target!r} is predicted as a number. "
            "If its labels are classes, give --task classification."
        )
    if wishes.clean and table.labels.tags:
        raise InputError(f"--clean is for one class a row, and {table.target!r} holds tags.")
    found: dict[str, Any] = {} if wishes.second_look else {"second_look": False}
    if wishes.has_goal:
        found |= {
            "margin": wishes.margin,
            "searching": wishes.find is not None,
            "clean": wishes.clean,
        }
    if wishes.accuracy is not None:
        found["accuracy"] = wishes.accuracy
    if wishes.find is not None:
        found |= {"find": _class_to_find(journal, wishes.find), "recall": wishes.recall or RECALL}
    if wishes.by:
        found["by"] = find_column("--by", wishes.by, table.document.columns)
        if found["by"] == table.target:
            raise InputError(f"--by {table.target!r} is the target. Name a date or a region.")
    return found


def goal_of(record: Record, chosen: dict[str, Any], settings: dict[str, Any]) -> Goal:
    """Once an audit has begun, the last accuracy that was given holds without being repeated."""
    looks = chosen.get("second_look", True)
    if chosen.get("clean"):
        return Cleaning()
    if chosen.get("margin"):
        return Margin(chosen["margin"])
    if chosen.get("searching"):
        return Recall(record.codebook.name_of(chosen["find"]), chosen["recall"])
    if chosen.get("accuracy"):
        return Accuracy(chosen["accuracy"], looks)
    if record.terms:
        return Accuracy(settings.get("accuracy") or record.terms.accuracy, looks)
    return BetterModel()


def _goal_options(wishes: Wishes) -> list[str]:
    given = {"--find": wishes.find, "--margin": wishes.margin, "--accuracy": wishes.accuracy}
    return [x for x, value in given.items() if value is not None] + ["--clean"] * wishes.clean


def _class_to_find(journal: Journal, name: str) -> str:
    if (class_id := journal.ids_of([name])[name]) not in journal.classes:
        known = list(map(journal.record.codebook.name_of, journal.classes))
        have = f" The classes are {quoted(known)}." if known else ""
        raise InputError(
            f"There is no class {name!r} to find: no row has that label.{have} Label one such row "
            "first, or name all classes with --classes."
        )
    return class_id
