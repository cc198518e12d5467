"""The loop for w ← w − lr·g, which adds rows straight into the weights.

The l2 penalty only shrinks the weights, so each is stored as scale × vector and a step costs its non-zeros, not
the width. Lanes are laid out as further outputs of one model, which lets sparse rows serve them with SIMD.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, copy, is_set, prefetch
from optbench.kernels.rows import add_row, allocate, as_matrices, prefetch_row, scale_output, score_row
from optbench.problem.compiled import SLOPE
from optbench.problem.objective import Objective


@inlined
def _steps(data: Any, loss: Any, lanes: Any, scratch: Any, steps: Any, batch_size: int, columns: int) -> None:
    rows, targets, row_weights, l2, bias = data
    slopes_of, loss_constants = loss
    order, kept, _, _, factors, stop, n = steps  # n: the rows of an epoch, or of a piece of one
    outputs = targets.shape[1]
    w, scales, intercepts, rates = at(lanes[0], 0), at(lanes[1], 0), at(lanes[2], 0), at(lanes[3], 0)
    room = batch_size * columns
    scores, labels, slopes = at(scratch, 0), at(scratch, room), at(scratch, 2 * room)

    factor, snapshot = at(factors, 0), at(lanes[4], 0)
    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            if is_set(stop):
                return
            batch, count = at(order, epoch * n + start), 1 if batch_size == 1 else min(batch_size, n - start)
            for r in range(count):
                prefetch_row(rows, batch[r + 6], batch[r + 12])
                prefetch(at(targets, batch[r + 6] * outputs))
                z, y, k = at(scores, r * columns), at(targets, batch[r] * outputs), 0
                score_row(rows, batch[r], w, columns, z)
                for c in range(columns):
                    z[c] = z[c] * scales[c] + intercepts[c]
                    labels[r * columns + c] = y[k]
                    k = k + 1 if k + 1 < outputs else 0
            call(slopes_of, (scores, labels, slopes, count * columns, outputs, at(loss_constants, 0)))

            for c in range(columns):
                scales[c] *= 1 - rates[c] * factor[0] * at(l2, 0)[c]
                if abs(scales[c]) < 1e-60 or abs(scales[c]) > 1e60:
                    scale_output(rows, w, columns, c, scales[c])
                    scales[c] = 1.0
            for r in range(count):
                share = -factor[0] / count * (at(row_weights, 0)[batch[r]] if row_weights.size else 1.0)
                amounts = at(slopes, r * columns)
                for c in range(columns):
                    intercepts[c] += amounts[c] * (share * rates[c] * bias)
                    amounts[c] *= share * rates[c] / scales[c]
                add_row(rows, batch[r], amounts, columns, w)
            factor = at(factor, 1)
        if kept[epoch]:
            copy(snapshot, scales, columns)
            copy(at(snapshot, columns), intercepts, columns)
            copy(at(snapshot, 2 * columns), w, lanes[0].size)
            snapshot = at(snapshot, lanes[4].shape[1])


@kernel
def _run(data: Any, loss: Any, lanes: Any, scratch: Any, steps: Any) -> None:
    batch_size, columns = steps[2], len(lanes[1])
    if batch_size == 1 and columns == 1:
        # With these as constants the inner loops vanish, which matters when a step takes 30 ns.
        _steps(data, loss, lanes, scratch, steps, np.intp(1), np.intp(1))
    else:
        _steps(data, loss, lanes, scratch, steps, batch_size, columns)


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
        self._loss = (objective.loss.address(SLOPE), objective.loss.constants)

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        count, columns = np.count_nonzero(steps[1]), len(self._scales)
        snapshots = np.zeros((count, 2 * columns + self._vectors.size))
        lanes = (self._vectors, self._scales, self._intercepts, self.rates.repeat(self._outputs), snapshots)
        _run(self._data, self._loss, lanes, np.empty(3 * steps[2] * columns), steps)

        scales, intercepts, vectors = np.split(snapshots, [columns, 2 * columns], axis=1)
        with np.errstate(all="ignore"):
            weights = as_matrices(self._rows, vectors.reshape(count, *self._vectors.shape[1:])) * scales[..., None]
        weights[..., -1] = intercepts
        return weights.reshape(count, len(self.rates), self._outputs, self._rows.width + 1)
