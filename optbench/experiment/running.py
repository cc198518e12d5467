"""Run an experiment that has been laid out."""

from collections.abc import Callable, Iterable

from optbench.data.load import load_dataset
from optbench.experiment.contest import Contest
from optbench.experiment.execution import execute
from optbench.experiment.ledger import Ledger
from optbench.experiment.observer import Observer
from optbench.experiment.planning import Layout
from optbench.experiment.pool import WorkerPool
from optbench.experiment.posing import Posed, ProblemKey
from optbench.experiment.reference import PASSES_PER_EPOCH, Certification, Certify
from optbench.experiment.units import Run, RunResult
from optbench.problem import LOSSES
from optbench.results.models import Model
from optbench.results.tables import Results

KeepModel = Callable[[str, Model], None]


def run_experiment(layout: Layout, workers: WorkerPool, observer: Observer, keep_model: KeepModel) -> Results:
    ledger, certifications = Ledger(layout, keep_model), _certifications(layout)
    plans: list[Certification | Contest] = [*certifications, *layout.contests]
    with workers.start(layout.datasets, observer) as started:
        for plan in execute(plans, started, observer):
            if isinstance(plan, Contest):
                ledger.add(plan)
        return ledger.results(certifications)


def _certifications(layout: Layout) -> list[Certification]:
    """One for each objective, though several ways of training may share it."""
    longest_last = sorted(layout.experiment.problems, key=lambda spec: spec.training.epochs)
    specs = {layout.posed[spec.label].key: spec for spec in longest_last if LOSSES[spec.loss.name].convex}
    return [
        Certification(f"the optimum of {spec.label}", Certify(key, PASSES_PER_EPOCH * max(spec.training.epochs, 5)))
        for key, spec in specs.items()
    ]


def refit(
    layout: Layout,
    winners: Iterable[tuple[str, str, str]],
    workers: WorkerPool,
    observer: Observer,
    keep_model: KeepModel,
) -> dict[str, str]:
    """Train each (problem, entry, run) again on all rows. Returns the new model's name for each run."""
    contests = {(contest.problem.label, contest.entry.label): contest for contest in layout.contests}
    names = {}
    for problem, entry, run in winners:
        contest = contests[problem, entry]
        spec = contest.problem
        dataset = load_dataset(spec.dataset, spec.model.task, spec.model.intercept, refit=True)
        posed = Posed(ProblemKey.of(spec, dataset), dataset)
        unit: Run = contest.run_on(posed.key, len(dataset.train.y), contest.seeds[0])
        with workers.start({dataset.digest: dataset}, observer, tally=False) as started:
            result: RunResult = started.submit(unit).result()
        if result.assessment and result.trace.objective[-1] <= posed.objective.start:
            names[run] = f"{run}-refit"
            keep_model(names[run], posed.model(result.trace.weights))
            observer.notice(f"Trained {contest.title} again on all {len(dataset.train.y):,} rows, for predict.")
        else:
            observer.notice(f"On all rows, {contest.title} did not descend at its rate, so predict keeps {run}.")
    return names
