"""The whole command: beside benchopt, starting up, on two cores, and what it spends on other things than training."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from benchmarks.race import US, race, report, timed
from benchmarks.scaling import workplace
from optbench import api
from optbench.experiment import posing, reference, units
from optbench.training import driver

EPOCHS, SEEDS = 316, 3
RATES = {"sgd": [0.001, 0.01, 0.1, 1.0], "adam": [0.0001, 0.001, 0.01, 0.1]}
LOGISTIC = {"model": "linear_classifier", "loss": {"name": "logistic", "base": "e"}, "seeds": SEEDS}


def python(folder, *arguments, status=0):
    """A new process, which keeps its bytecode as an installed package does."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    variables["OPTBENCH_CACHE"] = str(folder / "cache")
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(done.stdout[-2000:] + done.stderr[-2000:])


def run(folder, *options):
    """Run `job.yaml`, with nothing but the kernels left from earlier runs."""
    shutil.rmtree(folder / "cache" / "data", ignore_errors=True)
    python(folder, "-m", "optbench", "run", "job.yaml", "--fresh", *options)


def write_job(folder, **config):
    (folder / "job.yaml").write_text(json.dumps(LOGISTIC | config))


def write_small_job(folder):
    load_breast_cancer(as_frame=True).frame.to_csv(folder / "table.csv", index=False)
    entries = [*({"name": rule, "lr": rates} for rule, rates in RATES.items()), "lbfgs"]
    dataset = {"path": "table.csv", "split": "none"}
    write_job(folder, dataset=dataset, optimizer=entries, tuning="none", training={"epochs": EPOCHS})


def benchopt(folder, jobs):
    shutil.rmtree(folder / "job" / "outputs", ignore_errors=True)  # or its index would grow with each round
    solvers = [*(f"steps[rule={rule},lr={rates}]" for rule, rates in RATES.items()), "lbfgs"]
    options = f"-r {SEEDS} -n {EPOCHS} -j {jobs} --no-timeout --no-cache --no-display --output last".split()
    start = "from benchopt.cli import benchopt; benchopt()"
    python(folder, "-c", start, "run", "job", *(f"--solver={solver}" for solver in solvers), *options)


def like_objectives(folder, *_):
    """Seeds shuffle differently on each side, so the entries' final objectives are compared by their means."""
    ours = pd.read_csv(folder / "results/job/metrics.csv").groupby("optimizer")["objective"].mean()
    curves = pd.read_parquet(folder / "job/outputs/last.parquet").sort_values("stop_val")
    theirs = curves.groupby(["solver_name", "idx_rep"])["objective_value"].last().groupby("solver_name").mean()
    apart = np.abs(np.sort(ours) / np.sort(theirs) - 1).max()
    return f"{len(ours)} entries' objectives within {apart:.1%}" + ": NOT ALIKE" * bool(apart > 0.1)


def beside_benchopt(shapes, seed):
    with workplace() as folder:
        write_small_job(folder)
        shutil.copytree(Path(__file__).with_name("benchopt_job"), folder / "job")
        (folder / "checkpoints.json").write_text(json.dumps(driver.curve_checkpoints(EPOCHS).tolist()))
        entrants = {US: partial(run, folder)} | {f"benchopt -j {n}": partial(benchopt, folder, n) for n in (1, 2)}
        cell = race("569×30 CSV, 9 entries, 3 seeds, 316 epochs", entrants, partial(like_objectives, folder))
    report("The whole command, with figures and report", [cell], 2, 2)


def best_of(rounds, *works):
    return np.min([[timed(work)[0] for work in works] for _ in range(rounds)], axis=0)


def heading(title, *columns):
    print(f"\n### {title}\n\n| case | {' | '.join(columns)} | ratio | target |\n|---|--:|--:|--:|---|")


def row(case, one, other, most=np.inf, least=0):
    target = f"at least {least}x" if least else f"at most {most}x"
    met = "met" if least <= one / other <= most else "MISSED"
    print(f"| {case} | {one:.3g} s | {other:.3g} s | {one / other:.2f}x | {target}: {met} |", flush=True)


