"""Beck and Teboulle's accelerated proximal gradient, with O'Donoghue and Candès's restart."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from optbench.optimizers.optimizer import Progress, Task
from optbench.problem.objective import Objective
from optbench.solvers.full_gradient import FullGradient
from optbench.solvers.optimality import optimality
from optbench.solvers.smoothness import curvature_bound

_POWER_ITERATIONS = 5  # a rough estimate will do, since backtracking mends it
_ROUNDING = 1e-13  # in a mean loss, beside the first one
_HOPELESS = 1e30  # times the first mean loss


def fista_steps(task: Task, lr: float, restart: bool) -> Iterator[Progress]:
    objective, shape = task.objective, task.objective.shape
    read, is_optimal = FullGradient(objective), optimality(objective)
    penalty, smooth = is_optimal.penalty, is_optimal.penalty.smooth
    weights = ahead = objective.initial().ravel()
    scores, new_scores = np.zeros((2, objective.train.targets.size))
    start, loss_ahead, gradient = read.looking_ahead(weights, new_scores, scores, 0.0)
    if is_optimal(weights, gradient.reshape(shape)):
        yield Progress(read.passes, weights.reshape(shape), True, lr or None)
        return

    step, t = lr, 1.0
    if not lr:
        eigenvalue, passes = _greatest_eigenvalue(objective, gradient.reshape(shape))
        step = 1 / (curvature_bound(objective.loss) * eigenvalue + objective.l2)
        read.passes += passes
    yield Progress(read.passes, weights.reshape(shape), rate=step)

    def descend() -> np.ndarray:
        point: np.ndarray = ahead - step * (gradient + penalty.l2 * ahead)
        return point if smooth else penalty.shrink(point, step)

    while not task.stop[0]:
        new = descend()
        move, travel = new - ahead, new - weights
        t_now = 1.0 if restart and move.dot(travel) < 0 else t
        t_next = (1 + sqrt(1 + 4 * t_now**2)) / 2
        momentum = (t_now - 1) / t_next
        loss, next_loss, next_gradient = read.looking_ahead(new, scores, new_scores, momentum)
        if lr or loss <= loss_ahead + move.dot(gradient + (0.5 / step - penalty.l2 / 2) * move) + _ROUNDING * start:
            weights, ahead, t = new, new + momentum * travel, t_next
            loss_ahead, gradient, scores, new_scores = next_loss, next_gradient, new_scores, scores
        else:
            step /= 2
        # The point ahead may lie just outside the bounds, or off zero; one more proximal step costs no pass.
        if is_optimal(ahead, gradient.reshape(shape)):
            yield Progress(read.passes, descend().reshape(shape), True, step)
            return
        yield Progress(read.passes, weights.reshape(shape), rate=step)
        if lr and not loss < _HOPELESS * start:
            return


def _greatest_eigenvalue(objective: Objective, gradient: np.ndarray) -> tuple[float, int]:
    """Of the mean of xxᵀ, from below, by power iteration; and the passes that took."""
    train, shares = objective.train, objective.train.shares
    vector, estimate, passes = gradient[np.abs(gradient).max(axis=1).argmax()], 0.0, 0
    while passes < _POWER_ITERATIONS:
        scores = shares * train.scores(vector[None] / np.linalg.norm(vector))[:, 0]
        vector = np.append(scores @ train.X, scores.sum() * objective.intercept)
        previous, estimate, passes = estimate, float(np.linalg.norm(vector)), passes + 1
        if estimate <= 1.05 * previous:
            break
    return estimate, passes
