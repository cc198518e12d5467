"""The compiled loop of SDCA.

Each row and output has a dual variable: a slope of its loss. The weights are the minimiser of the penalties plus
the tangents of those slopes. Raising a slope by Δ lowers the row's own score by at most `reach`·Δ, so the best
slope is the one that the loss has at the score which that leaves.
"""

from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, is_set, prefetch
from optbench.kernels.rows import add_row, mark_row, prefetch_place, score_row

# A record for each row and output keeps what a step needs together in memory.
FIELDS = 6
DUAL, REACH = 0, 1
FIRST_KINK, LAST_KINK, LEFT_SLOPE, RIGHT_SLOPE = 2, 3, 4, 5  # for a piecewise linear loss
TARGET, POINT, POINT_SLOPE, POINT_CURVATURE = 2, 3, 4, 5  # for a smooth one: where its tangent touches
_MOST_TRIALS = 200


@inlined
def _kinked_step(record: Any, score: float) -> float:
    """The exact step. Returns the row's part of the duality gap before it."""
    old, first, last = record[DUAL], record[FIRST_KINK], record[LAST_KINK]
    left, right, inverse = record[LEFT_SLOPE], record[RIGHT_SLOPE], 1 / max(record[REACH], 1e-300)
    up, down = old + (score - last) * inverse, old + (score - first) * inverse
    record[DUAL] = min(max(up, 0.0), right) + max(min(down, 0.0), left)
    loss = max(right * (score - last), left * (score - first), 0.0)
    return loss - old * (score - (last if old > 0 else first))


@inlined
def _touch(record: Any, point: float, loss: Any) -> None:
    slopes_of, curvatures_of, constants = loss
    record[POINT], one = point, np.intp(1)
    call(slopes_of, (at(record, POINT), at(record, TARGET), at(record, POINT_SLOPE), one, one, constants))
    call(curvatures_of, (at(record, POINT), at(record, TARGET), at(record, POINT_CURVATURE), one, one, constants))


@inlined
def _smooth_step(record: Any, score: float, loss: Any) -> float:
    """Solve point = score − reach·(slope at point − dual) by Newton's method, within a bracket.

    It ends once the error has fallen tenfold and the dual has surely risen, most often after one trial. Returns an
    estimate of the row's part of the duality gap before the step.
    """
    old, reach, point = record[DUAL], record[REACH], record[POINT]
    error = first_error = point - score + reach * (record[POINT_SLOPE] - old)
    low, high = min(point, point - error), max(point, point - error)  # the error rises at least as fast as the point
    for trial in range(_MOST_TRIALS):
        point -= error / (1 + reach * record[POINT_CURVATURE])
        if not low <= point <= high or (trial > 4 and trial & 1):
            point = (low + high) / 2
        _touch(record, point, loss)
        change = record[POINT_SLOPE] - old
        error = point - score + reach * change
        rises = error * change <= reach * change * change / 2
        rounding = 1e-15 * (abs(point) + abs(score) + reach * abs(old)) * (1 + reach * record[POINT_CURVATURE])
        if (rises and abs(error) <= abs(first_error) / 10) or abs(error) <= rounding < np.inf or np.isnan(score):
            break
        low, high = (low, point) if error > 0 else (point, high)
    record[DUAL] = record[POINT_SLOPE]
    return abs((record[DUAL] - old) * first_error) * (1 + reach * record[POINT_CURVATURE]) / 2


@inlined
def _shrunk(value: float, penalty: Any) -> float:
    threshold, low, high = penalty
    return min(max(value - min(max(value, -threshold), threshold), low), high)


@inlined
def _steps(data: Any, loss: Any, model: Any, method: Any, order: Any, stop: Any, outputs: int) -> float:
    rows, row_weights, records = data
    kinked, proximal, penalty, weight_rate, intercept_rate = method
    unshrunk, w, intercepts = at(model[0], 0), at(model[1], 0), at(model[2], 0)
    scores, amounts = at(model[3], 0), at(model[3], outputs)
    stamps, places = at(model[4], 0), at(model[5], 0)
    functions, gap = (loss[0], loss[1], at(loss[2], 0)), 0.0

    for t in range(len(records)):
        if is_set(stop):
            break
        ahead = at(order, t)
        i = ahead[0]
        prefetch_place(rows, ahead[12])
        for offset in range(0, outputs * FIELDS + 7, 8):
            prefetch(at(records, ahead[6] * outputs * FIELDS + offset))
        score_row(rows, i, w, outputs, scores, ahead[6])

        weight, moved = at(row_weights, 0)[i] if row_weights.size else 1.0, False
        for k in range(outputs):
            record, score = at(records, (i * outputs + k) * FIELDS), scores[k] + intercepts[k]
            old = record[DUAL]
            gap += weight * (_kinked_step(record, score) if kinked else _smooth_step(record, score, functions))
            change = weight * (record[DUAL] - old)
            amounts[k] = -weight_rate * change
            intercepts[k] -= intercept_rate * change
            moved |= change != 0
        if not moved:
            continue
        add_row(rows, i, amounts, outputs, unshrunk)
        if proximal and rows.values.ndim == 2:
            for p in range(model[0].size):
                w[p] = _shrunk(unshrunk[p], penalty)
        elif proximal:
            for q in range(mark_row(rows, i, outputs, stamps, t + 1, places, 0)):
                w[places[q]] = _shrunk(unshrunk[places[q]], penalty)
    return gap / len(records)


@kernel
def dual_epoch(data: Any, loss: Any, model: Any, method: Any, order: Any, stop: Any) -> float:
    """Returns the duality gap as the rows saw it, each at its own visit."""
    outputs = len(model[2])
    if outputs == 1:
        return _steps(data, loss, model, method, order, stop, np.intp(1))  # as a constant, it removes the inner loops
    return _steps(data, loss, model, method, order, stop, outputs)
