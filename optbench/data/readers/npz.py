"""NumPy's .npz, with the arrays `X` and `y`. A sparse X is held as the parts of its CSR form."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from optbench.data.dataset import Task
from optbench.data.readers.file import File
from optbench.data.readers.matrix import rows_like, training_rows, unnamed_features
from optbench.data.rows import Column, Rows, Schema, Text, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_ADVICE = "Save it with numpy.savez(path, X=X, y=y)"
_SPARSE = ("X_data", "X_indices", "X_indptr", "X_shape")


def read(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    results: list[Rows] = []
    for file in files:
        with file.blamed():
            rows = rows_of(_arrays(file.path, needs_target=like is None), file.path.name, task)
            schema = like or (results[0].schema if results else None)
            results.append(_match(rows, schema, file.path) if schema else training_rows(rows, spec))
    return results


def _match(rows: Rows, like: Schema, path: Path) -> Rows:
    """X has either all of the training file's features, or those that were kept."""
    everything = unnamed_features(like, path.name)
    for columns in (everything, like.columns):
        if len(columns) == len(rows.columns):
            return rows_like(replace(rows, columns=columns), like)
    raise InputError(
        f"X has {len(rows.columns)} columns in {path.name}, but {len(everything)} in training. Give it the same ones."
    )


def sparse_parts(X: Any) -> dict[str, np.ndarray]:
    """A scipy.sparse matrix as the arrays that stand for it in a file."""
    rows = X.tocsr()
    return {name: np.asarray(getattr(rows, name.removeprefix("X_"))) for name in _SPARSE}


def rows_of(arrays: Mapping[str, np.ndarray], source: str, task: Task) -> Rows:
    """The rows may share memory with `arrays`."""
    X, y = arrays["X"] if "X" in arrays else _sparse(arrays, source), arrays.get("y")
    X = X[:, None] if X.ndim == 1 else X
    y = np.full(X.shape[:1], np.nan) if y is None else y[:, 0] if y.shape[1:] == (1,) else y
    if X.ndim != 2 or y.shape != X.shape[:1] or 0 in X.shape:
        raise InputError(f"{source}: X has shape {X.shape} and y {y.shape}; they must be (rows, features) and (rows,).")
    target = target_of(y, source, task)
    return Rows(numbered_columns(X.shape[1]), _numbers(source, "X", X) if "X" in arrays else X, target)


def target_of(y: np.ndarray, source: str, task: Task) -> Column:
    return _labels(y) if y.dtype.kind in "USb" and task == "classification" else _numbers(source, "y", y)


def _sparse(arrays: Mapping[str, np.ndarray], source: str) -> Any:
    values, columns, starts, shape = (arrays[name] for name in _SPARSE)
    if np.isnan(values := _numbers(source, "X_data", values)).any():
        raise InputError(f"{source}: a sparse X cannot have missing values. Fill them in, or make X dense.")
    try:
        _, width = shape.tolist()
        X = sparse_rows(values, columns, starts, width)
        X.check_format()
    except (ValueError, TypeError) as error:
        raise InputError(f"{source}: X is not a sound sparse matrix of rows and features: {error}.") from error
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def _labels(y: np.ndarray) -> Text:
    cells = np.char.decode(y, "utf-8") if y.dtype.kind == "S" else y.astype(str)
    return Text.of([cell.strip() for cell in cells.tolist()])


def _arrays(path: Path, needs_target: bool) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            features = _SPARSE if "X_data" in archive and "X" not in archive else ("X",)
            if not {*features, *["y"] * needs_target} <= set(archive):
                raise InputError(f"{path.name} holds {list(archive)}, not the arrays X and y. {_ADVICE}.")
            return {name: archive[name] for name in (*features, "y") if name in archive}
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        message = f"cannot read {path.name}: {error}. {_ADVICE}, from arrays of numbers or of str."
        raise InputError(message) from error


def _numbers(source: str, name: str, array: np.ndarray) -> np.ndarray:
    """NaN stays, as a missing value."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{source}: {name} must hold real numbers, not {array.dtype}.")
    array = np.ascontiguousarray(array, dtype=np.float64)
    if array.size and np.isinf([np.fmin.reduce(array, None), np.fmax.reduce(array, None)]).any():
        place = np.argwhere(np.isinf(array))[0].tolist()
        raise InputError(f"{source}: {name}{place} is {array[tuple(place)]}. Mend it, or remove the row.")
    return array
