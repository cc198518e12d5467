"""Tune a problem's entries as `run` does, and follow each one's first seed."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from optbench.experiment.contest import Contest
from optbench.experiment.execution import execute
from optbench.experiment.observer import Observer
from optbench.experiment.planning import Layout
from optbench.experiment.posing import Posed, ProblemKey
from optbench.experiment.reference import PASSES_PER_EPOCH, Certification, Certify, References
from optbench.experiment.units import Failure, Run
from optbench.experiment.workers import Workers
from optbench.optimum.solve import Optimum
from optbench.report.charts import Style
from optbench.report.styles import entry_styles
from optbench.training.trail import Trail

FEWEST_POINTS, MOST_POINTS = 8, 400  # on a path
_STORED_WEIGHTS = 1 << 24  # in all of a problem's paths: a wide model gets fewer points
_FAR = 1e100  # a path ends before this, so that distances can be squared


@dataclass(frozen=True)
class Walk:
    passes: np.ndarray
    points: np.ndarray  # a row of flattened weights for each of `passes`, from the start
    objective: float  # at the end; infinite if the run diverged

    @property
    def diverged(self) -> bool:
        return self.objective == np.inf


@dataclass(frozen=True)
class Traveller:
    label: str
    style: Style
    walk: Walk


@dataclass(frozen=True)
class Traced:
    label: str
    posed: Posed
    optimum: Optimum | None  # None where the loss is not convex
    travellers: list[Traveller]
    absent: dict[str, Failure]  # by entry


@dataclass(frozen=True)
class _FollowedRun:
    run: Run
    points: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.run, name)

    def perform(self, posed: Posed, stop: np.ndarray) -> Walk:
        run, objective = self.run, posed.objective
        size, epochs = run.training.batch_size, run.training.epochs
        trail = Trail(1 if size == "full" else size / len(objective.train), epochs, self.points)
        [trace] = run.traces(posed, [run.parameters], stop, trail=trail)
        passes, weights = [0.0, *trail.passes], [objective.initial(), *trail.weights]
        if trace.status == "diverged":
            points = np.array(weights).reshape(len(passes), -1)
            sound = np.logical_and.accumulate((np.abs(points) < _FAR).all(axis=1))
            sound &= np.array(passes) <= trace.last_passes
            return Walk(np.array(passes)[sound], points[sound], np.inf)
        # It ends on the reported weights, which early stopping takes from an earlier epoch.
        before = bisect_left(passes, trace.last_passes)
        points = np.array([*weights[:before], trace.weights]).reshape(before + 1, -1)
        return Walk(np.array([*passes[:before], trace.last_passes]), points, float(trace.objective[-1]))


@dataclass
class _FollowedContest(Contest):
    points: int = MOST_POINTS

    def run_on(self, problem: ProblemKey, rows: int, seed: int) -> Run:
        return cast(Run, _FollowedRun(super().run_on(problem, rows, seed), self.points))


def trace_problem(layout: Layout, label: str, workers: Workers, observer: Observer) -> Traced:
    posed, own = layout.posed[label], [contest for contest in layout.contests if contest.problem.label == label]
    points = int(np.clip(_STORED_WEIGHTS // (len(own) * np.prod(posed.objective.shape)), FEWEST_POINTS, MOST_POINTS))
    contests = [_FollowedContest(**vars(replace(each, seeds=each.seeds[:1], folds=())), points=points) for each in own]
    passes = PASSES_PER_EPOCH * max(own[0].problem.training.epochs, 5)
    certification = Certification(f"the optimum of {label}", Certify(posed.key, passes))
    plans: list[Certification | Contest] = [*[certification] * posed.objective.loss.declared.convex, *contests]
    for _ in execute(plans, workers, observer):
        pass

    travellers, absent = [], {}
    for contest, style in zip(contests, entry_styles([each.entry.name for each in contests]), strict=True):
        if isinstance(outcome := contest.outcomes[0], Failure):
            absent[contest.entry.label] = outcome
        else:
            travellers.append(Traveller(contest.entry.label, style, cast(Walk, outcome)))
    optimum = certification.outcome.optimum if isinstance(certification.outcome, References) else None
    return Traced(label, posed, optimum, travellers, absent)
