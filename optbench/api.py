"""Run a config from end to end. The command line is a thin layer over this."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from optbench.config.experiment import Experiment
from optbench.experiment.observer import Observer
from optbench.experiment.planning import lay_out
from optbench.experiment.running import refit, run_experiment
from optbench.experiment.workers import usable_cores
from optbench.kernels.cache import on_compile
from optbench.report.comparison import Comparison, compare
from optbench.report.files import write_report
from optbench.results.folder import replacing
from optbench.results.models import write_model
from optbench.results.tables import Results
from optbench.results.write import write_results

_COMPILING = "Compiling kernels. This takes some seconds, once: they are kept on disk."


@dataclass(frozen=True)
class Outcome:
    results: Results
    comparison: Comparison


def run_and_store(experiment: Experiment, out: Path, jobs: int | None, plots: bool, observer: Observer) -> Outcome:
    layout, folder = lay_out(experiment, observer), out / experiment.name
    with replacing(folder, observer.notice) as staging, on_compile(lambda: observer.notice(_COMPILING)):
        keep_model = partial(write_model, staging)
        results = run_experiment(layout, jobs or usable_cores(), observer, keep_model)
        comparison = compare([results])
        if experiment.refit:
            winners = [(choice.problem, choice.entry, choice.run) for choice in comparison.choices]
            results.provenance["refit"] = refit(layout, winners, observer, keep_model)
        for message in write_report([results], comparison, staging, plots):
            observer.notice(message)
        write_results(results, staging)
    return Outcome(replace(results, folder=folder), comparison)
