"""Gather finished plans into the stored tables, in the config's order whatever order they finish in."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from optbench.config.experiment import ProblemSpec
from optbench.experiment import rows, tracking
from optbench.experiment.contest import Contest
from optbench.experiment.planning import Layout
from optbench.experiment.posing import Posed
from optbench.experiment.reference import Certification, References
from optbench.experiment.scores import CLASSIFICATION, REGRESSION
from optbench.experiment.units import RunResult
from optbench.plugins import loaded_plugins
from optbench.results import tables
from optbench.results.models import Model
from optbench.results.provenance import describe_run
from optbench.results.tables import Influences, Problem, Results

_NOTES = {
    "certified": "",
    "unattained": "the rows are separable, at least in part, so larger weights always do better. Set model.l2 above 0",
    "best_seen": "the solver could not close the gap to its lower bound. More epochs give it a larger budget",
}


class Ledger:
    def __init__(self, layout: Layout, keep_model: Callable[[str, Model], None]) -> None:
        """`keep_model` gets each model as it is ready, since a sweep's models may not fit in memory together."""
        self._layout, self._keep_model = layout, keep_model
        self._problem_names = rows.file_names(spec.label for spec in layout.experiment.problems)
        self._entry_names = rows.file_names(entry.label for entry in layout.experiment.entries)
        self._rows: dict[tuple[str, int], list[dict[str, Any]]] = defaultdict(list)
        self._influences: Influences = {}
        self._paths: dict[str, np.ndarray] = {}

    def add(self, contest: Contest) -> None:
        problem, entry = contest.problem.label, contest.entry.label
        prefix = f"{self._problem_names[problem]}+" if len(self._problem_names) > 1 else ""
        for seed, outcome in zip(contest.seeds, contest.outcomes, strict=True):
            run = f"{prefix}{self._entry_names[entry]}-seed{seed}"
            self._rows["metrics", id(contest)].append(rows.metrics_row(contest, run, seed, outcome))
            if isinstance(outcome, RunResult):
                self._rows["curves", id(contest)].append(rows.curve_columns(run, outcome.trace))
                self._track(contest, run, outcome)
                if outcome.assessment:
                    self._keep_model(run, self._layout.posed[problem].model(outcome.trace.weights))
        self._rows["trials", id(contest)] = list(rows.trial_rows(contest))
        self._rows["folds", id(contest)] = list(rows.fold_rows(contest))
        self._influences |= {(problem, entry, score): effects for score, effects in rows.influences(contest).items()}
        contest.outcomes, contest.fold_outcomes = [], []

    def _track(self, contest: Contest, run: str, outcome: RunResult) -> None:
        if any(figure.against == "steps" for figure in self._layout.experiment.figures):
            self._paths[f"steps/{run}"] = tracking.steps_taken(contest, outcome.trace)
        if outcome.trace.path is not None:
            self._paths[f"weights/{run}"] = tracking.without_intercept(outcome.trace.path)

    def results(self, certifications: list[Certification]) -> Results:
        layout, experiment = self._layout, self._layout.experiment
        problems = [self._problem(spec) for spec in experiment.problems]
        tasks = {problem.task for problem in problems}
        scores = CLASSIFICATION * ("classification" in tasks) + REGRESSION * ("regression" in tasks)
        metrics = pd.DataFrame(self._table("metrics"), columns=tables.metric_columns(scores))
        pieces = self._table("curves")
        curves = pd.DataFrame(
            {name: np.concatenate([piece[name] for piece in pieces]) for name in (pieces[0] if pieces else ())}
        ).reindex(columns=tables.CURVE_COLUMNS)

        found = {each.unit.problem: each.outcome for each in certifications}
        known = {label: found.get(posed.key) for label, posed in layout.posed.items()}
        problem_of_curve = curves["run"].map(dict(zip(metrics["run"], metrics["problem"], strict=True)))
        least = curves["objective"].groupby(problem_of_curve).min()
        optima = pd.DataFrame([_optimum(label, each, least.get(label, np.nan)) for label, each in known.items()])
        optimum = optima.set_index("problem")["optimum"]
        metrics["optimum"] = metrics["problem"].map(optimum)
        metrics["gap"] = metrics["objective"] - metrics["optimum"]
        curves["gap"] = curves["objective"] - problem_of_curve.map(optimum)

        for label, posed in layout.posed.items() if any(each.needs_weights for each in experiment.figures) else ():
            self._paths[f"names/{posed.key.digest}"] = np.array(tracking.weight_names(posed), str)
            if isinstance(solved := known[label], References):
                self._paths[f"optimum/{posed.key.digest}"] = tracking.without_intercept(solved.optimum.weights)

        return Results(
            name=experiment.name,
            problems=problems,
            metrics=metrics,
            curves=curves,
            trials=pd.DataFrame(self._table("trials"), columns=tables.TRIAL_COLUMNS),
            optima=optima,
            references=pd.DataFrame(
                [row for label, each in known.items() if isinstance(each, References) for row in _lines(label, each)],
                columns=tables.reference_columns(scores),
            ),
            folds=pd.DataFrame(self._table("folds"), columns=tables.fold_columns(scores)),
            influences=dict(sorted(self._influences.items())),
            figures=[figure.model_dump(mode="json") for figure in experiment.figures],
            paths=dict(sorted(self._paths.items())),
            config=experiment.resolved_yaml,
            provenance=describe_run()
            | {
                "data": layout.file_digests,
                "plugins": [str(each.path) for each in loaded_plugins()],
                "trial_cap": layout.cap,
            },
        )

    def _table(self, name: str) -> list[dict[str, Any]]:
        return [row for contest in self._layout.contests for row in self._rows[name, id(contest)]]

    def _problem(self, spec: ProblemSpec) -> Problem:
        key, dataset = self._layout.posed[spec.label].key, self._layout.posed[spec.label].dataset
        objective = Posed(key, dataset).objective  # posed afresh, so that its targets are not kept
        return Problem(
            label=spec.label,
            digest=key.digest,
            dataset=spec.dataset_label,
            dataset_digest=dataset.digest,
            task=spec.model.task,
            loss=spec.loss_label,
            l2=key.l2,
            l1=key.l1,
            bounds=list(spec.model.bounds) if spec.model.bounds else None,
            objective=objective.describe(),
            start=objective.start,
            epochs=spec.training.epochs,
            goal=self._layout.posed[spec.label].goal(self._layout.experiment.tuning.goal),
            varied=dict(spec.varied),
            summary=list(dataset.summary),
        )


def _optimum(problem: str, found: object, least_of_runs: float) -> dict[str, Any]:
    if not isinstance(found, References):
        note = getattr(found, "reason", "the loss is not convex, so nothing bounds its optimum")
        return {"problem": problem, "optimum": least_of_runs, "lower_bound": 0.0, "status": "best_seen", "note": note}
    # A run can beat a certified value only within the certificate's width.
    value, status = float(np.fmin(found.optimum.value, least_of_runs)), found.optimum.status
    bound = min(found.optimum.lower_bound, value)
    return {"problem": problem, "optimum": value, "lower_bound": bound, "status": status, "note": _NOTES[status]}


def _lines(problem: str, found: References) -> list[dict[str, Any]]:
    return [
        {"problem": problem, "reference": "optimum", "objective": found.optimum.value, **found.of_optimum.scores},
        {"problem": problem, "reference": "constant", "objective": found.constant, **found.of_constant.scores},
    ]
