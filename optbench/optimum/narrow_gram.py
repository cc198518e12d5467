"""Σ cᵢxᵢxᵢᵀ for dense rows of a few dozen features, where BLAS reaches under half of the machine's speed."""

from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, prefetch
from optbench.kernels.rows import DenseRows, allocate, frozen
from optbench.kernels.simd import load, splat, store

NARROWEST_FOR_BLAS = 128
_BLOCK = 48  # rows, copied together into the first-level cache


@inlined
def _add_tile(left: Any, right: Any, count: Any, stride: Any, out: Any, coming: Any, step: Any) -> None:
    """Four lines by eight columns, held in registers over a block of rows."""
    a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = splat(0.0)
    for r in range(count):
        prefetch(at(coming, r * step))
        z, p, q = at(left, r * stride), load(right, r * stride), load(right, r * stride + 4)
        a0, a1, b0, b1 = a0 + splat(z[0]) * p, a1 + splat(z[0]) * q, b0 + splat(z[1]) * p, b1 + splat(z[1]) * q
        c0, c1, d0, d1 = c0 + splat(z[2]) * p, c1 + splat(z[2]) * q, d0 + splat(z[3]) * p, d1 + splat(z[3]) * q
    for line, (low, high) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
        own = at(out, line * stride)
        store(own, 0, load(own, 0) + low), store(own, 4, load(own, 4) + high)


@kernel
def _add_gram(rows: Any, curvatures: Any, extra: Any, block: Any, gram: Any) -> None:
    """The lower triangle, for rows followed by a 1 and by their `extra` number."""
    width, stride = rows.width, len(gram)
    step = width // (stride // 8 * (stride // 8 + 1)) + 1  # so that the tiles between them fetch the next block
    for first in range(0, len(curvatures), _BLOCK):
        count = min(_BLOCK, len(curvatures) - first)
        for r in range(count):
            x, copy, root = at(rows.values, (first + r) * width), at(block, r * stride), np.sqrt(curvatures[first + r])
            for j in range(0, width & -4, 4):
                store(copy, j, splat(root) * load(x, j))
            for j in range(width & -4, width):
                copy[j] = root * x[j]
            copy[width], copy[width + 1] = root, root * extra[first + r]
        coming = at(rows.values, (first + _BLOCK) * width)
        for j in range(0, stride, 8):
            for k in range(j, width + 2, 4):
                _add_tile(at(block, k), at(block, j), count, stride, at(gram, k * stride + j), coming, step)
                coming = at(coming, count * step)


def narrow_gram(rows: DenseRows, curvatures: np.ndarray, extra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σ cᵢxᵢxᵢᵀ and Σ cᵢ·extraᵢ·xᵢ, where x ends in the intercept's 1."""
    size, stride = rows.width + 1, (rows.width + 9) & -8
    room = allocate(rows._replace(width=stride - 1), 1, _BLOCK + stride)[0]
    _add_gram(rows, frozen(curvatures).ravel(), frozen(extra).ravel(), room[:_BLOCK], lower := room[_BLOCK:])
    gram = lower[:size, :size]
    return np.where(np.tri(size, dtype=bool), gram, gram.T), lower[size, :size]
