from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from headstart.labeling.duplicates import originals

TITLE = "Walking after knee surgery in men: a randomized follow-up study"
ABSTRACT = (
    "We assigned 120 patients to daily walks or to rest. After a year, those who had walked "
    "reported less pain, took fewer drugs, and had returned to work sooner than the others."
)
ARTICLE = {
    "title": TITLE,
    "abstract": ABSTRACT,
    "doi": "10.1000/knee.1",
    "year": 2020,
    "journal": "Journal of Clinical Walking",
    "authors": "Müller, Anna; Okafor, Ben",
}


def beside(first=None, **second):
    """The article with these changes, and another version of it."""
    first = ARTICLE | (first or {})
    return originals(pd.DataFrame([first, first | second])).tolist()


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"doi": "https://doi.org/10.1000/KNEE.1", "year": 2021},
        {"title": TITLE.replace("randomized", "randomised"), "abstract": None},
        {"title": "Walking after knee surgery in men"},
        {"title": TITLE.upper().replace("-", "") + ".", "doi": None},
        {"title": TITLE.replace("knee", "<i>knée</i>"), "doi": None, "year": None},
        {"doi": None, "journal": "J Clin Walk", "authors": "Muller A"},
        {"doi": None, "abstract": f"METHODS: {ABSTRACT} © 2020 The publisher."},
        {"doi": None, "abstract": ABSTRACT[:80] + "..."},
        {"doi": None, "abstract": "[No abstract available]"},
    ],
)
def test_another_database_s_record_of_an_article_is_a_duplicate(change):
    assert beside(**change) == [0, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"doi": "10.1000/knee.2"},
        {"title": "Sleep in shift workers", "abstract": None},
        {"title": TITLE.replace("men", "women")},
        {"title": f"{TITLE}: erratum"},
        {"title": f"{TITLE} with a longer course", "abstract": None},
        {"authors": "Silva, Carla", "abstract": None},
        {"doi": None, "year": 2019},
        {"doi": None, "journal": "Journal of Clinical Walking. Conference: Spring Meeting"},
        {"doi": None, "journal": "Walking"},
        {"doi": None, "abstract": ABSTRACT.replace("120", "64")},
        {"doi": None, "abstract": "A survey asked surgeons what they advise."},
        {"doi": None, "title": TITLE.replace("randomized", "randomised")},
    ],
)
def test_a_record_that_may_be_another_publication_stays_apart(change):
    assert beside(**change) == [0, 1]


@pytest.mark.parametrize("parts", [("Part I", "Part II"), ("BRCA1", "BRCA2"), ("1.5 mg", "15 mg")])
def test_numbers_tell_titles_apart(parts):
    one, other = (f"{TITLE}. {part}" for part in parts)
    assert beside({"title": one}, title=other) == [0, 1]


@pytest.mark.parametrize("title", ["Editorial", "Reply", "The authors' reply", None])
def test_a_title_that_names_no_subject_has_no_duplicates(title):
    assert beside({"title": title, "abstract": None}) == [0, 1]


def test_a_short_title_needs_a_doi():
    assert beside({"title": "Knee pain"}) == [0, 0]
    assert beside({"title": "Knee pain", "doi": None}) == [0, 1]


def test_a_sparse_record_joins_no_two_others_and_the_order_does_not_matter():
    frame = pd.DataFrame([ARTICLE | {"doi": x} for x in ("10.1/a", None, "10.1/b", "10.1/b")])
    found = set()
    for order in map(list, permutations(range(4))):
        first = originals(frame.iloc[order])
        assert (first <= np.arange(4)).all() and (first[first] == first).all()
        found.add(frozenset(frozenset(np.array(order)[first == x]) for x in first))
    [groups] = found
    assert len(groups) == 2 and not any({0, 2} <= group for group in groups)


def test_a_duplicate_is_found_among_the_many_abstracts_of_a_supplement():
    titles = [f"Trial {number}" for number in (*range(200), 7)]
    first = originals(pd.DataFrame({"title": titles, "doi": "10.1000/supplement"}))
    assert first.tolist() == [*range(200), 7]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Article Title", "DOI"], [0, 0]),
        (["TITLE", "Abstract Note"], [0, 0]),
        (["title", "description"], [0, 1]),
        ([0, "abstract"], [0, 1]),
    ],
)
def test_only_a_table_of_citations_has_duplicates(names, expected):
    frame = pd.DataFrame([[TITLE, "10.1000/x"]] * 2, index=[9, 4], columns=names)
    assert originals(frame).tolist() == expected
    assert originals(frame[:0]).tolist() == []
