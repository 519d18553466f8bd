"""Exports of literature databases and reference managers, in RIS or in PubMed's format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
from rispy import RisParser

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import HALF_CHARACTERS, to_text
from headstart.files.formats import pubmed
from headstart.files.formats.citation_notes import (
    PREFIX,
    as_note,
    is_blank,
    noted_cells,
    without_notes,
)
from headstart.files.patch import KEEP, values_of
from headstart.files.source import Annotate, Block, Notice, Source, format_suffix
from headstart.files.text import TextFile, writing_text

# A column is read from the first of its tags that a record has.
_COLUMNS = {
    "title": ("TI", "T1", "CT", "BT"),
    "abstract": ("AB", "N2"),
    "keywords": ("KW",),
    "authors": ("AU", "A1"),
    "journal": ("JF", "T2", "JO", "JA", "J2"),
    "year": ("PY", "Y1", "DA"),
    "doi": ("DO", "DI", "L3"),
}
_NOTES = ("N1", "RN")
# These columns are only a part of their field, which may be 2019/03/01/ or a link.
_PARTS = {"year": re.compile(r"[12]\d{3}"), "doi": re.compile(r"10\.\d+/\S+")}
# Far more than a provider writes above the first record.
_HEADER_LINES = 100

# A word processor may have put in other blanks and dashes.
_TAG = re.compile(r"\ufeff?([A-Z][A-Z0-9])(?:[ \xa0]{2}[-\u2013\u2014]| -(?!\S))[ \xa0]?")
# Where an export without a final line end has another pasted to it.
_SEAM = re.compile(r"(ER  - *|(?:SO  -| {6}).*?)(\ufeff?(?:TY  - \w+|PMID- \d+)\s*)")
_DISAGREEING = Notice("Two notes give one column different cells, and the last counts", warn=True)


class _Parser(RisParser):
    """Gives the lines of each tag that is read, where rispy would keep one abstract of several."""

    def __init__(self) -> None:
        tags = [tag for own in (*_COLUMNS.values(), _NOTES) for tag in own]
        mapping = {tag: tag for tag in ("TY", *tags)}
        super().__init__(mapping=mapping, list_tags=tags, skip_unknown_tags=True)

    def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
        """As Zotero does, it also takes a single blank before the dash."""
        if found := _TAG.match(line):
            return found[1], line[found.end() :].strip()
        return None, line.strip()

    def fields(self, lines: list[str]) -> dict[str, list[str]]:
        [fields] = self.parse_lines(iter(["TY  - ", *lines[1:]]))
        return fields


@dataclass
class _Record:
    before: str
    """What stands above it, such as a provider's header or a counter."""
    lines: list[str]
    """From TY to ER, with their line ends."""


def holds_citations(file: TextFile) -> bool:
    """Whether a record begins near the top, and not within a quoted cell of some other table."""
    quotes = 0
    for line in islice(file.lines(), _HEADER_LINES):
        if _tag(line) == "TY" or pubmed.START.match(line):
            return quotes % 2 == 0
        quotes += line.count('"')
    return False


class Citations(Source):
    """A row for each record. It is written as RIS, with the added cells in notes."""

    def __init__(self, file: TextFile) -> None:
        super().__init__(file.path)
        self.file, self.notices = file, list(file.notices)
        self.records, self.tail = _split(file.all_lines(), file.path.name)
        # These are in PubMed's format.
        translated = [x for x in self.records if pubmed.START.match(x.lines[0])]
        _check_whole(translated, file.path.name)
        for record in translated:
            ending = _line_end(record.lines[0]) or "\n"
            record.lines = [line + ending for line in pubmed.as_ris(record.lines)]
            record.lines.append(f"ER  - {ending}{ending}")
        if translated or format_suffix(self.path) not in (".ris", ".txt"):
            self.copy_suffix = ".ris"
        self.extras = [f"the records' fields other than {', '.join(_COLUMNS)}"]
        self._read()

    def _read(self) -> None:
        self.plain: list[dict[str, str]] = []
        self.noted: list[dict[str, str]] = []
        parser, remarks = _Parser(), []
        for number, record in enumerate(self.records, 1):
            fields, noted = parser.fields(record.lines), dict[str, str]()
            notes = (x for tag in _NOTES for x in fields.get(tag, ()) if PREFIX in x)
            for name, cell in (pair for line in notes for pair in noted_cells(_readable(line))):
                if cell and noted.get(name) not in (None, "", cell):
                    remarks.append((_DISAGREEING, number))
                if name:
                    noted[name] = cell or noted.get(name, "")
            self.plain.append({name: _cell(name, fields) for name in _COLUMNS})
            self.noted.append(noted)
        filled = [name for name in _COLUMNS if any(row[name] for row in self.plain)]
        self.names = list(dict.fromkeys([*filled, *(name for row in self.noted for name in row)]))
        self.untyped = set(self.names)
        limits.check_columns(len(self.names))
        limits.check_held(self.path.name, cells=len(self.names) * len(self.records))
        rows = [plain | noted for plain, noted in zip(self.plain, self.noted, strict=True)]
        columns = {n: pa.array([x.get(n) or None for x in rows], pa.string()) for n in self.names}
        self.block = Block(columns, np.arange(len(rows)) + 1, remarks)

    def writes(self, suffix: str) -> bool:
        return suffix == ".ris" or (self.copy_suffix is None and super().writes(suffix))

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        added = {name: values_of(cells, _texts) for name, cells in annotate(self.block).items()}
        names = list(dict.fromkeys([*self.names, *added]))
        from_fields = {name for name in _COLUMNS if any(row[name] for row in self.plain)}
        classes, encoding = _columns_of_classes(names), self.file.encoding
        with writing_text(out, encoding, self.file.bom) as file:
            for row, record in enumerate(self.records):
                plain = self.plain[row]
                new = {name: cells[row] for name, cells in added.items() if cells[row] is not KEEP}
                cells = dict.fromkeys(names, "") | plain | self.noted[row] | new
                noted = [name for name in names if cells[name] != plain.get(name, "")]
                if row == 0:
                    # It names every added column, so that none loses its place by being empty.
                    noted = [name for name in names if name in noted or name not in from_fields]
                notes = {name: as_note(name, cells[name], encoding) for name in noted}
                lines = [f"KW  - {notes[x]}" for x in noted if x in classes and cells[x]]
                lines += [f"N1  - {note}" for note in notes.values()]
                ending = _line_end(record.lines[0])
                file.write(record.before)
                file.writelines(_without_added(record.lines[:-1]))
                file.writelines(line + ending for line in lines)
                file.write(record.lines[-1])
            file.write(self.tail)
        return []


