"""A lower bound on the optimum, by duality.

A convex loss lies above each of its tangents. Put a tangent in place of each row's loss and the objective becomes
linear plus the penalty, which is minimised exactly, a coordinate at a time. That minimum is the dual objective at
the tangents' slopes, and no weights can do better.
"""

import numpy as np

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
    downhill = np.where(gradient > 0, penalty.low, penalty.high)
    open_ended = (penalty.l2 == 0) & np.isinf(downhill)
    trivial = penalty.value(np.clip(0.0, penalty.low, penalty.high))
    if (open_ended & (penalty.l1 == 0) & (np.abs(gradient) > noise)).any():
        return trivial

    # Losses are never negative, so they also lie above a fraction of a tangent: one that l1 can hold.
    held = open_ended & (penalty.l1 > 0) & (np.abs(gradient) > penalty.l1 + noise)
    fraction = np.min(penalty.l1[held] / np.abs(gradient[held]), initial=1.0)
    slope = fraction * gradient
    excess = slope - np.clip(slope, -penalty.l1, penalty.l1)
    with np.errstate(divide="ignore", invalid="ignore"):
        best = np.where(excess == 0, 0.0, -excess / penalty.l2)
    best = np.clip(best, penalty.low, penalty.high)
    best = np.where(np.isinf(best), weights + np.sign(best) * np.abs(weights), best)
    bound = fraction * at_zero.sum() + slope @ best + penalty.value(best)
    rounding = 4 * EPSILON * (np.abs(at_zero).sum() + np.abs(slope) @ np.abs(best))
    return float(np.fmax(trivial, bound - rounding))
