"""Column means and population standard deviations, accurate at any offset and scale.

Both paths measure deviations in units of the column's largest magnitude, so squares neither overflow nor
underflow. A constant column's deviation is exactly 0. A missing cell counts as the mean of the others.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optbench.data.blocks import in_threads, row_blocks, slices
from optbench.data.rows import Matrix

_NARROW = 1024  # columns; the sums of all blocks of a wider matrix are too large to keep


class Moments(NamedTuple):
    mean: np.ndarray
    remainder: np.ndarray  # what rounding took from the mean: up to 0.06 near 1e15
    deviation: np.ndarray


def column_moments(X: Matrix, weights: np.ndarray | None = None) -> Moments:
    weights = None if weights is None else mean_of_one(weights)
    unit, origin, shift, squares = _dense_sums(X, weights) if isinstance(X, np.ndarray) else _sparse_sums(X, weights)
    mean = origin + shift
    return Moments(mean * unit, (origin - mean + shift) * unit, np.sqrt(squares / X.shape[0]) * unit)


def mean_of_one(weights: np.ndarray) -> np.ndarray:
    relative = weights / weights.max()  # their plain sum may overflow
    return np.asarray(relative / relative.mean())


def _unit(largest: np.ndarray) -> np.ndarray:
    """A power of two near each magnitude: dividing by it is exact."""
    return np.ldexp(0.5, np.frexp(largest)[1])


def _dense_sums(X: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    high, low = np.nan_to_num(_extremes(X))
    unit = _unit(np.maximum(high, -low))
    origin = high / unit  # differences from a real cell are free of the offset

    def block_sums(block: slice) -> tuple[np.ndarray, ...]:
        deviations = X[block] / unit
        deviations -= origin
        counts = np.ones(len(deviations)) if weights is None else weights[block]
        count, total, gaps = np.full(len(unit), counts.sum()), np.einsum("i,ij->j", counts, deviations), None
        if np.isnan(total).any():
            gaps = np.isnan(deviations)
            deviations[gaps] = 0
            count, total = np.einsum("i,ij->j", counts, ~gaps), np.einsum("i,ij->j", counts, deviations)
        mean = total / _or_one(count)
        deviations -= mean
        if gaps is not None:
            deviations[gaps] = 0
        weighted = deviations if weights is None else deviations * counts[:, None]
        return count, mean, np.einsum("ij,ij->j", weighted, deviations)

    # Pooled as by Chan, Golub and LeVeque.
    count, shift, squares = np.zeros((3, X.shape[1]))
    blocks = row_blocks(X)
    for size, mean, within in in_threads(block_sums, blocks) if X.shape[1] <= _NARROW else map(block_sums, blocks):
        share, step = size / _or_one(count + size), mean - shift
        squares += within + step**2 * count * share
        shift += step * share
        count += size
    return unit, origin, shift, squares


def _or_one(counts: np.ndarray) -> np.ndarray:
    return np.where(counts > 0, counts, 1)


def _extremes(X: np.ndarray) -> np.ndarray:
    """Each column's highest and lowest cell."""
    blocks = (X[block] for block in row_blocks(X, max(2**18, 64 * X.shape[1])))
    found = np.array(in_threads(lambda cells: (_extreme(np.fmax, cells), _extreme(np.fmin, cells)), blocks))
    return np.array([np.fmax.reduce(found[:, 0]), np.fmin.reduce(found[:, 1])])


def _extreme(extreme: np.ufunc, X: np.ndarray) -> np.ndarray:
    """Of each column. Reducing many rows side by side gives numpy the long loops that it is fast at."""
    fold = max(1, min(len(X), 2048 // max(1, X.shape[1])))
    whole = len(X) // fold * fold
    folded = extreme.reduce(X[:whole].reshape(whole // fold, fold * X.shape[1])).reshape(fold, X.shape[1])
    return np.asarray(extreme.reduce(np.concatenate([folded, X[whole:]])))


def _sparse_sums(X: Matrix, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    assert not isinstance(X, np.ndarray)
    rows, width = X.shape
    stored, covered, missing, largest, origin, shift, squares = np.zeros((7, width))
    for values, columns, counts in _entries(X, weights, with_gaps=True):
        gaps = np.isnan(values)
        np.add.at(stored, columns, 1.0)
        np.add.at(covered, columns, counts)
        np.add.at(missing, columns[gaps], counts[gaps])
        np.maximum.at(largest, columns[~gaps], np.abs(values[~gaps]))
        origin[columns[~gaps]] = values[~gaps]
    zeros, unit = np.where(stored < rows, rows - covered, 0), _unit(largest)
    origin = np.where(zeros > 0, 0, origin / unit)  # only a column with no zeros can have an offset
    for values, columns, counts in _entries(X, weights):
        np.add.at(shift, columns, (values / unit[columns] - origin[columns]) * counts)
    shift /= _or_one(rows - missing)
    for values, columns, counts in _entries(X, weights):
        np.add.at(squares, columns, np.square(values / unit[columns] - origin[columns] - shift[columns]) * counts)
    return unit, origin, shift, squares + zeros * shift**2


def _entries(X: Matrix, weights: np.ndarray | None, *, with_gaps: bool = False) -> Iterator[tuple[np.ndarray, ...]]:
    """The stored values, their columns and their rows' weights, a block of rows at a time."""
    assert not isinstance(X, np.ndarray)
    for rows in slices(X.shape[0], X.nnz // X.shape[0]):
        bounds = X.indptr[rows.start : rows.stop + 1]
        values, columns = X.data[bounds[0] : bounds[-1]], X.indices[bounds[0] : bounds[-1]].astype(np.intp)
        counts = np.ones(len(values)) if weights is None else np.repeat(weights[rows], np.diff(bounds))
        kept = slice(None) if with_gaps or not (gaps := np.isnan(values)).any() else ~gaps
        yield values[kept], columns[kept], counts[kept]
