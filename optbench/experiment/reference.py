"""What a problem's entries are measured against: its optimum, and a model that ignores the features."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optbench.experiment.posing import Assessment, Posed, ProblemKey
from optbench.experiment.units import Failure, Unit
from optbench.optimum.solve import Optimum, solve

PASSES_PER_EPOCH = 40  # the solver's budget: a default run spends over 25 times its epochs on each entry


@dataclass(frozen=True)
class References:
    optimum: Optimum
    of_optimum: Assessment
    constant: float  # the objective of the best intercept alone
    of_constant: Assessment


@dataclass(frozen=True)
class Certify:
    problem: ProblemKey
    passes: int
    optimizers: tuple[str, ...] = ()

    @property
    def effort(self) -> float:
        return 50

    def perform(self, posed: Posed, stop: np.ndarray) -> References:
        objective = posed.objective
        optimum = solve(objective, self.passes, stop)
        featureless = replace(objective.train, X=np.empty((len(objective.train), 0)))
        constant = np.zeros(objective.shape)
        constant[:, -1:] = solve(replace(objective, train=featureless, intercept=True), self.passes, stop).weights
        return References(optimum, posed.assess(optimum.weights), objective.value(constant), posed.assess(constant))


@dataclass
class Certification:
    """The plan that certifies one problem."""

    title: str
    unit: Certify
    outcome: References | Failure | None = None

    @property
    def effort(self) -> float:
        return self.unit.effort

    def steps(self) -> Generator[Sequence[Unit], list[Any], None]:
        [self.outcome] = yield [self.unit]
