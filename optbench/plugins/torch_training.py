"""Step a torch optimizer on the engine's own batches, gradients and schedule."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch

from optbench.optimizers.optimizer import Progress, Task
from optbench.problem.objective import Objective, Sample
from optbench.training.pace import Pace
from optbench.training.sampling import Sampler

Build = Callable[[list[dict[str, Any]], Mapping[str, float]], Any]


def rehearse(setting: Mapping[str, float], build: Build) -> None:
    """Take one step now, so that mistakes show early and torch's lazy imports stay off the clock."""
    tensor = torch.zeros((1, 1), dtype=torch.float64, requires_grad=True)
    tensor.grad = torch.ones_like(tensor)
    build([{"params": [tensor]}], setting).step(lambda: torch.ones(()))


class _Model:
    """The weights, shared with torch, and their gradient on a batch."""

    def __init__(self, objective: Objective, clip: float | None) -> None:
        self._objective, self._clip = objective, clip
        self._parts = [part.copy() for part in np.hsplit(objective.initial(), [-1])]
        self.tensors = [torch.from_numpy(part).requires_grad_() for part in self._parts[: 1 + objective.intercept]]
        self.rows_seen = 0

    @property
    def weights(self) -> np.ndarray:
        return np.hstack(self._parts)

    @np.errstate(all="ignore")
    def evaluate(self, batch: Sample) -> torch.Tensor:
        objective, coef = self._objective, self._parts[0]
        scores, shares = batch.scores(self.weights), batch.shares[:, None]
        slopes = shares * objective.loss.slopes(scores, batch.targets)
        pull = objective.l2 * coef + objective.l1 * np.sign(coef)
        gradients = [(batch.X.T @ slopes).T + pull, slopes.sum(axis=0)[:, None]]
        for tensor, gradient in zip(self.tensors, gradients, strict=False):
            tensor.grad = torch.from_numpy(np.ascontiguousarray(gradient))
        if self._clip:
            torch.nn.utils.clip_grad_norm_(self.tensors, self._clip)
        self.rows_seen += len(batch)
        penalty = objective.l2 / 2 * np.vdot(coef, coef) + objective.l1 * abs(coef).sum()
        return torch.tensor((shares * objective.loss.values(scores, batch.targets)).sum() + penalty)

    def step(self, optimizer: Any, batch: Sample) -> None:
        # Some optimizers never call their closure, so the first gradient is taken for them, and charged once.
        start, unused = self.weights, [self.evaluate(batch)]
        optimizer.step(lambda: unused.pop() if unused and np.array_equal(start, self.weights) else self.evaluate(batch))
        if self._objective.bounded:
            self._parts[0].clip(self._objective.low, self._objective.high, out=self._parts[0])


def train(task: Task, setting: Mapping[str, float], build: Build) -> Iterator[Progress]:
    objective, training = task.objective, task.training
    model, pace = _Model(objective, training.clip), Pace(training, len(objective.train))
    groups: list[dict[str, Any]] = [{"params": model.tensors}]
    if setting.get("weight_decay") and objective.intercept:
        groups = [{"params": model.tensors[:1]}, {"params": model.tensors[1:], "weight_decay": 0.0}]
    optimizer = build(groups, setting)
    average, unaveraged = model.weights, round(pace.steps * (1 - training.average))
    for t, (batch, factor) in enumerate(_batches(task, pace), 1):
        for group in optimizer.param_groups:
            group["lr"] = setting["lr"] * factor
        model.step(optimizer, batch)
        with np.errstate(all="ignore"):
            average = average + (model.weights - average) / (t - unaveraged) if t > unaveraged else model.weights
        yield Progress(model.rows_seen / len(objective.train), average)
        if not np.isfinite(average).all():
            return


def _batches(task: Task, pace: Pace) -> Iterator[tuple[Sample, float]]:
    """Each step's rows, and the schedule's factor."""
    sample, rows = task.objective.train, len(task.objective.train)
    sampler, done = Sampler(rows, task.training.sampling, task.seed), 0
    for epoch in range(task.training.epochs):
        order, size = sampler.draw(1)[:rows], pace.batch_size(epoch)
        starts = range(0, rows, size)
        factors = pace.next_factors(done + 1, len(starts), epoch)
        done += len(starts)
        for start, factor in zip(starts, factors.tolist(), strict=True):
            if size >= rows and task.training.sampling == "cyclic":
                yield sample, factor
            else:
                picked = order[start : start + size]
                weights = None if sample.row_weights is None else sample.row_weights[picked]
                yield Sample(sample.X[picked], sample.targets[picked], weights), factor
