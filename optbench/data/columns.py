"""Column typing: from a table of cells to typed rows, with a target and the features that were asked for."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from optbench.data.dataset import Task
from optbench.data.rows import Column, Rows, Text, row_blocks
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError, suggestion

NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
is_number = re.compile(NUMBER, re.ASCII).fullmatch
# Numbers as people write them, such as 51,745.30, $12, (3) or 5%, which must never become categories.
looks_numeric = re.compile(rf"{NUMBER}|[-+−–('=\"$€£¥\s]*+[.,]?\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?[-%)\"$€£\s]*").fullmatch
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_MOST_LEVELS = 1000


@dataclass(frozen=True)
class Table:
    """A file's columns by name. `locate` turns a row's index into a place that the user can find.

    A column is float64 with NaN for a missing number, or text with "" for a missing cell and dates in ISO form.
    """

    columns: dict[str, Column]
    locate: Callable[[int], str]
    notes: tuple[str, ...] = ()
    has_header: bool = True
    source: str = "the file"  # what messages call it
    categorical: frozenset[str] = frozenset()  # columns that the file itself declares to be categories


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def in_sorted_order(levels: Collection[str]) -> list[str]:
    """Numbers sort as numbers, and text as text."""
    by_text = sorted(levels)
    return sorted(by_text, key=float) if all(map(is_number, levels)) else by_text


def target_name(names: Sequence[str], spec: DatasetSpec) -> str:
    if spec.target is None:
        return names[-1]
    _require([spec.target], names, "target")
    return spec.target


def chosen_features(names: Sequence[str], spec: DatasetSpec, target: str | None = None) -> tuple[str, ...]:
    """The columns that `features` and `drop` leave, in the source's order."""
    listed = spec.features if isinstance(spec.features, tuple) else None
    for key, asked in {"features": listed or (), "drop": spec.drop, "categorical": spec.categorical}.items():
        _require(asked, names, key)
        if target in asked and key != "categorical":
            message = f'`{key}` lists "{target}", which is the target. Remove it, or set another `target`.'
            raise InputError(message, f"dataset.{key}")
    kept = set(names if listed is None else listed) - {target, *spec.drop}
    if not kept:
        raise InputError("no feature column is left beside the target.", "dataset")
    return tuple(name for name in names if name in kept)


def select_features(rows: Rows, spec: DatasetSpec) -> Rows:
    """Apply `features` and `drop` to rows that came as one matrix."""
    if not spec.drop and not isinstance(spec.features, tuple):
        return rows
    columns = chosen_features(rows.columns, spec)
    numbers = rows.numbers[:, np.flatnonzero(np.isin(rows.columns, columns))]
    return replace(rows, columns=columns, numbers=numbers if rows.is_sparse else np.ascontiguousarray(numbers))


def type_tables(tables: Sequence[Table], spec: DatasetSpec, task: Task, like: object = None) -> list[Rows]:
    """The rows of the training table and of a test table after it; or, with `like`, of a table to predict."""
    target = target_name(list(tables[0].columns), spec)
    rows = type_columns(tables[0], spec, task, target)
    return [rows, *(type_columns(table, spec, task, target, rows) for table in tables[1:])]


def type_columns(table: Table, spec: DatasetSpec, task: Task, target: str, like: Rows | None = None) -> Rows:
    """Decide which features are numbers and which are categories, or follow the rows `like`."""
    names = like.columns if like else chosen_features(list(table.columns), spec, target)
    if absent := [name for name in (*names, target) if name not in table.columns]:
        raise InputError(f'the test file has no column "{absent[0]}". Give both files the same columns.')
    text = {}
    for name in names:
        column = table.columns[name]
        if isinstance(column, Text) and (name in like.text if like else _is_category(name, column, spec)):
            _refuse_cells(table, name, column, lambda cell: not cell, "is empty. Fill it in, or drop the column")
            text[name] = column
    advice = "Write it like 1234.5, or list the column under `drop` (or `categorical`, if it holds codes)"
    numeric = [_as_numbers(table, name, advice) for name in names if name not in text]
    labels = _typed_target(table, target, task)
    numbers = np.empty((len(labels), len(numeric)))
    for block in row_blocks(numbers) if numeric else ():
        numbers[block] = np.array([column[block] for column in numeric]).T
    return Rows(names, numbers, labels, text, (*table.notes, f'target: "{target}"'))


def _typed_target(table: Table, name: str, task: Task) -> Column:
    column = table.columns[name]
    if task == "regression":
        return _as_numbers(table, name, "Mend the cell, set another `target`, or use linear_classifier")
    if isinstance(column, Text):
        _refuse_cells(table, name, column, is_missing, "is no label. Fill it in, or remove the row")
    return column


def _is_category(name: str, column: Text, spec: DatasetSpec) -> bool:
    if name in spec.categorical:
        return True
    counts = np.bincount(column.codes, minlength=len(column.levels))
    numeric = counts[[bool(looks_numeric(level)) for level in column.levels]].sum()
    filled = counts[[not is_missing(level) for level in column.levels]].sum()
    if 2 * numeric >= filled:
        return False
    if len(column.levels) > min(_MOST_LEVELS, max(20, len(column) // 2)):
        raise InputError(
            f'column "{name}" has {len(column.levels):,} different texts in {len(column):,} rows, such as '
            f'"{column.levels[-1]}". List it under `drop`, or under `categorical` if they are categories.'
        )
    return True


def _as_numbers(table: Table, name: str, advice: str) -> np.ndarray:
    column = table.columns[name]
    if isinstance(column, Text):
        _refuse_cells(table, name, column, lambda cell: not is_number(cell), f"is not a plain number. {advice}")
        column = np.array([float(level) for level in column.levels])[column.codes]
    if not (finite := np.isfinite(column)).all():
        row = int(finite.argmin())
        raise InputError(f'{table.locate(row)}, column "{name}": {column[row]} is not finite. {advice}.')
    return column


def _refuse_cells(table: Table, name: str, column: Text, is_bad: Callable[[str], bool], fault: str) -> None:
    bad = np.array([is_bad(level) for level in column.levels])[column.codes]
    if bad.any():
        row = int(bad.argmax())
        raise InputError(f'{table.locate(row)}, column "{name}": "{column.levels[column.codes[row]]}" {fault}.')


def _require(asked: Sequence[str], names: Sequence[str], key: str) -> None:
    known = set(names)
    for name in asked:
        if name not in known:
            raise InputError(f'there is no column "{name}". {suggestion(name, names)}', f"dataset.{key}")
