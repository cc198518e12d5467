"""Row primitives for CSR storage. `rows.py` says what each one does.

Each feature's weights lie together, so one non-zero touches one or two cache lines however many outputs there
are. The intercepts follow the last feature.
"""

from typing import Any

from optbench.kernels.cache import inlined
from optbench.kernels.pointers import at, prefetch
from optbench.kernels.simd import join, load, parts, splat, store, total


def prefetch_row(rows: Any, near: Any, far: Any) -> None:
    prefetch(at(rows.starts, far))
    span = at(rows.starts, near)
    for p in range(span[0], span[1] + 7, 16):
        prefetch(at(rows.columns, p))
        prefetch(at(rows.values, p))
        prefetch(at(rows.values, p + 8))


@inlined
def _four_places(columns: Any, p: Any, outputs: Any) -> Any:
    return columns[p] * outputs, columns[p + 1] * outputs, columns[p + 2] * outputs, columns[p + 3] * outputs


def prefetch_place(rows: Any, far: Any) -> None:
    prefetch(at(rows.starts, far))


@inlined
def _dot_row(rows: Any, i: Any, w: Any, stride: Any) -> Any:
    span = at(rows.starts, i)
    x, columns, size = at(rows.values, span[0]), at(rows.columns, span[0]), span[1] - span[0]
    sums, rest = splat(0.0), rows.bias * w[rows.width * stride]
    for p in range(0, size & -4, 4):
        a, b, c, d = _four_places(columns, p, stride)
        sums += load(x, p) * join(w[a], w[b], w[c], w[d])
    for p in range(size & -4, size):
        rest += x[p] * w[columns[p] * stride]
    return total(sums) + rest


@inlined
def _axpy_row(rows: Any, i: Any, amount: Any, w: Any, stride: Any) -> None:
    span = at(rows.starts, i)
    x, columns, size = at(rows.values, span[0]), at(rows.columns, span[0]), span[1] - span[0]
    for p in range(0, size & -4, 4):
        a, b, c, d = _four_places(columns, p, stride)
        w[a], w[b], w[c], w[d] = parts(join(w[a], w[b], w[c], w[d]) + splat(amount) * load(x, p))
    for p in range(size & -4, size):
        w[columns[p] * stride] += amount * x[p]
    w[rows.width * stride] += amount * rows.bias


_prefetch_row = inlined(prefetch_row)


def add_then_score(rows: Any, i: Any, amount: Any, w: Any, following: Any, near: Any) -> Any:
    _prefetch_row(rows, near, near)
    if amount != 0:
        _axpy_row(rows, i, amount, w, 1)
    return _dot_row(rows, following, w, 1)


def score_row(rows: Any, i: Any, weights: Any, outputs: Any, scores: Any) -> None:
    span = at(rows.starts, i)
    x, columns, size = at(rows.values, span[0]), at(rows.columns, span[0]), span[1] - span[0]
    for k in range(0, outputs & -4, 4):
        w = at(weights, k)
        even, odd = splat(rows.bias) * load(w, rows.width * outputs), splat(0.0)
        for p in range(size):
            even, odd = odd, even + splat(x[p]) * load(w, columns[p] * outputs)
        store(scores, k, even + odd)
    for k in range(outputs & -4, outputs):
        scores[k] = _dot_row(rows, i, at(weights, k), outputs)


def add_row(rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any) -> None:
    span = at(rows.starts, i)
    x, columns, size = at(rows.values, span[0]), at(rows.columns, span[0]), span[1] - span[0]
    for k in range(0, outputs & -4, 4):
        w, four = at(weights, k), load(amounts, k)
        for p in range(size):
            j = columns[p] * outputs
            store(w, j, load(w, j) + splat(x[p]) * four)
        store(w, rows.width * outputs, load(w, rows.width * outputs) + splat(rows.bias) * four)
    for k in range(outputs & -4, outputs):
        if amounts[k] != 0:
            _axpy_row(rows, i, amounts[k], at(weights, k), outputs)


_score_row, _add_row = inlined(score_row), inlined(add_row)


def add_then_score_all(
    rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any, following: Any, scores: Any
) -> None:
    _add_row(rows, i, amounts, outputs, weights)
    _score_row(rows, following, weights, outputs, scores)


def score_batch(rows: Any, batch: Any, count: Any, weights: Any, lanes: Any, outputs: Any, scores: Any) -> None:
    for lane in range(lanes):
        w = at(weights, lane * (rows.width + 1) * outputs)
        for r in range(count):
            _score_row(rows, batch[r], w, outputs, at(scores, (r * lanes + lane) * outputs))


def add_batch(
    rows: Any, batch: Any, count: Any, amounts: Any, lanes: Any, outputs: Any, weights: Any, ahead: Any
) -> None:
    for lane in range(lanes):
        w = at(weights, lane * (rows.width + 1) * outputs)
        for r in range(count):
            if ahead and lane == 0:
                _prefetch_row(rows, batch[r + ahead], batch[r + ahead])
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
