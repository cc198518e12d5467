"""When a solver may stop: the shortest subgradient is zero, in units that no change of scale or offset affects."""

from weakref import WeakKeyDictionary

import numpy as np

from optbench.kernels.clock import off_the_clock
from optbench.optimum.budget import Budget
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.problem.objective import Objective

TOLERANCE = 1e-10  # the relative gap is about its square, times the condition number of the standardised columns
_ROUNDING = 1e-14


class Optimality:
    """The test for one objective, with the moments of its columns. Arrays are flattened like the weights."""

    def __init__(self, objective: Objective) -> None:
        train, outputs = objective.train, objective.shape[0]
        design, shares = Design(train.X, Budget(np.inf)), train.shares[:, None]
        self.penalty = Coordinates.of(objective, outputs)
        self.mean_squares = design.diagonal(shares)[0]
        # An intercept absorbs a column's mean, so only its spread about that mean counts.
        self.means = design.gradient(shares)[0] * objective.intercept
        self.means[-1] = 0.0
        self.spreads = np.sqrt(np.maximum(self.mean_squares - self.means**2, 0))

        initial = objective.initial()
        scores = train.scores(initial) if initial.any() else np.zeros_like(train.targets)
        slope = np.sqrt(np.sum(shares * objective.loss.slopes(scores, train.targets) ** 2) / outputs)
        start = np.sum(shares * objective.loss.values(scores, train.targets))
        allowed = slope * (TOLERANCE * self.spreads + _ROUNDING * np.sqrt(self.mean_squares))
        self._allowed = np.tile(allowed, outputs) + TOLERANCE * np.sqrt(self.penalty.l2 * start)
        self._allowed[~self.penalty.movable] = np.inf
        self._intercept, self._smooth = objective.intercept, self.penalty.smooth

    def __call__(self, weights: np.ndarray, gradient: np.ndarray) -> bool:
        if self._intercept and not abs(gradient[0, -1]) <= self._allowed[-1]:
            return False  # most calls end here
        flat = weights.ravel()
        slopes = (gradient - gradient[:, -1:] * self.means).ravel() + self.penalty.l2 * flat
        steepest = slopes if self._smooth else self.penalty.steepest(flat, slopes)
        return bool((np.abs(steepest) <= self._allowed).all())


_TESTS: WeakKeyDictionary[Objective, Optimality] = WeakKeyDictionary()


def optimality(objective: Objective) -> Optimality:
    """Made once for each objective, since that reads every row."""
    if objective not in _TESTS:
        with off_the_clock():  # or the first run would pay for all
            _TESTS[objective] = Optimality(objective)
    return _TESTS[objective]