def starting(shapes, seed):
    heading("Starting up", "optbench", "the yardstick")
    with workplace() as folder:
        start = partial(partial, python, folder)
        row("`--help`; `import typer`", *best_of(7, start("-m", "optbench", "--help"), start("-c", "import typer")), 3)
        write_job(folder, dataset="breast_cancer", optimizer="adamm")
        mistake = start("-m", "optbench", "run", "job.yaml", status=2)
        row("a config error; `import numba`", *best_of(7, mistake, start("-c", "import numba")), 2)
        write_small_job(folder)
        (folder / "cache" / "kernels").unlink()
        row("the first run ever; a later one", *best_of(1, partial(run, folder)), *best_of(3, partial(run, folder)), 6)


def two_jobs(shapes, seed):
    heading("Two jobs against one, start-up included", "one job", "two jobs")
    sweeps = {
        "569×30": ("breast_cancer", EPOCHS, np.logspace(-4, -1, 40)),
        "20,000×50": (
            {"name": "synthetic_classification", "rows": 20_000, "features": 50},
            40,
            np.logspace(-4, -1, 12),
        ),
    }
    for shape, (dataset, epochs, penalties) in sweeps.items():
        with workplace() as folder:
            model = {"name": "linear_classifier", "l2": penalties.tolist()}
            rules = ["sgd", "momentum", "adagrad", "adam"]
            write_job(folder, dataset=dataset, model=model, optimizer=rules, training={"epochs": epochs}, seeds=5)
            run(folder, "--no-plots", "training.epochs=1")
            times = best_of(1, *(partial(run, folder, "--no-plots", f"--jobs={jobs}") for jobs in (1, 2)))
        row(f"{shape}, {len(penalties)} penalties × 4 tuned rules, {epochs} epochs", *times, least=1.7)


_PARTS = {
    "training": [(units, "train")],
    "curves": [(driver._Recorder, "evaluate")],
    "scores": [(posing.Posed, "assess")],
    "certifying": [(reference, "solve")],
    "writing": [(api, "write_results"), (api, "write_report"), (api, "write_model"), (api, "compare")],
}


def seconds_by_part(config, folder):
    spent = Counter()

    def counted(part, function):
        def call(*arguments, **options):
            started = time.thread_time()
            result = function(*arguments, **options)
            spent[part] += time.thread_time() - started
            return result

        return call

    with ExitStack() as patches:
        patches.enter_context(patch.dict(os.environ, OPTBENCH_CACHE=str(folder / "cache")))
        for part, places in _PARTS.items():
            for owner, name in places:
                patches.enter_context(patch.object(owner, name, counted(part, getattr(owner, name))))
        api.run(config, out=folder, jobs=1, fresh=True)
    spent["training"] -= spent["curves"]  # which `train` evaluates
    return spent


def overheads(shapes, seed):
    heading("A large job's other work against its training, in processor time", "other work", "training")
    dense = {"name": "synthetic_classification", "rows": 500_000, "features": 54}
    sparse = {"name": "synthetic_classification", "rows": 200_000, "features": 5_000, "sparsity": 0.985}
    for shape, dataset in {"500,000×54": dense, "200,000×5,000 sparse": sparse}.items():
        for tuning, tuned in (({}, "tuned"), ("none", "fixed rates")):
            config = LOGISTIC | {"optimizer": ["sgd", "adam"], "tuning": tuning, "training": {"epochs": 10}}
            with workplace() as folder:
                seconds_by_part(config | {"dataset": dataset | {"rows": 500}}, folder)  # loads the kernels
                spent = seconds_by_part(config | {"dataset": dataset}, folder)
            training = spent.pop("training")
            parts = ", ".join(f"{part} {seconds:.2f} s" for part, seconds in spent.items())
            row(f"{shape}, {tuned}: {parts}", spent.total(), training, 1)


SECTIONS = {"command": beside_benchopt, "starting": starting, "jobs": two_jobs, "overheads": overheads}
