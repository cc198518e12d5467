"""One entry on one problem: tune it, then run it on every seed."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

from optbench.config.experiment import Entry, ProblemSpec
from optbench.experiment.tuning import FINALISTS, Tuner, TuningFailed
from optbench.experiment.units import Failure, Parameters, Run, RunResult, Unit, seed_that_matters, separate
from optbench.training.settings import Training


@dataclass
class Contest:
    problem: ProblemSpec
    entry: Entry
    seeds: Sequence[int]
    tuner: Tuner
    parameters: Parameters = ()
    training: Training = field(default_factory=Training)
    outcomes: list[RunResult | Failure] = field(default_factory=list)  # by seed

    @property
    def title(self) -> str:
        return f"{self.entry.label} on {self.problem.label}"

    @property
    def effort(self) -> float:
        trials = self.tuner.expected_trials
        return self.problem.training.epochs * (len(self.seeds) + (0.6 * trials + FINALISTS + 1 if trials else 0))

    def steps(self) -> Generator[Sequence[Unit], list[Any], None]:
        try:
            setting = yield from self.tuner.search()
        except TuningFailed as error:
            self.outcomes = [Failure(f"while tuning: {error}")] * len(self.seeds)
            return
        name, training = self.entry.name, self.problem.training
        self.parameters, self.training = separate(name, setting, training, self.tuner.rows)
        self.outcomes = yield [
            Run(
                self.tuner.problem,
                name,
                self.parameters,
                self.training,
                seed_that_matters(self.training, seed),
            )
            for seed in self.seeds
        ]
