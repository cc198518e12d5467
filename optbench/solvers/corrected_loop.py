"""The loop of SAGA and SVRG: w ← prox(w − lr·((slope − remembered slope)·x + mean remembered gradient)).

The mean and the proximal map of the penalties move every weight at every step, yet a sparse step costs only its
non-zeros. With l2 alone the weights are stored as scale × (vector − owed × mean), so two numbers carry that
move. With l1 or bounds, a weight takes all the steps that it has missed, in closed form, when a row next needs it.
"""

from math import copysign
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, is_set, prefetch
from optbench.kernels.rows import add_row, allocate, as_matrices, mark_row, prefetch_place, score_row
from optbench.problem.compiled import SLOPE
from optbench.problem.objective import Objective


@inlined
def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value  # unlike min and max, this keeps a NaN


@inlined
def _step(w: float, push: float, penalty: Any) -> float:
    decay, threshold, low, high = penalty
    moved = w - push
    return _clip((moved - _clip(moved, -threshold, threshold)) * (1 / (1 + decay)), low, high)


@inlined
def _many_steps(w: float, push: float, steps: int, penalty: Any, series: Any) -> float:
    """`_step`, repeated. `series[k]` is the sum of (1 + decay)⁻ʲ for j from 1 to k.

    The path is monotone, so after the first step the bounds can wait until the end. On either side of zero it is
    a geometric series.
    """
    if steps == 0:
        return w
    decay, threshold, low, high = penalty
    w, steps = _step(w, push, penalty), steps - 1
    zero_holds = abs(push) <= threshold
    while steps > 0:
        side = copysign(1.0, w - push)
        drift = decay * w + push + side * threshold
        end = w - series[steps] * drift
        reaches_zero, lands_on_zero = (side * end <= 0) & (threshold > 0), abs(w - push) <= threshold
        # One test for the common cases, since branches on signs would be mispredicted half the time.
        if zero_holds | (not (reaches_zero | lands_on_zero)):
            return _clip(0.0 if reaches_zero else end, low, high)
        if lands_on_zero:
            w, steps = 0.0, steps - 1
        else:
            before, after = 1, steps  # it crosses zero: find the last step on this side
            while after - before > 1:
                middle = (before + after) >> 1
                before, after = (middle, after) if side * (w - series[middle] * drift) > 0 else (before, middle)
            w, steps = w - series[before] * drift, steps - before
    return _clip(w, low, high)


@inlined
def _fold(w: Any, mean: Any, size: int, scale: float, owed: float) -> None:
    for p in range(size):
        w[p] = scale * (w[p] - owed * mean[p])


@inlined
def _steps(data: Any, model: Any, method: Any, missed: Any, order: Any, stop: Any, outputs: int) -> None:
    rows, targets, row_weights, bias, slopes_of, constants = data
    lr, share, penalty, proximal = method
    w, mean, size = at(model[0], 0), at(model[1], 0), model[0].size
    intercepts, mean_slopes, memory = at(model[2], 0), at(model[3], 0), at(model[4], 0)
    scores, pulls, changes = at(model[5], 0), at(model[5], outputs), at(model[5], 2 * outputs)
    series, taken, stamps, places = at(missed[0], 0), at(missed[1], 0), at(missed[2], 0), at(missed[3], 0)
    n, is_dense, scale, owed = len(targets), rows.values.ndim == 2, 1.0, 0.0

    for t in range(n):
        if is_set(stop):
            return
        ahead = at(order, t)
        i = ahead[0]
        prefetch_place(rows, ahead[12])
        prefetch(at(targets, ahead[6] * outputs))
        prefetch(at(memory, ahead[6] * outputs))
        if proximal and not is_dense:
            for q in range(mark_row(rows, i, outputs, stamps, t + 1, places, 0)):
                p = places[q]
                w[p], taken[p] = _many_steps(w[p], lr * mean[p], t - taken[p], penalty, series), t
        score_row(rows, i, w, outputs, scores, ahead[6])
        if not proximal:
            score_row(rows, i, mean, outputs, pulls, i)
        for k in range(outputs):
            scores[k] = (scores[k] if proximal else scale * (scores[k] - owed * pulls[k])) + intercepts[k]
        call(slopes_of, (scores, at(targets, i * outputs), changes, outputs, outputs, at(constants, 0)))

        # The step will use the new mean, which holds a share of this row's change already.
        into_vector = owed * share - lr * (1 - share) / scale
        weight, remembered = at(row_weights, 0)[i] if row_weights.size else 1.0, at(memory, i * outputs)
        for k in range(outputs):
            slope = weight * changes[k]
            change = slope - remembered[k]
            intercepts[k] -= lr * bias * (change + mean_slopes[k])
            pulls[k], changes[k] = into_vector * change, share * change
            if share:
                remembered[k] = slope
                mean_slopes[k] += share * change
        add_row(rows, i, pulls, outputs, w)
        if share:
            add_row(rows, i, changes, outputs, mean)

        if not proximal:
            scale, owed = scale * (1 / (1 + penalty[0])), owed + lr / scale
            if scale < 1e-100 or t == n - 1:
                _fold(w, mean, size, scale, owed)
                scale, owed = 1.0, 0.0
        elif is_dense:
            for p in range(size):
                w[p] = _step(w[p], lr * mean[p], penalty)

    if proximal and not is_dense:
        for p in range(size):
            w[p], taken[p], stamps[p] = _many_steps(w[p], lr * mean[p], n - taken[p], penalty, series), 0, 0


