"""The loop for any step rule: form each batch's mean gradient, then hand it to the rule's chain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.labels import fill_labels
from optbench.kernels.pointers import at, call, copy, is_set, prefetch
from optbench.kernels.rows import SparseRows, add_batch, allocate, as_matrices, mark_row, prefetch_place, score_batch
from optbench.optimizers.compiled import arguments
from optbench.problem.compiled import SLOPE, VALUE
from optbench.problem.objective import Objective
from optbench.training.chain import Chain, coupled_decay

_BLOCK_BYTES = 1 << 15  # of rows scored at a time, so that they are still in cache for their gradient
_CACHED_BYTES = 1 << 19  # rows that take less than this stay in cache, and prefetching them only costs
_T, _LR, _LOSS, _L1, _L2 = range(5)  # places among a lane's constants


@inlined
def _weigh(values: Any, batch: Any, count: int, columns: int, row_weights: Any, share: float) -> None:
    if row_weights.size:
        for c in range(count * columns):
            values[c] *= at(row_weights, 0)[batch[c // columns]]
    for c in range(count * columns):
        values[c] *= share


@inlined
def _add_penalty(own: Any, w: Any, shares: Any) -> None:
    penalty = 0.0
    for j in range(shares.size):
        penalty += at(shares, 0)[j] * (own[_L2] / 2 * w[j] * w[j] + own[_L1] * abs(w[j]))
    own[_LOSS] += penalty


@inlined
def _copy_strided(target: Any, target_stride: int, source: Any, source_stride: int, size: int, outputs: int) -> None:
    for k in range(outputs):
        for j in range(size // outputs):
            target[j * target_stride + k] = source[j * source_stride + k]


@kernel
def _run(
    data: Any, loss: Any, chain: Any, lanes: Any, touched: Any, losses: Any, mirror: Any, steps: Any, out: Any
) -> None:
    """`touched`, `losses` and `mirror` are None unless they are needed, and their code is then not compiled."""
    rows, targets, row_weights, scratch = data
    links, shares, reported = chain
    weights, gradient, memory, constants, rates = lanes
    order, kept, batch_size, first_step, factors, stop, n = steps  # n: the rows of an epoch, or of a piece of one
    outputs, lane_count, size, block = targets.shape[1], len(rates), shares.size, scratch.shape[1]
    columns, ahead, far_from_cache = lane_count * outputs, max(block, 8), rows.values.nbytes > _CACHED_BYTES
    scores, labels, slopes = at(scratch, 0), at(scratch, block * columns), at(scratch, 2 * block * columns)
    places, step, snapshot, mask = at(links, 0), 0, at(out, 0), at(shares, 0)
    read, added_to, groups, per_group = at(weights, 0), at(gradient, 0), lane_count, outputs
    if touched is not None:
        places = at(touched[0], 0)
    if mirror is not None:
        read, added_to, groups, per_group = at(mirror[0], 0), at(mirror[1], 0), 1, columns

    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            end, marked = min(start + batch_size, n), outputs  # the intercepts are always among the places
            for first in range(start, end, block):
                if is_set(stop):
                    return
                batch, count = at(order, epoch * n + first), min(block, end - first)
                score_batch(rows, batch, count, read, groups, per_group, scores)
                fill_labels(labels, targets, batch, count, lane_count)
                if touched is not None:
                    for r in range(count):
                        marked = mark_row(rows, batch[r], outputs, at(touched[1], 0), first_step + step, places, marked)
                to_loss = scores, labels, slopes, count * columns, outputs, at(loss[1], 0)
                if losses is not None:
                    call(losses, to_loss)
                    _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                    for c in range(count * columns):
                        constants[c % columns // outputs, _LOSS] += slopes[c]
                call(loss[0], to_loss)
                _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                for r in range(count if far_from_cache else 0):
                    prefetch_place(rows, batch[r + 2 * ahead])
                    prefetch(at(targets, batch[r + ahead] * outputs))
                add_batch(rows, batch, count, slopes, groups, per_group, added_to, ahead * far_from_cache)

            for lane in range(lane_count):
                w, g = at(weights, lane * size), at(gradient, lane * size)
                own, remembered = at(constants, lane * constants.shape[1]), at(memory, lane * memory.shape[1])
                own[_T], own[_LR] = first_step + step, at(rates, 0)[lane] * at(factors, 0)[step]
                if losses is not None:
                    _add_penalty(own, w, shares)
                if mirror is not None:
                    _copy_strided(g, outputs, at(added_to, lane * outputs), columns, size, outputs)
                for i in range(len(links)):
                    link = at(links, 2 * i)
                    call(link[0], (w, g, at(remembered, link[1]), mask, size, own, places, marked))
                if mirror is not None:
                    _copy_strided(at(read, lane * outputs), columns, w, outputs, size, outputs)
                own[_LOSS] = 0.0
            if mirror is not None:
                for j in range(size * lane_count):
                    added_to[j] = 0.0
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
        if objective.bounded:
            as_matrices(rows, self._weights)[:] = objective.initial()
        self.rates = np.array([setting.get("lr", 1.0) for setting in settings], np.float64)

        shares, size = allocate(rows, 1, outputs), self._weights[0].size
        as_matrices(rows, shares)[:, :, :-1] = 1
        unpenalised = not (objective.l1 or objective.l2 or any(coupled_decay(rule, each) for each in settings))
        values_per_step = rows.values.size * batch_size / len(objective.train)
        few = isinstance(rows, SparseRows) and values_per_step < rows.width / 4
        indexed = rule.sparse == "exact" and unpenalised and few
        if rule.sparse == "touched":
            # A feature that only some batches hold takes its penalty in those, in proportion.
            chances = _chances_of_presence(objective, batch_size)
            as_matrices(rows, shares)[:, :, :-1] = 1 / np.where(chances > 0, chances, 1)
            indexed = bool((objective.column_counts < len(objective.train)).any())
        touched = None
        if indexed:
            touched = np.zeros(size + outputs, np.intp), np.zeros(rows.width, np.intp)
            touched[0][:outputs] = as_matrices(rows, np.arange(size).reshape(shares.shape))[0, :, -1]

        memory = np.zeros((lanes, chain.memory_size(size)))
        constants = np.array([chain.constants(setting, steps) for setting in settings], np.float64)
        block = int(np.clip(_BLOCK_BYTES * len(objective.train) // max(rows.values.nbytes, 1), 4, 32)) & -4
        block = 32 if lanes * outputs >= 4 else block  # many columns make the weights the greater traffic
        # A rule wants each lane's weights together, but a sparse row wants each feature's, to serve all lanes with
        # SIMD. Where a batch has more non-zeros than the rows have features, it pays to keep both.
        mirror = None
        if (
            isinstance(rows, SparseRows)
            and lanes >= 4
            and values_per_step > 0.7 * rows.width
            and size * lanes < 1 << 15
        ):
            mirror = allocate(rows, 1, lanes * outputs), allocate(rows, 1, lanes * outputs)
            as_matrices(rows, mirror[0])[:] = np.tile(objective.initial(), (lanes, 1))
        self._arguments = (
            (rows, *objective.kernel_data, np.zeros((3, block, lanes * outputs))),
            (objective.loss.address(SLOPE), objective.loss.constants),
            (chain.compiled(size, indexed), shares, chain.reported(size)),
            (self._weights, allocate(rows, lanes, outputs), memory, constants, self.rates),
            touched,
            objective.loss.address(VALUE) if "loss" in arguments(rule) else None,
            mirror,
        )

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        snapshots = np.empty((np.count_nonzero(steps[1]), *self._weights.shape))
        _run(*self._arguments, steps, snapshots)
        return as_matrices(self._rows, snapshots)


def _chances_of_presence(objective: Objective, batch_size: int) -> np.ndarray:
    """For each feature, the chance that a batch has a row where it is not zero."""
    n, counts = len(objective.train), objective.column_counts
    return np.asarray(1.0 * (counts > 0) if batch_size >= n else 1 - (1 - counts / n) ** batch_size)
