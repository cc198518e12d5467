"""Time a clean CSV beside a bare `pandas.read_csv`: reading and typing alone, and the whole of `load_dataset`."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.race import timed
from optbench.data.load import load_dataset
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.spec import DatasetSpec

FEATURES = 50
TARGET = 1.5


def write_table(path, X, y):
    names = ",".join([*(f"x{index}" for index in range(X.shape[1])), "y"])
    np.savetxt(path, np.c_[X, y], ["%.6f"] * X.shape[1] + ["%d"], ",", header=names, comments="")


def verdict(ratio, most):
    return f"{ratio:.2f}x {'met' if ratio <= most else 'MISSED'}"


def one_round(path):
    """Seconds for pandas, to read and type, and to load with an empty cache and with a filled one."""
    spec = DatasetSpec(path=path)
    theirs = timed(lambda: pd.read_csv(path))[0]
    typed = timed(lambda: read_files([File.at(path, "dataset.path")], spec, "classification"))[0]
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, OPTBENCH_CACHE=cache):
        cold, warm = (timed(lambda: load_dataset(spec, "classification", True))[0] for _ in range(2))
    return theirs, typed, cold, warm


def reading(shapes, seed):
    print(
        "\n### Reading a CSV\n\nReading and typing is what `read_csv` does, and hashes the file too. "
        "The whole `load_dataset` also splits, scales and writes the cache.\n\n"
        "| table | `read_csv` | reading and typing | its ratio | whole `load_dataset`, cold cache "
        f"| its ratio (at most {TARGET}x) | from the cache |\n|---|{'--:|' * 6}"
    )
    for rows in (2_000, 200_000):
        X = np.random.default_rng(seed).standard_normal((rows, FEATURES))
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "clean.csv"), X, X[:, 0] > 0)
            theirs, typed, cold, warm = np.min([one_round(path) for _ in range(4)], axis=0)
        ratios = f"{typed:.3f} s | {typed / theirs:.2f}x | {cold:.3f} s | {verdict(cold / theirs, TARGET)}"
        print(f"| {rows:,} × {FEATURES} | {theirs:.3f} s | {ratios} | {warm:.3f} s |", flush=True)


SECTIONS = {"reading": reading}