@kernel
def _epoch(data: Any, model: Any, method: Any, missed: Any, order: Any, stop: Any) -> None:
    outputs = len(model[2])
    if outputs == 1:
        _steps(data, model, method, missed, order, stop, np.intp(1))  # as a constant, it removes the inner loops
    else:
        _steps(data, model, method, missed, order, stop, outputs)


class CorrectedLoop:
    """Weights, and a remembered slope for each row, zero at first. If it `learns`, a visit renews that slope."""

    def __init__(self, objective: Objective, lr: float, learns: bool) -> None:
        self._objective = objective
        n, outputs = objective.train.targets.shape
        # The intercepts escape the penalties, so they are kept apart.
        self._rows = rows = objective.rows._replace(bias=0.0)
        self._vectors, self._mean = allocate(rows, 2, outputs)
        as_matrices(rows, self._vectors)[:] = objective.initial()
        self._intercepts, self._mean_slopes = np.zeros((2, outputs))
        self._memory = np.zeros((n, outputs))

        loss, proximal = objective.loss, bool(objective.l1 or objective.bounded)
        self._data = (rows, *objective.kernel_data, float(objective.intercept), loss.address(SLOPE), loss.constants)
        penalty = tuple(map(float, (lr * objective.l2, lr * objective.l1, objective.low, objective.high)))
        self._method = (float(lr), learns / n, penalty, proximal)

        steps, decay = np.arange(n + 1 if proximal else 0, dtype=float), penalty[0]
        series = -np.expm1(-steps * np.log1p(decay)) / decay if decay else steps
        self._missed = (series, *np.zeros((3, self._vectors.size if proximal else 0), np.uint32))

    def run_epoch(self, order: np.ndarray, stop: np.ndarray) -> None:
        scratch = np.zeros(3 * len(self._intercepts))
        model = (self._vectors, self._mean, self._intercepts, self._mean_slopes, self._memory, scratch)
        _epoch(self._data, model, self._method, self._missed, order, stop)

    def remember_all(self) -> None:
        """Take every row's slope at the present weights, so that `gradient` is exact. It costs a pass."""
        train = self._objective.train
        with np.errstate(all="ignore"):
            self._memory = self._objective.loss.slopes(train.scores(self.weights), train.targets)
            if train.row_weights is not None:
                self._memory *= train.row_weights[:, None]
            as_matrices(self._rows, self._mean)[:, :-1] = self._memory.T @ train.X / len(train)
            self._mean_slopes[:] = self._memory.mean(axis=0)

    @property
    def weights(self) -> np.ndarray:
        return self._joined(self._vectors, self._intercepts)

    @property
    def gradient(self) -> np.ndarray:
        """Of the mean loss, by the remembered slopes."""
        return self._joined(self._mean, self._mean_slopes * self._objective.intercept)

    def _joined(self, vectors: np.ndarray, last: np.ndarray) -> np.ndarray:
        matrix = as_matrices(self._rows, vectors).copy()
        matrix[:, -1] = last
        return matrix
