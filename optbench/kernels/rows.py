"""The primitives through which one loop serves dense and sparse rows.

A *lane* is one run among several that share a pass. Each storage lays weights out in its own way: `allocate`
makes them and `as_matrices` reads them. `bias` is the intercept's feature: 1, or 0 for none.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from optbench.kernels import dense, sparse
from optbench.kernels.cache import OPTIONS


class DenseRows(NamedTuple):
    values: np.ndarray
    width: int
    bias: float


class SparseRows(NamedTuple):
    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    width: int
    bias: float


Rows = DenseRows | SparseRows


def frozen(array: np.ndarray, dtype: Any = np.float64) -> np.ndarray:
    """A read-only view. numba would compile writable and memory-mapped arrays apart."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


def as_rows(X: Any, intercept: bool) -> Rows:
    if isinstance(X, np.ndarray):
        return DenseRows(frozen(X), X.shape[1], float(intercept))
    columns = frozen(X.indices, np.int32).view(np.uint32)
    return SparseRows(frozen(X.data), columns, frozen(X.indptr, np.int64), X.shape[1], float(intercept))


def allocate(rows: Rows, lanes: int, outputs: int) -> np.ndarray:
    """Zero weights, aligned so that no vector straddles two cache lines."""
    is_dense = isinstance(rows, DenseRows)
    shape = (lanes, outputs, (rows.width & -4) + 4) if is_dense else (lanes, rows.width + 1, outputs)
    size = shape[0] * shape[1] * shape[2]
    memory = np.zeros(size + 8)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + size].reshape(shape)


def as_matrices(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """A writable view shaped (..., outputs, features + 1), with the intercept last."""
    return weights[..., : rows.width + 1] if isinstance(rows, DenseRows) else weights.swapaxes(-1, -2)


def _by_storage(name: str) -> Any:
    def primitive(rows: Any, *arguments: Any) -> None:
        raise TypeError(f"{name} runs only inside a kernel")

    @overload(primitive, strict=False, jit_options={**OPTIONS, "forceinline": True, "_nrt": False})
    def choose(rows: Any, *arguments: Any) -> Any:
        return getattr(dense if rows.instance_class is DenseRows else sparse, name)

    return primitive


# Rows are visited at random, so a primitive starts to load row `near` as it goes: a burst of loads would stall it.
# (rows, far): start to load whatever it takes to find row `far`.
prefetch_place = _by_storage("prefetch_place")
# (rows, i, amount, w, following, near): w += amount·xᵢ, for a model of one output; then returns the score of row
# `following`.
add_then_score = _by_storage("add_then_score")
# (rows, i, weights, outputs, scores, near): scores[k] = xᵢ·wₖ, in one lane.
score_row = _by_storage("score_row")
# (rows, i, amounts, outputs, weights): wₖ += amounts[k]·xᵢ, in one lane.
add_row = _by_storage("add_row")
# (rows, i, amounts, outputs, weights, following, scores, near): `add_row`, then `score_row` of row `following`.
add_then_score_all = _by_storage("add_then_score_all")
# `score_row` and `add_row` for `count` rows of `batch` in every lane. Scores and amounts are shaped (rows, lanes,
# outputs), and need room for `count` rounded up to a multiple of four. The last argument says how far ahead in `batch`
# are the rows that the two start to load between them.
score_batch = _by_storage("score_batch")
add_batch = _by_storage("add_batch")
# (rows, weights, outputs, k, factor): wₖ *= factor, in one lane whose intercepts are kept elsewhere.
scale_output = _by_storage("scale_output")
# (rows, i, outputs, stamps, stamp, places, count) -> count: append where row i's non-zero features have their
# weights, unless they bear this `stamp` already. `places` needs room for one more feature than there is.
mark_row = _by_storage("mark_row")
