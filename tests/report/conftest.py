from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from optbench.cli.compare import compare
from optbench.cli.listing import list_names
from optbench.cli.plot_losses import plot_losses
from optbench.results.tables import CURVE_COLUMNS, FORMAT, OPTIMUM_COLUMNS, TRIAL_COLUMNS, Problem, Results
from optbench.results.write import write_results


def build_results(
    entries,
    name="demo",
    problems=("heart",),
    digest="a",
    goal="objective",
    epochs=20,
    optimum=0.0,
    status="certified",
    datasets=None,
    first_seed=0,
    machine="desk",
):
    """`entries` maps a label to each seed's final objective, or to the status of a seed that has none.

    Held-out scores run against the objective: the lower it is, the worse they are.
    `datasets` names each problem's dataset; by default they share one.
    """
    metrics, curves, trials = [], [], []
    for problem in problems:
        for label, finals in entries.items():
            for seed, final in enumerate(finals, first_seed):
                ending, final = (final, np.nan) if isinstance(final, str) else ("finished", final)
                run = f"run{len(metrics)}"
                metrics.append(
                    {"run": run, "problem": problem, "optimizer": label, "method": label.split("-")[0]}
                    | {"lr": 0.0316, "seed": seed, "status": ending, "seconds": 0.0123, "objective": final}
                    | {"passes": epochs, "optimum": optimum, "gap": final - optimum}
                    | {"validation_loss": 1 / (1 + final), "test_accuracy": final / (1 + final)}
                    | {"validation_auc": final / (2 + final), "settings": '{"lr": 0.0316}', "trials": 5}
                    | {"machine": machine, "edge": "", "note": "" if ending == "finished" else "Lower the rate."}
                )
                path = {"diverged": [1, 1e3, 9e5], "finished": final + (1 - final) / np.arange(1, epochs + 2) ** 3}
                for epoch, value in enumerate(path.get(ending, [])):
                    curves.append((run, epoch, epoch, 0.0123 * epoch / epochs, value, value - optimum, 1.1 * value))
            best = np.nan if isinstance(finals[0], str) else finals[0]
            for trial, (lr, factor) in enumerate({0.001: 9, 0.01: 1.5, 0.0316: 1, 0.1: 3, 1.0: np.nan}.items(), 1):
                score = optimum + factor * (best - optimum)
                ending = "diverged" if np.isnan(score) else "finished"
                trials.append((problem, label, trial, "grid", lr, "{}", 10**12, ending, *[score] * 3, factor == 1))
    formula = "mean log₂(1 + e^(−fy)) + (0.01/2)·‖w‖²"
    shared = {"task": "classification", "loss": "logistic", "l2": 0.01, "l1": 0.0, "bounds": None, "start": 1.0}
    shared |= {"objective": formula, "epochs": epochs, "goal": goal, "varied": {}, "summary": []}
    described = [
        Problem(label=label, digest=digest + str(i), dataset=dataset, dataset_digest=dataset, **shared)
        for i, (label, dataset) in enumerate(zip(problems, datasets or ["heart"] * len(problems), strict=True))
    ]
    note = {"certified": "", "unattained": "Add l2.", "best_seen": "The solver ran out of budget."}[status]
    bound = optimum - (0.05 if status == "best_seen" else 1e-12)
    references = [
        {"problem": problem, "reference": reference, "objective": objective, "test_accuracy": accuracy}
        for problem in problems
        for reference, objective, accuracy in [("optimum", optimum, 0.875), ("constant", 0.95, 0.625)]
    ]
    return Results(
        name,
        described,
        pd.DataFrame(metrics),
        pd.DataFrame(curves, columns=CURVE_COLUMNS),
        pd.DataFrame(trials, columns=TRIAL_COLUMNS),
        "",
        {},
        optima=pd.DataFrame([(each, optimum, bound, status, note) for each in problems], columns=OPTIMUM_COLUMNS),
        references=pd.DataFrame(references),
    )


@pytest.fixture
def make_results():
    return build_results


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Put results under ./results, in an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def write(results):
        folder = tmp_path / "results" / results.name
        folder.mkdir(parents=True)
        write_results(replace(results, provenance={"format": FORMAT}), folder)
        return folder

    return write


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    for name, function in {"compare": compare, "plot-losses": plot_losses, "list": list_names}.items():
        app.command(name)(function)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)
