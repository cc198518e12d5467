"""The search for a smooth loss: a cheap start where there is one, then Newton's method."""

from dataclasses import replace
from itertools import islice

import numpy as np

from optbench.optimum.certificate import EPSILON
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.hessian import WIDEST, Hessian, Preference
from optbench.optimum.search import Search
from optbench.optimum.secant import secant_iterates
from optbench.optimum.shrinking import ShrinkingAscent
from optbench.optimum.terms import SmoothTerm
from optbench.problem import losses
from optbench.problem.objective import Objective, Sample

_MOST_REACH = 1.0
_LARGE = 100_000  # stored numbers
_NARROW = 256  # features whose Hessian is cheap


class SmoothSearch(Search):
    def __init__(self, design: Design, objective: Objective, penalty: Coordinates, tolerance: float) -> None:
        super().__init__(design, objective.train.shares[:, None], penalty, tolerance)
        self._objective, self._loss, self._targets = objective, objective.loss, objective.train.targets
        self._quadratic = objective.loss.declared is losses.squared

    def _losses(self, scores: np.ndarray) -> np.ndarray:
        return self._loss.values(scores, self._targets)

    def _descend(self, scores: np.ndarray) -> None:
        weights, (rows, width) = self._widened(scores), self._design.X.shape
        if self._outputs == 1 and self._loss.declared.convex and weights is self.weights:
            penalised = self._objective.l2 or self._objective.l1
            if penalised and self._design.dense and rows * width > _LARGE and 10 * width < rows and width < WIDEST:
                self._approach(scores)
            elif self._ridge_alone and (width > _NARROW or not self._objective.intercept):  # an intercept slows it
                curvature = float(np.vdot(self._shares, self._loss.curvatures(scores, self._targets)))
                if 0 < self._reach * curvature < _MOST_REACH:
                    self._ascend(curvature)
            weights = self.weights
        if not self._closed:
            self._finish(weights)

    def _approach(self, scores: np.ndarray) -> None:
        """Secant steps, from the optimum and the Hessian of a sample of the rows."""
        design, weights, (rows, width) = self._design, self.weights, self._design.X.shape
        count = min(rows, max(300 * width, 5000) if width <= _NARROW else 2000)
        if width <= _NARROW and self._quadratic:  # its one Hessian leads straight to the optimum
            count = rows
        part, targets, shares = design, self._targets, self._shares
        if count < rows:
            chosen = np.sort(np.random.default_rng(0).choice(rows, count, replace=False, shuffle=False))
            part, targets, shares = design.with_rows(chosen), targets[chosen], shares[chosen]
            shares = shares / (shares.sum() or 1.0)
        if width <= _NARROW and 3 * count < rows:
            sample = replace(self._objective, train=Sample(part.X, targets, count * shares[:, 0]))
            rough = SmoothSearch(part, sample, self._penalty, 1e-2)
            rough.run()
            weights = rough.weights
        bends = self._loss.curvatures(part.scores(weights[None]) if weights.any() else scores[:count], targets)
        hessian = Hessian(part, shares * bends, False, self._penalty.l2[None], Preference(None, factorise=True))
        if width > _NARROW:
            hessian.keep_diagonal()
        if not hessian.whole or not hessian.diagonal.any():
            return
        diagonal = hessian.diagonal
        np.fill_diagonal(hessian.matrix, np.where(diagonal > 0, (1 + 1e-13) * diagonal, diagonal.mean()))
        exact = self._quadratic and width <= _NARROW
        term, due = SmoothTerm(self._loss, self._targets, self._shares, scores), self._tolerance * self.start
        for iterate in secant_iterates(design, term, self._penalty, hessian, weights, exact):
            if iterate.descent <= due and self._settles(term, iterate, self._value(iterate.weights, term.scores)):
                return
        self._offer(iterate.weights, self._value(iterate.weights, term.scores))

    def _ascend(self, curvature: float) -> None:
        """Dual ascent: where l2 is strong beside a row's length, each pass gains a digit however many the features."""
        loss, targets, shares, intercept = self._loss, self._targets, self._shares, self._objective.intercept
        ascent, gaps = ShrinkingAscent(self._design, shares, self._objective.l2, intercept), [np.inf] * 4
        for points, gap in ascent.smooth_passes(loss, targets, curvature):
            stalled = not gap < gaps[-4] / 2
            gaps.append(gap)
            if not stalled and gap > self._tolerance * self.start / 2:
                continue
            weights, slopes = ascent.weights, loss.slopes(points, targets)
            if intercept and (bend := np.vdot(shares, loss.curvatures(points, targets))) > 0:
                points = points - np.vdot(shares, slopes) / bend  # where the slopes sum to zero
                slopes = loss.slopes(points, targets)
            self._offer(weights, self._value(weights, self._scores(weights)))
            self._offer_tangents(shares * (self._losses(points) - slopes * points), shares * slopes)
            if stalled or self._closed or gap < 1e-3 * self._enough:
                return

    def _finish(self, weights: np.ndarray) -> None:
        term, stalls = SmoothTerm(self._loss, self._targets, self._shares, self._scores(weights)), 0
        for iterate in self._newton.iterates(term, weights):
            value = self._value(iterate.weights, term.scores)
            stalls += iterate.descent <= 1e-3 * EPSILON * value
            # Newton's steps vanish at a minimum, but stay long on the way to an infimum.
            self.receding = iterate.shift > 0.1 and iterate.descent < 1e-8 * self.start
            if self._settles(term, iterate, value) or stalls > 4:
                return

    def _widened(self, scores: np.ndarray) -> np.ndarray:
        """Weights to start from. If residuals dwarf the loss's bend, as Huber's may, narrow it by stages."""
        if self._loss.declared.kind != "residual" or self._quadratic:
            return self.weights
        some = slice(None, None, 1 + len(scores) // 2000)
        weights, stretch = self.weights, float(np.median(np.abs(scores[some] - self._targets[some])))
        at = np.array([[stretch]])
        if 10 * stretch * self._loss.curvatures(at, 0.0) >= self._loss.slopes(at, 0.0):
            return weights
        while stretch > 2:
            term = SmoothTerm(self._loss, self._targets, self._shares, self._scores(weights), stretch)
            for iterate in islice(self._newton.iterates(term, weights), 20):
                weights = iterate.weights
                if iterate.descent < 1e-3 * stretch * term.curvatures().sum() * stretch:
                    break
            stretch /= 4
        return weights
