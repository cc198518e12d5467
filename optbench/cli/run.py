"""`optbench run`"""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer


def run(
    config: Annotated[Path, typer.Argument(help="A YAML file, or a name from `optbench list examples`.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Such as training.epochs=5.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The results root.")] = Path("results"),
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Threads. Default: all cores.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster, such as tcp://HOST:8786.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Recompute work that earlier runs finished.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check config and data, and print the plan.")] = False,
    no_plots: Annotated[bool, typer.Option("--no-plots", help="Skip the figures.")] = False,
    plugin: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A Python file of optimizers or losses. Repeatable.")
    ] = None,
) -> None:
    """Tune and run every optimizer in a config, and rank them."""
    from optbench.config.load import load_experiment
    from optbench.examples import find_config
    from optbench.plugins import load_plugins

    load_plugins(plugin or ())
    experiment = load_experiment(find_config(config), overrides or ())

    if dry_run:
        from optbench.api import plan
        from optbench.cli.plan import print_plan
        from optbench.cli.progress import ProgressBar

        print_plan(plan(experiment, ProgressBar()))
        return

    from optbench.report.painter import paint_here, second_process

    with nullcontext(paint_here) if no_plots or jobs == 1 else second_process() as paint:
        from optbench.api import run_and_store
        from optbench.cli.console import err
        from optbench.cli.progress import ProgressBar
        from optbench.cli.tables import print_comparison
        from optbench.experiment.pool import WorkerPool

        workers = WorkerPool(jobs, fresh, scheduler)
        try:
            with ProgressBar() as progress:
                outcome = run_and_store(experiment, out, workers, not no_plots, progress, paint=paint)
        except KeyboardInterrupt:
            err.print(f"Stopped. Finished work is kept: run the same command{' without --fresh' * fresh} to go on.")
            os._exit(130)  # an ordinary exit would wait for every thread
    print_comparison(outcome.comparison)
    err.print(f"Results are in {outcome.results.folder}")
    for figure in experiment.figures:
        if (picture := out / experiment.name / f"{figure.stem}.png").is_file():
            err.print(f"See {picture}")
    if (outcome.results.metrics["status"] == "failed").any():
        raise typer.Exit(1)
