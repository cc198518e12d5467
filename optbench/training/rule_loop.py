"""The loop for any step rule: form each batch's mean gradient, then hand it to the rule's chain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, copy, is_set, prefetch
from optbench.kernels.rows import SparseRows, add_batch, allocate, as_matrices, mark_row, prefetch_row, score_batch
from optbench.optimizers.compiled import arguments
from optbench.problem.compiled import SLOPE, VALUE
from optbench.problem.objective import Objective
from optbench.training.chain import Chain, coupled_decay

_BLOCK_BYTES = 1 << 15  # of rows scored at a time, so that they are still in cache for their gradient
_T, _LR, _LOSS, _L1, _L2 = range(5)  # places among a lane's constants


@inlined
def _weigh(values: Any, batch: Any, count: int, columns: int, row_weights: Any, share: float) -> None:
    if row_weights.size:
        for c in range(count * columns):
            values[c] *= at(row_weights, 0)[batch[c // columns]]
    for c in range(count * columns):
        values[c] *= share


@kernel
def _run(
    data: Any, loss: Any, chain: Any, lanes: Any, scratch: Any, touched: Any, losses: Any, steps: Any, out: Any
) -> None:
    """`touched` and `losses` are None unless the rule needs them, and their code is then not compiled."""
    rows, targets, row_weights = data
    slopes_of, loss_constants = loss
    links, shares, reported = chain
    weights, gradient, memory, constants, rates = lanes
    order, kept, batch_size, first_step, factors, stop, n = steps  # n: the rows of an epoch, or of a piece of one
    outputs = targets.shape[1]
    lane_count, size, block = len(rates), shares.size, scratch.shape[1]
    columns = lane_count * outputs
    scores, labels, slopes = at(scratch, 0), at(scratch, block * columns), at(scratch, 2 * block * columns)
    places, marked, step, snapshot = at(links, 0), 0, 0, at(out, 0)
    if touched is not None:
        places = at(touched[0], 0)

    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            end, marked = min(start + batch_size, n), outputs  # the intercepts are always among the places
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
                    if touched is not None:
                        marked = mark_row(rows, batch[r], outputs, at(touched[1], 0), first_step + step, places, marked)
                if losses is not None:
                    call(losses, (scores, labels, slopes, count * columns, outputs, at(loss_constants, 0)))
                    _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                    for c in range(count * columns):
                        constants[c % columns // outputs, _LOSS] += slopes[c]
                call(slopes_of, (scores, labels, slopes, count * columns, outputs, at(loss_constants, 0)))
                _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                add_batch(rows, batch, count, slopes, lane_count, outputs, at(gradient, 0))

            for lane in range(lane_count):
                own, w, g = (
                    at(constants, lane * constants.shape[1]),
                    at(weights, lane * size),
                    at(gradient, lane * size),
                )
                own[_T], own[_LR] = first_step + step, at(rates, 0)[lane] * at(factors, 0)[step]
                if losses is not None:
                    penalty = 0.0
                    for j in range(size):
                        penalty += at(shares, 0)[j] * (own[_L2] / 2 * w[j] * w[j] + own[_L1] * abs(w[j]))
                    own[_LOSS] += penalty
                for i in range(len(links)):
                    link = at(links, 2 * i)
                    call(
                        link[0],
                        (w, g, at(memory, lane * memory.shape[1] + link[1]), at(shares, 0), size, own, places, marked),
                    )
                own[_LOSS] = 0.0
            step += 1

        for lane in range(lane_count if kept[epoch] else 0):
            model = at(weights, lane * size) if reported < 0 else at(memory, lane * memory.shape[1] + reported)
            copy(snapshot, model, size)
            snapshot = at(snapshot, size)


class RuleLoop:
    """Runs of one rule that share their passes over the data, a lane each."""

    def __init__(self, chain: Chain, settings: Sequence[Mapping[str, float]], batch_size: int, steps: int) -> None:
        objective, rule = chain.objective, chain.rule
        rows, outputs, lanes = objective.rows, objective.shape[0], len(settings)
        self._rows, self._weights = rows, allocate(rows, lanes, outputs)
        as_matrices(rows, self._weights)[:] = objective.initial()
        self.rates = np.array([setting.get("lr", 1.0) for setting in settings], np.float64)

        shares, size = allocate(rows, 1, outputs), self._weights[0].size
        as_matrices(rows, shares)[:, :, :-1] = 1
        unpenalised = not (objective.l1 or objective.l2 or any(coupled_decay(rule, each) for each in settings))
        few = isinstance(rows, SparseRows) and rows.values.size * batch_size < len(objective.train) * rows.width / 4
        indexed = rule.sparse == "exact" and unpenalised and few
        if rule.sparse == "touched":
            # A feature that only some batches hold takes its penalty in those, in proportion.
            chances = _chances_of_presence(objective, batch_size)
            as_matrices(rows, shares)[:, :, :-1] = 1 / np.where(chances > 0, chances, 1)
            indexed = bool((objective.column_counts < len(objective.train)).any())
        places = np.zeros(size + outputs, np.intp)
        places[:outputs] = as_matrices(rows, np.arange(size).reshape(shares.shape))[0, :, -1]

        memory = np.zeros((lanes, chain.memory_size(size)))
        constants = np.array([chain.constants(setting, steps) for setting in settings], np.float64)
        block = int(np.clip(_BLOCK_BYTES * len(objective.train) // max(rows.values.nbytes, 1), 4, 32)) & -4
        self._arguments = (
            (rows, *objective.kernel_data),
            (objective.loss.address(SLOPE), objective.loss.constants),
            (chain.compiled(size, indexed), shares, chain.reported(size)),
            (self._weights, allocate(rows, lanes, outputs), memory, constants, self.rates),
            np.zeros((3, block, lanes * outputs)),
            (places, np.zeros(rows.width, np.intp)) if indexed else None,
            objective.loss.address(VALUE) if "loss" in arguments(rule) else None,
        )

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        snapshots = np.empty((np.count_nonzero(steps[1]), *self._weights.shape))
        _run(*self._arguments, steps, snapshots)
        return as_matrices(self._rows, snapshots)


def _chances_of_presence(objective: Objective, batch_size: int) -> np.ndarray:
    """For each feature, the chance that a batch has a row where it is not zero."""
    n, counts = len(objective.train), objective.column_counts
    return np.asarray(1.0 * (counts > 0) if batch_size >= n else 1 - (1 - counts / n) ** batch_size)
