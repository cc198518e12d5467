"""NumPy's .npy: one table of numbers, read a block at a time, so that it may be larger than memory."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from optbench.data.blocks import row_blocks
from optbench.data.dataset import Task
from optbench.data.memory import allocate
from optbench.data.readers.file import File
from optbench.data.readers.matrix import unnamed_features
from optbench.data.readers.npz import target_of
from optbench.data.rows import Column, Rows, Schema, numbered_columns
from optbench.data.selection import chosen_features, target_name
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_WINDOW_CELLS = 2**21


def read(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    if spec.target_path and len(files) > 1:
        raise InputError("beside `target_path`, the test file must be an .npz with X and y.", files[1].key)
    results: list[Rows] = []
    for file in files:
        with file.blamed():
            schema = like or (results[0].schema if results else None)
            results.append(_following(file.path, schema) if schema else _training(file.path, spec, task))
    return results


def _training(path: Path, spec: DatasetSpec, task: Task) -> Rows:
    count, width = _table(path).shape
    names = numbered_columns(width)
    target = None if spec.target_path else target_name(names, spec)
    schema = Schema(chosen_features(names, spec, target), target=target, header=False, names=names)
    if spec.target_path is None:
        return replace(_rows(path, names, schema), notes=(f'target: "{target}"',))
    apart = _target_apart(File.at(spec.target_path, "dataset.target_path"), count, task)
    return replace(_rows(path, names, schema), target=apart)


def _following(path: Path, like: Schema) -> Rows:
    """The array has the training file's columns, with or without the target, or just the features that were kept."""
    width, features = _table(path).shape[1], unnamed_features(like, path.name)
    for names in (like.names, features, like.columns):
        if len(names) == width:
            return _rows(path, names, like)
    raise InputError(f"{path.name} has {width} columns, but training had {len(features)} features. Give it the same.")


def _target_apart(file: File, count: int, task: Task) -> Column:
    with file.blamed():
        y = _mapped(file.path)
        if y.shape not in ((count,), (count, 1)):
            raise InputError(f"{file.path.name} has shape {y.shape}. It needs one value a row: ({count},).")
        return target_of(np.array(y).ravel(), file.path.name, task)


def _rows(path: Path, names: Sequence[str], schema: Schema) -> Rows:
    position = {name: index for index, name in enumerate(names)}
    features = np.array([position[name] for name in schema.columns])
    count = len(_table(path))
    numbers, target = allocate(count, len(features)), np.full(count, np.nan)
    for window in row_blocks(numbers, _WINDOW_CELLS):
        cells = _table(path)[window]  # mapped afresh, so that the pages already read are let go
        for block in row_blocks(numbers[window]):
            numbers[window][block] = cells[block].take(features, axis=1)
        _refuse_infinity(numbers[window], path, window.start, features)
        if schema.target in position:
            target[window] = cells[:, position[schema.target]]
            _refuse_infinity(target[window, None], path, window.start, np.array([position[schema.target]]))
    return Rows(schema.columns, numbers, target, schema=schema)


def _refuse_infinity(cells: np.ndarray, path: Path, first_row: int, columns: np.ndarray) -> None:
    if (infinite := np.isinf(cells)).any():
        row, column = np.argwhere(infinite)[0]
        place = f"[{first_row + row}, {columns[column]}]"
        raise InputError(f"{path.name}: the cell at {place} is {cells[row, column]}. Mend it, or remove the row.")


def _table(path: Path) -> np.ndarray:
    array = _mapped(path)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path.name} must hold real numbers, not {array.dtype}.")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{path.name} has shape {array.shape}; it must be (rows, columns).")
    return array[:, None] if array.ndim == 1 else array


def _mapped(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, TokenError) as error:
        message = f"cannot read {path.name}: {error}. Save an array of numbers with numpy.save, and do not pack it."
        raise InputError(message) from error
