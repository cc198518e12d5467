"""Time `load_dataset` on a clean CSV beside a bare `pandas.read_csv`. Ours also splits, scales, hashes and stores."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.race import timed
from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec

FEATURES = 50
TARGET = 1.5


def write_table(path, X, y):
    names = ",".join([*(f"x{index}" for index in range(X.shape[1])), "y"])
    np.savetxt(path, np.c_[X, y], ["%.6f"] * X.shape[1] + ["%d"], ",", header=names, comments="")


def one_round(path):
    """Seconds with an empty cache, with a filled one, and for pandas."""
    spec = DatasetSpec(path=path)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, OPTBENCH_CACHE=cache):
        cold, warm = (timed(lambda: load_dataset(spec, "classification", True))[0] for _ in range(2))
    return cold, warm, timed(lambda: pd.read_csv(path))[0]


def reading(shapes, seed):
    print(f"\n### Reading a CSV\n\n| table | pandas | first time | ratio (at most {TARGET}x) | from the cache |")
    print("|---|--:|--:|--:|--:|")
    for rows in (2_000, 200_000):
        X = np.random.default_rng(seed).standard_normal((rows, FEATURES))
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "clean.csv"), X, X[:, 0] > 0)
            cold, warm, theirs = np.min([one_round(path) for _ in range(4)], axis=0)
        ratio = f"{cold / theirs:.2f}x {'met' if cold <= TARGET * theirs else 'MISSED'}"
        print(f"| {rows:,} × {FEATURES} | {theirs:.3f} s | {cold:.3f} s | {ratio} | {warm:.3f} s |", flush=True)


SECTIONS = {"reading": reading}
