"""NumPy's .npz, with the arrays `X` and `y`."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from optbench.data.columns import select_features
from optbench.data.dataset import Task
from optbench.data.readers.file import File
from optbench.data.rows import Column, Rows, Text, numbered_columns
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_ADVICE = "Save it with numpy.savez(path, X=X, y=y)"


def read(files: Sequence[File], spec: DatasetSpec, task: Task) -> list[Rows]:
    results: list[Rows] = []
    for file in files:
        with file.blamed():
            results.append(_read_one(file.path, task))
            first, last = len(results[0].columns), len(results[-1].columns)
            if first != last:
                raise InputError(f"X has {last} columns in {file.path.name}, but {first} in {files[0].path.name}.")
    return [select_features(rows, spec) for rows in results]


def _read_one(path: Path, task: Task) -> Rows:
    X, y = _arrays(path)
    X = X[:, None] if X.ndim == 1 else X
    y = y[:, 0] if y.shape[1:] == (1,) else y
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size:
        raise InputError(
            f"{path.name}: X has shape {X.shape} and y {y.shape}; they must be (rows, features) and (rows,)."
        )
    is_text = y.dtype.kind in "USb" and task == "classification"
    target: Column = Text.of(y.astype(str).tolist()) if is_text else _finite(path, "y", y)
    return Rows(numbered_columns(X.shape[1]), _finite(path, "X", X), target)


def _arrays(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            if not {"X", "y"} <= set(archive):
                raise InputError(f"{path.name} holds {list(archive)}, not the arrays X and y. {_ADVICE}.")
            return archive["X"], archive["y"]
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        message = f"cannot read {path.name}: {error}. {_ADVICE}, from arrays of numbers or of str."
        raise InputError(message) from error


def _finite(path: Path, name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path.name}: {name} must hold real numbers, not {array.dtype}.")
    array = np.ascontiguousarray(array, dtype=np.float64)
    if not np.isfinite([array.min(), array.max()]).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{path.name}: {name}{place} is {array[tuple(place)]}. Mend it, or remove the row.")
    return array
