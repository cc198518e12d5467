"""Drive a solver: keep it within its budget, and pick its checkpoints."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from optbench.optimizers.optimizer import Progress, Solver, Task
from optbench.training.stepper import Stretch

_SMALL = 10**6  # stored numbers, past which a millisecond does not show
_called: set[tuple[str, type]] = set()


def warm_up(solver: Solver, task: Task, setting: Mapping[str, float]) -> None:
    """A first call is slow even once compiled, so take two steps before any clock starts."""
    X = task.objective.train.X
    if solver.built_in and solver.budgeted and X.size < _SMALL and (kind := (solver.name, type(X))) not in _called:
        list(islice(solver.function(task, **setting), 2))
        _called.add(kind)


def solver_stretches(
    solver: Solver, task: Task, steps: Iterator[Progress], checkpoints: Sequence[int] | np.ndarray
) -> Iterator[Stretch]:
    """The first progress at or past each checkpoint, and the last that the budget pays for."""
    budget = task.training.epochs if solver.budgeted else math.inf
    unreported = None
    for progress in steps:
        if task.stop[0] or progress.passes > budget + 1e-9:
            break
        unreported = _stretch(progress)
        if progress.converged or progress.passes >= budget:
            break
        if len(checkpoints) and progress.passes >= checkpoints[0]:
            checkpoints = checkpoints[bisect_right(checkpoints, progress.passes) :]
            yield unreported
            unreported = None
    if unreported:
        yield unreported


def _stretch(progress: Progress) -> Stretch:
    passes = np.array([progress.passes], float)
    return Stretch(
        np.ceil(passes - 1e-9).astype(int),
        passes,
        progress.weights[None, None].copy(),
        progress.converged,
        progress.rate,
    )
