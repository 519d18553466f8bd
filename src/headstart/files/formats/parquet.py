"""Parquet: one file, or a folder of files with the same columns."""

import copy
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import is_period, is_text, tidy
from headstart.files.inference.layout import unique_names
from headstart.files.patch import Patch
from headstart.files.source import Annotate, Block, Notice, Source, checksum, listing

# Reading through a buffer keeps a large row group from being held whole.
_BUFFER_BYTES = 1 << 16
# pandas stores an index of evenly spaced numbers as its ends, and not as a column.
_NAMED_RANGE = re.compile(rb'"kind": "range", "name": (?!null)')
# The folders of these tables also hold files whose rows were since changed or deleted.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class Part:
    path: Path
    start: int
    keys: dict[str, str]
    """Columns that the path holds, as in ``year=2024/part-0.parquet``."""


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        files = _files(path) if path.is_dir() else [path]
        self.checksums = {file: checksum(file) for file in files}
        self.parts: list[Part] = []
        schemas, start, ranged, int96 = [], 0, [], set()
        for file in files:
            folders = file.relative_to(path).parent.parts
            pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
            keys = {unquote(name): unquote(value) for name, value in pairs}
            self.parts.append(Part(file, start, keys))
            with _reading(file) as reader:
                int96 |= {repr(x.path) for x in reader.schema if x.physical_type == "INT96"}
                fields = {field.name: _common_type(field.type) for field in reader.schema_arrow}
                if len(fields) < len(reader.schema_arrow):
                    raise InputError(f"{file.name} has two columns of one name. Rename one.")
                schemas.append(pa.schema(dict.fromkeys(keys, pa.string()) | fields))
                start += reader.metadata.num_rows
                ranged += _NAMED_RANGE.findall((reader.metadata.metadata or {}).get(b"pandas", b""))
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"The files in {path.name} differ in their columns: {error}") from None
        # pandas stores an index without a name under one of its own.
        self.fields = [field for field in schema if not field.name.startswith("__index_level_")]
        if ranged or len(self.fields) < len(schema):
            self.extras = ["the index that pandas stored"]
        if int96:  # Arrow's timestamps have nanoseconds or any year, and Spark's have any year
            text = "INT96 timestamps are read and written as ordinary ones, to the microsecond"
            self.notices.append(Notice(f"{text}: {listing(sorted(int96), len(int96))}."))
        limits.check_columns(len(self.fields))
        self.names = unique_names([tidy(field.name) for field in self.fields], self.notices)
        self.untyped = self.parts[0].keys.keys() - fields.keys()

    def _batches(self, part: Part) -> Iterator[tuple[pa.RecordBatch, Block]]:
        with _reading(part.path) as reader:
            batches = reader.iter_batches(limits.block_rows(len(self.names)), use_threads=False)
            if not reader.metadata.num_rows:
                batches = [pa.RecordBatch.from_pylist([], reader.schema_arrow)]
            start = part.start
            for batch in batches:
                fields = zip(self.names, self.fields, strict=True)
                stored = {name: _column(batch, field, part.keys) for name, field in fields}
                columns = {name: simplified(column) for name, column in stored.items()}
                yield batch, Block(columns, np.arange(len(batch)) + start + 1, exact=stored.copy)
                start += len(batch)

    def blocks(self) -> Iterator[Block]:
        return (block for part in self.parts for _, block in self._batches(part))

    def only(self, part: Part) -> Self:
        """One file of a folder, read with the columns of the whole."""
        source = copy.copy(self)
        source.path, source.parts = part.path, [part]
        source.checksums = {part.path: self.checksums[part.path]}
        return source

    def writes(self, suffix: str) -> bool:
        return not self.path.is_dir() and (suffix == ".parquet" or super().writes(suffix))

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        (part,) = self.parts
        write_tables(out, (_with(batch, annotate(block)) for batch, block in self._batches(part)))
        return []

    def place(self, line: int, name: str) -> str:
        part = [part for part in self.parts if part.start < line][-1]
        within = super().place(line - part.start, name)
        return f"{part.path.name}, {within}" if len(self.parts) > 1 else within


