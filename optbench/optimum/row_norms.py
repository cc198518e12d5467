"""The squared length of each row, which limits how far a step on that row can go."""

from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.kernels.pointers import at
from optbench.kernels.rows import DenseRows, Rows, frozen


@kernel
def _sum_squares(values: Any, starts: Any, sums: Any) -> None:
    for i in range(len(sums)):
        x, total = at(values, starts[i]), 0.0
        for j in range(starts[i + 1] - starts[i]):
            total += x[j] * x[j]
        sums[i] = total


def squared_norms(rows: Rows) -> np.ndarray:
    """Without the intercept's feature."""
    starts = np.arange(len(rows.values) + 1) * rows.width if isinstance(rows, DenseRows) else rows.starts
    sums = np.empty(len(starts) - 1)
    _sum_squares(rows.values.reshape(-1), frozen(starts, np.int64), sums)
    return sums
