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


def column_moments(X: Matrix) -> Moments:
    unit, origin, shift, squares = _dense_sums(X) if isinstance(X, np.ndarray) else _sparse_sums(X)
    mean = origin + shift
    return Moments(mean * unit, (origin - mean + shift) * unit, np.sqrt(squares / X.shape[0]) * unit)


def _unit(largest: np.ndarray) -> np.ndarray:
    """A power of two near each magnitude: dividing by it is exact."""
    return np.ldexp(0.5, np.frexp(largest)[1])


def _dense_sums(X: np.ndarray) -> tuple[np.ndarray, ...]:
    high, low = (np.nan_to_num(extreme.reduce(X, axis=0)) for extreme in (np.fmax, np.fmin))
    unit = _unit(np.maximum(high, -low))
    origin = high / unit  # differences from a real cell are free of the offset
    counts = np.full(X.shape[1], len(X))
    total, squares = np.zeros((2, X.shape[1]))
    for block in row_blocks(X):
        deviations = X[block] / unit
        deviations -= origin
        if (gaps := np.isnan(deviations)).any():
            deviations[gaps] = 0
            counts -= gaps.sum(axis=0)
        total += deviations.sum(axis=0)
    shift = total / np.maximum(counts, 1)
    for block in row_blocks(X):
        deviations = X[block] / unit
        deviations -= origin
        deviations -= shift
        deviations[np.isnan(deviations)] = 0
        squares += np.einsum("ij,ij->j", deviations, deviations)
    return unit, origin, shift, squares


def _sparse_sums(X: Matrix) -> tuple[np.ndarray, ...]:
    assert not isinstance(X, np.ndarray)
    (rows, width), values, columns = X.shape, X.data, X.indices
    zeros = rows - np.bincount(columns, minlength=width)
    if (gaps := np.isnan(values)).any():
        rows = np.maximum(rows - np.bincount(columns[gaps], minlength=width), 1)
        values, columns = values[~gaps], columns[~gaps]
    largest = np.zeros(width)
    np.maximum.at(largest, columns, np.abs(values))
    unit = _unit(largest)
    deviations = values / unit[columns]
    origin = np.zeros(width)
    origin[columns] = deviations
    origin[zeros > 0] = 0  # only a column with no zeros can have an offset
    deviations -= origin[columns]
    shift = np.bincount(columns, deviations, width) / rows
    deviations -= shift[columns]
    return unit, origin, shift, np.bincount(columns, np.square(deviations, out=deviations), width) + zeros * shift**2
