"""Liu and Nocedal's limited-memory BFGS, with a line search for Wolfe's conditions."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any, NamedTuple

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at
from optbench.optimizers.optimizer import Progress, Task
from optbench.solvers.full_gradient import FullGradient
from optbench.solvers.optimality import optimality

_DECREASE, _FLATTENING = 1e-4, 0.9  # Wolfe's two constants
_ROUNDING = 1e-13  # in the objective, beside its first value
_TRIALS = 40


class _Point(NamedTuple):
    weights: np.ndarray
    value: float
    gradient: np.ndarray
    loss_gradient: np.ndarray  # without l2


@inlined
def _dot(a: Any, b: Any, size: Any) -> Any:
    total = 0.0
    for j in range(size):
        total += a[j] * b[j]
    return total


@inlined
def _add(target: Any, amount: Any, source: Any, size: Any) -> None:
    for j in range(size):
        target[j] += amount * source[j]


@kernel
def _two_loops(moves: Any, turns: Any, products: Any, amounts: Any, count: Any, vector: Any) -> None:
    """Multiply `vector` by the inverse Hessian that the last of `count` pairs imply. They are kept in a ring."""
    (memory, size), q = moves.shape, at(vector, 0)
    oldest = max(count - memory, 0)
    for pair in range(count - 1, oldest - 1, -1):
        i = pair % memory
        amounts[i] = _dot(at(moves, i * size), q, size) / products[i]
        _add(q, -amounts[i], at(turns, i * size), size)
    i = (count - 1) % memory
    scale = products[i] / _dot(at(turns, i * size), at(turns, i * size), size)
    for j in range(size):
        q[j] *= scale
    for pair in range(oldest, count):
        i = pair % memory
        _add(q, amounts[i] - _dot(at(turns, i * size), q, size) / products[i], at(moves, i * size), size)


def lbfgs_steps(task: Task, memory: int) -> Iterator[Progress]:
    objective, shape = task.objective, task.objective.shape
    read, is_optimal = FullGradient(objective), optimality(objective)

    def evaluate(weights: np.ndarray) -> _Point:
        loss, gradient = read(weights)
        pull = is_optimal.penalty.l2 * weights
        return _Point(weights, loss + pull.dot(weights) / 2, gradient + pull, gradient)

    point, count = evaluate(objective.initial().ravel()), 0
    memory, noise = min(memory, task.training.epochs), _ROUNDING * point.value
    (moves, turns), (products, amounts) = np.empty((2, memory, point.weights.size)), np.empty((2, memory))
    while not task.stop[0]:
        converged = is_optimal(point.weights, point.loss_gradient.reshape(shape))
        yield Progress(read.passes, point.weights.reshape(shape), converged)
        if converged:
            return
        direction = -point.gradient
        if count:
            _two_loops(moves, turns, products, amounts, count, direction)
        else:  # to where the tangent reaches zero: a first guess that has no units
            direction *= point.value / direction.dot(direction)
        found = _wolfe_search(evaluate, point, direction, noise, task.stop)
        if found is None:
            count = 0
            continue
        move, turn = found.weights - point.weights, found.gradient - point.gradient
        if (product := move.dot(turn)) > 0:
            i, count = count % memory, count + 1
            moves[i], turns[i], products[i] = move, turn, product
        point = found


def _wolfe_search(
    evaluate: Callable[[np.ndarray], _Point], start: _Point, direction: np.ndarray, noise: float, stop: np.ndarray
) -> _Point | None:
    """A point that is lower and flatter; failing that, one that is lower, if any was seen."""
    descent = -float(start.gradient.dot(direction))
    length, low, at_low, high, at_high, lower = 1.0, 0.0, -descent, inf, inf, None
    for _ in range(_TRIALS):
        point = evaluate(start.weights + length * direction)
        rise = point.value - start.value
        slope = float(point.gradient.dot(direction)) if rise < 1e30 * start.value else inf
        # Where values drown in rounding, the slope still tells (Hager and Zhang 2005).
        if not (rise <= -_DECREASE * length * descent - noise or (rise <= noise and slope <= _FLATTENING * descent)):
            high, at_high = length, slope
        elif slope < -_FLATTENING * descent:
            low, at_low, lower = length, slope, point
        else:
            return point
        if stop[0] or not descent > 0:
            break
        secant = at_low / (at_low - at_high) if at_high > at_low else 0.5
        length = 4 * length if high == inf else low + (high - low) * min(max(secant, 0.1), 0.9)
    return lower
