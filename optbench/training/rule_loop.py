"""The loop for any step rule: form each batch's mean gradient, then hand it to the rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.kernels.pointers import at, call, copy, is_set, prefetch
from optbench.kernels.rows import add_batch, allocate, as_matrices, prefetch_row, score_batch
from optbench.optimizers import Rule
from optbench.optimizers.compiled import compile_rule, constant_names
from optbench.problem.compiled import SLOPE
from optbench.problem.objective import Objective

_BLOCK_BYTES = 1 << 15  # of rows scored at a time, so that they are still in cache for their gradient


@kernel
def _run(data: Any, loss: Any, rule: Any, lanes: Any, scratch: Any, steps: Any, snapshots: Any) -> None:
    rows, targets, row_weights = data
    slopes_of, loss_constants = loss
    apply_rule, penalised, l1, low, high = rule
    weights, gradient, state, constants, rates = lanes
    order, kept, batch_size, first_step, factors, stop = steps
    n, outputs = targets.shape
    lane_count, size, block = len(rates), penalised.size, scratch.shape[1]
    columns = lane_count * outputs
    scores, labels, slopes = at(scratch, 0), at(scratch, block * columns), at(scratch, 2 * block * columns)

    step, snapshot, mask = 0, at(snapshots, 0), at(penalised, 0)
    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            end = min(start + batch_size, n)
            for first in range(start, end, block):
                if is_set(stop):
                    return
                batch, count = at(order, epoch * n + first), min(block, end - first)
                score_batch(rows, batch, count, at(weights, 0), lane_count, outputs, scores)
                ahead = max(count, 8)
                for r in range(count):
                    prefetch_row(rows, batch[r + ahead], batch[r + 2 * ahead])
                    prefetch(at(targets, batch[r + ahead] * outputs))
                    y, k = at(targets, batch[r] * outputs), 0
                    for c in range(r * columns, (r + 1) * columns):
                        labels[c] = y[k]
                        k = k + 1 if k + 1 < outputs else 0
                call(slopes_of, (scores, labels, slopes, count * columns, outputs, at(loss_constants, 0)))
                if row_weights.size:
                    for c in range(count * columns):
                        slopes[c] *= at(row_weights, 0)[batch[c // columns]]
                share = 1.0 / (end - start)
                for c in range(count * columns):
                    slopes[c] *= share
                add_batch(rows, batch, count, slopes, lane_count, outputs, at(gradient, 0))

            for lane in range(lane_count):
                own = at(constants, lane * constants.shape[1])
                own[0], own[1] = first_step + step, at(rates, 0)[lane] * at(factors, 0)[step]
                w, g = at(weights, lane * size), at(gradient, lane * size)
                if l1:
                    for j in range(size):
                        g[j] += l1 * mask[j] * ((w[j] > 0) - (w[j] < 0))
                call(apply_rule, (w, g, at(state, lane * state.shape[1]), mask, size, own))
                if low > -np.inf or high < np.inf:
                    for j in range(size):
                        w[j] = low if mask[j] and w[j] < low else high if mask[j] and w[j] > high else w[j]
            step += 1
        if kept[epoch]:
            copy(snapshot, at(weights, 0), weights.size)
            snapshot = at(snapshot, weights.size)


class RuleLoop:
    """Runs of one rule that share their passes over the data, a lane each."""

    def __init__(self, objective: Objective, rule: Rule, settings: Sequence[Mapping[str, float]]) -> None:
        rows, outputs, lanes = objective.rows, objective.shape[0], len(settings)
        self._rows, self._weights = rows, allocate(rows, lanes, outputs)
        as_matrices(rows, self._weights)[:] = objective.initial()
        penalised = allocate(rows, 1, outputs)
        as_matrices(rows, penalised)[:, :, :-1] = 1
        state = allocate(rows, lanes * len(rule.state), outputs).reshape(lanes, -1)
        named = [{"t": 0.0, "l2": objective.l2, **setting} for setting in settings]
        constants = np.array([[lane[name] for name in constant_names(rule)] for lane in named], np.float64)
        self.rates = np.array([setting["lr"] for setting in settings], np.float64)
        block = int(np.clip(_BLOCK_BYTES * len(objective.train) // max(rows.values.nbytes, 1), 4, 32)) & -4
        self._arguments = (
            (rows, *objective.kernel_data),
            (objective.loss.address(SLOPE), objective.loss.constants),
            (compile_rule(rule).address, penalised, float(objective.l1), float(objective.low), float(objective.high)),
            (self._weights, allocate(rows, lanes, outputs), state, constants, self.rates),
            np.zeros((3, block, lanes * outputs)),
        )

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        snapshots = np.empty((np.count_nonzero(steps[1]), *self._weights.shape))
        _run(*self._arguments, steps, snapshots)
        return as_matrices(self._rows, snapshots)
