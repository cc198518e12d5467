"""Run a config from end to end. The command line is a thin layer over this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from optbench.config.experiment import Experiment
from optbench.config.load import load_experiment
from optbench.data.in_memory import InMemory
from optbench.errors import InputError
from optbench.examples import find_config
from optbench.experiment.observer import Observer
from optbench.experiment.planning import Layout, lay_out
from optbench.experiment.pool import WorkerPool
from optbench.experiment.running import KeepModel, refit, run_experiment
from optbench.kernels.cache import on_compile
from optbench.plugins import load_plugins
from optbench.plugins.checks import check_plugins_in
from optbench.report.comparison import Comparison, compare
from optbench.report.files import write_report
from optbench.report.painter import Painter, paint_here
from optbench.results.folder import replacing
from optbench.results.models import Model, write_model
from optbench.results.result import Result
from optbench.results.tables import Results
from optbench.results.write import write_results

_COMPILING = "Compiling kernels. This takes some seconds, once: they are kept on disk."


@dataclass(frozen=True)
class Outcome:
    results: Results
    comparison: Comparison


class _Notices(Observer):
    def __init__(self) -> None:
        self.heard: list[str] = []

    def read(self, dataset: str, summary: Sequence[str]) -> None:
        self.heard += summary

    def notice(self, message: str) -> None:
        self.heard.append(message)


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    *overrides: str,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    plots: bool = True,
    plugins: Sequence[str | PathLike[str]] = (),
) -> Result:
    """Tune and run every optimizer in a config, and rank them. Bad input raises `InputError`.

    `config` is a YAML file, or a dict whose `dataset` may be `(X, y)` or `{"X": X, "y": y, ...}`. An override
    looks like "training.epochs=5". Results, with figures if `plots`, are written only if `out` names their root.
    With a `scheduler`, such as "tcp://HOST:8786", the work is done on that Dask cluster.
    """
    if not isinstance(config, str | PathLike | Mapping):
        raise InputError(f"the config must be a path or a dict, not {type(config).__name__}.")
    if not all(isinstance(override, str) for override in overrides):
        raise InputError('each override must be a string, such as "training.epochs=5".')
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"jobs must be a whole number of at least 1, not {jobs!r}.")
    load_plugins([Path(path) for path in ([plugins] if isinstance(plugins, str | PathLike) else plugins)])
    root = None if out is None else Path(out).expanduser()
    experiment = load_experiment(config if isinstance(config, Mapping) else find_config(Path(config)), overrides, root)

    notices, models, workers = _Notices(), dict[str, Model](), WorkerPool(jobs, fresh, scheduler)
    if root is None:
        outcome = _compute(plan(experiment, notices), workers, notices, models.__setitem__)
    else:
        outcome = run_and_store(experiment, root, workers, plots, notices, models.__setitem__)
    results, refitted = outcome.results, outcome.results.provenance.get("refit", {})
    return Result(
        name=results.name,
        verdict=outcome.comparison.verdict,
        metrics=results.metrics,
        curves=results.curves,
        trials=results.trials,
        optima=results.optima,
        comparison=outcome.comparison.frame,
        config=results.config,
        notices=tuple(notices.heard),
        folder=results.folder,
        _models=models,
        _winners=tuple(refitted.get(choice.run, choice.run) for choice in outcome.comparison.choices),
    )


def plan(experiment: Experiment, observer: Observer) -> Layout:
    check_plugins_in(experiment)
    return lay_out(experiment, observer)


def run_and_store(
    experiment: Experiment,
    out: Path,
    workers: WorkerPool,
    plots: bool,
    observer: Observer,
    also_keep: KeepModel = lambda run, model: None,
    paint: Painter = paint_here,
) -> Outcome:
    layout, folder = plan(experiment, observer), out / experiment.name
    with replacing(folder, observer.notice) as staging:

        def keep_model(run: str, model: Model) -> None:
            write_model(staging, run, model)
            also_keep(run, model)

        outcome = _compute(layout, workers, observer, keep_model)
        for message in write_report([outcome.results], outcome.comparison, staging, plots, paint):
            observer.notice(message)
        # Not among the staged files, which the next run retires: earlier configs still point here.
        for arrays in {spec.dataset.arrays for spec in experiment.problems if isinstance(spec.dataset, InMemory)}:
            arrays.store(folder)
        write_results(outcome.results, staging)
    return replace(outcome, results=replace(outcome.results, folder=folder))


def _compute(layout: Layout, workers: WorkerPool, observer: Observer, keep_model: KeepModel) -> Outcome:
    with on_compile(lambda: observer.notice(_COMPILING)):
        results = run_experiment(layout, workers, observer, keep_model)
        comparison = compare([results])
        if layout.experiment.refit:
            winners = [(choice.problem, choice.entry, choice.run) for choice in comparison.choices]
            results.provenance["refit"] = refit(layout, winners, workers, observer, keep_model)
    return Outcome(results, comparison)
