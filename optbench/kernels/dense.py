"""Row primitives for dense storage. `rows.py` says what each one does.

Each output's weights lie together, padded to a multiple of four. The intercept is the weight after the last
feature, so it rides in the same vector as the row's tail.
"""

from typing import Any

from optbench.kernels.cache import inlined
from optbench.kernels.pointers import at, prefetch
from optbench.kernels.simd import join, load, load_tail, parts, splat, store, total, totals

_MOST_PREFETCHED = 128  # past this many numbers, the hardware has seen the pattern and takes over
_STRIP = 128  # features whose weights, for 16 columns, stay in the first-level cache while all rows go by


def score_row(rows: Any, i: Any, weights: Any, outputs: Any, scores: Any, near: Any) -> None:
    x, coming, full = at(rows.values, i * rows.width), at(rows.values, near * rows.width), rows.width & -4
    tail = load_tail(x, rows.width, rows.bias)
    for k in range(outputs):
        w = at(weights, k * (full + 4))
        even, odd = tail * load(w, full), splat(0.0)
        for j in range(0, full, 4):
            prefetch(at(coming, j))
            even, odd = odd, even + load(x, j) * load(w, j)
        scores[k] = total(even + odd)
    prefetch(at(coming, rows.width - 1))


def add_row(rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any) -> None:
    x, full = at(rows.values, i * rows.width), rows.width & -4
    tail = load_tail(x, rows.width, rows.bias)
    for k in range(outputs):
        w, amount = at(weights, k * (full + 4)), splat(amounts[k])
        for j in range(0, full, 4):
            store(w, j, load(w, j) + amount * load(x, j))
        store(w, full, load(w, full) + amount * tail)


def add_then_score(rows: Any, i: Any, amount: Any, w: Any, following: Any, near: Any) -> Any:
    # As w·u + amount·(x·u), the sums need not wait for `amount`, so they overlap with the loss that gives it.
    width, full, four = rows.width, rows.width & -4, splat(amount)
    x, u, coming = at(rows.values, i * width), at(rows.values, following * width), at(rows.values, near * width)
    tail, next_tail, old = load_tail(x, width, rows.bias), load_tail(u, width, rows.bias), load(w, full)
    score, overlap = old * next_tail, tail * next_tail
    store(w, full, old + four * tail)
    for j in range(0, full, 4):
        prefetch(at(coming, j))
        old, row, next_row = load(w, j), load(x, j), load(u, j)
        score, overlap = score + old * next_row, overlap + row * next_row
        store(w, j, old + four * row)
    prefetch(at(coming, width - 1))
    return total(score) + amount * total(overlap)


def prefetch_place(rows: Any, far: Any) -> None:
    pass


@inlined
def _four_rows(rows: Any, batch: Any, first: Any, last: Any) -> Any:
    """Past the batch's end, its `last` row repeats."""
    x, width = rows.values, rows.width
    a, b, c, d = batch[first], batch[min(first + 1, last)], batch[min(first + 2, last)], batch[min(first + 3, last)]
    return at(x, a * width), at(x, b * width), at(x, c * width), at(x, d * width)


@inlined
def _tails(rows: Any, four: Any) -> Any:
    (a, b, c, d), width, bias = four, rows.width, rows.bias
    return load_tail(a, width, bias), load_tail(b, width, bias), load_tail(c, width, bias), load_tail(d, width, bias)


def score_batch(
    rows: Any, batch: Any, count: Any, weights: Any, lanes: Any, outputs: Any, scores: Any, ahead: Any
) -> None:
    full, columns = rows.width & -4, lanes * outputs
    strip = _STRIP if columns > 4 else full + 4
    for start in range(0, max(full, 1), strip):
        end = min(start + strip, full)
        for first in range(0, count, 4):
            a, b, c, d = four = _four_rows(rows, batch, first, count - 1)
            tail_a, tail_b, tail_c, tail_d = _tails(rows, four)
            # Tiles of four rows by two columns: six loads feed eight multiply-adds.
            for k in range(0, columns - 1, 2):
                v, w = at(weights, k * (full + 4)), at(weights, (k + 1) * (full + 4))
                z, later = at(scores, first * columns + k), at(scores, (first + 2) * columns + k)
                if start:
                    av = bv = cv = dv = aw = bw = cw = dw = splat(0.0)
                    upper = join(z[0], z[1], z[columns], z[columns + 1])
                    lower = join(later[0], later[1], later[columns], later[columns + 1])
                else:
                    p, q, upper, lower = load(v, full), load(w, full), splat(0.0), splat(0.0)
                    av, bv, cv, dv = tail_a * p, tail_b * p, tail_c * p, tail_d * p
                    aw, bw, cw, dw = tail_a * q, tail_b * q, tail_c * q, tail_d * q
                for j in range(start, end, 4):
                    p, q = load(v, j), load(w, j)
                    av, aw = av + load(a, j) * p, aw + load(a, j) * q
                    bv, bw = bv + load(b, j) * p, bw + load(b, j) * q
                    cv, cw = cv + load(c, j) * p, cw + load(c, j) * q
                    dv, dw = dv + load(d, j) * p, dw + load(d, j) * q
                z[0], z[1], z[columns], z[columns + 1] = parts(upper + totals(av, aw, bv, bw))
                later[0], later[1], later[columns], later[columns + 1] = parts(lower + totals(cv, cw, dv, dw))
            if columns & 1 and not start:
                v = at(weights, (columns - 1) * (full + 4))
                p, (e, f, _, _) = load(v, full), _four_rows(rows, at(batch, ahead), first, count - 1)
                av, bv, cv, dv = tail_a * p, tail_b * p, tail_c * p, tail_d * p
                for j in range(0, full, 4):
                    prefetch(at(e, j))
                    p, e, f = load(v, j), f, e
                    av, bv = av + load(a, j) * p, bv + load(b, j) * p
                    cv, dv = cv + load(c, j) * p, dv + load(d, j) * p
                prefetch(at(e, rows.width - 1)), prefetch(at(f, rows.width - 1))
                z = at(scores, first * columns + columns - 1)
                z[0], z[columns], z[2 * columns], z[3 * columns] = parts(totals(av, bv, cv, dv))


