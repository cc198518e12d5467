"""A damped proximal Newton method: the one solver behind every optimum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from optbench.optimum.budget import CALL
from optbench.optimum.constrained import minimise_model
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.hessian import WIDEST, Hessian, Preference
from optbench.optimum.terms import Term
from optbench.optimum.woodbury import RowSpace

_LEAST_DAMPING = 1e-16
_FEW_COLUMNS = 100
_ALL_COLUMNS = 128  # up to so many, choosing costs more than it saves


@dataclass(frozen=True)
class Iterate:
    weights: np.ndarray  # flattened
    slopes: np.ndarray
    gradient: np.ndarray  # of the term alone
    descent: float = np.inf  # how fast the objective fell along the last full step: about twice the gap before it
    shift: float = 0.0  # the most that a score moved in the last step


class Newton:
    def __init__(
        self, design: Design, penalty: Coordinates, mean_squares: np.ndarray, preference: Preference | None = None
    ) -> None:
        """`mean_squares`, of each coordinate's column, make every decision independent of its units."""
        self.design, self.penalty, self.mean_squares = design, penalty, mean_squares
        self._smooth, self._damping, self._first_slope = penalty.smooth, _LEAST_DAMPING, 0.0
        rows, features = design.X.shape
        self._scales, self._columns, self._part = np.sqrt(mean_squares), np.arange(features), design
        few_rows = rows <= WIDEST and 2 * rows < features == len(mean_squares) - 1 and self._smooth and penalty.l2[0]
        row_space = RowSpace(design, penalty.l2[0], penalty.movable[-1]) if few_rows else None
        self._preference = preference or Preference(row_space)

    def iterates(self, term: Term, weights: np.ndarray) -> Iterator[Iterate]:
        """From the start, for as long as a step goes downhill. `term` moves along."""
        outputs, descent, shift = term.scores.shape[1], np.inf, 0.0
        while True:
            slopes = term.slopes()
            gradient = self.design.gradient(slopes).ravel()
            yield Iterate(weights, slopes, gradient, descent, shift)

            self.design.budget.spend(3 * CALL + 20 * (slopes.size + weights.size))
            target, part, places = self._target(term, weights, slopes, gradient + self.penalty.l2 * weights)
            step = target - weights if not self._smooth else target
            change = part.scores(step[places].reshape(outputs, -1))
            slope = self._slope_along(term, self.penalty[places], weights[places], step[places], change)
            if not (descent := -slope(0.0, slopes)) > 0:
                return
            length = _line_search(slope, descent)
            self._damping = self._damping / 10 if length > 0.5 else self._damping / max(length, 1e-12)
            self._damping = min(max(self._damping, _LEAST_DAMPING), 1.0)
            weights = target if length == 1 and not self._smooth else weights + length * step
            term.move(length * change)
            shift = length * float(np.ptp(change, axis=1).max() if term.coupled else np.abs(change).max())

    def _target(
        self, term: Term, weights: np.ndarray, slopes: np.ndarray, gradient: np.ndarray
    ) -> tuple[np.ndarray, Design, np.ndarray | slice]:
        """Where the quadratic model is least, and the columns and coordinates that may move.

        With a smooth penalty, the step there: it keeps more digits.
        """
        outputs, curvatures, penalty = slopes.shape[1], term.curvatures(), self.penalty
        steepest = penalty.steepest(weights, gradient) / self._scales
        size = float(steepest @ steepest) ** 0.5
        self._first_slope = self._first_slope or size or 1.0
        left = size / self._first_slope
        tolerance = min(0.1, max(1e-4, left**0.5))
        even = not self._smooth and curvatures.min() == curvatures.max() > 0  # then the model may well be exact
        # l1 slopes along directions that change no score, where an undamped step would be endless.
        damping = self._damping if self._smooth else max(self._damping, 1e-12, (1e-12 if even else 1e-4) * left)
        typical = curvatures.sum() / outputs or np.abs(slopes).sum() / (np.abs(term.scores).max() or 1.0) or 1.0
        if self._smooth:
            ridge = (penalty.l2 + damping * typical * self.mean_squares).reshape(outputs, -1)
            hessian = Hessian(self.design, curvatures, term.coupled, ridge, self._preference)
            step = hessian.solve(-gradient, penalty.movable, tolerance).reshape(outputs, -1)
            # Moving every class alike changes no probability, so only rounding would decide how far.
            return (step - step.mean(axis=0) if term.coupled else step).ravel(), self.design, slice(None)

        self._choose_columns(weights.reshape(outputs, -1), steepest.reshape(outputs, -1), even)
        width = len(weights) // outputs
        places = (np.append(self._columns, width - 1) + width * np.arange(outputs)[:, None]).ravel()
        own, target = penalty[places], weights.copy()
        ridge = (own.l2 + damping * typical * self.mean_squares[places]).reshape(outputs, -1)
        hessian = Hessian(self._part, curvatures, term.coupled, ridge, self._preference)
        tolerance = 1e-10 if even and hessian.whole else tolerance / 10
        target[places] = minimise_model(hessian, weights[places], gradient[places], own, tolerance)
        return target, self._part, places

    def _choose_columns(self, weights: np.ndarray, steepest: np.ndarray, even: bool) -> None:
        """The features in use, and as many again of those that most want to be.

        With `even` curvatures a Hessian can be used again, so more are taken and the last choice stays if it can.
        """
        few = _FEW_COLUMNS * (2 if even else 1)
        if weights.shape[1] <= _ALL_COLUMNS:
            return
        used, want = (weights[:, :-1] != 0).any(axis=0), np.abs(steepest[:, :-1]).max(axis=0)
        waiting, more = np.flatnonzero(~used & (want > 0)), max(few, np.count_nonzero(used))
        used[waiting[np.argsort(-want[waiting], kind="stable")[:more]]] = True
        count = np.count_nonzero(used)
        room = 2 * count + few if even else count
        if np.count_nonzero(used[self._columns]) < count or len(self._columns) > room:
            self._columns = np.flatnonzero(used)
            self._part = self.design.with_columns(self._columns)

    def _slope_along(
        self, term: Term, penalty: Coordinates, weights: np.ndarray, step: np.ndarray, change: np.ndarray
    ) -> Callable[..., float]:
        l2, l1 = penalty.l2, penalty.l1
        at_start, growth = float(l2 * weights @ step), float(l2 * step @ step)

        def slope(length: float, slopes: np.ndarray | None = None) -> float:
            self.design.budget.spend(4 * change.size)
            smooth = np.vdot(term.slopes(length * change) if slopes is None else slopes, change)
            # From the right at the start, and from the left elsewhere: a full step may end on a kink.
            kinked = 0.0 if self._smooth else l1 * np.sign(weights + (length * (1 - 1e-9) or 1e-100) * step) @ step
            return float(smooth + at_start + length * growth + kinked)

        return slope


def _line_search(slope: Callable[[float], float], descent: float) -> float:
    """A length in (0, 1] near the least of a convex function. Slopes resolve it long after values cannot."""
    low, at_low, high, at_high = 0.0, -descent, 1.0, slope(1.0)
    if at_high <= 1e-9 * descent or (at_high < 0.1 * descent and slope(0.5) + at_high < 0):
        return 1.0
    for attempt in range(60):
        # The secant is exact within a quadratic piece. Between tries of it, halve the bracket or its logarithm.
        length = low + (high - low) * at_low / (at_low - at_high)
        if attempt % 2 or not low < length < high:
            length = (low * high) ** 0.5 if low else high / 100
        value = slope(length)
        if -0.1 * descent <= value <= 1e-6 * descent:
            return length
        if value < 0:
            low, at_low = length, value
        else:
            high, at_high = length, value
    return low
