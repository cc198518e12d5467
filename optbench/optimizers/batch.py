"""Optimizers that are not step rules. Each imports its code when it is called, so that naming one costs nothing.

The clock starts only as the generator that it returns is first advanced.
"""

from collections.abc import Iterator

from optbench.optimizers.needs import CONVEX
from optbench.optimizers.optimizer import Progress, Task, solver


@solver(formula="the optimum's own solver", batch="full", needs=[CONVEX], budgeted=False)
def exact(task: Task) -> Iterator[Progress]:
    """The right coefficients, with a certificate. It takes the passes that it needs, whatever the budget."""
    from optbench.optimum.solve import solve

    optimum = solve(task.objective, max(10_000, task.training.epochs), task.stop, aim=1e-16)
    yield Progress(max(optimum.passes, 1.0), optimum.weights, converged=optimum.status != "best_seen")
