"""The second and third rows of names in the exports of survey tools."""

import re
from collections.abc import Collection, Mapping

Cells = Mapping[int, str]

# What SurveyMonkey writes under a question that has one column.
_CLOSED, _OPEN = "Response", "Open-Ended Response"
_QUALTRICS_ID = re.compile(r"""\{["']ImportId["']""")
_CODE = re.compile(r"[QqV]\d|[A-Z]+\d\d")


def survey_names(rows: Mapping[int, Cells], top: int, valued: Collection[int]) -> tuple[Cells, int]:
    """The names in a header that begins at row `top`, and how many rows it has if more than one.

    `rows` are a sheet's filled cells by row and column, and `valued` its columns of numbers.
    """
    names, below = rows[top], rows.get(top + 1, {})
    if any(map(_QUALTRICS_ID.match, rows.get(top + 2, {}).values())):
        return {**names, **below}, 3
    if any(map(_QUALTRICS_ID.match, below.values())):
        return names, 2
    if _are_options(names, below, valued):
        return _with_options(names, below), 2
    answers = [row for i, row in rows.items() if i > top + 1]
    asked = any(_is_question(j, names, below, answers, valued) for j in below)
    # Qualtrics repeats the names of some columns that it fills itself, such as Progress.
    repeats = sum(below.get(j) == names.get(j, "") for j in valued) > 1 and names != below
    if (asked or repeats) and len(names) >= len(below):
        return {**names, **below}, 2
    return names, 1


def _is_question(
    j: int, names: Cells, below: Cells, answers: list[Cells], valued: Collection[int]
) -> bool:
    """It takes two signs: a question mark, numbers for answers, and a name such as Q7."""
    mark = below[j].endswith("?") and not any(row.get(j, "").endswith("?") for row in answers[:5])
    signs = mark + (j in valued) + bool(_CODE.match(names.get(j, "")))
    return len(below[j].split()) > 2 - mark and signs >= 2


def _are_options(names: Cells, below: Cells, valued: Collection[int]) -> bool:
    """Whether the row below names the parts of some questions, and leaves the others blank."""
    whole, parts = names.keys() - below.keys(), below.keys() - names.keys()
    if min(names) not in whole or names.keys().isdisjoint(below):
        return False
    typed = _OPEN in below.values() or _CLOSED in below.values()
    return typed or bool(parts and len(whole) > 1 and not whole.isdisjoint(valued))


def _with_options(names: Cells, below: Cells) -> Cells:
    """A question stands over its first option only."""
    joined, question = dict(names), ""
    for j in sorted({*names, *below}):
        question, option = names.get(j, question), below.get(j)
        if option in (None, _OPEN):
            question = ""
        elif option != _CLOSED:
            joined[j] = f"{question} {option}"
    return joined
