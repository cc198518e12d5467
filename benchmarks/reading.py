"""Time a clean CSV beside a bare `pandas.read_csv`: reading and typing alone, and the whole of `load_dataset`."""

import os
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.race import timed
from optbench.data.load import load_dataset
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.spec import DatasetSpec

FEATURES = 50
TARGET = 1.5
TABLES = [("200,000 × 50", "%.6f", False), ("with 17 digits", "%.17g", False), ("with 2% empty cells", "%.6f", True)]


def write_table(path, X, y, spelling="%.6f"):
    names = ",".join([*(f"x{index}" for index in range(X.shape[1])), "y"])
    np.savetxt(path, np.c_[X, y], [spelling] * X.shape[1] + ["%d"], ",", header=names, comments="")


def verdict(ratio, most):
    return f"{ratio:.2f}x {'met' if ratio <= most else 'MISSED'}"


def by_hand(path):
    """What `load_dataset` does, as it is done with pandas and scikit-learn."""
    table = pd.read_csv(path).to_numpy()
    rest, test = train_test_split(table, test_size=0.2, stratify=table[:, -1])
    train, validation = train_test_split(rest, test_size=0.25, stratify=rest[:, -1])
    scaler = StandardScaler().fit(train[:, :-1])
    return [scaler.transform(part[:, :-1]) for part in (train, validation, test)]


def one_round(path):
    """Seconds to read, and to read and prepare: theirs, then ours. Last, ours from the cache."""
    spec = DatasetSpec(path=path)
    bare = timed(lambda: pd.read_csv(path))[0]
    typed = timed(lambda: read_files([File.at(path, "dataset.path")], spec, "classification"))[0]
    prepared = timed(lambda: by_hand(path))[0]
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, OPTBENCH_CACHE=cache):
        cold, warm = (timed(lambda: load_dataset(spec, "classification", True))[0] for _ in range(2))
    return bare, typed, prepared, cold, warm


def reading(shapes, seed):
    print(
        "\n### Reading a CSV\n\nReading gives typed columns, as `read_csv` does, and hashes the file too. Preparing "
        "also splits, standardises and writes the cache; by hand, that is `read_csv`, `train_test_split` and "
        "`StandardScaler`.\n\n"
        f"| table | `read_csv` | read | of `read_csv` | read and prepared | of `read_csv` (at most {TARGET}x) "
        f"| by hand | from the cache |\n|---|{'--:|' * 7}"
    )
    X = np.random.default_rng(seed).standard_normal((200_000, FEATURES))
    for name, spelling, gaps in TABLES:
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "table.csv"), X, X[:, 0] > 0, spelling)
            if gaps:
                path.write_bytes(re.sub(rb"-2\.\d+", b"", path.read_bytes()))
            bare, typed, prepared, cold, warm = np.min([one_round(path) for _ in range(9)], axis=0)
        read = f"{bare:.3f} s | {typed:.3f} s | {typed / bare:.2f}x"
        whole = f"{cold:.3f} s | {verdict(cold / bare, TARGET)}"
        print(f"| {name} | {read} | {whole} | {prepared:.3f} s | {warm:.3f} s |", flush=True)


SECTIONS = {"reading": reading}
