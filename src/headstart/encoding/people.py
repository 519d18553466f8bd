"""Whether strings are people's names, which are words but say nothing about a row."""

import re

import numpy as np

# The share of strings that must hold a common given name for all to be taken for people.
GIVEN_SHARE = 0.2
# The share that must be written as names are, under a person's header and under any other.
SHAPED_SHARE, PAIRED_SHARE = 0.6, 0.95


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PERSONS = _words(
    """agent applicant assignee author billing buyer client contact customer doctor employee family
    first full given guest host last manager member middle owner passenger patient person recipient
    rep representative sender student surname teacher user username apellido auteur autor cliente
    klant kunde nachname naam nom nombre nome prénom vorname 氏名 名前 姓名 이름 фио"""
)
_THINGS = _words(
    """article brand business company course department description firm item job merchant model
    occupation organization payee position product role shop store subject supplier title vendor"""
)
_GIVEN_NAMES = _words(
    """mr mrs ms miss dr adam ahmed alex alexander ali alice amanda amy ana andrea andrew angela ann
    anna anne anthony antonio ashley barbara ben bob brian carlos carol charles chris christopher
    daniel david elena elizabeth emily emma eric eva fatima george hans helen ivan james jan jane
    jason jean jeffrey jennifer jessica john jonathan jose josé joseph joshua juan julia karen kevin
    kimberly laura li linda lisa luis maria maría marie mary matthew melissa michael michelle
    mohamed mohammed muhammad nancy nicole olga omar patricia paul peter pierre priya raj rebecca
    richard robert ryan sandra sara sarah sofia stephanie stephen steven susan thomas timothy tom
    wei william"""
)


def are_people(header: list[str], strings: list[str]) -> bool:
    """``header`` are the lower-case words of the column's name, and ``strings`` are short."""
    words = [re.findall(r"[^\W\d_]+(?:['-][^\W\d_]+)*", text) for text in strings]
    if np.mean([not _GIVEN_NAMES.isdisjoint(map(str.lower, x)) for x in words]) > GIVEN_SHARE:
        return True
    if not _THINGS.isdisjoint(header):
        return False
    capitalized = np.array([not any(word[0].islower() for word in x) for x in words])
    shaped = capitalized & [not any(map(str.isdigit, text)) for text in strings]
    if _PERSONS.intersection([word for word in header if word != "name"][-1:]):
        return bool(shaped.mean() > SHAPED_SHARE)
    pairs = [len(x) == 2 and not text.isupper() for x, text in zip(words, strings, strict=True)]
    return bool(np.mean(shaped & pairs) > PAIRED_SHARE)
