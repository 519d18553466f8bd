"""Reading and writing tables. Nothing here knows of models.

`read_table` is public. The workflows use the `Document` that `open_table` gives, which never holds
a long file whole, and write other files inside `private_as` and `replacing`.

A format is a `Source` (delimited, workbook, parquet, jsonl, arff, citations) that yields blocks of
raw cells. `layout` and `roles` find the table in a sheet, `survey` counts what cells look like,
`kinds` decides each column's type from those counts, and `writing` adds the new columns.
"""

from headstart.files.atomic import numbered_names, private_as, replacing
from headstart.files.document import Document
from headstart.files.inference.kinds import Kind
from headstart.files.opening import open_table, read_table
from headstart.files.rows import Rows
from headstart.files.source import Notice
from headstart.files.writing.output import check_writable

__all__ = [
    "Document",
    "Kind",
    "Notice",
    "Rows",
    "check_writable",
    "numbered_names",
    "open_table",
    "private_as",
    "read_table",
    "replacing",
]
