"""The search for a smooth loss: a cheap start where there is one, then Newton's method."""

from dataclasses import replace
from itertools import islice

import numpy as np

from optbench.optimum.certificate import EPSILON, lower_bound
from optbench.optimum.constrained import minimise_model
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.hessian import WIDEST
from optbench.optimum.newton import Iterate
from optbench.optimum.search import Search
from optbench.optimum.secant import secant_iterates
from optbench.optimum.shrinking import ShrinkingAscent
from optbench.optimum.terms import SmoothTerm
from optbench.optimum.whole import WholeHessian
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
        if self._outputs == 1 and weights is self.weights:
            many_rows = self._design.dense and 10 * width < rows and width < WIDEST
            large = rows * width > _LARGE and (self._objective.l2 or self._objective.l1)
            if many_rows and self._quadratic and width <= _NARROW and (large or self._objective.l1):
                self._solve_quadratic(scores)
            elif many_rows and large:
                self._approach()
            elif self._ridge_alone and (width > _NARROW or not self._objective.intercept):  # an intercept slows it
                curvature = float(np.vdot(self._shares, self._loss.curvatures(scores, self._targets)))
                if 0 < self._reach * curvature < _MOST_REACH:
                    self._ascend(curvature)
            weights = self.weights
        if not self._closed:
            self._finish(weights)

    def _solve_quadratic(self, scores: np.ndarray) -> None:
        """Its one Hessian leads straight to the optimum. A pass builds that with the gradient, and another checks."""
        gram, gradient = self._design.gram_and_gradient(self._shares[:, 0], (scores - self._targets)[:, 0])
        self._scales, bend = np.sqrt(gram.diagonal()), 2 * self._loss.factor
        hessian = WholeHessian(self._with_ridge(bend * gram), self._design.budget)
        term, weights, gradient = self._term(scores), self.weights, bend * gradient
        for _ in range(3):
            weights = minimise_model(hessian, weights, gradient + self._penalty.l2 * weights, self._penalty, 1e-12)
            slopes, gradient = term.jump(self._design, weights)
            if self._takes(term, Iterate(weights, slopes, gradient)):
                return

    def _approach(self) -> None:
        """Secant steps, from the optimum and the Hessian of a sample of the rows."""
        design, weights, (rows, width) = self._design, self.weights, self._design.X.shape
        # Of wide rows the sample gives only the diagonal; but to mend a bound, it needs more rows than features.
        wide_count = 2000 if self._ridge_alone else max(2000, 4 * width)
        count = min(rows, max(300 * width, 5000) if width <= _NARROW else wide_count)
        chosen, part = np.arange(rows), design
        if count < rows:
            chosen = np.sort(np.random.default_rng(0).choice(rows, count, replace=False, shuffle=False))
            part = design.with_rows(chosen)
        targets, shares = self._targets[chosen], self._shares[chosen]
        if not (share := float(shares.sum())):
            return
        if width <= _NARROW and 3 * count < rows:
            sample = replace(self._objective, train=Sample(part.X, targets, count / share * shares[:, 0]))
            rough = SmoothSearch(part, sample, self._penalty, 1e-2)
            rough.run()
            weights = rough.weights
        own = SmoothTerm(self._loss, targets, shares, part.scores(weights[None]))
        bends = own.curvatures()
        if not bends.any():
            return
        hessian = part.gram(bends[:, 0]) if width <= _NARROW else np.diag(part.diagonal(bends)[0])
        if not self._ridge_alone:  # these save a pass, and being too small they only make the certificate stricter
            self._scales = np.append(np.sqrt(part.diagonal(shares)[0, :-1]), 1.0)
        term, due = self._term(np.empty((0, 1))), self._tolerance * self.start
        mends = 2 if 3 * count < rows and count > 3 * width else 0
        for iterate in secant_iterates(design, term, self._penalty, self._with_ridge(hessian / share), weights):
            if iterate.descent <= due and self._takes(term, iterate):
                return
            if mends and iterate.descent <= due and iterate.descent <= 1.5 * share * self._enough:
                mends -= 1
                if self._mend(term, iterate, chosen, part, own, self._with_ridge(hessian.copy())):
                    return
        self._offer(iterate.weights, self._value_of(term, iterate))

    def _mend(
        self, term: SmoothTerm, iterate: Iterate, chosen: np.ndarray, part: Design, own: SmoothTerm, matrix: np.ndarray
    ) -> bool:
        """Keep the other rows' tangents, and find the best for the `chosen` rows. True if that closes the gap.

        Under l1, or with an intercept, the plain bound trails the objective by half of its digits. This one trails it
        by the sample's share, and reads only the sample.
        """
        at_zero, slopes = term.tangent_at_zero(iterate.slopes), iterate.slopes
        at_zero[chosen] = 0
        others = iterate.gradient - part.gradient(slopes[chosen])[0]
        noise, total = self._noises(slopes), at_zero.sum() - 4 * EPSILON * np.abs(at_zero).sum()
        for each in secant_iterates(part, own, self._penalty, matrix, iterate.weights, others):
            tangents = np.append(own.tangent_at_zero(each.slopes), total)
            self.bound = max(self.bound, lower_bound(tangents, each.gradient, self._penalty, each.weights, noise))
            if self._closed:
                break
        return self._closed

    def _with_ridge(self, matrix: np.ndarray) -> np.ndarray:
        """In place. A column that these rows do not see gets a typical curvature."""
        diagonal = matrix.diagonal() + self._penalty.l2
        np.fill_diagonal(matrix, np.where(diagonal > 0, (1 + 1e-13) * diagonal, diagonal.sum() / len(matrix)))
        return matrix

    def _term(self, scores: np.ndarray, stretch: float = 1.0) -> SmoothTerm:
        return SmoothTerm(self._loss, self._targets, self._shares, scores, stretch)

    def _value_of(self, term: SmoothTerm, iterate: Iterate) -> float:
        return float(term.losses.sum()) + self._penalty.value(iterate.weights)

    def _takes(self, term: SmoothTerm, iterate: Iterate) -> bool:
        return self._settles(term, iterate, self._value_of(term, iterate))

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
        term, stalls = self._term(self._scores(weights)), 0
        for iterate in self._newton.iterates(term, weights):
            value = self._value_of(term, iterate)
            stalls += iterate.descent <= 1e-3 * EPSILON * value
            # Newton's steps vanish at a minimum, but stay long on the way to an infimum.
            self.receding = iterate.shift > 0.1 and iterate.descent < 1e-8 * self.start
            if self._settles(term, iterate, value) or stalls > 4:
                break
        if not self._closed and self._outputs == 1:
            # In a near-perfect fit, the scores' rounding is large beside the slopes, and they never sum to zero.
            self._offer_tangents(term.tangent_at_zero(slopes := term.slopes()), slopes)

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
            term = self._term(self._scores(weights), stretch)
            for iterate in islice(self._newton.iterates(term, weights), 20):
                weights = iterate.weights
                if iterate.descent < 1e-3 * stretch * term.curvatures().sum() * stretch:
                    break
            stretch /= 4
        return weights
