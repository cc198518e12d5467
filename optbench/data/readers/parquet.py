"""Parquet, and any other table of typed Arrow columns."""

from collections.abc import Collection
from typing import Any

import numpy as np

from optbench.data.cells import tidy
from optbench.data.readers.file import File
from optbench.data.rows import Column, Text
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table, refuse_repeats
from optbench.errors import InputError


def read_table(file: File, spec: DatasetSpec, known_names: Collection[str] = ()) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    with file.path.open("rb") as stream:
        try:
            table = parquet.ParquetFile(stream).read()
            return table_of_arrow(table, file.path.name)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read {file.path.name} as Parquet: {error} Save it again.") from error


def table_of_arrow(table: Any, source: str) -> Table:
    import pyarrow as pa

    if not table.num_rows or not table.num_columns:
        raise InputError(f"{source} has no rows.")
    names = [tidy(name) for name in table.column_names]
    refuse_repeats(names, source)
    # pandas stores its index as last columns, where it would pass for the target.
    index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if name in names]
    columns: dict[str, Column] = {}
    notes, categorical = [], set()
    for name, column in sorted(zip(names, table.columns, strict=True), key=lambda pair: pair[0] not in index):
        if name.startswith("__index_level_"):
            notes.append("the stored pandas index is left out")
        elif pa.types.is_nested(getattr(column.type, "storage_type", column.type)):
            notes.append(f'column "{name}" holds lists or records, and is left out')
        else:
            columns[name] = _column(column)
            if pa.types.is_dictionary(column.type):
                categorical.add(name)
    if len(columns) < 2 and notes:
        raise InputError(f"{source}: {notes[-1]}. Save a column for each feature.")
    return Table(
        columns, lambda row: f"{source}, row {row + 1}", tuple(notes), source=source, categorical=frozenset(categorical)
    )


def _column(column: Any) -> Column:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_duration(kind):
        return column.to_numpy() / np.timedelta64(1, "s")
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())  # a direct cast is not correctly rounded
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64(), safe=False).to_numpy().copy()
    if pa.types.is_dictionary(kind):
        column = column.cast(kind.value_type)
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    levels = [_cell(level) for level in encoded.dictionary.to_pylist()]
    return Text(tuple(levels), encoded.indices.to_numpy()).renamed(levels)


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return tidy(value.decode(errors="backslashreplace"))
    return "" if value is None else value.isoformat() if hasattr(value, "isoformat") else tidy(str(value))
