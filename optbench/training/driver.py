"""The driver: it owns the clock, the checkpoints and the status of a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from optbench.kernels.clock import work_clock
from optbench.kernels.rows import frozen
from optbench.optimizers.optimizer import Optimizer, Rule, Solver, Task
from optbench.problem.objective import Objective, Sample
from optbench.training.settings import Training
from optbench.training.solving import solver_stretches, warm_up
from optbench.training.stepper import RuleStepper, Stretch, as_run
from optbench.training.trail import Trail
from optbench.training.watch import watched

DIVERGENCE = 1e6  # times the starting objective
CURVE_POINTS = 200
_PENDING_BYTES = 1 << 24

# Whoever starts a thread's work may set this, to hear what share of a `train` is done.
on_headway = ContextVar[Callable[[float], None]]("on_headway", default=lambda share: None)


class Stopped(Exception):
    """The stop flag was set while a run was under way."""


@dataclass(frozen=True)
class Trace:
    """One run at its checkpoints, from epoch 0. A diverged run's arrays end at its last sound point."""

    status: Literal["finished", "converged", "diverged"]
    last_epoch: int  # these three: for a diverged run, where that was seen
    last_passes: float
    last_seconds: float
    epochs: np.ndarray
    passes: np.ndarray
    seconds: np.ndarray
    objective: np.ndarray
    validation_loss: np.ndarray
    weights: np.ndarray
    rate: float | None = None  # the step, if a solver chose it
    path: np.ndarray | None = None  # the weights at each checkpoint, if they were asked for


