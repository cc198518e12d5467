"""Data that is already in memory: numpy, scipy.sparse or pandas. It reads exactly as its stored copy will."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import xxhash
from scipy import sparse

from optbench.data.columns import type_tables
from optbench.data.dataset import Task
from optbench.data.readers import npz, refuse_unused_keys
from optbench.data.readers.matrix import training_rows
from optbench.data.readers.parquet import table_of_arrow
from optbench.data.rows import Rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_SOURCE = "the dataset"


@dataclass(frozen=True, eq=False)
class Arrays:
    content: Any  # an Arrow table, or the arrays of an .npz file by name
    target: str | None = None  # the table's column for y

    @property
    def format(self) -> str:
        return "npz" if isinstance(self.content, dict) else "parquet"

    @cached_property
    def path(self) -> Path:
        """Where to store it, within a results folder. Other content gets another path."""
        digest = xxhash.xxh3_64()
        if isinstance(self.content, dict):
            for name, array in self.content.items():
                digest.update(f"{name}{array.dtype}{array.shape}".encode())
                digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        else:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, self.content.schema) as stream:
                stream.write_table(self.content)
            digest.update(sink.getvalue())
        return Path("data", digest.hexdigest(), f"arrays.{self.format}")

    def read(self, spec: DatasetSpec, task: Task) -> list[Rows]:
        refuse_unused_keys(spec, [self.format])
        if not isinstance(self.content, dict):
            return type_tables([table_of_arrow(self.content, _SOURCE)], spec, task, None)
        # Later stages work in place.
        copies = {name: array.copy() for name, array in self.content.items()}
        return [training_rows(npz.rows_of(copies, _SOURCE, task), spec)]

    def store(self, folder: Path) -> None:
        path = folder / self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid4().hex}")
        try:
            with partial.open("wb") as stream:
                self._write(stream)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def _write(self, stream: IO[bytes]) -> None:
        from pyarrow import parquet

        if isinstance(self.content, dict):
            np.savez(stream, **self.content)
        else:
            parquet.write_table(self.content, stream)


def arrays_of(X: Any, y: Any) -> Arrays:
    """`y` may be None if `X` is a DataFrame that holds the target."""
    if y is None and not isinstance(X, pd.DataFrame):
        raise InputError('there is no y. Write {"X": X, "y": y}.')
    try:
        if isinstance(X, pd.DataFrame | pd.Series):
            return _of_frame(pd.DataFrame(X), y)
        return Arrays((npz.sparse_parts(X) if sparse.issparse(X) else {"X": _matrix(X)}) | {"y": _target(y)})
    except (ValueError, TypeError, pa.ArrowException) as error:
        raise InputError(f"cannot read X and y: {error}. For columns of text, make X a DataFrame.") from error


def _matrix(X: Any) -> np.ndarray:
    if np.ma.isMaskedArray(X):
        return np.asarray(np.ma.filled(X.astype(float), np.nan))
    array = np.asarray(X)
    return array.astype(float) if array.dtype == object else array


def _target(y: Any) -> np.ndarray:
    if np.asarray(y).dtype != object:
        return _matrix(y)
    cells = _series(y).astype(object).infer_objects()
    if all(pd.api.types.is_number(cell) and not isinstance(cell, bool) for cell in cells.dropna().unique()):
        return np.asarray(pd.to_numeric(cells).to_numpy(float, na_value=np.nan))
    return np.array(cells.astype("string").fillna(""), str)


def _series(y: Any) -> pd.Series:
    frame = y.to_frame() if isinstance(y, pd.Series) else pd.DataFrame(y)
    if frame.shape[1] != 1:
        raise InputError(f"y has shape {frame.shape}. Give it one value for each row.")
    return frame.iloc[:, 0]


def _of_frame(X: pd.DataFrame, y: Any) -> Arrays:
    columns, target = [(str(name), column) for name, column in X.items()], None
    if y is not None:
        values = _series(y)
        if len(values) != len(X):
            raise InputError(f"X has {len(X):,} rows and y has {len(values):,}. Give y one value for each row.")
        if isinstance(y, pd.Series | pd.DataFrame) and not y.index.equals(X.index):
            raise InputError("X and y have different indexes. Pass y.loc[X.index], or y.to_numpy() to go by position.")
        target = values.name if isinstance(values.name, str) else "y"
        if target in X.columns and np.array_equal(X[target].astype(str), values.astype(str)):
            raise InputError(f'X still holds the target "{target}". Drop it from X, or leave out y and set "target".')
        while target in X.columns:
            target += "_"
        columns.append((target, values))
    return Arrays(pa.table([_column(column) for _, column in columns], [name for name, _ in columns]), target)


def _column(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif isinstance(column.dtype, pd.CategoricalDtype):
        # Parquet keeps only categories of text.
        return pa.array(column.astype("string")).dictionary_encode()
    try:
        return pa.array(column)
    except pa.ArrowException:  # cells of mixed types, which are then typed as a CSV's are
        return pa.array(column.astype("string"))
