import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from optbench.cli.compare import compare
from optbench.cli.listing import list_names
from optbench.cli.plot_losses import plot_losses
from optbench.results.csv import csv_text
from optbench.results.tables import FORMAT, Problem, Results


def build_results(entries, name="demo", problems=("heart",), digest="a", goal="objective", epochs=20):
    """`entries` maps a label to each seed's final objective, or to the status of a seed that has none.

    Held-out scores run against the objective: the lower it is, the worse they are.
    """
    metrics, curves = [], []
    for problem in problems:
        for label, finals in entries.items():
            for seed, final in enumerate(finals):
                status, final = (final, np.nan) if isinstance(final, str) else ("finished", final)
                run = f"run{len(metrics)}"
                metrics.append(
                    {"run": run, "problem": problem, "optimizer": label, "method": label.split("-")[0]}
                    | {"lr": 0.0316, "seed": seed, "status": status, "seconds": 0.0123, "objective": final}
                    | {
                        "gap": np.nan,
                        "validation_loss": 1 / (1 + final),
                        "test_accuracy": final / (1 + final),
                    }
                    | {"validation_auc": final / (2 + final), "settings": '{"lr": 0.0316}', "trials": 9}
                    | {"edge": "", "note": "" if status == "finished" else "Lower the rate."}
                )
                path = {
                    "diverged": [1, 1e3, 9e5],
                    "finished": final + (1 - final) / np.arange(1, epochs + 2) ** 3,
                }
                for epoch, value in enumerate(path.get(status, [])):
                    curves.append((run, epoch, value, 1.1 * value))
    formula = "mean log₂(1 + e^(−fy)) + (0.01/2)·‖w‖²"
    described = [
        Problem(
            label,
            digest + str(i),
            "heart",
            "d",
            "classification",
            "logistic",
            0.01,
            formula,
            1.0,
            epochs,
            goal,
            {},
            [],
        )
        for i, label in enumerate(problems)
    ]
    curves = pd.DataFrame(curves, columns=["run", "epoch", "objective", "validation_loss"])
    return Results(name, described, pd.DataFrame(metrics), curves, pd.DataFrame(columns=["trial"]), "", {})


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
        for table in ("metrics", "curves", "trials"):
            (folder / f"{table}.csv").write_text(csv_text(getattr(results, table)), encoding="utf-8")
        (folder / "config.yaml").write_text("")
        provenance = {"format": FORMAT, "name": results.name, "problems": list(map(asdict, results.problems))}
        (folder / "provenance.json").write_text(json.dumps(provenance))
        return folder

    return write


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    for name, function in {"compare": compare, "plot-losses": plot_losses, "list": list_names}.items():
        app.command(name)(function)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)