@cache
def curve_checkpoints(epochs: int) -> np.ndarray:
    """Every epoch; or, in a long run, points that look even on both a linear and a logarithmic axis."""
    if epochs <= CURVE_POINTS:
        return frozen(np.arange(1, epochs + 1), int)
    spread = [np.geomspace(1, epochs, CURVE_POINTS // 4), np.linspace(1, epochs, 3 * CURVE_POINTS // 4)]
    return frozen(np.unique(np.concatenate(spread).round()), int)


def trial_checkpoints(epochs: int) -> np.ndarray:
    """Just enough to notice a run that blows up, even if a decaying rate brings it back."""
    return np.array([*(4**k for k in range(epochs.bit_length()) if 4**k < epochs), epochs])


class _Recorder:
    """Evaluates snapshots many at a time, since one pass over the rows serves them all."""

    def __init__(self, objective: Objective, validation: Sample | None, lanes: int) -> None:
        self._objective, self._validation, self._lanes = objective, validation, lanes
        self._pending: list[np.ndarray] = []
        self._pending_bytes = 0
        self.objective, self.validation_loss = np.empty((0, lanes)), np.empty((0, lanes))

    def add(self, weights: np.ndarray) -> None:
        self._pending.append(weights.reshape(-1, *self._objective.shape))
        self._pending_bytes += weights.nbytes
        if self._pending_bytes >= _PENDING_BYTES or not np.isfinite(weights[-1, :, 0, 0]).any():
            self.evaluate()

    def evaluate(self) -> None:
        if not self._pending:
            return
        stack, self._pending, self._pending_bytes = np.concatenate(self._pending), [], 0
        held_out = np.full(len(stack), np.nan)
        if self._validation is not None:
            with np.errstate(all="ignore"):
                held_out = self._validation.mean_losses(self._objective.loss, stack)
        self.objective = np.vstack([self.objective, self._objective.values(stack).reshape(-1, self._lanes)])
        self.validation_loss = np.vstack([self.validation_loss, held_out.reshape(-1, self._lanes)])

    def sound(self) -> np.ndarray:
        """For each evaluated checkpoint and lane, whether the run had yet to diverge."""
        limit = DIVERGENCE * self._objective.start or np.finfo(float).max
        return np.logical_and.accumulate(self.objective <= limit)


def train(
    objective: Objective,
    optimizer: Optimizer,
    settings: Sequence[Mapping[str, float]],
    training: Training,
    seed: int,
    validation: Sample | None = None,
    checkpoints: np.ndarray | None = None,
    stop: np.ndarray | None = None,
    keep_path: bool = False,
    trail: Trail | None = None,
) -> list[Trace]:
    """Train once for each of `settings`, in shared passes. Setting `stop[0]` from another thread ends it.

    A `trail` follows a lone run more closely than its checkpoints do, and changes none of its steps.
    """
    stop = np.zeros(1, np.uint8) if stop is None else stop
    training = as_run(optimizer, training, len(objective.train))
    settings = [{**optimizer.defaults, **setting} for setting in settings]
    checkpoints = curve_checkpoints(training.epochs) if checkpoints is None else checkpoints
    task = Task(objective, training, seed, stop)
    together = isinstance(optimizer, Rule) and not training.early_stopping
    groups = [settings] if together else [[setting] for setting in settings]
    traces: list[Trace] = []
    for number, lanes in enumerate(groups):
        stretches = _start(task, optimizer, lanes, validation, checkpoints, trail)
        stretches = _announced(stretches, number * training.epochs, len(groups) * training.epochs)
        traces += _record(stretches, objective, validation, len(lanes), stop, keep_path)
    return traces


def _start(
    task: Task,
    optimizer: Optimizer,
    lanes: Sequence[Mapping[str, float]],
    validation: Sample | None,
    checkpoints: np.ndarray,
    trail: Trail | None,
) -> Iterator[Stretch]:
    watches = task.training.watches_validation
    stops = range(1, task.training.epochs + 1) if watches else checkpoints
    if isinstance(optimizer, Rule):
        stepper = RuleStepper(task, optimizer, lanes, trail)
        stretches, rates = stepper.stretches(stops), stepper.loop.rates
    else:
        assert isinstance(optimizer, Solver)
        warm_up(optimizer, task, lanes[0])
        stretches, rates = solver_stretches(optimizer, task, optimizer.function(task, **lanes[0]), stops), np.ones(1)
    stretches = _followed(stretches, trail) if trail else stretches
    return watched(stretches, task, validation, rates, checkpoints) if watches and validation else stretches


def _followed(stretches: Iterator[Stretch], trail: Trail) -> Iterator[Stretch]:
    for stretch in stretches:
        for passes, weights in zip(stretch.passes, stretch.weights, strict=True):
            trail.offer(float(passes), weights[0])
        yield stretch


def _announced(stretches: Iterator[Stretch], earlier_epochs: int, all_epochs: int) -> Iterator[Stretch]:
    for stretch in stretches:
        on_headway.get()(min((earlier_epochs + int(stretch.epochs[-1])) / all_epochs, 1.0))
        yield stretch


def _record(
    stretches: Iterator[Stretch],
    objective: Objective,
    validation: Sample | None,
    lanes: int,
    stop: np.ndarray,
    keep_path: bool,
) -> list[Trace]:
    recorder = _Recorder(objective, validation, lanes)
    recorder.add(weights := np.tile(objective.initial(), (1, lanes, 1, 1)))
    epochs, passes, seconds, converged = [0], [0.0], [0.0], False
    rate, path = None, [weights]
    while True:
        started = work_clock()
        stretch = next(stretches, None)
        took = work_clock() - started
        if stop[0]:
            raise Stopped
        if stretch is None:
            break
        seconds += (seconds[-1] + took * (stretch.passes - passes[-1]) / (stretch.passes[-1] - passes[-1])).tolist()
        epochs += stretch.epochs.tolist()
        passes += stretch.passes.tolist()
        recorder.add(weights := stretch.weights)
        path += [weights] * keep_path
        converged, rate = stretch.converged, stretch.rate
        if len(recorder.objective) == len(epochs) and not recorder.sound()[-1].any():
            break
    recorder.evaluate()

    return [
        Trace(
            status="diverged" if end < len(epochs) else "converged" if converged else "finished",
            last_epoch=epochs[last := min(end, len(epochs) - 1)],
            last_passes=passes[last],
            last_seconds=seconds[last],
            epochs=np.array(epochs[:end]),
            passes=np.array(passes[:end]),
            seconds=np.array(seconds[:end]),
            objective=recorder.objective[:end, lane],
            validation_loss=recorder.validation_loss[:end, lane],
            weights=weights[-1, lane].copy(),
            rate=rate,
            path=np.concatenate([each[:, lane] for each in path])[:end] if keep_path else None,
        )
        for lane, end in enumerate(recorder.sound().sum(axis=0))
    ]
