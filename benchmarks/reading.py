"""Time `load_dataset` on a clean CSV beside a bare `pandas.read_csv`. Ours also splits, scales and hashes."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec

FEATURES = 50


def write_table(path: Path, rows: int) -> None:
    X = np.random.default_rng(0).standard_normal((rows, FEATURES))
    names = ",".join([*(f"x{index}" for index in range(FEATURES)), "y"])
    np.savetxt(path, np.c_[X, X[:, 0] > 0], ["%.6f"] * FEATURES + ["%d"], ",", header=names, comments="")


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and summed over all threads."""
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def race(path: Path, rows: int) -> None:
    write_table(path, rows)
    spec = DatasetSpec.model_validate({"path": path})
    entrants = [lambda: load_dataset(spec, "classification", True), lambda: pd.read_csv(path)]
    ours, theirs = np.min([[seconds(entrant) for entrant in entrants] for _ in range(3)], axis=0)
    wall, processor = ours / theirs
    print(
        f"{rows:>7,} x {FEATURES}: optbench {ours[0]:.3f} s, pandas {theirs[0]:.3f} s: "
        f"{wall:.2f}x the time, {processor:.2f}x the processor time"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (2_000, 200_000):
            race(Path(folder) / "clean.csv", rows)


if __name__ == "__main__":
    main()
