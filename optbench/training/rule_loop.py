"""The loop for any step rule: form each batch's mean gradient, then hand it to the rule's chain."""

from typing import Any

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.labels import fill_labels
from optbench.kernels.pointers import at, call, copy, is_set, prefetch
from optbench.kernels.rows import add_batch, mark_row, prefetch_place, score_batch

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
def _add_penalty(own: Any, w: Any, shares: Any, size: int) -> None:
    penalty = 0.0
    for j in range(size):
        penalty += shares[j] * (own[_L2] / 2 * w[j] * w[j] + own[_L1] * abs(w[j]))
    own[_LOSS] += penalty


@kernel
def run_steps(data: Any, loss: Any, chain: Any, lanes: Any, touched: Any, losses: Any, steps: Any, out: Any) -> None:
    """`touched` and `losses` are None unless they are needed, and their code is then not compiled."""
    rows, targets, row_weights, scratch = data
    links, shares, reported = chain
    weights, gradient, memory, constants, rates = lanes
    order, kept, batch_size, first_step, factors, stop, n = steps  # n: the rows of an epoch, or of a piece of one
    outputs, lane_count, (_, block, columns) = targets.shape[1], len(rates), scratch.shape
    size, per_lane, ahead = weights.size // lane_count, columns // lane_count, max(block, 8)
    scores, labels, slopes = at(scratch, 0), at(scratch, block * columns), at(scratch, 2 * block * columns)
    places, step, snapshot, mask = at(links, 0), 0, at(out, 0), at(shares, 0)
    if touched is not None:
        places = at(touched[0], 0)

    for epoch in range(len(kept)):
        for start in range(0, n, batch_size):
            end, marked = min(start + batch_size, n), per_lane  # the intercepts are always among the places
            for first in range(start, end, block):
                if is_set(stop):
                    return
                batch, count = at(order, epoch * n + first), min(block, end - first)
                score_batch(rows, batch, count, at(weights, 0), lane_count, per_lane, scores, ahead)
                fill_labels(labels, targets, batch, count, columns // outputs)
                if touched is not None:
                    for r in range(count):
                        stamps, stamp = at(touched[1], 0), first_step + step
                        marked = mark_row(rows, batch[r], per_lane, stamps, stamp, places, marked)
                to_loss = scores, labels, slopes, count * columns, outputs, at(loss[1], 0)
                if losses is not None:
                    call(losses, to_loss)
                    _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                    for c in range(count * columns):
                        constants[c % columns // outputs, _LOSS] += slopes[c]
                call(loss[0], to_loss)
                _weigh(slopes, batch, count, columns, row_weights, 1.0 / (end - start))
                for r in range(count if rows.values.nbytes > _CACHED_BYTES else 0):
                    prefetch_place(rows, batch[r + 2 * ahead])
                    prefetch(at(targets, batch[r + ahead] * outputs))
                add_batch(rows, batch, count, slopes, lane_count, per_lane, at(gradient, 0), ahead)

            for lane in range(lane_count):
                w, g = at(weights, lane * size), at(gradient, lane * size)
                own, remembered = at(constants, lane * constants.shape[1]), at(memory, lane * memory.shape[1])
                own[_T], own[_LR] = first_step + step, at(rates, 0)[lane] * at(factors, 0)[step]
                if losses is not None:
                    _add_penalty(own, w, mask, size)
                for i in range(len(links)):
                    link = at(links, 2 * i)
                    call(link[0], (w, g, at(remembered, link[1]), mask, size, own, places, marked))
                own[_LOSS] = 0.0
            step += 1

        for lane in range(lane_count if kept[epoch] else 0):
            model = at(weights, lane * size) if reported < 0 else at(memory, lane * memory.shape[1] + reported)
            copy(snapshot, model, size)
            snapshot = at(snapshot, size)
