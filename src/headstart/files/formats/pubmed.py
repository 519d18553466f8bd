"""PubMed's own format, which is also called MEDLINE or nbib, as RIS."""

import re
from collections.abc import Iterator

START = re.compile(r"\ufeff?PMID-\s+\d+\s*$")

_FIELD = re.compile(r"([A-Z]{2}\s\s|[A-Z]{3}\s|[A-Z]{4})[-\u2013\u2014](?:\s|$)(.*)")
_RIS_TAGS = {
    "PMID": "AN",
    "TI": "TI",
    "BTI": "T2",
    "AB": "AB",
    "OAB": "N2",
    "FAU": "AU",
    "CN": "AU",
    "FED": "A2",
    "AD": "AD",
    "JT": "T2",
    "TA": "J2",
    "DP": "DA",
    "VI": "VL",
    "IP": "IS",
    "PG": "SP",
    "IS": "SN",
    "ISBN": "SN",
    "LA": "LA",
    "PB": "PB",
    "PL": "CY",
    "MH": "KW",
    "OT": "KW",
}


def is_whole(lines: list[str]) -> bool:
    """No line ends a record, but that of an article has its source last. A book has none."""
    return any(line.startswith(("SO  -", "BTI -")) for line in lines)


def as_ris(lines: list[str]) -> Iterator[str]:
    """One record's lines, without line ends. The fields that RIS has no tag for go to a note."""
    fields = _fields(lines)
    present, tags, kind = dict(fields), dict(_RIS_TAGS), "JOUR"
    if "FAU" not in present:
        tags["AU"] = "AU"
    if "BTI" in present and "TI" in present:
        kind = "CHAP"
    elif "BTI" in present:
        kind, tags["BTI"] = "BOOK", "TI"
    yield f"TY  - {kind}"
    yield from (f"{tags[tag]}  - {text}" for tag, text in fields if tag in tags)
    if year := re.search(r"\d{4}", present.get("DP", "")):
        yield f"PY  - {year[0]}"
    identifiers = (text for tag, text in fields if tag in ("LID", "AID"))
    if doi := next((text for text in identifiers if text.endswith("[doi]")), None):
        # A blank in it is where a long one was wrapped.
        yield f"DO  - {doi.removesuffix('[doi]').replace(' ', '')}"
    # They share a note, since Zotero makes an item of each.
    if others := [f"{tag}: {text}" for tag, text in fields if tag not in tags]:
        yield "N1  - Further fields from PubMed"
        yield from others


def _fields(lines: list[str]) -> list[tuple[str, str]]:
    """Each tag with its text, in which wrapped lines are joined."""
    fields: list[tuple[str, list[str]]] = []
    for line in lines:
        if found := _FIELD.match(line.lstrip("\ufeff").rstrip()):
            fields.append((found[1].strip(), [found[2].strip()]))
        elif line.strip():
            fields[-1][1].append(line.strip())
    return [(tag, " ".join(parts)) for tag, parts in fields]
