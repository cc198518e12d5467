"""The search for a piecewise linear loss. Only the rows near a kink decide the optimum, so it narrows to those."""

from itertools import islice

import numpy as np

from optbench.optimum.budget import CALL, MATRIX_SPEED
from optbench.optimum.certificate import EPSILON
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.pieces import Pieces
from optbench.optimum.search import Search
from optbench.optimum.shrinking import ShrinkingAscent
from optbench.optimum.terms import KinkedTerm

_MOST_REACH = 10
_MOST_ROUNDS = 25
_FEW = 0.3  # of the rows: worth a problem of their own
_MANY_ROWS = 1000


class KinkedSearch(Search):
    def __init__(
        self, design: Design, pieces: Pieces, shares: np.ndarray, penalty: Coordinates, tolerance: float
    ) -> None:
        super().__init__(design, shares, penalty, tolerance)
        self._pieces, self._caution, self._began = pieces, 3.0, design.budget.spent

    def _losses(self, scores: np.ndarray) -> np.ndarray:
        return self._pieces.values(scores)

    def _descend(self, scores: np.ndarray) -> None:
        if self._ridge_alone and 0 < self._reach * self._steepness < _MOST_REACH * self.start:
            self._ascend()
        else:
            distances = np.abs(scores - self._pieces.left)
            typical = float(np.median(distances)) or float(distances.max()) or 1.0
            self._round_off(self.weights, self._term(scores, np.zeros_like(scores), 2 * typical))

    @property
    def _steepness(self) -> float:
        return float(np.vdot(self._shares, (self._pieces.high - self._pieces.low) ** 2))

    def _term(self, scores: np.ndarray, multipliers: np.ndarray, bend: float) -> KinkedTerm:
        """With kinks rounded off over scores that span about `bend`."""
        stiffness = float(np.mean(self._pieces.high - self._pieces.low)) / bend
        return KinkedTerm(self._pieces, self._shares, scores, multipliers, stiffness)

    def _ascend(self) -> None:
        """Dual ascent, for as long as it costs less than finishing by Newton's method would."""
        design, pieces, budget, penalty = self._design, self._pieces, self._design.budget, self._penalty
        ascent = ShrinkingAscent(design, self._shares, penalty.l2[0], penalty.movable[-1])
        ascent.use_kinks(pieces)
        newton = 60 * (min(design.X.shape) ** 3 / 2 / MATRIX_SPEED + 10 * CALL) + 20 * design.size
        until = budget.spent + min(newton, (budget.limit - budget.spent) / 2)
        rows, gap, work = np.arange(len(self._shares)), self.start, 10.0 * design.size + 10 * CALL
        for left in reversed(range(_MOST_ROUNDS)):
            ascent.run(rows, work, max(self._enough / 3, 1e-3 * gap))
            weights, duals = ascent.weights, ascent.duals
            scores, slopes = self._scores(weights), self._shares * duals
            self._offer(weights, value := self._value(weights, scores))
            at_zero = pieces.tangent_at_zero(slopes)
            gap = value - at_zero.sum() + penalty.value(weights) - weights[-1] * slopes.sum()
            last = budget.spent > until or not left
            if gap <= self._enough or last:
                self._offer_tangents(at_zero, slopes)
                if self._closed or last:
                    break
            rows = np.flatnonzero((duals != pieces.slopes(scores)) | (pieces.distances(scores) < 10 * ascent.unrest))
            work = min(1.5 * work, until - budget.spent + design.size)
        if not self._closed:
            unrest = max(ascent.unrest, 1e-5 * self.start / self._steepness**0.5)
            term = self._term(scores, duals, 3 * unrest)
            if not self._narrow(weights, term, 3 * unrest):
                self._round_off(weights, term)

    def _round_off(self, weights: np.ndarray, term: KinkedTerm) -> None:
        stiffest = 1e10 * term.stiffness
        for stage in range(200):
            steps, before = 0, term.scores
            for steps, iterate in enumerate(islice(self._newton.iterates(term, weights), 200)):
                weights = iterate.weights
                if stage and not steps:  # the last stage ended on these weights
                    continue
                if iterate.descent <= max(0.1 * term.unrest(), 1e-12 * EPSILON * self.value):
                    break
                if self._settles(term, iterate, self._value(weights, term.scores)):
                    return
            if self._settles(term, iterate, self._value(weights, term.scores)):
                return
            growth = 5.0 if steps <= 3 else 2.5 if steps <= 8 else 1.0
            term.recentre(self._scores(weights), min(growth, stiffest / term.stiffness))
            if self._narrow(weights, term, float(np.sqrt(np.mean((term.scores - before) ** 2)))):
                return

    def _narrow(self, weights: np.ndarray, term: KinkedTerm, unrest: float) -> bool:
        """Solve on the rows that scores moving by `unrest` may bring to a kink; true if that closes the gap."""
        if len(self._shares) < _MANY_ROWS or self._caution > 100:
            return False
        sides, budget = self._pieces.slopes(term.scores), self._design.budget
        near = (self._pieces.distances(term.scores) < self._caution * unrest) | (term.multipliers != sides)
        for _ in range(3):
            if not (0 if self._ridge_alone else 2 * len(weights)) < near.sum() < _FEW * len(near):
                return False
            rows = np.flatnonzero(near)
            part = self._merged(rows, np.where(near, 0.0, self._shares * sides))
            multipliers = np.vstack([term.multipliers[rows], [[-1.0], [1.0]]])
            with budget.at_most(budget.spent - self._began + 100 * CALL):  # a poor guess at most doubles the work
                scores = part._scores(weights)
                part._round_off(weights, KinkedTerm(part._pieces, part._shares, scores, multipliers, term.stiffness))
            self.bound = max(self.bound, part.bound)
            scores = self._scores(part.weights)
            self._offer(part.weights, self._value(part.weights, scores))
            crossed = ~near & (self._pieces.slopes(scores) != sides)
            if self._closed or not crossed.any() or not part._closed:
                self._caution = np.inf  # more rows would not help
                return self._closed
            near |= crossed | (self._pieces.distances(scores) < unrest)
            self._caution *= 1.5
        return False

    def _merged(self, rows: np.ndarray, others: np.ndarray) -> "KinkedSearch":
        """These rows, and a mean row for the `others` of each sign of slope (Portnoy and Koenker 1997).

        Its objective is nowhere above ours, so its bound holds here; the two agree until a merged row changes sides.
        """
        pieces, signed = self._pieces, np.hstack([np.maximum(-others, 0), np.maximum(others, 0)])
        sums = np.vstack([self._design.gradient(signed[:, [side]]) for side in (0, 1)])
        shares = sums[:, -1:]
        totals = np.where(shares > 0, shares, 1.0)
        kinks = np.array([signed[:, 0] @ pieces.left, signed[:, 1] @ pieces.right]) / totals
        ends = (pieces.left, kinks), (pieces.right, kinks), (pieces.low, [[-1], [0]]), (pieces.high, [[0], [1]])
        merged = Pieces(*(np.vstack([own[rows], added]) for own, added in ends))
        design = self._design.with_rows(rows).with_more_rows(sums[:, :-1] / totals)
        part = KinkedSearch(design, merged, np.vstack([self._shares[rows], shares]), self._penalty, self._tolerance)
        part.start, part.value, part._tolerance = self.start, self.start, 0.9 * self._tolerance
        part._began = self._began
        return part
