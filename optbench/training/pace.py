"""The batch size and the rate's factor at each step of a run."""

from bisect import bisect_right
from itertools import pairwise
from typing import Any

import numpy as np

from optbench.optimizers import SCHEDULES
from optbench.training.settings import Training


class Pace:
    def __init__(self, training: Training, rows: int) -> None:
        self._training, self._rows = training, rows
        self._schedule, self._parameters = SCHEDULES[training.schedule.name], dict(training.schedule.parameters)
        self._starts, self._sizes = [0], [rows if training.batch_size == "full" else training.batch_size]
        while self._schedule.grows_batch and self._sizes[-1] < rows and self._starts[-1] < training.epochs:
            self._starts.append(self._starts[-1] + int(self._parameters["every"]))
            self._sizes.append(min(rows, int(np.ceil(self._sizes[-1] * self._parameters["factor"]))))
        self._steady = np.empty(0)
        spans = pairwise(min(start, training.epochs) for start in (*self._starts, training.epochs))
        self.steps = sum(
            (end - start) * -(-rows // size) for (start, end), size in zip(spans, self._sizes, strict=True)
        )

    def batch_size(self, epoch: int) -> int:
        """After `epoch` epochs."""
        return self._sizes[bisect_right(self._starts, epoch) - 1]

    def next_change(self, epoch: int) -> int:
        """The epochs done when the batch size next changes, or the budget ends."""
        return [*self._starts, self._training.epochs][bisect_right(self._starts, epoch)]

    def next_factors(self, step: int, count: int, epoch: int) -> np.ndarray:
        """`factors` at `count` steps from `step` on. A steady rate's are made once: single rows are that quick."""
        if self._schedule.arguments or self._training.warmup:
            return self.factors(np.arange(step, step + count, dtype=np.float64), epoch)
        if len(self._steady) < count:
            self._steady = np.full(count, self._schedule(), np.float64)
        return self._steady[:count]

    def factors(self, t: np.ndarray, epoch: int) -> np.ndarray:
        """At steps `t`, counted from 1, of the epochs that follow `epoch` at one batch size."""
        per_epoch = -(-self._rows // self.batch_size(epoch))
        known: dict[str, Any] = {"t": t, "T": self.steps, "per_epoch": per_epoch, **self._parameters}
        factors = self._schedule(*(known[name] for name in self._schedule.arguments))
        if warmup := self._training.warmup * -(-self._rows // self._sizes[0]):
            factors = factors * np.minimum(1, t / warmup)
        return np.full(len(t), factors, np.float64)
