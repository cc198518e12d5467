"""The data that is timed: seeded shapes, shapes drawn afresh, and real files where they are present."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

REAL = Path(os.environ.get("OPTBENCH_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")) / "libsvm"
FILES = {"a9a": "a9a", "w8a": "w8a", "news20": "news20-multiclass.gz"}
NAMES = ["tiny", "tall", "wide", "sparse", *(name for name in FILES if (REAL / FILES[name]).exists())]
NAMES += ["fresh-dense", "fresh-sparse"]


@dataclass(frozen=True)
class Shape:
    name: str
    X: Any
    labels: np.ndarray | None = None  # a real file's, counted from 0

    def __str__(self):
        return f"{self.name} {self.X.shape[0]:,}×{self.X.shape[1]:,}"

    @property
    def dense(self):
        return isinstance(self.X, np.ndarray)

    def classes(self, count=2):
        """A real file keeps its own classes, however many."""
        if self.labels is not None:
            return self.labels
        return 1 * (signal(self.X)[:, 0] > 0) if count == 2 else signal(self.X, count).argmax(axis=1)


def load(name, seed=0):
    """Rows have about unit length, so that one learning rate suits every shape."""
    rng = np.random.default_rng(seed)
    if name in FILES:
        from sklearn.datasets import load_svmlight_file
        from sklearn.preprocessing import normalize

        X, y = load_svmlight_file(REAL / FILES[name])
        X = csr_array(normalize(X))
        X.eliminate_zeros()
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        return Shape(name, X, np.unique(y, return_inverse=True)[1])
    width, per_row = int(10 ** rng.uniform(1, 2.7)), int(rng.integers(10, 120))
    makers = {
        "tiny": lambda: dense(569, 30),
        "tall": lambda: dense(500_000, 54),
        "wide": lambda: dense(50_000, 1000),
        "sparse": lambda: sparse(200_000, 47_000, 75),
        "fresh-dense": lambda: dense(int(10 ** rng.uniform(5.5, 7.3)) // width, width, seed),
        "fresh-sparse": lambda: sparse(int(10 ** rng.uniform(4, 5)), int(10 ** rng.uniform(3, 4.7)), per_row, seed),
    }
    return Shape(name, makers[name]())


def dense(rows, features, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features)) / np.sqrt(features)


def sparse(rows, features, per_row, seed=0):
    """Columns as skewed as words in text."""
    rng = np.random.default_rng(seed)
    frequency = 1 / np.arange(10, features + 10)
    columns = rng.choice(rng.permutation(features), rows * per_row, p=frequency / frequency.sum())
    starts = np.arange(0, len(columns) + 1, per_row)
    values = rng.random(len(columns)) * np.sqrt(3 / per_row)
    X = csr_array((values, columns.astype(np.int32), starts.astype(np.int32)), shape=(rows, features))
    X.sum_duplicates()
    return X


def signal(X, outputs=1):
    """Noisy linear scores, shaped (rows, outputs)."""
    rng = np.random.default_rng(1)
    scores = X @ rng.normal(size=(X.shape[1], outputs))
    return 2 * (scores - scores.mean(axis=0)) / scores.std(axis=0) + rng.normal(size=scores.shape)
