"""Every other feature, on small and large input: each optimizer, each reader and each command."""

import os
import shutil
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

import optbench
from benchmarks.command import LOGISTIC, best_of, python, write_job
from benchmarks.reading import write_table
from benchmarks.scaling import workplace
from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec
from optbench.optimizers import OPTIMIZERS

_SHAPES = {
    "569×30": {"rows": 569, "features": 30},
    "50,000×50": {"rows": 50_000, "features": 50},
    "sparse 20,000×2,000, 20 a row": {"rows": 20_000, "features": 2_000, "sparsity": 0.99},
}
_WIDTH = 20


def heading(title, *columns):
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")


def row(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def optimizers(shapes, seed):
    """By the runs' own clocks, which leave out compiling. A dash: it does not take the logistic loss, or this width."""
    heading("Each optimizer: nanoseconds a row and pass, at its defaults, through `optbench.run`", *_SHAPES)
    config = LOGISTIC | {"optimizer": list(OPTIMIZERS), "tuning": "none", "training": {"epochs": 10}, "seeds": 2}
    columns = []
    for shape in _SHAPES.values():
        dataset = {"name": "synthetic_classification", "split": "none", "seed": seed} | shape
        metrics = optbench.run(config | {"dataset": dataset}, jobs=1, fresh=True).metrics
        costs = 1e9 * metrics["seconds"] / metrics["passes"] / shape["rows"]
        columns.append(costs.groupby(metrics["method"]).min())
    for name, costs in pd.concat(columns, axis=1).loc[list(OPTIMIZERS)].iterrows():
        row(name, (f"{cost:,.0f}" if np.isfinite(cost) else "-" for cost in costs))


def write_arff(path, X, y):
    columns = "".join(f"@attribute x{index} numeric\n" for index in range(_WIDTH))
    np.savetxt(path, np.c_[X, y], "%g", ",", header=f"@relation r\n{columns}@attribute y {{0,1}}\n@data", comments="")


def _frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


_WRITERS = {
    "csv": write_table,
    "csv.gz": write_table,
    "parquet": lambda path, X, y: _frame(X, y).to_parquet(path),
    "xlsx": lambda path, X, y: _frame(X, y).to_excel(path, index=False),
    "arff": write_arff,
    "svm": lambda path, X, y: np.savetxt(path, np.c_[y, X], "%d" + "".join(f" {i + 1}:%g" for i in range(_WIDTH))),
    "npz": lambda path, X, y: np.savez(path, X=X, y=y),
    "npy": lambda path, X, y: np.save(path, np.c_[X, y]),
}


def _uncached(folder, work):
    for kind in ("data", "units"):
        shutil.rmtree(folder / "cache" / kind, ignore_errors=True)
    with patch.dict(os.environ, OPTBENCH_CACHE=str(folder / "cache")):
        work()


def readers(shapes, seed):
    columns = ("500 rows, in Python", "`run --dry-run`", "100,000 rows (xlsx, arff: 10,000)", "`run --dry-run`")
    heading(f"Each reader: {_WIDTH} features, read, split, scaled and stored", *columns)
    for suffix, write in _WRITERS.items():
        cells = []
        for rows in (500, 10_000 if suffix in ("xlsx", "arff") else 100_000):
            X = np.random.default_rng(seed).standard_normal((rows, _WIDTH))
            with workplace() as folder:
                write(path := folder / f"rows.{suffix}", X, (X[:, 0] > 0).astype(int))
                write_job(folder, dataset=path.name, optimizer="sgd")
                load = partial(load_dataset, DatasetSpec(path=path), "classification", True)
                plan = partial(python, folder, "-m", "optbench", "run", "job.yaml", "--dry-run")
                [inside] = best_of(2, partial(_uncached, folder, load))
                [outside] = best_of(1, partial(_uncached, folder, plan))
            cells += [f"{inside:.3f} s, {1e9 * inside / X.size:,.0f} ns a cell", f"{outside:.2f} s"]
        row(suffix, cells)


_COMMANDS = (
    "run job.yaml --fresh --no-plots",
    "run job.yaml --fresh",
    "compare results/job --no-plots",
    "compare results/job",
    "plot-losses results/job",
    "predict results/job rows.csv --out predicted.csv",
    "plot-paths job.yaml model.l2=0.01 optimizer=sgd",
    "plot-paths job.yaml model.l2=0.01 optimizer=sgd --animate",
)


def _time_commands(rows, penalties, seed):
    with workplace() as folder:
        X = np.random.default_rng(seed).standard_normal((rows, _WIDTH))
        write_table(folder / "rows.csv", X, X[:, 0] + X[::-1, 1] > 0)
        model = {"name": "linear_classifier", "l2": np.logspace(-4, -1, penalties).tolist()}
        config = {"dataset": str(folder / "rows.csv"), "model": model, "optimizer": ["sgd", "adam", "lbfgs"]}
        config |= {"tuning": "none", "training": {"epochs": 10}}
        write_job(folder, **config)
        times, command_line = {}, partial(python, folder, "-m", "optbench")
        command_line(*_COMMANDS[0].split(), "training.epochs=1")  # compiles what is missing
        for command in _COMMANDS:
            [times[f"optbench {command}"]] = best_of(
                1, partial(_uncached, folder, partial(command_line, *command.split()))
            )
        for name, out in (("optbench.run(…)", None), ("optbench.run(…, out=…)", folder / "api")):
            work = partial(optbench.run, LOGISTIC | config, out=out, fresh=True)
            [times[name]] = best_of(2, partial(_uncached, folder, work))
    return times


def commands(shapes, seed):
    heading("Each command, start-up included; and the API, without it", "500 rows, 9 runs", "100,000 rows, 72 runs")
    small, large = _time_commands(500, 1, seed), _time_commands(100_000, 8, seed)
    for name in small:
        row(f"`{name}`", (f"{times[name]:.2f} s" for times in (small, large)))


SECTIONS = {"optimizers": optimizers, "readers": readers, "commands": commands}
