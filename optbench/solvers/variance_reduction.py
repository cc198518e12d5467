"""SAGA and SVRG. They take the same step, and differ in when they renew the gradients that correct it."""

from collections.abc import Iterator
from itertools import count

from optbench.optimizers.optimizer import Progress, Task
from optbench.optimum.row_norms import squared_norms
from optbench.problem.objective import Objective
from optbench.solvers.corrected_loop import CorrectedLoop
from optbench.solvers.optimality import optimality
from optbench.solvers.smoothness import curvature_bound
from optbench.training.sampling import Sampler


def _row_smoothness(objective: Objective) -> float:
    """L: the greatest curvature of any one row's objective. If all are flat, any number serves."""
    norms = squared_norms(objective.rows) + objective.intercept
    if objective.train.row_weights is not None:
        norms *= objective.train.row_weights
    return float(norms.max()) * curvature_bound(objective.loss) + objective.l2 or 1.0


def run_saga(task: Task, lr: float) -> Iterator[Progress]:
    objective, is_optimal = task.objective, optimality(task.objective)
    lr = lr or 1 / (3 * _row_smoothness(objective))
    loop, passes = CorrectedLoop(objective, lr, learns=True), count(1)
    sampler = Sampler(len(objective.train), task.training.sampling, task.seed)
    while True:
        loop.run_epoch(sampler.draw(1), task.stop)
        yield Progress(next(passes), weights := loop.weights, rate=lr)
        # The remembered gradient is free but stale, so it only says when a true one is worth its pass.
        if is_optimal(weights, loop.gradient):
            loop.remember_all()
            yield Progress(next(passes), weights, is_optimal(weights, loop.gradient), lr)


def run_svrg(task: Task, lr: float, inner_epochs: int) -> Iterator[Progress]:
    """A round starts from the last iterate. The slopes there are kept, so an inner step takes one gradient, not two."""
    objective, is_optimal = task.objective, optimality(task.objective)
    lr = lr or 1 / (5 * _row_smoothness(objective))  # the proof needs less than 1/(4L)
    loop, passes = CorrectedLoop(objective, lr, learns=False), count(1)
    sampler = Sampler(len(objective.train), task.training.sampling, task.seed)
    while True:
        loop.remember_all()
        yield Progress(next(passes), weights := loop.weights, is_optimal(weights, loop.gradient), lr)
        for _ in range(inner_epochs):
            loop.run_epoch(sampler.draw(1), task.stop)
            yield Progress(next(passes), loop.weights, rate=lr)
