"""Run an experiment that has been laid out, and gather its tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from optbench.config.experiment import ProblemSpec
from optbench.experiment import rows
from optbench.experiment.execution import execute
from optbench.experiment.observer import Observer
from optbench.experiment.planning import Layout
from optbench.experiment.posing import Posed
from optbench.experiment.scores import CLASSIFICATION, REGRESSION
from optbench.experiment.units import RunResult
from optbench.experiment.workers import Threads
from optbench.kernels.cache import on_compile
from optbench.results.models import Model
from optbench.results.provenance import describe_run
from optbench.results.tables import CURVE_COLUMNS, TRIAL_COLUMNS, Problem, Results, metric_columns


def run_experiment(layout: Layout, jobs: int, observer: Observer, keep_model: Callable[[str, Model], None]) -> Results:
    """`keep_model` gets each model as it is ready, since a sweep's models may not fit in memory together."""
    experiment = layout.experiment
    problem_names = rows.file_names(spec.label for spec in experiment.problems)
    entry_names = rows.file_names(entry.label for entry in experiment.entries)
    datasets = {posed.dataset.digest: posed.dataset for posed in layout.posed.values()}
    metrics: dict[int, list[dict[str, Any]]] = {id(contest): [] for contest in layout.contests}
    curves: dict[int, list[dict[str, np.ndarray]]] = {id(contest): [] for contest in layout.contests}

    compiling = "Compiling kernels. This takes some seconds, once: they are kept on disk."
    with on_compile(lambda: observer.notice(compiling)), Threads(datasets, jobs) as workers:
        for contest in execute(layout.contests, workers, observer):
            posed = layout.posed[contest.problem.label]
            prefix = f"{problem_names[contest.problem.label]}+" if len(problem_names) > 1 else ""
            for seed, outcome in zip(contest.seeds, contest.outcomes, strict=True):
                run = f"{prefix}{entry_names[contest.entry.label]}-seed{seed}"
                metrics[id(contest)].append(rows.metrics_row(contest, run, seed, outcome))
                if isinstance(outcome, RunResult):
                    curves[id(contest)].append(rows.curve_columns(run, outcome.trace))
                    if outcome.trace.status != "diverged":
                        keep_model(run, _model(posed, outcome.trace.weights))
            contest.outcomes = []
        problems = [_problem(spec, layout) for spec in experiment.problems]

    tasks = {problem.task for problem in problems}
    scores = CLASSIFICATION * ("classification" in tasks) + REGRESSION * ("regression" in tasks)
    pieces = [piece for group in curves.values() for piece in group]
    files = {path: digest for dataset in datasets.values() for path, digest in dataset.file_digests.items()}
    return Results(
        name=experiment.name,
        problems=problems,
        metrics=pd.DataFrame([row for group in metrics.values() for row in group], columns=metric_columns(scores)),
        curves=pd.DataFrame(
            {name: np.concatenate([piece[name] for piece in pieces]) for name in (pieces[0] if pieces else ())}
        ).reindex(columns=CURVE_COLUMNS),
        trials=pd.DataFrame([row for c in layout.contests for row in rows.trial_rows(c)], columns=TRIAL_COLUMNS),
        config=experiment.resolved_yaml,
        provenance=describe_run() | {"data": files, "trial_cap": layout.cap},
    )


def _model(posed: Posed, weights: np.ndarray) -> Model:
    dataset, loss = posed.dataset, posed.key.loss
    return Model(weights, dataset.preparation, dataset.classes, loss.name, dict(loss.parameters))


def _problem(spec: ProblemSpec, layout: Layout) -> Problem:
    known = layout.posed[spec.label]
    objective = Posed(known.key, known.dataset).objective
    return Problem(
        label=spec.label,
        digest=known.key.digest,
        dataset=spec.dataset_label,
        dataset_digest=known.dataset.digest,
        task=spec.model.task,
        loss=spec.loss_label,
        l2=known.key.l2,
        objective=objective.describe(),
        start=objective.start,
        epochs=spec.training.epochs,
        goal=layout.experiment.tuning.goal,
        varied=dict(spec.varied),
        summary=list(known.dataset.summary),
    )
