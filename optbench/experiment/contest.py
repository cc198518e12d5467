"""One entry on one problem: tune it, then run it on every seed."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

from optbench.config.experiment import Entry, ProblemSpec
from optbench.experiment.posing import ProblemKey
from optbench.experiment.tuning import FINALISTS, Tuner, TuningFailed
from optbench.experiment.units import Failure, Parameters, Run, RunResult, Unit, seed_that_matters, separate
from optbench.training.settings import Training


@dataclass
class Contest:
    problem: ProblemSpec
    entry: Entry
    seeds: Sequence[int]
    tuner: Tuner
    folds: Sequence[tuple[ProblemKey, int]] = ()  # each with its count of training rows
    lacks: str = ""  # why the optimizer cannot solve this problem
    keep_path: bool = False
    setting: dict[str, Any] = field(default_factory=dict)
    parameters: Parameters = ()
    training: Training = field(default_factory=Training)
    outcomes: list[RunResult | Failure] = field(default_factory=list)  # by seed
    fold_outcomes: list[RunResult | Failure] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.entry.label} on {self.problem.label}"

    @property
    def effort(self) -> float:
        if self.lacks:
            return 0
        trials = self.tuner.expected_trials
        return self.problem.training.epochs * (
            len(self.seeds) + len(self.folds) + (0.6 * trials + FINALISTS + 1 if trials else 0)
        )

    def steps(self) -> Generator[Sequence[Unit], list[Any], None]:
        if self.lacks:
            self.outcomes = [Failure(self.lacks, "unsupported")] * len(self.seeds)
            return
        try:
            self.setting = yield from self.tuner.search()
        except TuningFailed as error:
            self.outcomes = [Failure(f"while tuning: {error}")] * len(self.seeds)
            return
        runs = [self.run_on(self.tuner.problem, self.tuner.rows, seed) for seed in self.seeds]
        self.parameters, self.training = runs[0].parameters, runs[0].training
        outcomes = yield [*runs, *(self.run_on(key, rows, self.seeds[0]) for key, rows in self.folds)]
        self.outcomes, self.fold_outcomes = outcomes[: len(runs)], outcomes[len(runs) :]

    def run_on(self, problem: ProblemKey, rows: int, seed: int) -> Run:
        """A run with the chosen setting."""
        parameters, training = separate(self.entry.name, self.setting, self.problem.training, rows)
        keep_path = self.keep_path and problem == self.tuner.problem
        return Run(problem, self.entry.name, parameters, training, seed_that_matters(training, seed), keep_path)
