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
            target = self._target(term, weights, slopes, gradient + self.penalty.l2 * weights)
            step = target - weights if not self._smooth else target
            change = self.design.scores(step.reshape(outputs, -1))
            slope = self._slope_along(term, weights, step, change)
            if not (descent := -slope(0.0, slopes)) > 0:
                return
            length = _line_search(slope, descent)
            self._damping = self._damping / 10 if length > 0.5 else self._damping / max(length, 1e-12)
            self._damping = min(max(self._damping, _LEAST_DAMPING), 1.0)
            weights = target if length == 1 and not self._smooth else weights + length * step
            term.move(length * change)
            shift = length * float(np.ptp(change, axis=1).max() if term.coupled else np.abs(change).max())

    def _target(self, term: Term, weights: np.ndarray, slopes: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Where the quadratic model is least. With a smooth penalty, the step there: it keeps more digits."""
        outputs, curvatures, penalty = slopes.shape[1], term.curvatures(), self.penalty
        steepest = penalty.steepest(weights, gradient) / np.sqrt(self.mean_squares)
        self._first_slope = self._first_slope or float(np.linalg.norm(steepest)) or 1.0
        left = float(np.linalg.norm(steepest)) / self._first_slope
        tolerance = min(0.1, max(1e-4, left**0.5))
        # l1 slopes along directions that change no score, where an undamped step would be endless.
        damping = self._damping if self._smooth else max(self._damping, 1e-12, 1e-4 * left)
        typical = curvatures.sum() / outputs or np.abs(slopes).sum() / (np.abs(term.scores).max() or 1.0) or 1.0
        ridge = (penalty.l2 + damping * typical * self.mean_squares).reshape(outputs, -1)
        if self._smooth:
            hessian = Hessian(self.design, curvatures, term.coupled, ridge, self._preference)
            step = hessian.solve(-gradient, penalty.movable, tolerance).reshape(outputs, -1)
            # Moving every class alike changes no probability, so only rounding would decide how far.
            return (step - step.mean(axis=0) if term.coupled else step).ravel()

        columns = self._working_set(weights.reshape(outputs, -1), steepest.reshape(outputs, -1))
        places = np.arange(weights.size).reshape(outputs, -1)[:, [*columns, -1]]
        design = self.design.with_columns(columns)
        hessian = Hessian(design, curvatures, term.coupled, ridge.ravel()[places], self._preference)
        target, places = weights.copy(), places.ravel()
        target[places] = minimise_model(hessian, weights[places], gradient[places], penalty[places], tolerance / 10)
        return target

    def _working_set(self, weights: np.ndarray, steepest: np.ndarray) -> np.ndarray:
        """The features in use, and as many again of those that most want to be."""
        if weights.shape[1] <= 128:
            return np.arange(weights.shape[1] - 1)
        used, want = np.count_nonzero(weights[:, :-1], axis=0) > 0, np.abs(steepest[:, :-1]).max(axis=0)
        waiting = np.flatnonzero(~used & (want > 0))
        used[waiting[np.argsort(-want[waiting], kind="stable")[: max(100, int(used.sum()))]]] = True
        return np.flatnonzero(used)

    def _slope_along(
        self, term: Term, weights: np.ndarray, step: np.ndarray, change: np.ndarray
    ) -> Callable[..., float]:
        l2, l1 = self.penalty.l2, self.penalty.l1
        at_start, growth = float(l2 * weights @ step), float(l2 * step @ step)

        def slope(length: float, slopes: np.ndarray | None = None) -> float:
            self.design.budget.spend(4 * change.size)
            smooth = np.vdot(term.slopes(length * change) if slopes is None else slopes, change)
            # From the right at the start, and from the left elsewhere: a full step may end on a kink.
            inside = weights + (length * (1 - 1e-9) or 1e-100) * step
            kinked = 0.0 if self._smooth else l1 * np.sign(inside) @ step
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
