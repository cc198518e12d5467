"""Row primitives for dense storage. `rows.py` says what each one does.

Each output's weights lie together, padded to a multiple of four. The intercept is the weight after the last
feature, so it rides in the same vector as the row's tail.
"""

from typing import Any

from optbench.kernels.cache import inlined
from optbench.kernels.pointers import at, prefetch
from optbench.kernels.simd import load, load_tail, splat, store, total

_MOST_PREFETCHED = 128  # past this many numbers, the hardware has seen the pattern and takes over


def prefetch_row(rows: Any, near: Any, far: Any) -> None:
    x = at(rows.values, near * rows.width)
    for j in range(0, min(rows.width + 7, _MOST_PREFETCHED), 8):
        prefetch(at(x, j))


def dot_row(rows: Any, i: Any, w: Any, stride: Any, near: Any) -> Any:
    x, full, coming = at(rows.values, i * rows.width), rows.width & -4, at(rows.values, near * rows.width)
    even, odd = load_tail(x, rows.width, rows.bias) * load(w, full), splat(0.0)
    for j in range(0, full & -8, 8):
        prefetch(at(coming, j))
        even += load(x, j) * load(w, j)
        odd += load(x, j + 4) * load(w, j + 4)
    prefetch(at(coming, full & -8))
    prefetch(at(coming, rows.width - 1))
    if full & 4:
        odd += load(x, full - 4) * load(w, full - 4)
    return total(even + odd)


def axpy_row(rows: Any, i: Any, amount: Any, w: Any, stride: Any) -> None:
    x, full, four = at(rows.values, i * rows.width), rows.width & -4, splat(amount)
    for j in range(0, full, 4):
        store(w, j, load(w, j) + four * load(x, j))
    store(w, full, load(w, full) + four * load_tail(x, rows.width, rows.bias))


_dot_row, _axpy_row = inlined(dot_row), inlined(axpy_row)


def score_row(rows: Any, i: Any, weights: Any, outputs: Any, scores: Any) -> None:
    for k in range(outputs):
        scores[k] = _dot_row(rows, i, at(weights, k * ((rows.width & -4) + 4)), 1, i)


def add_row(rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any) -> None:
    for k in range(outputs):
        _axpy_row(rows, i, amounts[k], at(weights, k * ((rows.width & -4) + 4)), 1)


def prefetch_place(rows: Any, far: Any) -> None:
    pass


@inlined
def _four_rows(rows: Any, batch: Any, first: Any, count: Any) -> Any:
    """Pointers to four rows and their tails. Past the batch's end, its last row repeats."""
    width, bias, last = rows.width, rows.bias, count - 1
    a = at(rows.values, batch[first] * width)
    b = at(rows.values, batch[min(first + 1, last)] * width)
    c = at(rows.values, batch[min(first + 2, last)] * width)
    d = at(rows.values, batch[min(first + 3, last)] * width)
    tails = (
        load_tail(a, width, bias),
        load_tail(b, width, bias),
        load_tail(c, width, bias),
        load_tail(d, width, bias),
    )
    return (a, b, c, d), tails


def score_batch(rows: Any, batch: Any, count: Any, weights: Any, lanes: Any, outputs: Any, scores: Any) -> None:
    full, columns = rows.width & -4, lanes * outputs
    for first in range(0, count, 4):
        (a, b, c, d), (tail_a, tail_b, tail_c, tail_d) = _four_rows(rows, batch, first, count)
        # Tiles of four rows by two columns: six loads feed eight multiply-adds.
        for k in range(0, columns - 1, 2):
            v, w = at(weights, k * (full + 4)), at(weights, (k + 1) * (full + 4))
            p, q = load(v, full), load(w, full)
            av, bv, cv, dv = tail_a * p, tail_b * p, tail_c * p, tail_d * p
            aw, bw, cw, dw = tail_a * q, tail_b * q, tail_c * q, tail_d * q
            for j in range(0, full, 4):
                p, q = load(v, j), load(w, j)
                av, aw = av + load(a, j) * p, aw + load(a, j) * q
                bv, bw = bv + load(b, j) * p, bw + load(b, j) * q
                cv, cw = cv + load(c, j) * p, cw + load(c, j) * q
                dv, dw = dv + load(d, j) * p, dw + load(d, j) * q
            z = at(scores, first * columns + k)
            z[0], z[columns], z[2 * columns], z[3 * columns] = total(av), total(bv), total(cv), total(dv)
            z = at(z, 1)
            z[0], z[columns], z[2 * columns], z[3 * columns] = total(aw), total(bw), total(cw), total(dw)
        if columns & 1:
            v = at(weights, (columns - 1) * (full + 4))
            p = load(v, full)
            av, bv, cv, dv = tail_a * p, tail_b * p, tail_c * p, tail_d * p
            for j in range(0, full, 4):
                p = load(v, j)
                av, bv = av + load(a, j) * p, bv + load(b, j) * p
                cv, dv = cv + load(c, j) * p, dv + load(d, j) * p
            z = at(scores, first * columns + columns - 1)
            z[0], z[columns], z[2 * columns], z[3 * columns] = total(av), total(bv), total(cv), total(dv)


def add_batch(rows: Any, batch: Any, count: Any, amounts: Any, lanes: Any, outputs: Any, weights: Any) -> None:
    full, columns = rows.width & -4, lanes * outputs
    for k in range(count * columns, ((count + 3) & -4) * columns):
        amounts[k] = 0.0
    for first in range(0, count, 4):
        (a, b, c, d), (tail_a, tail_b, tail_c, tail_d) = _four_rows(rows, batch, first, count)
        for k in range(columns):
            w, z = at(weights, k * (full + 4)), at(amounts, first * columns + k)
            p, q, r, s = splat(z[0]), splat(z[columns]), splat(z[2 * columns]), splat(z[3 * columns])
            for j in range(0, full, 4):
                store(w, j, load(w, j) + p * load(a, j) + q * load(b, j) + r * load(c, j) + s * load(d, j))
            store(w, full, load(w, full) + p * tail_a + q * tail_b + r * tail_c + s * tail_d)


def scale_output(rows: Any, weights: Any, outputs: Any, k: Any, factor: Any) -> None:
    w = at(weights, k * ((rows.width & -4) + 4))
    for j in range(0, rows.width, 4):
        store(w, j, load(w, j) * splat(factor))


def mark_row(rows: Any, i: Any, outputs: Any, stamps: Any, stamp: Any, places: Any, count: Any) -> Any:
    x = at(rows.values, i * rows.width)
    for j in range(rows.width):
        if x[j] != 0 and stamps[j] != stamp:
            stamps[j] = stamp
            for k in range(outputs):
                places[count + k] = k * ((rows.width & -4) + 4) + j
            count += outputs
    return count
