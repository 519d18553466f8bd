"""Reading and writing tables. Nothing here knows of models.

`read_table` is public. The workflows use a `Document`, which never holds a long file whole::

    document = open_table(path, sheet=None, encoding=None, decimal=None, header=None)
    document.columns, len(document)
    document = document.read_as({"zip": "text", "age": "number"})   # overrule guessed kinds
    document.notices                  # str(notice) is one line; notice.warn, notice.column
    document.output(out)              # checked; a free name beside the input if out is None

    rows = document.read()                              # all rows, or
    rows = document.sample(50_000, rng, keep=["y"])     # those with a y, and 50,000 others
    rows.frame                        # typed columns, indexed by position in the whole table
    rows.cells("y")                   # a column as she typed it ("01", "1"), NaN where missing
    document.place(position, "y")     # "row 14, column 'y'", as in her sheet

    written = document.write(out, add, like={"y_predicted": "y"})
    written.path, written.notices     # a notice names every cell that did not keep its value

`add` takes `Rows` and returns a DataFrame of the new columns for them. It is called once for each
block of the file, perhaps in another process, so it must not change anything and must give the
same dtypes every time. See `Document.write`.

A format is a `Source` (delimited, workbook, parquet, jsonl, arff) that yields blocks of raw cells.
`layout` and `roles` find the table in a sheet, `survey` counts what cells look like, `kinds`
decides each column's type from those counts, and `writing` adds the new columns.
"""

from headstart.files.atomic import replacing
from headstart.files.document import Document
from headstart.files.inference.kinds import Kind
from headstart.files.opening import open_table, read_table
from headstart.files.rows import Rows
from headstart.files.source import Notice
from headstart.files.writing.output import check_writable, numbered_names

__all__ = [
    "Document",
    "Kind",
    "Notice",
    "Rows",
    "check_writable",
    "numbered_names",
    "open_table",
    "read_table",
    "replacing",
]
