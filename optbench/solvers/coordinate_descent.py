"""Cyclic coordinate descent. A sweep moves each feature's weights in turn, and keeps the scores up to date."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, is_set
from optbench.kernels.rows import DenseRows, Rows, add_row, allocate, as_rows, frozen, score_row
from optbench.optimizers.optimizer import Progress, Task
from optbench.problem import losses
from optbench.problem.compiled import CURVATURE, SLOPE
from optbench.problem.objective import Objective
from optbench.solvers.full_gradient import FullGradient
from optbench.solvers.optimality import optimality
from optbench.solvers.smoothness import curvature_bound

_CONSTANT = 1e-14  # a variance this small, beside the mean square, is rounding
_LEAST_CURVATURE = 1e-9  # of the greatest possible: where the loss is straight, Newton's step would be endless
_HALVINGS = 60


def coordinate_steps(task: Task) -> Iterator[Progress]:
    objective = task.objective
    read, is_optimal = FullGradient(objective), optimality(objective)
    weights, met, passes = objective.initial(), np.zeros(objective.shape), 0.0
    sweeps = _exact_sweeps if objective.loss.declared is losses.squared else _newton_sweeps
    before = weights.copy()
    for cost in sweeps(objective, weights, met, task.stop):
        passes += cost
        # The slopes `met` on the way belong to no one point, so they only say when a true gradient is worth a pass.
        converged = is_optimal(before, met) and is_optimal(weights, read(weights)[1].reshape(weights.shape))
        before = weights.copy()
        yield Progress(passes + read.passes, before, converged)
        if converged:
            return


def _columns(objective: Objective, factors: np.ndarray | None = None) -> Rows:
    """The features as the rows of a matrix, each number times its row's factor."""
    X = objective.train.X
    if isinstance(X, np.ndarray):
        columns = np.empty(X.shape[::-1])
        for block in objective.train.blocks(X.shape[1]):  # a block at a time stays in cache
            columns[:, block] = X[block].T if factors is None else X[block].T * factors[block]
        return as_rows(columns, False)
    X = X.tocsc()
    if factors is not None:
        X.data = X.data * factors[X.indices]
    return as_rows(X.T, False)


def _penalty(objective: Objective) -> tuple[float, ...]:
    return tuple(map(float, (objective.l2, objective.l1, objective.low, objective.high)))


@inlined
def _least(weight: Any, slope: Any, curvature: Any, penalty: Any) -> Any:
    """Where a parabola through `weight`, plus the penalty, is least."""
    l2, l1, low, high = penalty
    pull = curvature * weight - slope
    return min(max((pull - min(max(pull, -l1), l1)) / (curvature + l2), low), high)


def _exact_sweeps(objective: Objective, weights: np.ndarray, met: np.ndarray, stop: np.ndarray) -> Iterator[float]:
    """For the squared loss. The intercept follows every move, which centres the columns and keeps their zeros."""
    train, moments, outputs = objective.train, optimality(objective), len(weights)
    roots = np.ones(len(train)) if train.row_weights is None else np.sqrt(train.row_weights)
    columns = _columns(objective, None if train.row_weights is None else roots)
    variances = moments.mean_squares - moments.means**2
    variances[variances <= _CONSTANT * moments.mean_squares] = 0.0
    residuals = allocate(columns, outputs, 1).reshape(outputs, -1)
    residuals[:, : len(train)] = roots * ((train.scores(weights) if weights.any() else 0.0) - train.targets).T
    statistics = roots, moments.means, variances, 2 * objective.loss.factor, float(objective.intercept)
    penalty, scratch = _penalty(objective), np.zeros(1)
    while not stop[0]:
        _exact_sweep(columns, statistics, penalty, residuals, weights, met, scratch, stop)
        yield 1.0


@kernel
def _exact_sweep(
    columns: Any, statistics: Any, penalty: Any, residuals: Any, weights: Any, met: Any, scratch: Any, stop: Any
) -> None:
    roots, means, variances, bend, intercept = statistics
    length = len(roots)
    for k in range(len(weights)):
        r, offset = at(residuals, k * residuals.shape[1]), 0.0
        for i in range(length):
            offset += roots[i] * r[i]
        offset *= intercept / length  # the mean residual, which the intercept has yet to take up
        for j in range(weights.shape[1] - 1):
            if variances[j] > 0 and not is_set(stop):
                score_row(columns, j, r, 1, at(scratch, 0), min(j + 1, weights.shape[1] - 2))
                met[k, j] = bend * (scratch[0] / length - means[j] * offset)
                new = _least(weights[k, j], met[k, j], bend * variances[j], penalty)
                if new != weights[k, j]:
                    scratch[0], weights[k, j] = new - weights[k, j], new
                    add_row(columns, j, at(scratch, 0), 1, r)
                    offset += means[j] * scratch[0]
        weights[k, -1] -= offset
        for i in range(length):
            r[i] -= roots[i] * offset


def _newton_sweeps(objective: Objective, weights: np.ndarray, met: np.ndarray, stop: np.ndarray) -> Iterator[float]:
    """For any smooth loss. A step that has to be halved is charged for reading its column again."""
    train, loss, columns = objective.train, objective.loss, _columns(objective)
    ones, stored = frozen(np.ones(len(train) * objective.intercept)), _stored(columns)
    several = len(weights) if len(weights) > 1 else None  # None compiles apart, to loops that vectorise
    scores = np.ascontiguousarray(train.scores(weights))
    state = scores, loss.slopes(scores, train.targets), loss.curvatures(scores, train.targets), weights, met
    coupling = 1 / loss.factor if loss.declared.kind == "joint" else 0.0
    floors = _LEAST_CURVATURE * curvature_bound(loss) * optimality(objective).mean_squares
    calls = loss.address(SLOPE), loss.address(CURVATURE), loss.constants, coupling
    rows, room = (objective.kernel_data[0], train.shares), (np.empty((4, scores.size)), np.empty((2, len(weights))))
    problem = floors, rows, calls, _penalty(objective)
    while not stop[0]:
        halvings = _newton_sweep(stored, ones, problem, state, room, several, stop)
        yield 1 + halvings / weights.shape[1]


