"""Drive a step rule through its epochs: row order, pace and the choice of loop."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from optbench.kernels.rows import SparseRows
from optbench.optimizers.optimizer import Optimizer, Rule, Solver, Task
from optbench.training.chain import Chain, coupled_decay
from optbench.training.pace import Pace
from optbench.training.plain_loop import PlainLoop
from optbench.training.rule_lanes import RuleLoop
from optbench.training.sampling import Sampler
from optbench.training.settings import Training
from optbench.training.trail import SPLIT_EPOCHS, Trail

# Small data runs many epochs in one call, so that Python's share of the time stays small.
_ROWS_PER_CALL = 1 << 16
_WEIGHTS_PER_CALL = 1 << 20


class Stretch(NamedTuple):
    """Some checkpoints of a run."""

    epochs: np.ndarray
    passes: np.ndarray
    weights: np.ndarray  # (checkpoints, lanes, outputs, features + 1)
    converged: bool = False
    rate: float | None = None


def as_run(optimizer: Optimizer, training: Training, rows: int) -> Training:
    """The settings that take effect. A full batch has no order, so its sampling is cyclic."""
    if isinstance(optimizer, Solver) and not optimizer.scheduled:
        training = Training(
            training.epochs, training.batch_size, training.sampling, early_stopping=training.early_stopping
        )
    size = optimizer.batch or training.batch_size
    if size == "full" or size >= rows:
        resampled = training.sampling == "replacement" and not optimizer.batch
        return replace(training, batch_size="full", sampling="replacement" if resampled else "cyclic")
    return replace(training, batch_size=size)


class RuleStepper:
    def __init__(
        self, task: Task, rule: Rule, settings: Sequence[Mapping[str, float]], trail: Trail | None = None
    ) -> None:
        objective, training, seed, self._stop = task
        # A user's rule may move a weight that has no gradient, as by noise.
        self._widen: Callable[[np.ndarray], np.ndarray]
        objective, self._widen = objective.narrowed if rule.built_in else (objective, np.asarray)
        self._rule, self._l2, self._rows = rule, objective.l2, len(objective.train)
        self._pace, self._sampler = Pace(training, self._rows), Sampler(self._rows, training.sampling, seed)
        self._step, self._epoch, self._trail = 1, 0, trail
        weights = len(settings) * objective.shape[0] * task.objective.shape[1]
        most = min(_ROWS_PER_CALL // self._rows, _WEIGHTS_PER_CALL // weights)
        self._epochs_per_call = 1 if training.watches_validation else max(1, most)

        # Forming the gradient costs the width once a step, which only a single or sparse row would notice.
        chain, batch_size = Chain(objective, rule, training), self._pace.batch_size(0)
        few_values = batch_size == 1 or (isinstance(objective.rows, SparseRows) and batch_size < self._rows)
        self.loop: PlainLoop | RuleLoop
        if rule.plain and few_values and chain.links == [rule]:
            l2 = [objective.l2 + coupled_decay(rule, setting) for setting in settings]
            self.loop = PlainLoop(objective, [setting["lr"] for setting in settings], l2)
        else:
            self.loop = RuleLoop(chain, settings, batch_size, self._pace.steps)
        # A first call is slow even once compiled, so make it before the clock starts.
        self.loop.run((self._sampler.draw(0), np.zeros(0, bool), batch_size, 1, np.zeros(0), self._stop, self._rows))

    def stretches(self, checkpoints: Sequence[int] | np.ndarray) -> Iterator[Stretch]:
        """Each ends at a checkpoint."""
        while len(checkpoints) and not self._stop[0]:
            reach = min(self._epoch + self._epochs_per_call, self._pace.next_change(self._epoch))
            within = bisect_right(checkpoints, reach)
            reached, checkpoints = np.asarray(checkpoints[:within], int), checkpoints[within:]
            kept = np.zeros((reached[-1] if within else reach) - self._epoch, bool)
            kept[reached - self._epoch - 1] = True
            weights = self._run(kept)
            if within:
                yield Stretch(reached, reached, self._widen(weights))

    def _run(self, kept: np.ndarray) -> np.ndarray:
        """Run an epoch for each of `kept`, and return the weights after those that are true."""
        batch_size = self._pace.batch_size(self._epoch)
        steps = len(kept) * -(-self._rows // batch_size)
        factors = self._pace.next_factors(self._step, steps, self._epoch)
        if isinstance(self.loop, PlainLoop) and "t" in self._rule.arguments:
            # The formula is w − rate·g, so at w = 0 and g = −1 it gives its own rate.
            t = np.arange(self._step, self._step + steps, dtype=np.float64)
            known = {"w": 0.0, "g": -1.0, "lr": factors, "t": t, "l2": self._l2}
            factors = self._rule(*(known[name] for name in self._rule.arguments))
        order = self._sampler.draw(len(kept))
        if self._trail and self._epoch < SPLIT_EPOCHS:
            weights = self._run_in_pieces(self._trail, order, kept, batch_size, factors)
        else:
            weights = self.loop.run((order, kept, batch_size, self._step, factors, self._stop, self._rows))
        self._step, self._epoch = self._step + steps, self._epoch + len(kept)
        return weights

    def _run_in_pieces(
        self, trail: Trail, order: np.ndarray, kept: np.ndarray, batch_size: int, factors: np.ndarray
    ) -> np.ndarray:
        """The very same steps, with a pause wherever the trail wants the weights."""
        snapshots, taken, keep = [], 0, np.ones(1, bool)
        for number, wanted in enumerate(kept):
            epoch = self._epoch + number
            for start, end in pairwise([0, *trail.cuts(epoch, self._rows, batch_size)]):
                piece, step = order[number * self._rows + start :], self._step + taken
                weights = self.loop.run((piece, keep, batch_size, step, factors[taken:], self._stop, end - start))
                trail.offer(epoch + end / self._rows, self._widen(weights[0, 0]))
                taken += -(-(end - start) // batch_size)
            snapshots.append(weights[: int(wanted)])
        return np.concatenate(snapshots)
