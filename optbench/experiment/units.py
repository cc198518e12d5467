"""Units of work. Each is a plain value that, with its dataset, decides its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol

import numpy as np

from optbench.experiment.posing import Assessment, Posed, ProblemKey
from optbench.optimizers import OPTIMIZERS
from optbench.results.provenance import this_machine
from optbench.training.driver import Trace, train, trial_checkpoints
from optbench.training.settings import Training
from optbench.training.stepper import as_run

Parameters = tuple[tuple[str, float], ...]
_TRAINING_KEYS = {each.name for each in fields(Training)}


class Unit(Protocol):
    @property
    def problem(self) -> ProblemKey: ...

    @property
    def effort(self) -> float:
        """Roughly, in epochs of one lone run. Only the progress bar uses it."""

    @property
    def optimizers(self) -> tuple[str, ...]:
        """Those whose code it runs."""

    def perform(self, posed: Posed, stop: np.ndarray) -> Any: ...


@dataclass(frozen=True)
class Failure:
    """What stands in for a result when a unit raises, or cannot be run at all."""

    reason: str
    status: str = "failed"


@dataclass(frozen=True)
class TrialResult:
    status: str
    objective: float = np.nan
    validation_loss: float = np.nan
    error: float = np.nan  # 1 − accuracy, where that is the goal


class _Trains:
    """What trials and runs share."""

    optimizer: str
    training: Training
    seed: int

    @property
    def optimizers(self) -> tuple[str, ...]:
        return (self.optimizer,)

    def traces(self, posed: Posed, lanes: Sequence[Parameters], stop: np.ndarray, **options: Any) -> list[Trace]:
        optimizer, settings = OPTIMIZERS[self.optimizer], list(map(dict, lanes))
        return train(
            posed.objective, optimizer, settings, self.training, self.seed, posed.validation, stop=stop, **options
        )


@dataclass(frozen=True)
class Trials(_Trains):
    """Tuning trials that share their passes over the data."""

    problem: ProblemKey
    optimizer: str
    lanes: tuple[Parameters, ...]
    training: Training
    seed: int

    @property
    def effort(self) -> float:
        return self.training.epochs * (1 + len(self.lanes)) / 2

    def perform(self, posed: Posed, stop: np.ndarray) -> list[TrialResult]:
        traces = self.traces(posed, self.lanes, stop, checkpoints=trial_checkpoints(self.training.epochs))
        return [self._result(trace, posed) for trace in traces]

    def _result(self, trace: Trace, posed: Posed) -> TrialResult:
        if trace.status == "diverged":
            return TrialResult(trace.status)
        goal = posed.goal("objective")
        error = np.nan if goal == "objective" else 1 - posed.assess(trace.weights).scores[goal]
        return TrialResult(trace.status, float(trace.objective[-1]), float(trace.validation_loss[-1]), error)


@dataclass(frozen=True)
class RunResult:
    trace: Trace
    assessment: Assessment | None  # None if the run diverged
    machine: str = field(default_factory=this_machine)


@dataclass(frozen=True)
class Run(_Trains):
    """One reported run. It has its passes to itself, so that its seconds are its own."""

    problem: ProblemKey
    optimizer: str
    parameters: Parameters
    training: Training
    seed: int
    keep_path: bool = False

    @property
    def effort(self) -> float:
        return self.training.epochs

    def perform(self, posed: Posed, stop: np.ndarray) -> RunResult:
        [trace] = self.traces(posed, [self.parameters], stop, keep_path=self.keep_path)
        return RunResult(trace, None if trace.status == "diverged" else posed.assess(trace.weights))


def separate(optimizer: str, setting: Mapping[str, Any], training: Training, rows: int) -> tuple[Parameters, Training]:
    """Split an entry's setting into the optimizer's parameters and the training that takes effect."""
    declared = OPTIMIZERS[optimizer]
    parameters = tuple((name, float(setting.get(name, value))) for name, value in declared.defaults.items())
    own = {name: value for name, value in setting.items() if name in _TRAINING_KEYS}
    return parameters, as_run(declared, replace(training, **own), rows)


def seed_that_matters(training: Training, seed: int) -> int:
    """Rows in a fixed order give every seed the same run, which is then done once."""
    return 0 if training.sampling == "cyclic" else seed
