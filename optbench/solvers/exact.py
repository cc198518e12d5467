"""The certified optimum as a contestant."""

from collections.abc import Iterator

from optbench.optimizers.optimizer import Progress, Task
from optbench.optimum.solve import solve


def exact_steps(task: Task, tol: float) -> Iterator[Progress]:
    optimum = solve(task.objective, max(10_000, task.training.epochs), task.stop, aim=tol)
    yield Progress(max(optimum.passes, 1.0), optimum.weights, converged=optimum.status != "best_seen")
