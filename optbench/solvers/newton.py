"""The optimum's proximal Newton method as a contestant: always with the whole Hessian, and within a budget."""

from collections.abc import Iterator

import numpy as np

from optbench.optimizers.optimizer import Progress, Task
from optbench.optimum.budget import Budget, Exhausted
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.hessian import Preference
from optbench.optimum.newton import Newton
from optbench.optimum.terms import SmoothTerm
from optbench.solvers.optimality import optimality


class _CountedTerm(SmoothTerm):
    """Counts a pass for each gradient and each Hessian. A trial of the line search reads one column, of scores."""

    passes, trial = 0.0, 0.0

    def slopes(self, change: np.ndarray | None = None) -> np.ndarray:
        self.passes += 1 if change is None else self.trial
        return super().slopes(change)

    def curvatures(self) -> np.ndarray:
        self.passes += 1
        return super().curvatures()


def newton_steps(task: Task) -> Iterator[Progress]:
    objective, train, (outputs, width) = task.objective, task.objective.train, task.objective.shape
    is_optimal, design = optimality(objective), Design(train.X, Budget(np.inf, task.stop))
    weights, gradient = objective.initial(), np.zeros(objective.shape)
    # One against the rest is a sum of separate problems, which here advance in step.
    together = outputs if objective.loss.declared.kind == "joint" else 1
    penalty = Coordinates.of(objective, together)
    squares = np.tile(np.where(is_optimal.mean_squares > 0, is_optimal.mean_squares, 1.0), together)
    terms, running = [], {}
    for first in range(0, outputs, together):
        part = slice(first, first + together)
        term = _CountedTerm(objective.loss, train.targets[:, part], train.shares[:, None], train.scores(weights[part]))
        term.trial = 1 / width
        terms.append(term)
        method = Newton(design, penalty, squares, Preference(None, factorise=True))
        running[first] = method.iterates(term, weights[part].flatten())

    while running:
        for first, iterates in list(running.items()):
            try:
                with np.errstate(over="ignore", invalid="ignore"):
                    iterate = next(iterates)
            except StopIteration:  # no step goes downhill
                del running[first]
            except Exhausted:
                return
            else:
                weights[first : first + together] = iterate.weights.reshape(together, -1)
                gradient[first : first + together] = iterate.gradient.reshape(together, -1)
        converged = is_optimal(weights, gradient)
        yield Progress(sum(term.passes for term in terms) / len(terms), weights.copy(), converged)
        if converged:
            return
