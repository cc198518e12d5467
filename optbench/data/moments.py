"""Column means and population standard deviations, accurate at any offset and scale.

Both paths measure deviations in units of the column's largest magnitude, so squares neither overflow nor
underflow. A constant column's deviation is exactly 0. A missing cell counts as the mean of the others.
"""

from typing import NamedTuple

import numpy as np

from optbench.data.rows import Matrix, row_blocks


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
    high, low = (np.nan_to_num(_extreme(extreme, X)) for extreme in (np.fmax, np.fmin))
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
    for size, mean, within in map(block_sums, row_blocks(X)):
        share, step = size / _or_one(count + size), mean - shift
        squares += within + step**2 * count * share
        shift += step * share
        count += size
    return unit, origin, shift, squares


def _or_one(counts: np.ndarray) -> np.ndarray:
    return np.where(counts > 0, counts, 1)


def _extreme(extreme: np.ufunc, X: np.ndarray) -> np.ndarray:
    """Of each column. Reducing many rows side by side gives numpy the long loops that it is fast at."""
    fold = max(1, min(len(X), 2048 // max(1, X.shape[1])))
    whole = len(X) // fold * fold
    folded = extreme.reduce(X[:whole].reshape(whole // fold, fold * X.shape[1])).reshape(fold, X.shape[1])
    return np.asarray(extreme.reduce(np.concatenate([folded, X[whole:]])))


def _sparse_sums(X: Matrix, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    assert not isinstance(X, np.ndarray)
    (rows, width), values, columns = X.shape, X.data, X.indices
    counts = None if weights is None else np.repeat(weights, np.diff(X.indptr))
    zeros = np.where(np.bincount(columns, minlength=width) < rows, rows - np.bincount(columns, counts, width), 0)
    if (gaps := np.isnan(values)).any():
        rows = _or_one(rows - np.bincount(columns[gaps], None if counts is None else counts[gaps], width))
        values, columns, counts = values[~gaps], columns[~gaps], None if counts is None else counts[~gaps]

    def totals(cells: np.ndarray) -> np.ndarray:
        return np.bincount(columns, cells if counts is None else cells * counts, width)

    largest = np.zeros(width)
    np.maximum.at(largest, columns, np.abs(values))
    unit = _unit(largest)
    deviations = values / unit[columns]
    origin = np.zeros(width)
    origin[columns] = deviations
    origin[zeros > 0] = 0  # only a column with no zeros can have an offset
    deviations -= origin[columns]
    shift = totals(deviations) / rows
    deviations -= shift[columns]
    return unit, origin, shift, totals(np.square(deviations, out=deviations)) + zeros * shift**2
