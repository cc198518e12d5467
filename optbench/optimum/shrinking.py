"""Dual coordinate ascent for a kinked loss with l2, on ever fewer rows (Hsieh and others 2008).

Most rows soon rest on one side of their kink and need no more visits. The intercept is freed as in `dual_ascent`.
"""

from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, is_set, prefetch
from optbench.kernels.rows import add_row, allocate, as_matrices, prefetch_row, score_row
from optbench.optimum.design import Design
from optbench.optimum.pieces import Pieces

_DUAL, _STEP, _LEFT, _RIGHT, _LOW, _HIGH, _SHARE = range(7)
_FIELDS = 7
_AHEAD = 12


@inlined
def _shuffle(order: Any, count: Any, state: Any) -> Any:
    for t in range(count - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = np.intp(((state >> np.uint64(32)) * np.uint64(t + 1)) >> np.uint64(32))
        order[t], order[other] = order[other], order[t]
    return state


@kernel
def _ascend(rows: Any, records: Any, active: Any, model: Any, method: Any, limits: Any, stop: Any) -> Any:
    """Returns the visits made, and the root mean square distance to its kink of a row that last moved."""
    (inverse_l2, freedom), (count, most_visits, enough, seed) = method, limits
    w, order, cell, one = at(model[0], 0), at(active, 0), at(model[1], 2), np.intp(1)
    intercept, imbalance, state = model[1][0], model[1][1], np.uint64(seed)
    visits, margin, unrest = 0, np.inf, 0.0
    while visits < most_visits and count and not is_set(stop):
        state = _shuffle(order, count, state)
        kept, moved, squares, gap = 0, 0, 0.0, 0.0
        for t in range(count):
            i, near = order[t], order[t + _AHEAD // 2]
            prefetch_row(rows, near, order[t + _AHEAD])
            prefetch(at(records, near * _FIELDS))
            prefetch(at(records, near * _FIELDS + _FIELDS - 1))
            score_row(rows, i, w, one, cell)
            record = at(records, i * _FIELDS)
            old, above, below = record[_DUAL], cell[0] + intercept - record[_RIGHT], cell[0] + intercept - record[_LEFT]
            new = min(max(old + above * record[_STEP], 0.0), record[_HIGH])
            new += max(min(old + below * record[_STEP], 0.0), record[_LOW])
            distance = min(abs(above), abs(below))
            order[kept] = i
            kept += (new != old) | (distance < margin)
            if new != old:
                loss = max(record[_HIGH] * above, record[_LOW] * below, 0.0)
                gap += record[_SHARE] * (loss - old * (above if old > 0 else below))
                change, record[_DUAL] = record[_SHARE] * (new - old), new
                moved, squares = moved + 1, squares + distance * distance
                intercept, imbalance = intercept - freedom * change, imbalance + change
                cell[0] = -inverse_l2 * change
                add_row(rows, i, cell, one, w)
        intercept -= freedom * imbalance / 2
        visits, count, unrest = visits + count, kept, np.sqrt(squares / max(moved, 1))
        margin = 2.5 * unrest
        if gap <= enough:
            break
    model[1][0], model[1][1] = intercept, imbalance
    return visits, unrest


class ShrinkingAscent:
    def __init__(self, design: Design, pieces: Pieces, shares: np.ndarray, l2: float, intercept: bool) -> None:
        self._design, self._rows, self._rounds = design, design.rows._replace(bias=0.0), 0
        norms = design.row_norms / l2
        freedom = float(np.vdot(shares, norms)) / 4 if intercept else 0.0
        steps = 1 / np.maximum(shares * (norms + freedom), 1e-300)
        self._records = np.hstack([0 * steps, steps, pieces.left, pieces.right, pieces.low, pieces.high, shares])
        self._model, self._method = (allocate(self._rows, 1, 1)[0], np.zeros(3)), (1 / l2, freedom)
        self.unrest = np.inf  # how far scores are still moving

    def run(self, rows: np.ndarray, work: float, enough: float) -> None:
        """Visit `rows` until their part of the duality gap is `enough`, or `work` is done."""
        budget, visit = self._design.budget, 2 * self._design.size / len(self._records) + 30
        active = np.zeros(len(rows) + _AHEAD, np.uint32)
        active[: len(rows)], self._rounds = rows, self._rounds + 1
        limits = len(rows), min(work, budget.limit - budget.spent) / visit, float(enough), self._rounds
        visits, self.unrest = _ascend(self._rows, self._records, active, self._model, self._method, limits, budget.stop)
        budget.spend(visits * visit, on_rows=True)

    @property
    def weights(self) -> np.ndarray:
        return np.append(as_matrices(self._rows, self._model[0])[0, :-1], self._model[1][0])

    @property
    def duals(self) -> np.ndarray:
        return self._records[:, _DUAL, None].copy()
