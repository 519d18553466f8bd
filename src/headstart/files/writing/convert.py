"""Writing a table in another format than it came in. `fidelity` prepares the cells."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa

from headstart.files.formats.dialect import Dialect
from headstart.files.formats.jsonl import encoded
from headstart.files.formats.parquet import write_tables
from headstart.files.formats.sheet_xml import check_width, storable
from headstart.files.source import Cells
from headstart.files.text import writing_text

Blocks = Iterable[dict[str, Cells]]
SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def write_as(suffix: str, out: IO[bytes], blocks: Blocks, decimal: str, *, excel: bool) -> None:
    """With `excel`, the table comes from a workbook, so a CSV is likely to be opened in Excel."""
    if suffix == ".parquet":
        write_tables(out, map(pa.table, blocks))
    elif suffix == ".xlsx":
        _write_xlsx(out, blocks)
    elif suffix == ".jsonl":
        _write_jsonl(out, blocks)
    else:
        _write_delimited(out, blocks, "," if suffix == ".csv" else "\t", decimal, bom=excel)


def _write_delimited(out: IO[bytes], blocks: Blocks, mark: str, decimal: str, bom: bool) -> None:
    dialect = Dialect(mark)
    # Excel takes a file without a byte-order mark for the local code page.
    with writing_text(out, bom=bom) as file:
        for number, block in enumerate(blocks):
            if number == 0:
                file.write(mark.join(map(dialect.field, block)) + "\n")
            columns = (dialect.fields(column, decimal) for column in block.values())
            file.writelines(mark.join(row) + "\n" for row in zip(*columns, strict=True))


def _write_jsonl(out: IO[bytes], blocks: Blocks) -> None:
    with writing_text(out) as file:
        for block in blocks:
            rows = zip(*block.values(), strict=True)
            file.writelines(encoded(dict(zip(block, row, strict=True))) + "\n" for row in rows)


def _write_xlsx(out: IO[bytes], blocks: Blocks) -> None:
    # Imported here because it takes longer than reading most tables.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        # openpyxl takes "=" for a formula and "#" for an error, and writes 16 digits of a float.
        is_text = type(value) is str and value.startswith(("=", "#"))
        if is_text or (type(value) is float and float(f"{value:.16g}") != value):
            value = WriteOnlyCell(sheet, str(value))
            value.data_type = "s" if is_text else "n"
        return value

    # A workbook that is begun and not saved leaves a temporary file open.
    blocks = list(blocks)
    check_width(len(blocks[0]))
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.append([cell(storable(name)) for name in blocks[0]])
    for block in blocks:
        for row in zip(*block.values(), strict=True):
            sheet.append(list(map(cell, row)))
    book.save(out)
