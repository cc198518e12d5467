"""Column means and population standard deviations, accurate at any offset and scale.

Both paths measure deviations in units of the column's largest magnitude, so squares neither overflow nor
underflow. A constant column's deviation is exactly 0.
"""

import numpy as np

from optbench.data.rows import Matrix, row_blocks


def column_moments(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(X, np.ndarray):
        return _dense_moments(X)
    return _sparse_moments(X.data, X.indices, *X.shape)


def _unit(largest: np.ndarray) -> np.ndarray:
    """A power of two near each magnitude: dividing by it is exact."""
    return np.ldexp(0.5, np.frexp(largest)[1])


def _dense_moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unit = _unit(np.maximum(X.max(axis=0), -X.min(axis=0)))
    origin = X[0] / unit  # differences from a real row are free of the offset
    shift = sum((X[block] / unit - origin).sum(axis=0) for block in row_blocks(X)) / len(X)
    squares = sum(np.square(X[block] / unit - origin - shift).sum(axis=0) for block in row_blocks(X))
    return (origin + shift) * unit, np.sqrt(squares / len(X)) * unit


def _sparse_moments(values: np.ndarray, columns: np.ndarray, rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    largest = np.zeros(width)
    np.maximum.at(largest, columns, np.abs(values))
    unit = _unit(largest)
    zeros = rows - np.bincount(columns, minlength=width)
    deviations = values / unit[columns]
    origin = np.zeros(width)
    origin[columns] = deviations
    origin[zeros > 0] = 0  # only a column with no zeros can have an offset
    deviations -= origin[columns]
    shift = np.bincount(columns, deviations, width) / rows
    deviations -= shift[columns]
    squares = np.bincount(columns, np.square(deviations, out=deviations), width) + zeros * shift**2
    return (origin + shift) * unit, np.sqrt(squares / rows) * unit
