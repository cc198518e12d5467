"""How time and memory grow with rows and with runs. Each figure is a whole `optbench` command, start-up included."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.reading import FEATURES, verdict, write_table
from optbench.cache import cache_root

ROWS = (100_000, 1_000_000)
RUNS = (1_000, 10_000)
MOST_GROWTH, MOST_MEMORY = 11, 1.5
_FEW_ROWS = 1_000  # a run on these shows the fixed base
_SUFFIXES = {"npy": "npy", "npz": "npz", "generator": None, "LIBSVM": "svm", "CSV": "csv"}
# A child's peak starts from its parent's, so a small process in between starts the command.
_LAUNCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@contextmanager
def workplace():
    """An empty folder with its own cache, which shares only the compiled kernels."""
    with tempfile.TemporaryDirectory() as name:
        (kernels := cache_root() / "kernels").mkdir(parents=True, exist_ok=True)
        Path(name, "cache").mkdir()
        Path(name, "cache", "kernels").symlink_to(kernels)
        yield Path(name)


def optbench(folder, *arguments):
    """Seconds, and the peak of resident bytes, which counts mapped files too."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCH, sys.executable, "-m", "optbench", *arguments],
        cwd=folder,
        env=os.environ | {"OPTBENCH_CACHE": str(folder / "cache")},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - started, int(done.stdout) * (1 if sys.platform == "darwin" else 1024)


def run(folder, **keys):
    config = {"model": "linear_classifier", "loss": "logistic", "optimizer": {"name": "sgd", "lr": 0.01}}
    (folder / "scale.yaml").write_text(json.dumps(config | {"training": {"epochs": 5}, "seeds": 1} | keys))
    return optbench(folder, "run", "scale.yaml", "--no-plots", "--fresh")


def write_rows(folder, source, rows, seed):
    """The config's `dataset`, and the bytes of its prepared matrix."""
    dense = 8 * rows * FEATURES
    if source == "generator":
        return {"name": "synthetic_classification", "rows": rows, "features": FEATURES, "seed": seed}, dense
    rng, path = np.random.default_rng(seed), folder / f"rows.{_SUFFIXES[source]}"
    X = rng.standard_normal((rows, FEATURES))
    y = X[:, 0] + rng.standard_normal(rows) > 0
    if source == "npy":
        np.save(path, np.c_[X, y])
    elif source == "npz":
        np.savez(path, X=X, y=y)
    elif source == "CSV":
        write_table(path, X, y)
    else:
        np.savetxt(path, np.c_[y, X], "%d " + " ".join(f"{index + 1}:%.4f" for index in range(FEATURES)))
        return path.name, 12 * X.size
    return path.name, dense


def by_rows(shapes, seed):
    few, many = ROWS
    print(f"\n### Ten times the rows\n\n{FEATURES} features; five epochs of SGD, the optimum and the scores.\n")
    print(
        f"| source | {few:,} rows | {many:,} rows | growth (at most {MOST_GROWTH}x) | again, from the cache | matrix "
        f"| base | peak | above the base (at most {MOST_MEMORY}x the matrix) |\n|---|{'--:|' * 8}"
    )
    for source in _SUFFIXES:
        with workplace() as folder:
            measured = []
            for rows in (_FEW_ROWS, _FEW_ROWS, *ROWS):  # the first may compile
                shutil.rmtree(folder / "cache" / "data", ignore_errors=True)
                dataset, matrix = write_rows(folder, source, rows, seed)
                measured.append(run(folder, dataset=dataset))
            _, (_, base), (short, _), (long, peak) = measured
            again, _ = run(folder, dataset=dataset)
        times = f"{short:.2f} s | {long:.2f} s | {verdict(long / short, MOST_GROWTH)} | {again:.2f} s"
        sizes = " | ".join(f"{size / 1e6:,.0f} MB" for size in (matrix, base, peak))
        print(f"| {source} | {times} | {sizes} | {verdict((peak - base) / matrix, MOST_MEMORY)} |", flush=True)


def by_runs(shapes, seed):
    print("\n### Ten times the runs\n\nSGD on breast_cancer: five epochs, ten seeds at each of many rates.\n")
    print("| runs | `run` | its peak | `compare` |\n|--:|--:|--:|--:|")
    times = []
    for runs in RUNS:
        with workplace() as folder:
            run(folder, dataset="breast_cancer", name="compile")
            entries = [{"name": "sgd", "lr": rate} for rate in np.geomspace(1e-4, 1, runs // 10).tolist()]
            seconds, peak = run(folder, dataset="breast_cancer", optimizer=entries, seeds=10)
            assert len(list(folder.glob("results/scale/models/*.npz"))) == runs
            comparing, _ = optbench(folder, "compare", "results/scale")
        times.append(seconds)
        print(f"| {runs:,} | {seconds:.1f} s | {peak / 1e6:,.0f} MB | {comparing:.1f} s |", flush=True)
    print(f"\nGrowth, of at most {MOST_GROWTH}x: {verdict(times[1] / times[0], MOST_GROWTH)}.")


SECTIONS = {"rows": by_rows, "runs": by_runs}
