"""From columns of numbers to one matrix, in the memory that the columns already take."""

from collections.abc import Sequence

import numpy as np

from optbench.data.blocks import row_blocks
from optbench.data.rows import Column


def position_in(backing: np.ndarray | None, column: Column) -> int | None:
    """Which column of `backing` this is a view of, if any."""
    if backing is None or not isinstance(column, np.ndarray) or column.base is not backing:
        return None
    return (column.ctypes.data - backing.ctypes.data) // backing.itemsize


def stacked(columns: Sequence[np.ndarray], rows: int, backing: np.ndarray | None) -> np.ndarray:
    """The columns side by side. They overwrite `backing` if they fit and fill most of it, so its views are spent."""
    width = len(columns)
    if backing is not None and width <= backing.shape[1] < 2 * width:
        # Rows get no longer, so a block lands only on rows that have been read.
        matrix = backing.ravel()[: rows * width].reshape(rows, width)
    else:
        matrix = np.empty((rows, width))
    positions = [position_in(backing, column) for column in columns]
    first = positions[0] if columns else None
    if backing is not None and first is not None and positions == list(range(first, first + width)):
        for block in row_blocks(matrix):
            matrix[block] = backing[block, first : first + width]
    elif columns:
        for block in row_blocks(matrix):
            matrix[block] = np.array([column[block] for column in columns]).T
    return matrix
