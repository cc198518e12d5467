"""Typed rows in the units of their source: what every reader ends in, and what preparation starts from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from optbench.data.regrouping import regroup_dense, regroup_sparse

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = "np.ndarray | csr_array"


@dataclass(frozen=True)
class Text:
    """A column of text: its distinct cells, and for each row an index among them."""

    levels: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[str]) -> Text:
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(cell, len(index)) for cell in cells], dtype=np.int32)
        return cls(tuple(index), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | np.ndarray) -> Text:
        return Text(self.levels, self.codes[rows])

    def renamed(self, names: Sequence[str]) -> Text:
        """The column with a new name for each level. Levels that get the same name merge."""
        merged = Text.of(names)
        return Text(merged.levels, merged.codes[self.codes])

    def present(self) -> list[str]:
        """The levels that some row has."""
        return [self.levels[code] for code in np.flatnonzero(np.bincount(self.codes))]

    def missing(self) -> np.ndarray:
        return self.index_in([""]) == 0

    def index_in(self, known: Sequence[str]) -> np.ndarray:
        """Each row's position in `known`, or -1."""
        position = {level: index for index, level in enumerate(known)}
        return np.array([position.get(level, -1) for level in self.levels], dtype=int)[self.codes]


Column: TypeAlias = np.ndarray | Text


def missing_cells(column: Column) -> np.ndarray:
    return column.missing() if isinstance(column, Text) else np.isnan(column)


def all_missing(numbers: np.ndarray) -> bool:
    return bool(np.isnan(numbers[:1]).all() and np.isnan(numbers).all())  # the first cell nearly always tells


@dataclass(frozen=True)
class Schema:
    """How a training file was read, so that a test file or new rows are read the same way."""

    columns: tuple[str, ...] = ()  # the features, in the file's order
    text: tuple[str, ...] = ()  # the features that are categories
    dates: tuple[str, ...] = ()  # the features that are dates, read as numbers
    target: str | None = None
    header: bool = True  # whether the file named its columns
    names: tuple[str, ...] = ()  # all of the file's columns, in order
    index_base: int | None = None  # of a LIBSVM file
    ids: tuple[str, ...] = ()  # left out as row names; rows read by this schema carry them in `extras`, as text
    # What the training file settled, for a file whose own cells can be read in two ways.
    decimal_marks: tuple[str, ...] = ()
    thousands: str | None = None  # as the key gave it
    date_orders: dict[str, int] = field(default_factory=dict)  # by column: 0 if the day comes first, 1 if the month
    units: dict[str, str] | None = None  # of the columns of numbers that have one; None if that is not known

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Schema:
        """From its fields as JSON gives them back."""
        state = {key: tuple(value) if isinstance(value, list) else value for key, value in state.items()}
        return cls(**state)


def _row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Rows:
    """`columns` names the features in their source's order: those in `text`, and those of `numbers`.

    A missing number is NaN, and a missing text is the level "". So is a missing target: rows that come with
    no target column have NaN throughout.
    """

    columns: tuple[str, ...]
    numbers: Matrix
    target: Column
    text: dict[str, Text] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader decided
    extras: dict[str, Column] = field(default_factory=dict)  # role and id columns; dates as numbers that rise
    left_out: dict[str, str] = field(default_factory=dict)  # a column's name, and a reason such as "a row number"
    locate: Callable[[int], str] = _row_number  # a row's place in the file; valid until the rows are divided
    schema: Schema = Schema()
    weights: np.ndarray | None = None  # how much each row counts

    def __len__(self) -> int:
        return len(self.target)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.numbers, np.ndarray)

    def divide(self, parts: Sequence[np.ndarray]) -> list[Rows]:
        """The rows of each part, whose numbers rise. They are regrouped in place, so `self` is spent."""
        matrices: Sequence[Matrix]
        if isinstance(self.numbers, np.ndarray):
            matrices = regroup_dense(self.numbers, parts)
        else:
            matrices = [sparse_rows(*arrays, self.numbers.shape[1]) for arrays in regroup_sparse(self.numbers, parts)]
        return [
            replace(
                self,
                numbers=matrix,
                target=self.target[part],
                text={name: column[part] for name, column in self.text.items()},
                extras={name: column[part] for name, column in self.extras.items()},
                weights=None if self.weights is None else self.weights[part],
            )
            for matrix, part in zip(matrices, parts, strict=True)
        ]


def numbered_columns(width: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"col{index}" for index in range(first, first + width))


def sparse_rows(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> csr_array:
    """CSR with the int32 indices that the kernels take."""
    from scipy.sparse import csr_array

    indices = columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    return csr_array((values, *indices), shape=(len(starts) - 1, width))
