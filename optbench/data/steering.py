"""From the `split` key, and the column that it names, to a part for each row."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from optbench.data import split
from optbench.data.cells import is_number
from optbench.data.classes import as_labels
from optbench.data.rows import Column, Rows, Text, missing_cells
from optbench.data.spec import DatasetSpec, Split
from optbench.data.split import TEST, TRAIN, VALIDATION, Fold
from optbench.errors import InputError

_PART_OF_WORD = {
    **dict.fromkeys(["train", "training", "trn", "tr", "learn", "训练", "训练集"], TRAIN),
    **dict.fromkeys(["validation", "validate", "valid", "val", "dev", "验证", "验证集"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "te", "holdout", "测试", "测试集"], TEST),
}
_YES, _NO = ("t", "true", "1", "yes", "y", "是"), ("f", "false", "0", "no", "n", "否")


@dataclass(frozen=True)
class _Steering:
    """The column that a split follows, in the rows that have a target."""

    kind: str
    name: str
    cells: Column
    locate: Callable[[int], str]

    def refuse(self, bad: np.ndarray, fault: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            cell = as_labels(self.cells[row : row + 1]).present()[0]
            shown = "the cell" if missing_cells(self.cells)[row] else f'"{cell}"'
            raise InputError(
                f'{self.locate(row)}, column "{self.name}": {shown} {fault}.', f"dataset.split.{self.kind}"
            )


def assign_parts(rows: Rows, kept: np.ndarray, strata: np.ndarray, spec: DatasetSpec, fold: Fold | None) -> np.ndarray:
    """The part of each of the `kept` rows. A fold keeps the test rows, and divides the others anew."""
    asked = spec.split or Split(validation=0, test=0)
    validation, test = asked.validation, 0 if spec.test_path else asked.test
    groups = times = None
    if not asked.steering:
        parts = split.split_at_random(strata, validation, test, spec.seed)
    else:
        ((kind, name),) = asked.steering.items()
        column = _Steering(kind, name, rows.extras[name][kept], lambda row: rows.locate(int(kept[row])))
        column.refuse(missing_cells(column.cells), "is missing, and the split needs it. Fill it in, or remove the row")
        if kind == "group":
            groups = column.cells.codes if isinstance(column.cells, Text) else column.cells
            parts = split.split_by_group(groups, strata, validation, test, spec.seed)
        elif kind == "time":
            times = _times(column)
            parts = split.split_in_order(times, validation, test)
        else:
            parts = _named_parts(column)
            if spec.test_path:
                column.refuse(
                    parts == TEST, "marks a test row, but `test_path` gives the test rows. Use one of the two"
                )
            if VALIDATION not in parts:
                parts[parts == TRAIN] = split.split_at_random(strata[parts == TRAIN], validation, 0, spec.seed)
    if fold:
        rest = parts != TEST
        if times is None:
            parts[rest] = split.fold_at_random(strata[rest], None if groups is None else groups[rest], fold, spec.seed)
        else:
            parts[rest] = split.fold_in_order(times[rest], fold)
    return parts


def _named_parts(column: _Steering) -> np.ndarray:
    labels = as_labels(column.cells)
    words = labels.renamed([level.strip().casefold() for level in labels.levels])
    meanings = _PART_OF_WORD
    if words.levels[words.codes[0]] not in meanings:
        # Yes means training, unless the column has a name such as is_test or isValid.
        named = {_PART_OF_WORD.get(word.lower()) for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[测验]..?", column.name)}
        yes = next((part for part in (TRAIN, TEST, VALIDATION) if part in named), TRAIN)
        meanings = dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, TEST if yes == TRAIN else TRAIN)
    parts = np.array([meanings.get(word, -1) for word in words.levels], dtype=np.int8)[words.codes]
    column.refuse(parts < 0, "names no part. Write train, validation and test, or else yes and no, throughout")
    if TRAIN not in parts:
        raise InputError(f'column "{column.name}" marks no row for training.', "dataset.split.column")
    return parts


def _times(column: _Steering) -> np.ndarray:
    """Numbers that rise with time. Text has an order only if it is of one shape, year first, as in 2024-Q1."""
    if not isinstance(column.cells, Text):
        return column.cells
    levels = column.cells.present()
    if all(map(is_number, levels)):
        return np.array(levels, dtype=float)[column.cells.index_in(levels)]
    shape = re.sub(r"\d", "0", levels[0])
    ordered = sorted(level for level in levels if re.match(r"\D*0000", shape) and re.sub(r"\d", "0", level) == shape)
    times = column.cells.index_in(ordered)
    column.refuse(times < 0, "is no date or number, so it has no order. Write dates as 2024-12-31")
    return times
