"""Minimise a quadratic model plus l1 within bounds.

Cheap steps find which coordinates rest at zero or at a bound, and a Newton step finishes the others exactly
(Moré and Toraldo 1991).
"""

from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.kernels.pointers import at
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.hessian import Hessian
from optbench.optimum.whole import WholeHessian

_SWEEPS, _SWEPT_NUMBERS = 10, 50_000  # a small matrix gets more sweeps, which then cost less than a few array calls
_PLAIN_TRIES, _WALLS_WORK = 2, 10**9


@kernel
def _sweep(matrix: Any, weights: Any, gradient: Any, penalty: Any, most: int, tolerance: float) -> Any:
    """Coordinate descent, which keeps `gradient` up to date.

    Returns the sweeps, and whether their moves shrank by `tolerance`.
    """
    (l1, low, high), size, slopes, first = penalty, len(weights), at(gradient, 0), 0.0
    for sweep in range(most):
        moved = 0.0
        for j in range(size):
            line = at(matrix, j * size)
            free, threshold = weights[j] - slopes[j] / line[j], l1[j] / line[j]
            new = min(max(free - min(max(free, -threshold), threshold), low[j]), high[j])
            change, weights[j] = new - weights[j], new
            if change != 0:
                moved += change * change * line[j]
                for k in range(size):
                    slopes[k] += change * line[k]
        first = first if sweep else moved
        if moved <= tolerance**2 * first:
            return sweep + 1, True
    return most, False


def minimise_model(
    hessian: Hessian | WholeHessian, start: np.ndarray, pull: np.ndarray, penalty: Coordinates, tolerance: float
) -> np.ndarray:
    """The model has the gradient `pull` at `start`. Returns weights where its slope has shrunk by `tolerance`."""
    weights, gradient = start.copy(), pull.copy()

    def slope(weights: np.ndarray = weights, gradient: np.ndarray = gradient) -> float:
        return float(np.linalg.norm(penalty.steepest(weights, gradient) / np.sqrt(hessian.diagonal)))

    def move_to(candidate: np.ndarray) -> bool:
        change = candidate - weights
        image = hessian.times(change)
        if not change @ (gradient + image / 2) + penalty.l1 @ (np.abs(candidate) - np.abs(weights)) <= 0:
            return False
        weights[:] = candidate
        gradient[:] += image
        return True

    def cross_face() -> bool:
        """Newton's step where l1 is linear, so that no weight crosses zero. True if it ended at a wall."""
        low = np.where((penalty.l1 > 0) & (weights > 0), np.maximum(penalty.low, 0), penalty.low)
        high = np.where((penalty.l1 > 0) & (weights < 0), np.minimum(penalty.high, 0), penalty.high)
        free = (low < weights) & (weights < high) & ((weights != 0) | (penalty.l1 == 0))
        direction = hessian.solve(-(gradient + penalty.l1 * np.sign(weights)), free, max(tolerance, 0.03))
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.where(direction > 0, high - weights, low - weights) / direction
        first_wall = min(1.0, np.min(room[direction != 0], initial=1.0)) * (1 + 1e-15)
        lengths = max(first_wall, 1e-300) ** (np.arange(8 if first_wall < 1 else 1) / 7)
        return any(move_to(np.clip(weights + length * direction, low, high)) for length in lengths) and first_wall < 1

    enough, stride = 0.0, 1.0
    for attempt in range(12 if hessian.whole else 4):
        if hessian.whole:
            matrix, limits = hessian.matrix, (penalty.l1, penalty.low, penalty.high)
            most = max(_SWEEPS, _SWEPT_NUMBERS // max(matrix.size, 1000))
            sweeps, converged = _sweep(matrix, weights, gradient, limits, most, tolerance / 10)
            hessian.budget.spend(sweeps * matrix.size / 2)
            if converged:
                break
        else:
            while stride > 1e-9:
                step = stride / hessian.diagonal
                if move_to(penalty.shrink(weights - step * gradient, step)):
                    break
                stride /= 3
        enough = enough or max(tolerance * slope(start, pull), 1e-14 * np.linalg.norm(pull / np.sqrt(hessian.diagonal)))
        if slope() <= enough:
            break

        # Where columns are nearly dependent, a sweep would undo each wall that is met, so go from wall to wall.
        walls = min(len(weights), _WALLS_WORK // len(weights) ** 3) if hessian.whole and attempt >= _PLAIN_TRIES else 0
        while cross_face() and walls:
            walls -= 1
        if slope() <= enough:
            break
    return weights
