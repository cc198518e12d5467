"""Drive a step rule through its epochs: row order, schedule and the choice of loop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from optbench.kernels.rows import SparseRows
from optbench.optimizers import SCHEDULES, Optimizer, Rule
from optbench.problem.objective import Objective
from optbench.training.plain_loop import PlainLoop
from optbench.training.rule_loop import RuleLoop
from optbench.training.sampling import Sampler
from optbench.training.settings import Training

_ROWS_PER_CALL = 1 << 16  # small data runs many epochs per call, so that Python's share stays small


def as_run(optimizer: Optimizer, training: Training, rows: int) -> Training:
    """The settings that take effect. A full batch has no order, so its sampling is cyclic."""
    if optimizer.full_batch or training.batch_size == "full" or training.batch_size >= rows:
        resampled = training.sampling == "replacement" and not optimizer.full_batch
        return replace(training, batch_size="full", sampling="replacement" if resampled else "cyclic")
    return training


class RuleStepper:
    def __init__(
        self,
        objective: Objective,
        rule: Rule,
        settings: Sequence[Mapping[str, float]],
        training: Training,
        seed: int,
        stop: np.ndarray,
    ) -> None:
        self._rows = n = len(objective.train)
        self._training, self._stop = training, stop
        self._batch_size = n if training.batch_size == "full" else training.batch_size
        self._sampler = Sampler(n, training.sampling, seed)
        self._step = 1
        self.epoch = 0
        # Forming the gradient costs the width once a step, which only a single or sparse row would notice.
        few_values = self._batch_size == 1 or (isinstance(objective.rows, SparseRows) and self._batch_size < n)
        self._loop = (
            PlainLoop(objective, settings) if rule.plain and few_values else RuleLoop(objective, rule, settings)
        )
        self._run(0)  # compiles now, before the clock starts

    def advance(self, epoch: int) -> None:
        while self.epoch < epoch and not self._stop[0]:
            self._run(min(epoch - self.epoch, max(1, _ROWS_PER_CALL // self._rows)))

    def weights(self) -> np.ndarray:
        return self._loop.weights()

    def _run(self, epochs: int) -> None:
        per_epoch, schedule = -(-self._rows // self._batch_size), self._training.schedule
        t = np.arange(self._step, self._step + epochs * per_epoch, dtype=np.float64)
        t[:] = SCHEDULES[schedule.name].function(
            t, per_epoch * self._training.epochs, **dict(schedule.parameters)
        )
        self._loop.run((self._sampler.draw(epochs), epochs, self._batch_size, self._step, t, self._stop))
        self._step += len(t)
        self.epoch += epochs