def _split(lines: list[str], name: str) -> tuple[list[_Record], str]:
    """The records, and the text after the last. rispy would pass over a damaged one in silence."""
    records: list[_Record] = []
    between: list[str] = []
    inside = None
    for line in _unpasted(lines):
        tag = _tag(line)
        if inside == "RIS" and tag == "TY":
            raise _unfinished(records, name, "has no line 'ER  -' to end it. Add that line")
        if tag == "TY" or (inside != "RIS" and pubmed.START.match(line)):
            records.append(_Record("".join(between), [line]))
            between, inside = [], "RIS" if tag == "TY" else "PubMed"
        elif inside:
            records[-1].lines.append(line)
            if tag == "ER":
                inside = None
        elif tag in (None, "ER"):
            between.append(line)
        else:
            raise InputError(
                f"Record {len(records) + 1} of {name} begins with {line.strip()[:60]!r}. It must "
                "begin with a line such as 'TY  - JOUR', or 'PMID- 123' in PubMed's format."
            )
    if inside == "RIS":
        raise _unfinished(records, name, "is cut short before its line 'ER  -'. Export it again")
    if not records:
        raise InputError(f"{name} has no records: no line begins with 'TY  -' or 'PMID-'.")
    return records, "".join(between)


def _unpasted(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if ("TY  - " in line or "PMID- " in line) and (seam := _SEAM.fullmatch(line)):
            yield from seam.groups()
        else:
            yield line


def _unfinished(records: list[_Record], name: str, problem: str) -> InputError:
    last = records[-1].lines[-1].strip()[:60]
    return InputError(f"Record {len(records)} of {name} {problem}. Its last line is {last!r}.")


def _check_whole(records: list[_Record], name: str) -> None:
    """Only the records before it can tell that the last of PubMed's should go on."""
    whole = [pubmed.is_whole(record.lines) for record in records]
    if len(whole) > 1 and all(whole[:-1]) and not whole[-1]:
        raise InputError(
            f"{name} is cut short: its last record, {records[-1].lines[0].strip()}, lacks the "
            "line 'SO  -' that ends the others. Export it again."
        )


def _tag(line: str) -> str | None:
    found = _TAG.match(line)
    return found[1] if found else None


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _readable(text: str) -> str:
    return text if text.isascii() else HALF_CHARACTERS.sub("\ufffd", text)


def _cell(name: str, fields: dict[str, list[str]]) -> str:
    """EndNote gives each keyword a line, while the lines of a title or an abstract are one text."""
    for tag in _COLUMNS[name]:
        lines: Iterable[str] = fields.get(tag, ())
        if name == "keywords":
            lines = (without_notes(line).strip("; ") for line in lines)
        elif name in ("title", "journal"):
            lines = dict.fromkeys(lines)
        text = ("; " if name in ("keywords", "authors") else " ").join(filter(None, lines))
        if name in _PARTS:
            found = _PARTS[name].search(text)
            text = found[0] if found else ""
        if text:
            return _readable(text)
    return ""


def _texts(column: pa.Array) -> list[str]:
    return to_text(column).fill_null("").to_pylist()


def _columns_of_classes(names: list[str]) -> set[str]:
    """Labels and predictions, unless they are numbers, which come without a confidence.

    They are written as keywords too, by which a reference manager filters in one click.
    """
    targets = [name.removesuffix("_confidence") for name in names if name.endswith("_confidence")]
    return {*targets, *(f"{target}_predicted" for target in targets)}


def _without_added(lines: list[str]) -> list[str]:
    """A record's lines without the notes and keywords of an earlier round."""
    if not any(PREFIX in line for line in lines):
        return lines
    fields: list[list[str]] = []
    for line in lines:
        if _tag(line):
            fields.append([])
        fields[-1].append(line)
    return [line for field in fields for line in _rest_of(field)]


def _rest_of(field: list[str]) -> list[str]:
    """A reference manager may have merged added lines with the user's own, which stay."""
    tag = _TAG.match(field[0])
    if not tag or tag[1] not in (*_NOTES, "KW"):
        return field
    before = [field[0][tag.end() :], *field[1:]]
    after = [without_notes(line) for line in before]
    if after == before:
        return field
    if is_blank("".join(after)):
        return []
    first, *rest = (
        new for old, new in zip(before, after, strict=True) if new == old or new.strip()
    )
    return [tag[0] + first, *rest]
