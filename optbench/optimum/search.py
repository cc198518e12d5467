"""Close the gap between the objective and its lower bound: what smooth and kinked losses share."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from optbench.optimum.certificate import CERTIFIED, EPSILON, lower_bound
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.newton import Iterate, Newton
from optbench.optimum.terms import Term

_NOISE = 1e-12  # a gradient this small, beside its column and the slopes, is rounding


class Search:
    """It always holds the best weights and the best bound so far, so it may be cut off at any point."""

    def __init__(self, design: Design, shares: np.ndarray, penalty: Coordinates, tolerance: float) -> None:
        self._design, self._shares, self._penalty = design, shares, penalty
        self._tolerance, self._spare_steps, self.start = tolerance, 15, np.inf
        self.weights = penalty.origin
        self._outputs = len(self.weights) // (design.X.shape[1] + 1)
        self.bound, self.value, self.receding = penalty.least, np.inf, False

    def run(self) -> None:
        scores = self._scores(self.weights)
        self.value = self.start = self._value(self.weights, scores)
        with np.errstate(over="ignore", invalid="ignore"):
            self._descend(scores)

    def _descend(self, scores: np.ndarray) -> None:
        raise NotImplementedError

    def _losses(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def _mean_squares(self) -> np.ndarray:
        squares = np.tile(self._design.diagonal(self._shares)[0], self._outputs)
        return np.where(squares > 0, squares, 1.0)

    @cached_property
    def _scales(self) -> np.ndarray:
        return np.asarray(np.sqrt(self._mean_squares))

    @cached_property
    def _newton(self) -> Newton:
        return Newton(self._design, self._penalty, self._mean_squares)

    @property
    def _ridge_alone(self) -> bool:
        return self._outputs == 1 and self._penalty.l2[0] > 0 and self._penalty.smooth

    @property
    def _reach(self) -> float:
        """How far a row's own slope moves its score under l2. Dual ascent needs passes in proportion."""
        return float(np.vdot(self._shares**2, self._design.row_norms) / self._penalty.l2[0])

    @property
    def _enough(self) -> float:
        enough = max(self._tolerance * min(self.value, self.start - self.value), 32 * EPSILON * self.value)
        return max(enough, 1e-3 * self._tolerance * self.start)

    @property
    def _closed(self) -> bool:
        return self.value - self.bound <= self._enough

    def _offer(self, weights: np.ndarray, value: float) -> None:
        if value <= self.value + 8 * EPSILON * abs(value):
            self.weights, self.value = weights, value

    def _offer_tangents(self, at_zero: np.ndarray, slopes: np.ndarray) -> None:
        """Any tangents give a bound, once those of one sign are scaled down to leave the intercept no gradient."""
        if self._penalty.movable[-1]:
            up, down = slopes[slopes > 0].sum(), -slopes[slopes < 0].sum()
            fractions = np.where(slopes > 0, min(1, down / (up or 1)), min(1, up / (down or 1)))
            at_zero, slopes = fractions * at_zero, fractions * slopes
        noise = np.zeros_like(self.weights)
        noise[-1] = self._noise(slopes)
        gradient = self._design.gradient(slopes).ravel()
        self.bound = max(self.bound, lower_bound(at_zero, gradient, self._penalty, self.weights, noise))

    def _settles(self, term: Term, iterate: Iterate, value: float) -> bool:
        """Take in an iterate; true once the gap is closed."""
        self._offer(iterate.weights, value)
        self.bound = max(self.bound, self._bound(term, iterate))
        if not self._closed and self._design.size > 1e5 and iterate.descent < 1e-3 * self.start:
            self._try_intercept(term, iterate)
        # The last digits come within a few steps or not at all.
        self._spare_steps -= self.value - self.bound <= CERTIFIED * min(self.value, self.start - self.value)
        return self._closed or self._spare_steps < 0

    def _try_intercept(self, term: Term, iterate: Iterate) -> None:
        """If only the intercept's gradient spoils the bound, zero it: far cheaper than steps in every weight."""
        last = np.arange(iterate.weights.size).reshape(self._outputs, -1)[:, -1]
        if not self._penalty.movable[last].any() or self.value - self._bound(term, iterate, last) > self._enough:
            return
        alone = Newton(self._design.with_columns(last[:0]), self._penalty[last], np.ones(len(last)))
        *_, final = islice(alone.iterates(term := copy(term), iterate.weights[last]), 4)
        gradient = self._design.gradient(final.slopes).ravel()
        self.bound = max(self.bound, self._bound(term, replace(iterate, slopes=final.slopes, gradient=gradient)))

    def _bound(self, term: Term, iterate: Iterate, excused: np.ndarray | None = None) -> float:
        gradient, at_zero = iterate.gradient, term.tangent_at_zero(iterate.slopes)
        if excused is not None:
            at_zero, gradient = np.append(at_zero.sum(), gradient[excused] @ iterate.weights[excused]), gradient.copy()
            gradient[excused] = 0
        return lower_bound(at_zero, gradient, self._penalty, iterate.weights, self._noises(iterate.slopes))

    def _noises(self, slopes: np.ndarray) -> np.ndarray:
        """In each coordinate's gradient. Under l2 only the intercept's counts."""
        return self._noise(slopes) * (np.ones_like(self.weights) if self._ridge_alone else self._scales)

    @cached_property
    def _inverse_shares(self) -> np.ndarray:
        return 1 / np.maximum(self._shares, 1e-300)

    def _noise(self, slopes: np.ndarray) -> float:
        """In the gradient of a column whose mean square is 1."""
        return float(_NOISE * np.sqrt(np.vdot(slopes * self._inverse_shares, slopes)))

    def _scores(self, weights: np.ndarray) -> np.ndarray:
        if not weights.any():
            return np.zeros((len(self._shares), self._outputs))
        return self._design.scores(weights.reshape(self._outputs, -1))

    def _value(self, weights: np.ndarray, scores: np.ndarray) -> float:
        return float((self._shares * self._losses(scores)).sum()) + self._penalty.value(weights)
