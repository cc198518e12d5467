"""Row primitives for CSR storage. `rows.py` says what each one does.

Each feature's weights lie together, so one non-zero touches one or two cache lines however many outputs there
are. The intercepts follow the last feature.
"""

from typing import Any

from optbench.kernels.cache import inlined
from optbench.kernels.pointers import at, prefetch
from optbench.kernels.simd import join, load, load_tail, parts, splat, store, tail_columns, total


def prefetch_place(rows: Any, far: Any) -> None:
    prefetch(at(rows.starts, far))


@inlined
def _row(rows: Any, i: Any) -> Any:
    """Its numbers, their columns, and how many they are."""
    span = at(rows.starts, i)
    return at(rows.values, span[0]), at(rows.columns, span[0]), span[1] - span[0]


@inlined
def _places(columns: Any, stride: Any) -> Any:
    return columns[0] * stride, columns[1] * stride, columns[2] * stride, columns[3] * stride


@inlined
def _dot_row(rows: Any, i: Any, w: Any, stride: Any, near: Any) -> Any:
    (x, columns, size), (coming_x, coming_columns, _) = _row(rows, i), _row(rows, near)
    prefetch(coming_x), prefetch(coming_columns)
    # The intercept fills up the last four, since a loop over what is left would be mispredicted.
    a, b, c, d = _places(tail_columns(columns, size, rows.width), stride)
    sums = load_tail(x, size, rows.bias) * join(w[a], w[b], w[c], w[d])
    for p in range(0, size & -4, 4):
        prefetch(at(coming_x, p + 8)), prefetch(at(coming_columns, p + 8))
        a, b, c, d = _places(at(columns, p), stride)
        sums += load(x, p) * join(w[a], w[b], w[c], w[d])
    return total(sums)


@inlined
def _axpy_row(rows: Any, i: Any, amount: Any, w: Any, stride: Any) -> None:
    x, columns, size = _row(rows, i)
    a, b, c, d = _places(tail_columns(columns, size, rows.width), stride)
    new = parts(join(w[a], w[b], w[c], w[d]) + splat(amount) * load_tail(x, size, rows.bias))
    w[d], w[c], w[b], w[a] = new[3], new[2], new[1], new[0]  # of the intercept's copies, the first must win
    for p in range(0, size & -4, 4):
        a, b, c, d = _places(at(columns, p), stride)
        w[a], w[b], w[c], w[d] = parts(join(w[a], w[b], w[c], w[d]) + splat(amount) * load(x, p))


def add_then_score(rows: Any, i: Any, amount: Any, w: Any, following: Any, near: Any) -> Any:
    if amount != 0:
        _axpy_row(rows, i, amount, w, 1)
    return _dot_row(rows, following, w, 1, near)


def score_row(rows: Any, i: Any, weights: Any, outputs: Any, scores: Any, near: Any) -> None:
    (x, columns, size), (coming_x, coming_columns, coming_size) = _row(rows, i), _row(rows, near)
    for p in range(0, coming_size + 7 if outputs >= 4 else 0, 16):
        prefetch(at(coming_columns, p)), prefetch(at(coming_x, p)), prefetch(at(coming_x, p + 8))
    for k in range(0, outputs & -8, 8):
        w = at(weights, k)
        low, high = (
            splat(rows.bias) * load(w, rows.width * outputs),
            splat(rows.bias) * load(w, rows.width * outputs + 4),
        )
        for p in range(size):
            j, value = columns[p] * outputs, splat(x[p])
            low, high = low + value * load(w, j), high + value * load(w, j + 4)
        store(scores, k, low), store(scores, k + 4, high)
    if outputs & 4:
        w = at(weights, outputs & -8)
        even, odd = splat(rows.bias) * load(w, rows.width * outputs), splat(0.0)
        for p in range(size):
            even, odd = odd, even + splat(x[p]) * load(w, columns[p] * outputs)
        store(scores, outputs & -8, even + odd)
    for k in range(outputs & -4, outputs):
        scores[k] = _dot_row(rows, i, at(weights, k), outputs, near)


def add_row(rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any) -> None:
    x, columns, size = _row(rows, i)
    for k in range(0, outputs & -8, 8):
        w, low, high = at(weights, k), load(amounts, k), load(amounts, k + 4)
        for p in range(size):
            j, value = columns[p] * outputs, splat(x[p])
            store(w, j, load(w, j) + value * low), store(w, j + 4, load(w, j + 4) + value * high)
    if outputs & 4:
        w, four = at(weights, outputs & -8), load(amounts, outputs & -8)
        for p in range(size):
            j = columns[p] * outputs
            store(w, j, load(w, j) + splat(x[p]) * four)
    intercepts = at(weights, rows.width * outputs)
    for k in range(0, outputs & -4, 4):
        store(intercepts, k, load(intercepts, k) + splat(rows.bias) * load(amounts, k))
    for k in range(outputs & -4, outputs):
        if amounts[k] != 0:
            _axpy_row(rows, i, amounts[k], at(weights, k), outputs)


_score_row, _add_row = inlined(score_row), inlined(add_row)


def add_then_score_all(
    rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any, following: Any, scores: Any, near: Any
) -> None:
    _add_row(rows, i, amounts, outputs, weights)
    _score_row(rows, following, weights, outputs, scores, near)


def score_batch(
    rows: Any, batch: Any, count: Any, weights: Any, lanes: Any, outputs: Any, scores: Any, ahead: Any
) -> None:
    ahead = min(ahead, 8)
    if lanes * outputs == 1:
        for r in range(count):
            scores[r] = _dot_row(rows, batch[r], weights, 1, batch[r + ahead])
        return
    for lane in range(lanes):
        w = at(weights, lane * (rows.width + 1) * outputs)
        for r in range(count):
            _score_row(rows, batch[r], w, outputs, at(scores, (r * lanes + lane) * outputs), batch[r + ahead])


def add_batch(
    rows: Any, batch: Any, count: Any, amounts: Any, lanes: Any, outputs: Any, weights: Any, ahead: Any
) -> None:
    if lanes * outputs == 1:
        for r in range(count):
            if amounts[r] != 0:
                _axpy_row(rows, batch[r], amounts[r], weights, 1)
        return
    for lane in range(lanes):
        w = at(weights, lane * (rows.width + 1) * outputs)
        for r in range(count):
            _add_row(rows, batch[r], at(amounts, (r * lanes + lane) * outputs), outputs, w)


def scale_output(rows: Any, weights: Any, outputs: Any, k: Any, factor: Any) -> None:
    for j in range(rows.width):
        weights[j * outputs + k] *= factor


def mark_row(rows: Any, i: Any, outputs: Any, stamps: Any, stamp: Any, places: Any, count: Any) -> Any:
    span, columns = at(rows.starts, i), at(rows.columns, 0)
    for p in range(span[0], span[1]):
        j = columns[p]
        for k in range(outputs):
            places[count + k] = j * outputs + k
        count += outputs * (stamps[j] != stamp)  # a branch here would be mispredicted half the time
        stamps[j] = stamp
    return count
