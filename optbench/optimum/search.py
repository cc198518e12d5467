"""Drive Newton's method until the objective meets its lower bound."""

from copy import copy
from dataclasses import replace
from itertools import islice

import numpy as np

from optbench.optimum.certificate import CERTIFIED, EPSILON, lower_bound
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.newton import Iterate, Newton
from optbench.optimum.terms import KinkedTerm, SmoothTerm, Term
from optbench.problem.compiled import CompiledLoss

_NOISE = 1e-12  # a gradient this small, beside its column and the slopes, is rounding


class Search:
    """It always holds the best weights and the best bound so far, so it may be cut off at any point."""

    def __init__(
        self,
        design: Design,
        loss: CompiledLoss,
        targets: np.ndarray,
        shares: np.ndarray,
        penalty: Coordinates,
        tolerance: float,
    ) -> None:
        self._design, self._loss, self._targets, self._shares = design, loss, targets, shares
        self._penalty, self._tolerance, self._spare_steps = penalty, tolerance, 15
        self.weights = np.clip(0.0, penalty.low, penalty.high)
        self.bound, self.value, self.receding = penalty.value(self.weights), np.inf, False

    def run(self) -> None:
        outputs, scores = self._targets.shape[1], self._scores(self.weights)
        self.value = self._start = self._value(self.weights, scores)
        squares = np.tile(self._design.diagonal(self._shares)[0], outputs)
        self._newton = Newton(self._design, self._penalty, np.where(squares > 0, squares, 1.0))
        with np.errstate(over="ignore", invalid="ignore"):
            if self._loss.declared.kinks:
                self._kinked(KinkedTerm(self._loss, self._targets, self._shares, scores))
            else:
                self._smooth(self._widened(scores))

    def _smooth(self, weights: np.ndarray) -> None:
        term, stalls = SmoothTerm(self._loss, self._targets, self._shares, self._scores(weights)), 0
        for iterate in self._newton.iterates(term, weights):
            value = self._value(iterate.weights, term.scores)
            stalls += iterate.descent <= 1e-3 * EPSILON * value
            # Newton's steps vanish at a minimum, but stay long on the way to an infimum.
            self.receding = iterate.shift > 0.1 and iterate.descent < 1e-8 * self._start
            if self._settles(term, iterate, value) or stalls > 4:
                return

    def _widened(self, scores: np.ndarray) -> np.ndarray:
        """Weights to start from. If residuals dwarf the loss's bend, as Huber's may, narrow it by stages."""
        weights, stretch = self.weights, float(np.median(np.abs(scores - self._targets)))
        at = np.array([[stretch]])
        if self._loss.declared.kind != "residual" or (
            10 * stretch * self._loss.curvatures(at, 0.0) >= self._loss.slopes(at, 0.0)
        ):
            return weights
        while stretch > 2:
            term = SmoothTerm(self._loss, self._targets, self._shares, self._scores(weights), stretch)
            for iterate in islice(self._newton.iterates(term, weights), 20):
                weights = iterate.weights
                if iterate.descent < 1e-3 * stretch * term.curvatures().sum() * stretch:
                    break
            stretch /= 4
        return weights

    def _kinked(self, term: KinkedTerm) -> None:
        weights, stiffest = self.weights, 1e10 * term.stiffness
        for _ in range(200):
            steps = 0
            for steps, iterate in enumerate(islice(self._newton.iterates(term, weights), 200)):  # noqa: B007
                weights, value = iterate.weights, self._value(iterate.weights, term.scores)
                if self._settles(term, iterate, value):
                    return
                if iterate.descent <= max(0.1 * term.unrest(), 1e-12 * EPSILON * value):
                    break
            growth = 5.0 if steps <= 3 else 2.5 if steps <= 8 else 1.0
            term.recentre(self._scores(weights), min(growth, stiffest / term.stiffness))

    def _settles(self, term: Term, iterate: Iterate, value: float) -> bool:
        """Take in an iterate; true once the gap is closed."""
        if value <= self.value + 8 * EPSILON * abs(value):
            self.weights, self.value = iterate.weights, value
        enough = max(self._tolerance * min(self.value, self._start - self.value), 32 * EPSILON * self.value)
        enough = max(enough, 1e-3 * self._tolerance * self._start)
        self.bound = max(self.bound, self._bound(term, iterate))
        if self.value - self.bound > enough and self._design.size > 1e5 and iterate.descent < 1e-3 * self._start:
            self._try_intercept(term, iterate, enough)
        # The last digits come within a few steps or not at all.
        self._spare_steps -= self.value - self.bound <= CERTIFIED * min(self.value, self._start - self.value)
        return self.value - self.bound <= enough or self._spare_steps < 0

    def _try_intercept(self, term: Term, iterate: Iterate, enough: float) -> None:
        """If only the intercept's gradient spoils the bound, zero it: far cheaper than steps in every weight."""
        last = np.arange(iterate.weights.size).reshape(term.scores.shape[1], -1)[:, -1]
        if not self._penalty.movable[last].any() or self.value - self._bound(term, iterate, excused=last) > enough:
            return
        alone = Newton(self._design.with_columns(last[:0]), self._penalty[last], np.ones(len(last)))
        *_, final = islice(alone.iterates(term := copy(term), iterate.weights[last]), 4)
        gradient = self._design.gradient(final.slopes).ravel()
        self.bound = max(self.bound, self._bound(term, replace(iterate, slopes=final.slopes, gradient=gradient)))

    def _bound(self, term: Term, iterate: Iterate, excused: np.ndarray | None = None) -> float:
        typical = np.sqrt(np.sum(iterate.slopes**2 / np.maximum(self._shares, 1e-300)))
        noise = _NOISE * typical * np.sqrt(self._newton.mean_squares)
        if excused is None:
            gradient, at_zero = iterate.gradient, term.tangent_at_zero(iterate.slopes)
        else:
            gradient, at_zero = iterate.gradient.copy(), term.tangent_at_zero(iterate.slopes)
            at_zero = np.append(at_zero.sum(), gradient[excused] @ iterate.weights[excused])
            gradient[excused] = 0
        return lower_bound(at_zero, gradient, self._penalty, iterate.weights, noise)

    def _scores(self, weights: np.ndarray) -> np.ndarray:
        if not weights.any():
            return np.zeros_like(self._targets)
        return self._design.scores(weights.reshape(self._targets.shape[1], -1))

    def _value(self, weights: np.ndarray, scores: np.ndarray) -> float:
        return float(np.sum(self._shares * self._loss.values(scores, self._targets))) + self._penalty.value(weights)
