"""Methods that visit one row at a time and remember enough to converge linearly.

Each imports its code when it is called, and the clock starts only as the generator that it returns is advanced.
"""

from collections.abc import Iterator

from optbench.catalog import Parameter, count
from optbench.optimizers.needs import CONVEX, GRADIENT, L2, SMOOTH, Need
from optbench.optimizers.optimizer import Progress, Task, solver

_FROM_THEORY = Parameter(0.0, 0)
_DUAL_STEP = Need(
    "a loss of one score that is smooth or declares its kinks",
    lambda problem: problem.loss.kind != "joint" and (problem.loss.smooth or problem.loss.kinks is not None),
)


@solver(formula="w ← prox(w − lr·(gᵢ − last gᵢ + mean last g))", batch=1, needs=[GRADIENT, SMOOTH], lr=_FROM_THEORY)
def saga(task: Task, lr: float) -> Iterator[Progress]:
    """Defazio et al. (2014): corrects each row's gradient by its last one. The default step is 1/(3L)."""
    from optbench.solvers.variance_reduction import run_saga

    return run_saga(task, lr)


@solver(
    formula="w ← prox(w − lr·(gᵢ(w) − gᵢ(w̃) + g(w̃)))",
    batch=1,
    needs=[GRADIENT, SMOOTH],
    lr=_FROM_THEORY,
    inner_epochs=count(2),
)
def svrg(task: Task, lr: float, inner_epochs: float) -> Iterator[Progress]:
    """Johnson and Zhang (2013): corrects by a full gradient, which costs a pass. The default step is 1/(5L)."""
    from optbench.solvers.variance_reduction import run_svrg

    return run_svrg(task, lr, int(inner_epochs))


@solver(formula="maximise the dual in one row's variable", batch=1, needs=[CONVEX, L2, _DUAL_STEP])
def sdca(task: Task) -> Iterator[Progress]:
    """Shalev-Shwartz and Zhang (2013): dual coordinate ascent. It has no step, and stops on its duality gap."""
    from optbench.solvers.dual_ascent import run_sdca

    return run_sdca(task)