def _stored(columns: Rows) -> tuple[Any, ...]:
    """The values, where each column starts, their rows, and the intercept's rows. Dense columns need list none."""
    if isinstance(columns, DenseRows):
        return columns.values.ravel(), np.arange(len(columns.values) + 1) * columns.width, None, None
    return columns.values, columns.starts, columns.columns, frozen(np.arange(columns.width), np.uint32)


@inlined
def _row(places: Any, p: Any) -> Any:
    return p if places is None else places[p]


@inlined
def _from(places: Any, start: Any) -> Any:
    return None if places is None else at(places, start)


@kernel
def _newton_sweep(stored: Any, ones: Any, problem: Any, state: Any, room: Any, several: Any, stop: Any) -> Any:
    (values, starts, places, every_row), (floors, rows, loss, penalty), halvings = stored, problem, 0
    outputs = 1 if several is None else several
    for j in range(len(floors)):
        if j < len(floors) - 1:
            column, own = (at(values, starts[j]), _from(places, starts[j]), starts[j + 1] - starts[j]), penalty
        else:
            column, own = (at(ones, 0), _from(every_row, 0), len(ones)), (0.0, 0.0, -np.inf, np.inf)
        wanted = column[2] > 0 and floors[j] > 0 and not is_set(stop)
        if wanted and _aim(column, floors[j], at(rows[1], 0), loss[3], own, state, room[1], outputs, j):
            halvings += _move(column, rows, loss, own, state, room, outputs, j)
    return halvings


@inlined
def _aim(
    column: Any, floor: Any, shares: Any, coupling: Any, penalty: Any, state: Any, aim: Any, outputs: Any, j: Any
) -> Any:
    """Fill `aim` with each output's Newton point and the step there; true if any moves."""
    (x, places, size), slopes, curvatures, (w, met) = column, at(state[1], 0), at(state[2], 0), state[3:]
    moves = False
    for k in range(outputs):
        slope, curvature = 0.0, 0.0
        for p in range(size):
            share, c = shares[_row(places, p)] * x[p], curvatures[_row(places, p) * outputs + k]
            slope += share * slopes[_row(places, p) * outputs + k]
            curvature += share * x[p] * (c - coupling * c * c)
        if coupling:  # classes that move at once push against each other
            curvature *= outputs / (outputs - 1)
        met[k, j], aim[0, k] = slope, _least(w[k, j], slope, max(curvature, floor), penalty)
        aim[1, k] = aim[0, k] - w[k, j]
        moves |= aim[1, k] != 0
    return moves


@inlined
def _move(column: Any, rows: Any, loss: Any, penalty: Any, state: Any, room: Any, outputs: Any, j: Any) -> Any:
    """Halve the step until it is sure to go downhill, and take it. Returns the halvings."""
    (x, places, size), targets, shares, (scratch, aim), w = column, at(rows[0], 0), at(rows[1], 0), room, state[3]
    scores, slopes, curvatures, step = at(state[0], 0), at(state[1], 0), at(state[2], 0), at(aim, outputs)
    trial, labels = at(scratch, 0), at(scratch, scratch.shape[1])
    found, spare = at(scratch, 2 * scratch.shape[1]), at(scratch, 3 * scratch.shape[1])
    at_start, growth = 0.0, 0.0  # the penalty's slope along the step, where l1 is replaced by its chord
    for k in range(outputs):
        at_start += penalty[0] * w[k, j] * step[k] + penalty[1] * (abs(aim[0, k]) - abs(w[k, j]))
        growth += penalty[0] * step[k] ** 2
        for p in range(size):
            labels[p * outputs + k] = targets[_row(places, p) * outputs + k]

    length, further = 1.0, np.inf
    for halvings in range(_HALVINGS):
        for k in range(outputs):
            for p in range(size):
                trial[p * outputs + k] = scores[_row(places, p) * outputs + k] + length * step[k] * x[p]
        call(loss[0], (trial, labels, found, size * outputs, outputs, at(loss[2], 0)))
        slope = at_start + length * growth
        for k in range(outputs):
            for p in range(size):
                slope += step[k] * shares[_row(places, p)] * x[p] * found[p * outputs + k]
        # A convex function has fallen if its slopes halfway and at the end have a negative sum.
        if slope + further <= 0:
            length, found, halvings = 2 * length, spare, halvings - 1
        elif not slope <= 0:
            length, further, found, spare = length / 2, slope, spare, found
            continue
        for k in range(outputs):
            w[k, j] = aim[0, k] if length == 1 else w[k, j] + length * step[k]
            for p in range(size):
                place = _row(places, p) * outputs + k
                scores[place] += length * step[k] * x[p]
                trial[p * outputs + k], slopes[place] = scores[place], found[p * outputs + k]
        call(loss[1], (trial, labels, found, size * outputs, outputs, at(loss[2], 0)))
        for k in range(outputs):
            for p in range(size):
                curvatures[_row(places, p) * outputs + k] = found[p * outputs + k]
        return halvings
    return _HALVINGS
