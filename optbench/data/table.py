"""A file's columns before they are typed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from optbench.data.rows import Column, Text
from optbench.errors import InputError


def refuse_repeats(names: Sequence[str], source: str) -> None:
    name, repeats = Counter(names).most_common(1)[0]
    if repeats > 1:
        raise InputError(f'{source} has {repeats} columns named "{name}". Give each a name of its own.')


@dataclass(frozen=True)
class Table:
    """A file's columns by name. `locate` turns a row's index into a place that the user can find.

    A column is float64 with NaN for a missing number, or text with "" for a missing cell.
    """

    columns: dict[str, Column]
    locate: Callable[[int], str]
    notes: tuple[str, ...] = ()
    has_header: bool = True
    source: str = "the file"  # what messages call it
    categorical: frozenset[str] = frozenset()  # columns that the file itself declares to be categories
    decimal_marks: frozenset[str] = frozenset()  # those seen in the text of columns that are already numbers
    usual_decimal: str | None = "."  # for a number such as 1.234, where nothing in the file settles it
    backing: np.ndarray | None = None  # a matrix that columns with no infinite cell may be views of; typing spends it

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def fault(self, name: str, bad_levels: Sequence[bool], fault: str, key: str | None = None) -> InputError:
        """An error that names the first cell of a text column that has one of these levels."""
        column = self.columns[name]
        assert isinstance(column, Text)
        row = int(np.array(bad_levels)[column.codes].argmax())
        cell = column.levels[column.codes[row]]
        return InputError(f'{self.locate(row)}, column "{name}": "{cell[:80]}" {fault}.', key)
