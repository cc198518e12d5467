"""Compiled passes over the rows, where array calls would read them twice or copy them."""

from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, prefetch
from optbench.kernels.simd import load, splat, store, total

_BLOCK = 8
SPARE = 2 * _BLOCK


@kernel
def add_sparse_gram(rows: Any, curvatures: Any, gram: Any) -> None:
    """Add the upper triangle of Σ cᵢxᵢxᵢᵀ."""
    x, columns, starts = at(rows.values, 0), at(rows.columns, 0), at(rows.starts, 0)
    for i in range(len(curvatures)):
        if curvatures[i] != 0:
            for p in range(starts[i], starts[i + 1]):
                line, amount = at(gram, columns[p] * gram.shape[1]), curvatures[i] * x[p]
                for q in range(p, starts[i + 1]):
                    line[columns[q]] += amount * x[q]
                line[rows.width] += amount


@kernel
def add_squares(values: Any, columns: Any, starts: Any, curvatures: Any, sums: Any) -> None:
    """Add Σ cᵢxᵢ². Dense rows have neither `columns` nor `starts`."""
    out, width = at(sums, 0), len(sums) - 1
    for i in range(len(curvatures)):
        c = curvatures[i]
        if c != 0:
            first, size = (i * width, width) if starts is None else (starts[i], starts[i + 1] - starts[i])
            x = at(values, first)
            for p in range(size):
                out[p if columns is None else np.intp(at(columns, first)[p])] += c * x[p] * x[p]
            out[width] += c


@kernel
def pick_columns(rows: Any, places: Any, values: Any, columns: Any, starts: Any) -> None:
    """Copy the numbers whose column has a place that is not negative. The copy needs room for one more."""
    x, old, span, count = at(rows.values, 0), at(rows.columns, 0), at(rows.starts, 0), 0
    new_x, new, place_of = at(values, 0), at(columns, 0), at(places, 0)
    for i in range(len(starts) - 1):
        for p in range(span[i], span[i + 1]):
            new_x[count], new[count] = x[p], place_of[old[p]]
            count += place_of[old[p]] >= 0
        starts[i + 1] = count


@inlined
def _four(rows: Any, first: Any) -> Any:
    """Past the end, the last row repeats."""
    x, width, last = rows.values, rows.width, len(rows.values) - 1
    a, b, c, d = min(first, last), min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return at(x, a * width), at(x, b * width), at(x, c * width), at(x, d * width)


@inlined
def _add_and_score(rows: Any, old: Any, new: Any, slopes: Any, gradient: Any, w: Any, scores: Any) -> None:
    """Add four rows that are in cache while the next four arrive from memory."""
    (a, b, c, d), (e, f, g, h), width = _four(rows, old), _four(rows, new), rows.width
    p, q, r, s = splat(slopes[0]), splat(slopes[1]), splat(slopes[2]), splat(slopes[3])
    t = u = v = z = splat(0.0)
    for j in range(0, width & -4, 4):
        prefetch(at(h, width + 4 * j))
        prefetch(at(h, width + 4 * j + 8))
        own = load(w, j)
        t, u, v, z = t + own * load(e, j), u + own * load(f, j), v + own * load(g, j), z + own * load(h, j)
        store(gradient, j, load(gradient, j) + (p * load(a, j) + q * load(b, j)) + (r * load(c, j) + s * load(d, j)))
    k, m, n, o = total(t) + w[width], total(u) + w[width], total(v) + w[width], total(z) + w[width]
    for j in range(width & -4, width):
        k, m, n, o = k + w[j] * e[j], m + w[j] * f[j], n + w[j] * g[j], o + w[j] * h[j]
        gradient[j] += slopes[0] * a[j] + slopes[1] * b[j] + slopes[2] * c[j] + slopes[3] * d[j]
    scores[0], scores[1], scores[2], scores[3] = k, m, n, o


@kernel
def scores_and_gradient(rows: Any, data: Any, loss: Any, weights: Any, found: Any) -> None:
    """For dense rows and one output, less the intercept's gradient. `found` is zeros, with `SPARE` more rows."""
    (targets, shares), (scores, slopes, gradient), one = data, found, np.intp(1)
    for first in range(0, len(shares) + _BLOCK, _BLOCK):
        for new in range(first, first + _BLOCK, 4):
            old = new - _BLOCK if first else new
            _add_and_score(rows, old, new, at(slopes, old), at(gradient, 0), at(weights, 0), at(scores, new))
        size = max(0, min(_BLOCK, len(shares) - first))
        call(loss[0], (at(scores, first), at(targets, first), at(slopes, first), size, one, at(loss[1], 0)))
        for i in range(size):
            at(slopes, first)[i] *= at(shares, first)[i]
