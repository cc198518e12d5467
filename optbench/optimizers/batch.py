"""Optimizers that read every row for each step. Each imports its code when it is called, so that naming one is free.

The clock starts only as the generator that it returns is first advanced.
"""

from collections.abc import Iterator

from optbench.catalog import Parameter, count
from optbench.optimizers.needs import CONVEX, NARROW, NO_PROXIMAL_STEP, SMOOTH, ZERO_ONE
from optbench.optimizers.optimizer import Progress, Task, solver


@solver(
    formula="w ← prox(v − ∇f(v)/L), where v runs ahead of w",
    batch="full",
    needs=[CONVEX, SMOOTH],
    lr=Parameter(0.0, 0),
    restart=Parameter(1, 0, 1, "[]", whole=True),
)
def fista(task: Task, lr: float, restart: float) -> Iterator[Progress]:
    """Beck and Teboulle (2009): accelerated proximal gradient. It steps by 1/L and backtracks, unless given `lr`.

    With `restart`, it drops its momentum whenever that points uphill.
    """
    from optbench.solvers.fista import fista_steps

    return fista_steps(task, lr, bool(restart))


@solver(formula="wⱼ ← prox(wⱼ − ∂ⱼf/∂ⱼ²f), each j in turn", batch="full", needs=[CONVEX, SMOOTH])
def coordinate_descent(task: Task) -> Iterator[Progress]:
    """One feature at a time: exactly for the squared loss, as in the lasso, and by safeguarded Newton steps else."""
    from optbench.solvers.coordinate_descent import coordinate_steps

    return coordinate_steps(task)


@solver(formula="w ← w − t·H⁻¹g", batch="full", needs=[CONVEX, SMOOTH, NARROW])
def newton(task: Task) -> Iterator[Progress]:
    """Proximal Newton with a line search. A Hessian is charged as one pass, so judge it by time as well."""
    from optbench.solvers.newton import newton_steps

    return newton_steps(task)


@solver(
    formula="w ← w − t·Bg, B ≈ H⁻¹ from the last steps",
    batch="full",
    needs=[CONVEX, SMOOTH, NO_PROXIMAL_STEP],
    memory=count(10),
)
def lbfgs(task: Task, memory: float) -> Iterator[Progress]:
    """Liu and Nocedal (1989): learns the curvature from its last `memory` steps. Each trial of a step is a pass."""
    from optbench.solvers.lbfgs import lbfgs_steps

    return lbfgs_steps(task, int(memory))


# A full batch would say that its seed does not matter.
@solver(formula="w ← w + t·d, with the t of fewest mistakes", batch=1, needs=[ZERO_ONE, NO_PROXIMAL_STEP])
def direct_search(task: Task) -> Iterator[Progress]:
    """Exact line searches on the 0-1 loss itself, one a pass. It keeps its weights too short for l2 to count."""
    from optbench.solvers.direct_search import direct_steps

    return direct_steps(task)


@solver(formula="the optimum's own solver", batch="full", needs=[CONVEX], budgeted=False, tol=Parameter(1e-16, 0, 1))
def exact(task: Task, tol: float) -> Iterator[Progress]:
    """The right coefficients, with a certificate. It takes the passes that it needs, whatever the budget.

    It stops once it has proved a relative gap of `tol`, or has reached rounding.
    """
    from optbench.solvers.exact import exact_steps

    return exact_steps(task, tol)
