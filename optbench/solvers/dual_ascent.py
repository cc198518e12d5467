"""SDCA as a contestant: it stops when its own duality gap has closed."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from optbench.optimizers.optimizer import Progress, Task
from optbench.optimum.dual_ascent import RELATIVE_GAP, ROUNDING, DualAscent
from optbench.optimum.row_norms import squared_norms
from optbench.training.sampling import Sampler


def run_sdca(task: Task) -> Iterator[Progress]:
    objective = task.objective
    ascent, passes = DualAscent(objective, squared_norms(objective.rows)), count(1)
    sampler = Sampler(len(objective.train), task.training.sampling, task.seed)
    worth_measuring = RELATIVE_GAP * objective.start
    while True:
        with np.errstate(all="ignore"):
            estimate = ascent.run_epoch(sampler.draw(1), task.stop)
        yield Progress(next(passes), weights := ascent.weights)
        if estimate <= worth_measuring:
            gap, allowed = ascent.measure_gap()
            yield Progress(next(passes), weights, gap <= allowed)
            worth_measuring = max(estimate / 2, ROUNDING * objective.start)
