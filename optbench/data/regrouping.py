"""Divide a matrix's rows into parts where they lie, so that the matrix is never held twice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from optbench.data.blocks import in_threads, row_blocks, slices
from optbench.data.memory import allocate

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LARGE_BYTES = 2**27  # from here, moving half of the columns at a time is worth its time, since it halves the copy


def regroup_dense(matrix: np.ndarray, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The rows of each part, whose numbers rise."""
    matrix = np.require(matrix, np.float64, ["C", "W"])
    if len(parts[0]) < len(matrix):
        others = np.concatenate(parts)[len(parts[0]) :]
        for strip in np.array_split(matrix, 1 + (matrix.nbytes > _LARGE_BYTES), axis=1):
            _reorder(strip, parts[0], others)
    return np.split(matrix, np.cumsum([len(part) for part in parts]))[:-1]


def _reorder(matrix: np.ndarray, first: np.ndarray, others: np.ndarray) -> None:
    """Move the `first` rows to the top, and put the `others` below them.

    A rising row only ever moves up, so only the others need a copy.
    """
    aside = allocate(len(others), matrix.shape[1])
    top, below = matrix[: len(first)], matrix[len(first) : len(first) + len(others)]
    in_threads(lambda block: np.copyto(aside[block], matrix[others[block]]), row_blocks(aside))
    for block in row_blocks(top):
        top[block] = matrix[first[block]]
    in_threads(lambda block: np.copyto(below[block], aside[block]), row_blocks(aside))


def regroup_sparse(matrix: csr_array, parts: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The values, columns and row starts of each part, whose row numbers rise."""
    lengths = np.diff(matrix.indptr)
    starts = [np.concatenate([[0], np.cumsum(lengths[part])]) for part in parts]
    sizes = [int(each[-1]) for each in starts]
    part_of_row = np.full(len(lengths), -1, dtype=np.int8)
    for index, part in enumerate(parts):
        part_of_row[part] = index
    values, columns = (_regrouped(cells, matrix.indptr, part_of_row, sizes) for cells in (matrix.data, matrix.indices))
    return list(zip(values, columns, starts, strict=True))


def _regrouped(cells: np.ndarray, starts: np.ndarray, part_of_row: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    """As in `_reorder`, the first part moves up in place while the others wait aside."""
    cells = np.require(cells, requirements=["C", "W"])
    if sizes[0] < len(cells):
        homes = [cells, *(np.empty(size, cells.dtype) for size in sizes[1:])]
        filled = [0] * len(sizes)
        for rows in slices(len(part_of_row), len(cells) // len(part_of_row)):
            bounds = starts[rows.start : rows.stop + 1]
            block, owners = cells[bounds[0] : bounds[-1]], np.repeat(part_of_row[rows], np.diff(bounds))
            for index, taken in enumerate([block[owners == index] for index in range(len(sizes))]):
                homes[index][filled[index] : filled[index] + len(taken)] = taken
                filled[index] += len(taken)
        for home, end in zip(homes[1:], np.cumsum(sizes)[1:], strict=True):
            cells[end - len(home) : end] = home
    # SciPy would copy what it can tell is a small view of a large array.
    return [np.frombuffer(piece.data, cells.dtype) for piece in np.split(cells, np.cumsum(sizes))[:-1]]
