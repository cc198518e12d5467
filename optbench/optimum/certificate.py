"""A lower bound on the optimum, by duality.

A convex loss lies above each of its tangents. Put a tangent in place of each row's loss and the objective becomes
linear plus the penalty, which is minimised exactly, a coordinate at a time. That minimum is the dual objective at
the tangents' slopes, and no weights can do better.
"""

from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.optimum.coordinates import Coordinates

CERTIFIED = 1e-9  # the relative gap that earns the word
EPSILON = float(np.finfo(float).eps)


def lower_bound(
    at_zero: np.ndarray, gradient: np.ndarray, penalty: Coordinates, weights: np.ndarray, noise: np.ndarray
) -> float:
    """The tangents have values `at_zero` for zero weights, and sum to this `gradient`.

    A coordinate with no penalty and no bound needs a zero gradient. One within `noise` is taken for rounding, and
    is charged for as if the weight could move by its own size. Any more leaves the bound of a loss that is ≥ 0.
    """
    limits = penalty.l2, penalty.l1, penalty.low, penalty.high
    fraction, least, size = _least_of_linear(gradient, limits, weights, noise)
    if not fraction:
        return penalty.least
    bound = fraction * at_zero.sum() + least - 4 * EPSILON * (np.abs(at_zero).sum() + size)
    return float(bound) if bound > penalty.least else penalty.least


@kernel
def _least_of_linear(gradient: Any, penalty: Any, weights: Any, noise: Any) -> Any:
    """The fraction of `gradient` that the penalty can hold, the least of their sum, and the size of its terms."""
    (l2, l1, low, high), fraction = penalty, 1.0
    for j in range(len(gradient)):
        # Losses are never negative, so they also lie above a fraction of a tangent: one that l1 can hold.
        if l2[j] == 0 and abs(gradient[j]) > l1[j] + noise[j] and abs(low[j] if gradient[j] > 0 else high[j]) == np.inf:
            fraction = min(fraction, l1[j] / abs(gradient[j]))
    least, size = 0.0, 0.0
    for j in range(len(gradient)):
        slope = fraction * gradient[j]
        excess = slope - min(max(slope, -l1[j]), l1[j])
        best = min(max(0.0 if excess == 0 else -excess / l2[j], low[j]), high[j])
        if abs(best) == np.inf:
            best = weights[j] + (abs(weights[j]) if best > 0 else -abs(weights[j]))
        least += slope * best + l2[j] * best * best / 2 + l1[j] * abs(best)
        size += abs(slope * best)
    return fraction, least, size