@inlined
def _add_tile(rows: Any, batch: Any, count: Any, amounts: Any, columns: Any, w: Any, j: Any, ahead: Any) -> None:
    """Eight features of four columns, held in registers over the whole batch."""
    stride = (rows.width & -4) + 4
    a, b, c, d = at(w, j), at(w, stride + j), at(w, 2 * stride + j), at(w, 3 * stride + j)
    a0, b0, c0, d0 = load(a, 0), load(b, 0), load(c, 0), load(d, 0)
    a1, b1, c1, d1 = load(a, 4), load(b, 4), load(c, 4), load(d, 4)
    for r in range(count):
        prefetch(at(rows.values, batch[r + ahead] * rows.width + j))
        x, z = at(rows.values, batch[r] * rows.width + j), at(amounts, r * columns)
        p, q = load(x, 0), load(x, 4)
        a0, a1, b0, b1 = a0 + splat(z[0]) * p, a1 + splat(z[0]) * q, b0 + splat(z[1]) * p, b1 + splat(z[1]) * q
        c0, c1, d0, d1 = c0 + splat(z[2]) * p, c1 + splat(z[2]) * q, d0 + splat(z[3]) * p, d1 + splat(z[3]) * q
    store(a, 0, a0), store(b, 0, b0), store(c, 0, c0), store(d, 0, d0)
    store(a, 4, a1), store(b, 4, b1), store(c, 4, c1), store(d, 4, d1)


def add_batch(
    rows: Any, batch: Any, count: Any, amounts: Any, lanes: Any, outputs: Any, weights: Any, ahead: Any
) -> None:
    full, columns = rows.width & -4, lanes * outputs
    for j in range(0, full & -8 if columns >= 4 else 0, 8):
        for k in range(0, columns & -4, 4):
            _add_tile(rows, batch, count, at(amounts, k), columns, at(weights, k * (full + 4)), j, ahead)

    # What the tiles left, four rows at a time.
    for k in range(count * columns, ((count + 3) & -4) * columns):
        amounts[k] = 0.0
    for first in range(0, count, 4):
        a, b, c, d = four = _four_rows(rows, batch, first, count - 1)
        tail_a, tail_b, tail_c, tail_d = _tails(rows, four)
        e, f, g, h = _four_rows(rows, at(batch, ahead), first, count - 1)
        for k in range(columns):
            w, z = at(weights, k * (full + 4)), at(amounts, first * columns + k)
            p, q, r, s = splat(z[0]), splat(z[columns]), splat(z[2 * columns]), splat(z[3 * columns])
            one, other = (e, f) if k & 1 else (g, h)
            for j in range(full & -8 if k < columns & -4 else 0, full, 4):
                prefetch(at(one, j))
                one, other = other, one
                store(w, j, load(w, j) + p * load(a, j) + q * load(b, j) + r * load(c, j) + s * load(d, j))
            store(w, full, load(w, full) + p * tail_a + q * tail_b + r * tail_c + s * tail_d)
        last = rows.width - 1
        prefetch(at(e, last)), prefetch(at(f, last)), prefetch(at(g, last)), prefetch(at(h, last))


def add_then_score_all(
    rows: Any, i: Any, amounts: Any, outputs: Any, weights: Any, following: Any, scores: Any, near: Any
) -> None:
    width, full = rows.width, rows.width & -4
    x, u, coming = at(rows.values, i * width), at(rows.values, following * width), at(rows.values, near * width)
    tail, next_tail = load_tail(x, width, rows.bias), load_tail(u, width, rows.bias)
    for k in range(outputs):
        w, amount = at(weights, k * (full + 4)), splat(amounts[k])
        new = load(w, full) + amount * tail
        store(w, full, new)
        even, odd = new * next_tail, splat(0.0)
        for j in range(0, full, 4):
            new = load(w, j) + amount * load(x, j)
            store(w, j, new)
            even, odd = odd, even + new * load(u, j)
        scores[k] = total(even + odd)
        prefetch(at(coming, min(8 * k, width - 1)))
    for j in range(8 * outputs, min(width + 7, _MOST_PREFETCHED), 8):
        prefetch(at(coming, j))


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
