"""Drive a step rule through its epochs: row order, schedule and the choice of loop."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from optbench.kernels.rows import SparseRows
from optbench.optimizers import SCHEDULES, Optimizer, Rule
from optbench.problem.objective import Objective
from optbench.training.plain_loop import PlainLoop
from optbench.training.rule_loop import RuleLoop
from optbench.training.sampling import Sampler
from optbench.training.settings import Training

# Small data runs many epochs in one call, so that Python's share of the time stays small.
_ROWS_PER_CALL = 1 << 16
_WEIGHTS_PER_CALL = 1 << 20


class Stretch(NamedTuple):
    """Some checkpoints of a run."""

    epochs: np.ndarray
    passes: np.ndarray
    weights: np.ndarray  # (checkpoints, lanes, outputs, features + 1)
    converged: bool = False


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
        self._step, self._epoch = 1, 0
        weights = len(settings) * objective.shape[0] * objective.shape[1]
        self._epochs_per_call = max(1, min(_ROWS_PER_CALL // n, _WEIGHTS_PER_CALL // weights))
        # Forming the gradient costs the width once a step, which only a single or sparse row would notice.
        few_values = self._batch_size == 1 or (isinstance(objective.rows, SparseRows) and self._batch_size < n)
        only_shrinks = rule.plain and not objective.l1 and not objective.bounded
        self._loop = (
            PlainLoop(objective, settings) if only_shrinks and few_values else RuleLoop(objective, rule, settings)
        )

    def stretches(self, checkpoints: np.ndarray) -> Iterator[Stretch]:
        """Each ends at a checkpoint."""
        while len(checkpoints):
            while checkpoints[0] > self._epoch + self._epochs_per_call and not self._stop[0]:
                self._run(np.zeros(self._epochs_per_call, bool))
            if self._stop[0]:
                return
            within = np.searchsorted(checkpoints, self._epoch + self._epochs_per_call, "right")
            reached, checkpoints = checkpoints[:within], checkpoints[within:]
            kept = np.zeros(reached[-1] - self._epoch, bool)
            kept[reached - self._epoch - 1] = True
            yield Stretch(reached, reached, self._run(kept))

    def _run(self, kept: np.ndarray) -> np.ndarray:
        """Run an epoch for each of `kept`, and return the weights after those that are true."""
        per_epoch, schedule = -(-self._rows // self._batch_size), self._training.schedule
        t = np.arange(self._step, self._step + len(kept) * per_epoch, dtype=np.float64)
        t[:] = SCHEDULES[schedule.name].function(t, per_epoch * self._training.epochs, **dict(schedule.parameters))
        steps = (self._sampler.draw(len(kept)), kept, self._batch_size, self._step, t, self._stop)
        self._step, self._epoch = self._step + len(t), self._epoch + len(kept)
        return self._loop.run(steps)
