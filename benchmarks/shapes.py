"""Seeded data in the shapes that are timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array


def dense(rows: int, features: int, seed: int = 0) -> np.ndarray:
    """Rows of about unit length, so that one learning rate suits every width."""
    return np.random.default_rng(seed).normal(size=(rows, features)) / np.sqrt(features)


def sparse(rows: int, features: int, per_row: int, seed: int = 0) -> csr_array:
    """Columns as skewed as words in text."""
    rng = np.random.default_rng(seed)
    frequency = 1 / np.arange(10, features + 10)
    columns = rng.choice(rng.permutation(features), rows * per_row, p=frequency / frequency.sum())
    starts = np.arange(0, len(columns) + 1, per_row)
    values = rng.random(len(columns)) * np.sqrt(3 / per_row)
    X = csr_array((values, columns.astype(np.int32), starts.astype(np.int32)), shape=(rows, features))
    X.sum_duplicates()
    return X


def signal(X: Any, outputs: int = 1) -> np.ndarray:
    """Noisy linear scores, shaped (rows, outputs)."""
    rng = np.random.default_rng(1)
    scores = X @ rng.normal(size=(X.shape[1], outputs))
    return 2 * (scores - scores.mean(axis=0)) / scores.std(axis=0) + rng.normal(size=scores.shape)


SHAPES: dict[str, Callable[[], Any]] = {
    "tiny": lambda: dense(569, 30),
    "tall": lambda: dense(500_000, 54),
    "wide": lambda: dense(50_000, 1000),
    "sparse": lambda: sparse(200_000, 47_000, 75),
}
