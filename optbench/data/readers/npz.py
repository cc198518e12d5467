"""NumPy's .npz, with the arrays `X` and `y`."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from optbench.data.dataset import Task
from optbench.data.readers.file import File
from optbench.data.readers.matrix import rows_like, training_rows, unnamed_features
from optbench.data.rows import Column, Rows, Schema, Text, numbered_columns
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_ADVICE = "Save it with numpy.savez(path, X=X, y=y)"


def read(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    results: list[Rows] = []
    for file in files:
        with file.blamed():
            rows = _read_one(file.path, task, needs_target=like is None)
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


def _read_one(path: Path, task: Task, needs_target: bool) -> Rows:
    X, y = _arrays(path, {"X", "y"} if needs_target else {"X"})
    X = X[:, None] if X.ndim == 1 else X
    y = np.full(X.shape[:1], np.nan) if y is None else y[:, 0] if y.shape[1:] == (1,) else y
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size:
        raise InputError(
            f"{path.name}: X has shape {X.shape} and y {y.shape}; they must be (rows, features) and (rows,)."
        )
    is_text = y.dtype.kind in "USb" and task == "classification"
    target: Column = _labels(y) if is_text else _numbers(path, "y", y)
    return Rows(numbered_columns(X.shape[1]), _numbers(path, "X", X), target)


def _labels(y: np.ndarray) -> Text:
    cells = np.char.decode(y, "utf-8") if y.dtype.kind == "S" else y.astype(str)
    return Text.of([cell.strip() for cell in cells.tolist()])


def _arrays(path: Path, needed: set[str]) -> tuple[np.ndarray, np.ndarray | None]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            if not needed <= set(archive):
                raise InputError(f"{path.name} holds {list(archive)}, not the arrays X and y. {_ADVICE}.")
            return archive["X"], archive.get("y")
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        message = f"cannot read {path.name}: {error}. {_ADVICE}, from arrays of numbers or of str."
        raise InputError(message) from error


def _numbers(path: Path, name: str, array: np.ndarray) -> np.ndarray:
    """NaN stays, as a missing value."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path.name}: {name} must hold real numbers, not {array.dtype}.")
    array = np.ascontiguousarray(array, dtype=np.float64)
    if (infinite := np.isinf(array)).any():
        place = np.argwhere(infinite)[0].tolist()
        raise InputError(f"{path.name}: {name}{place} is {array[tuple(place)]}. Mend it, or remove the row.")
    return array