def write_tables(out: IO[bytes], tables: Iterable[pa.Table]) -> None:
    """Write tables with the same columns as one Parquet file."""
    with ExitStack() as stack:
        writer = None
        for table in tables:
            writer = writer or stack.enter_context(pq.ParquetWriter(out, table.schema))
            writer.write_table(table.cast(writer.schema))


def _with(batch: pa.RecordBatch, added: dict[str, pa.Array | Patch]) -> pa.Table:
    table = pa.Table.from_batches([batch])
    for name, column in added.items():
        if isinstance(column, Patch):
            typed = name in batch.schema.names and not pa.types.is_null(batch[name].type)
            column = column.over(simplified(batch[name])) if typed else column.values
        if name in table.column_names:
            table = table.set_column(table.column_names.index(name), name, column)
        else:
            table = table.append_column(name, column)
    if described := table.schema.pandas_metadata:
        # pandas would give a replaced column the type that it had before.
        described["columns"] = [x for x in described["columns"] if x.get("field_name") not in added]
        metadata = table.schema.metadata | {b"pandas": json.dumps(described)}
        table = table.replace_schema_metadata(metadata)
    return table


def _files(folder: Path) -> list[Path]:
    # The user may have named a partition or the data folder of such a table, or a folder of tables.
    inside = folder.parents if "=" in folder.name or folder.name == "data" else ()
    for log, name in _LOGS.items():
        if any(folder.rglob(log)) or any(any(parent.glob(log)) for parent in inside):
            raise InputError(
                f"{folder.name} belongs to a {name} table ({log.split('/')[0]}), whose files also "
                "hold superseded rows. Export its current version as plain Parquet."
            )
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".parq", ".pq")
        and file.is_file()
        and not any(name.startswith((".", "_")) for name in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} is a folder without Parquet files.")
    # part.2 comes before part.10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


@contextmanager
def _reading(path: Path) -> Iterator[pq.ParquetFile]:
    # pandas tells Arrow of its periods when it first converts one.
    pa.array(pd.array([], "period[D]"))
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(
                file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def _common_type(stored: pa.DataType) -> pa.DataType:
    """One type for those that hold the same values, so that the files of a folder agree."""
    if pa.types.is_dictionary(stored):
        return _common_type(stored.value_type)
    if pa.types.is_large_string(stored) or pa.types.is_string_view(stored):
        return pa.string()
    return pa.float32() if pa.types.is_float16(stored) else stored


def simplified(column: pa.Array) -> pa.Array:
    """A stored column in the type under which it is read."""
    column = column.cast(_common_type(column.type))
    kind = column.type
    if is_period(column):
        return pa.array(column.to_pandas().dt.to_timestamp()).cast(pa.timestamp("us"), safe=False)
    if isinstance(kind, pa.BaseExtensionType):
        return simplified(column.storage)
    if pa.types.is_decimal(kind):
        # Arrow's own cast makes 19.990000000000002 of 19.99. Whole ones may be long IDs.
        text = column.cast(pa.string())
        return text.cast(pa.float64()) if kind.scale else text
    if pa.types.is_time(kind):
        return column.cast("time64[us]", safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"))
    return column.cast(pa.string()) if pa.types.is_null(kind) else column


def _column(batch: pa.RecordBatch, field: pa.Field, keys: dict[str, str]) -> pa.Array:
    if field.name in batch.schema.names:
        column = batch[field.name].cast(field.type, safe=False)
        column.validate(full=is_text(column))
        return column
    key = keys.get(field.name, "").replace("__HIVE_DEFAULT_PARTITION__", "")
    return pa.repeat(key, len(batch)).cast(field.type) if key else pa.nulls(len(batch), field.type)
