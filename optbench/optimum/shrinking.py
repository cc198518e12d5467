"""Dual coordinate ascent under l2, on ever fewer rows (Hsieh and others 2008).

A row's loss is a kink, or a parabola that stands in for a smooth loss, so that a step is a few multiplications.
Rows that rest far from their kink need no more visits. The method of multipliers frees the intercept, as in SDCA.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call, is_set, prefetch
from optbench.kernels.rows import add_row, allocate, as_matrices, frozen, prefetch_place, score_row
from optbench.optimum.design import Design
from optbench.optimum.pieces import Pieces
from optbench.problem.compiled import CURVATURE, SLOPE, CompiledLoss

_DUAL, _STEP, _LEFT, _RIGHT, _LOW, _HIGH, _SHARE, _SOFTNESS = range(8)
_FIELDS = 8
_OVERSHOOT = 1.5  # of a step at a kink, where the last rows converge slowly
_AHEAD = 12
_BLOCK = 128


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
            prefetch_place(rows, order[t + _AHEAD])
            prefetch(at(records, near * _FIELDS))
            prefetch(at(records, near * _FIELDS + _FIELDS - 1))
            score_row(rows, i, w, one, cell, near)
            record = at(records, i * _FIELDS)
            old = record[_DUAL]
            score = cell[0] + intercept - record[_SOFTNESS] * old
            above, below = score - record[_RIGHT], score - record[_LEFT]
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
        margin = 3 * unrest
        if gap <= enough:
            break
    model[1][0], model[1][1] = intercept, imbalance
    return visits, unrest


@kernel
def _fit_parabolas(records: Any, reaches: Any, targets: Any, loss: Any, flattest: float, state: Any) -> float:
    """Fit each at the score that the last one gave its dual. Returns the duals' mean square change since then."""
    (points, slopes, curvatures, duals), constants, squares = state, at(loss[2], 0), 0.0
    for first in range(0, len(points), _BLOCK):
        size, here, own = min(_BLOCK, len(points) - first), at(points, first), at(targets, first)
        for i in range(first, first + size):
            record = at(records, i * _FIELDS)
            squares += record[_SHARE] * (record[_DUAL] - duals[i]) ** 2
            points[i], duals[i] = record[_LEFT] + record[_SOFTNESS] * record[_DUAL], record[_DUAL]
        call(loss[0], (here, own, at(slopes, first), size, np.intp(1), constants))
        call(loss[1], (here, own, at(curvatures, first), size, np.intp(1), constants))
        for i in range(first, first + size):
            record, softness = at(records, i * _FIELDS), 1 / max(curvatures[i], flattest)
            record[_STEP], record[_SOFTNESS] = 1 / (at(reaches, 0)[i] + softness), softness
            record[_LEFT] = record[_RIGHT] = points[i] - softness * slopes[i]
    return squares


def _padded(rows: np.ndarray) -> np.ndarray:
    active = np.zeros(len(rows) + _AHEAD, np.uint32)
    active[: len(rows)] = rows
    return active


class ShrinkingAscent:
    def __init__(self, design: Design, shares: np.ndarray, l2: float, intercept: bool) -> None:
        self._design, self._rows, self._rounds = design, design.rows._replace(bias=0.0), 0
        norms = design.row_norms / l2
        freedom = float(np.vdot(shares, norms)) / 4 if intercept else 0.0
        self._reaches, self._records = shares * (norms + freedom), np.zeros((len(shares), _FIELDS, 1))
        self._records[:, _LOW], self._records[:, _HIGH], self._records[:, _SHARE] = -1e150, 1e150, shares
        self._model, self._method = (allocate(self._rows, 1, 1)[0], np.zeros(3)), (1 / l2, freedom)
        self.unrest = np.inf  # how far scores are still moving

    def use_kinks(self, pieces: Pieces) -> None:
        records = self._records
        records[:, _STEP] = _OVERSHOOT / np.maximum(self._reaches, 1e-300)
        records[:, _LEFT], records[:, _RIGHT] = pieces.left, pieces.right
        records[:, _LOW], records[:, _HIGH] = pieces.low, pieces.high

    def smooth_passes(
        self, loss: CompiledLoss, targets: np.ndarray, curvature: float
    ) -> Iterator[tuple[np.ndarray, float]]:
        """After each pass, the scores at which the duals are slopes, and an estimate of the gap the pass met."""
        state, rows = tuple(np.zeros((4, len(targets)))), _padded(np.arange(len(targets)))
        calls = loss.address(SLOPE), loss.address(CURVATURE), loss.constants
        arguments = self._records, self._reaches, frozen(targets), calls, 1e-6 * curvature, state
        _fit_parabolas(*arguments)
        while True:
            self._visit(rows, 0, 0)
            yield state[0][:, None], _fit_parabolas(*arguments) / curvature / 2

    def run(self, rows: np.ndarray, work: float, enough: float) -> None:
        """Visit `rows` until their part of the duality gap is `enough`, or `work` is done; at least once."""
        self._visit(_padded(rows), work, enough)

    def _visit(self, active: np.ndarray, work: float, enough: float) -> None:
        budget, visit = self._design.budget, (reading := 2 * self._design.size / len(self._records)) + 30
        self._rounds += 1
        most = max(1.0, min(work, budget.limit - budget.spent) / visit)
        limits = len(active) - _AHEAD, most, float(enough), self._rounds
        visits, self.unrest = _ascend(self._rows, self._records, active, self._model, self._method, limits, budget.stop)
        budget.spend(visits * visit)
        budget.on_rows += visits * reading

    @property
    def weights(self) -> np.ndarray:
        return np.append(as_matrices(self._rows, self._model[0])[0, :-1], self._model[1][0])

    @property
    def duals(self) -> np.ndarray:
        return self._records[:, _DUAL].copy()
