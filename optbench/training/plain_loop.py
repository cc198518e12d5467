"""The loop for w ← w − lr·g, which adds rows straight into the weights.

The l2 penalty only shrinks the weights, so each is stored as scale × vector and a step costs its non-zeros, not
the width. Lanes are laid out as further outputs of one model, which lets sparse rows serve them with SIMD.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.labels import fill_labels
from optbench.kernels.pointers import as_it_stands, at, call, copy, evaluate, is_set, prefetch
from optbench.kernels.rows import (
    add_row,
    add_then_score,
    add_then_score_all,
    allocate,
    as_matrices,
    prefetch_place,
    scale_output,
    score_row,
)
from optbench.problem.compiled import SLOPE
from optbench.problem.objective import Objective

_SMALLEST_SCALE = 1e-60  # past this, it is multiplied into the vector


@inlined
def _keep(lanes: Any, snapshot: Any) -> Any:
    vectors, scales, intercepts, _, snapshots = lanes
    copy(snapshot, at(scales, 0), len(scales))
    copy(at(snapshot, len(scales)), at(intercepts, 0), len(scales))
    copy(at(snapshot, 2 * len(scales)), at(vectors, 0), vectors.size)
    return at(snapshot, snapshots.shape[1])


@kernel
def _run(data: Any, loss: Any, lanes: Any, scratch: Any, steps: Any) -> None:
    rows, targets, row_weights, l2, bias = data
    slopes_of, loss_constants = loss
    order, kept, batch_size, _, factors, stop, n = steps  # n: the rows of an epoch, or of a piece of one
    outputs, columns = targets.shape[1], len(lanes[1])
    w, scales, intercepts, rates = at(lanes[0], 0), at(lanes[1], 0), at(lanes[2], 0), at(lanes[3], 0)
    room = batch_size * columns
    scores, labels, slopes = at(scratch, 0), at(scratch, room), at(scratch, 2 * room)

    factor, snapshot, scored = at(factors, 0), at(lanes[4], 0), False
    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            if is_set(stop):
                return
            batch, count = at(order, epoch * n + start), min(batch_size, n - start)
            for r in range(count):
                prefetch_place(rows, batch[r + 12])
                prefetch(at(targets, batch[r + 6] * outputs))
                z = at(scores, r * columns)
                if r or not scored:
                    score_row(rows, batch[r], w, columns, z, batch[r + 6])
                for c in range(columns):
                    z[c] = z[c] * scales[c] + intercepts[c]
            fill_labels(labels, targets, batch, count, columns // outputs)
            call(slopes_of, (scores, labels, slopes, count * columns, outputs, at(loss_constants, 0)))

            extreme = False
            for c in range(columns):
                scales[c] *= 1 - rates[c] * factor[0] * at(l2, 0)[c]
                extreme |= (abs(scales[c]) < _SMALLEST_SCALE) | (abs(scales[c]) > 1 / _SMALLEST_SCALE)
            for c in range(columns if extreme else 0):
                if abs(scales[c]) < _SMALLEST_SCALE or abs(scales[c]) > 1 / _SMALLEST_SCALE:
                    scale_output(rows, w, columns, c, scales[c])
                    scales[c] = 1.0
            for r in range(count):
                share = -factor[0] / count * (at(row_weights, 0)[batch[r]] if row_weights.size else 1.0)
                amounts = at(slopes, r * columns)
                for c in range(columns):
                    intercepts[c] += amounts[c] * (share * rates[c] * bias)
                    amounts[c] *= share * rates[c] / scales[c]
                if r + 1 < count:
                    add_row(rows, batch[r], amounts, columns, w)
                else:  # one sweep over the weights serves this step and the next
                    add_then_score_all(rows, batch[r], amounts, columns, w, batch[count], scores, batch[r + 6])
            factor, scored = at(factor, 1), True
        if kept[epoch]:
            snapshot = _keep(lanes, snapshot)


@kernel
def _run_single(data: Any, loss: Any, lanes: Any, steps: Any) -> None:
    """The same for one row and one output at a time. A step then takes some 20 ns, so it stays in registers."""
    rows, targets, row_weights, l2, bias = data
    order, kept, _, _, factors, stop, n = steps
    w, scale, intercept, snapshot = at(lanes[0], 0), lanes[1][0], lanes[2][0], at(lanes[4], 0)
    y, factor, row, lr, penalty = at(targets, 0), at(factors, 0), at(order, 0), lanes[3][0], l2[0]
    ahead = 3 if rows.values.size > 200 * len(targets) else 7
    product = add_then_score(rows, row[0], 0.0, w, row[0], row[0])
    for epoch in range(len(kept)):
        for _ in range(n):
            if is_set(stop):
                return
            prefetch_place(rows, row[2 * ahead])
            prefetch(at(y, row[ahead]))
            score = product * scale + intercept
            rate = lr * factor[0]
            scale *= 1 - rate * penalty
            if abs(scale) < _SMALLEST_SCALE or abs(scale) > 1 / _SMALLEST_SCALE:
                scale_output(rows, w, 1, 0, scale)
                scale = 1.0
            rate *= -at(row_weights, 0)[row[0]] if row_weights.size else -1.0
            step = as_it_stands(rate / scale)  # so that the division need not wait for the slope
            slope = evaluate(loss[0], (score, y[row[0]], at(loss[1], 0)))
            intercept += slope * (rate * bias)
            product = add_then_score(rows, row[0], slope * step, w, row[1], row[ahead])
            row, factor = at(row, 1), at(factor, 1)
        lanes[1][0], lanes[2][0] = scale, intercept
        if kept[epoch]:
            snapshot = _keep(lanes, snapshot)


class PlainLoop:
    """Runs of plain descent that share their passes over the data, a lane each."""

    def __init__(self, objective: Objective, rates: Sequence[float], l2: Sequence[float]) -> None:
        self._outputs = objective.shape[0]
        self.rates = np.array(rates, np.float64)
        columns = len(rates) * self._outputs
        # The intercepts do not shrink, so they are kept apart from the scaled weights.
        self._rows = objective.rows._replace(bias=0.0)
        self._vectors = allocate(self._rows, 1, columns)
        self._scales, self._intercepts = np.ones(columns), np.zeros(columns)
        self._data = (
            self._rows,
            *objective.kernel_data,
            np.repeat(np.array(l2, np.float64), self._outputs),
            float(objective.intercept),
        )
        self._loss = objective.loss

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        count, columns = np.count_nonzero(steps[1]), len(self._scales)
        snapshots = np.empty((count, 2 * columns + self._vectors.size))
        lanes = (self._vectors, self._scales, self._intercepts, self.rates.repeat(self._outputs), snapshots)
        if steps[2] == columns == 1:
            _run_single(self._data, (self._loss.lone_slope_address(), self._loss.constants), lanes, steps)
        else:
            loss = (self._loss.address(SLOPE), self._loss.constants)
            _run(self._data, loss, lanes, np.empty(3 * steps[2] * columns), steps)

        scales, intercepts, vectors = np.split(snapshots, [columns, 2 * columns], axis=1)
        weights = as_matrices(self._rows, vectors.reshape(count, *self._vectors.shape[1:]))
        with np.errstate(all="ignore"):
            weights *= scales[..., None]
        weights[..., -1] = intercepts
        return weights.reshape(count, len(self.rates), self._outputs, self._rows.width + 1)
