"""A survey's further rows of names are no respondents."""

import pandas as pd
import pytest

from headstart import read_table
from headstart.files import open_table

QUALTRICS = [
    ["EndDate", "Progress", "Finished", "Q4", "Q5", "topic"],
    ["End Date", "Progress", "Finished", "Rate the\ncourse", "Why?", None],
    ['{"ImportId":"endDate"}', *(f'{{"ImportId":"QID{i}"}}' for i in range(4)), None],
]
QUESTIONS = ["End Date", "Progress", "Finished", "Rate the course", "Why?", "topic"]
CODED = [
    ["STARTED", "CASE", "DONE", "A101", "A102", "topic"],
    ["Start", "Interview", "Is it done", "Rating of the course", "Reason", None],
]
PLAIN = [
    ["at", "n", "done", "rating", "why", "topic"],
    ["When", "Number", "Done", "How was it?", "Why?", "topic"],
]


def answers(i):
    day, topic = f"2025-03-{i % 28 + 1:02} 10:00:00", ["pace", "room", None][i % 3]
    return [day, 100 - i % 2, "True", i % 5, f"it was too long by {i} minutes", topic]


def saved(rows, path):
    frame = pd.DataFrame(rows, dtype=object)
    (frame.to_csv if path.suffix == ".csv" else frame.to_excel)(path, index=False, header=False)
    return path


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("count", [6, 150])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        (QUALTRICS, QUESTIONS),
        (QUALTRICS[:2], QUESTIONS),
        ([["Course survey", *[None] * 5], [None] * 6, *QUALTRICS], QUESTIONS),
        (CODED, [*CODED[1][:5], "topic"]),
        (PLAIN, PLAIN[1]),
    ],
    ids=["three rows", "two rows", "under a title", "codes", "short names"],
)
def test_questions_are_the_names_also_in_the_next_round(tmp_path, add, name, count, header, names):
    path = saved([*header, *map(answers, range(count))], tmp_path / name)
    table = read_table(path)
    assert (list(table), len(table)) == (names, count)
    assert table[names[3]].tolist() == [i % 5 for i in range(count)]
    for _ in range(2):
        path = open_table(path).write(None, add).path
    assert read_table(path).drop(columns=["y_guess", "y_score"]).equals(table)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("options", [2, 12])
@pytest.mark.parametrize("typed_in", [0, 1])
def test_options_under_a_question_are_named_with_it(tmp_path, add, name, options, typed_in):
    boxes = [f"Box {i}" for i in range(options)]
    rows = [
        ["Respondent ID", "Which?", *[None] * (options - 1), "Rate us", "Why?", None],
        [None, *boxes, "Response", "Open-Ended Response", None],
    ]
    rows[typed_in][-1] = "topic"
    for i in range(30):
        ticks = [box if (i + j) % 3 else None for j, box in enumerate(boxes)]
        rows.append([9000 + 7 * i, *ticks, ["Good", "Poor"][i % 2], *answers(i)[-2:]])
    path = saved(rows, tmp_path / name)
    names = ["Respondent ID", *(f"Which? {box}" for box in boxes), "Rate us", "Why?", "topic"]
    table = read_table(open_table(path).write(None, add).path)
    assert (list(table), len(table)) == ([*names, "y_guess", "y_score"], 30)


def test_questions_over_words_alone(save):
    rows = "".join(f"the room {i} was cold,{['yes', 'no'][i % 2]}\n" for i in range(20))
    table = read_table(save("Q1,Q2\nWhat went wrong?,Would you return?\n" + rows))
    assert (list(table), len(table)) == (["What went wrong?", "Would you return?"], 20)


@pytest.mark.parametrize(
    ("header", "row"),
    [("q1,q2", "How far is town {0}?,Where is town {0}?"), ("Q1,n", "Is it late by {0} days?,{0}")],
)
def test_questions_that_are_data_stay_rows(save, header, row):
    table = read_table(save("\n".join([header, *map(row.format, range(20))])))
    assert (list(table), len(table)) == (header.split(","), 20)
