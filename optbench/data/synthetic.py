"""Seeded generators. Rows are made clean and corrupted after the split, so a sweep keeps the same rows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from optbench.data.blocks import row_blocks
from optbench.data.dataset import Task
from optbench.data.rows import Rows, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OUTLIER_SIZE = 10.0
_ROWS_STREAM, _CORRUPTION_STREAM = 1, 2


def generate(spec: DatasetSpec, task: Task) -> Rows:
    """Rows whose linear signal has variance 1, spread over strong and weak directions alike."""
    settings = spec.generator_settings
    shape = settings["rows"], settings["features"]
    condition, density = settings["condition"], 1 - settings["sparsity"]
    if shape[1] == 1 and condition > 1:
        raise InputError("one feature always has condition 1. Raise `features`.", "dataset.condition")
    if shape[0] * shape[1] * density > 2e9:
        raise InputError("that is over 2 billion numbers. Lower `rows` or `features`.", "dataset.rows")
    rng = np.random.default_rng([spec.seed, _ROWS_STREAM])
    direction = rng.standard_normal(shape[1])
    direction /= np.linalg.norm(direction) * np.sqrt(density)
    noise = settings["noise"] * rng.standard_normal(shape[0])
    X = rng.standard_normal(shape) if density == 1 else _sparse_gaussian(rng, shape, density)
    # BLAS would round differently with each number of threads.
    score = (np.einsum("ij,j->i", X, direction) if density == 1 else X @ direction) + noise
    if condition > 1:
        (_correlate if density == 1 else _rescale)(X, rng, condition)
    target = np.where(score > 0, 1.0, -1.0) if task == "classification" else score
    return Rows(numbered_columns(shape[1]), X, target)


def _sparse_gaussian(rng: np.random.Generator, shape: tuple[int, int], density: float) -> csr_array:
    """Each cell is filled with probability `density`. Drawing the gaps between them costs the non-zeros."""
    rows, width = shape
    batches, last = [], -1
    while last < rows * width:
        batches.append(last + np.cumsum(rng.geometric(density, 2**14).clip(max=rows * width + 1)))
        last = batches[-1][-1]
    cells = np.concatenate(batches)
    del batches
    starts = np.searchsorted(cells, np.arange(rows + 1) * width)
    cells %= width
    cells = cells[: starts[-1]].astype(np.int32)
    return sparse_rows(rng.standard_normal(len(cells)), cells, starts, width)


def _correlate(X: np.ndarray, rng: np.random.Generator, condition: float) -> None:
    """Give white rows a circulant covariance with log-spaced eigenvalues.

    Its diagonal is all ones, so neither standardising nor a per-coordinate step size undoes it.
    """
    width = X.shape[1]
    gain = np.sqrt(rng.permutation(np.geomspace(1, condition, width // 2 + 1)))
    gain /= np.linalg.norm(np.fft.irfft(gain, width))
    for block in row_blocks(X):
        X[block] = np.fft.irfft(np.fft.rfft(X[block]) * gain, width)


def _rescale(X: csr_array, rng: np.random.Generator, condition: float) -> None:
    """Mixing sparse columns would fill them, so their condition comes from their scales alone."""
    variances = rng.permutation(np.geomspace(1, condition, X.shape[1]))
    X.data *= np.sqrt(variances / variances.mean())[X.indices]


def corrupt(rows: Rows, spec: DatasetSpec, task: Task, part: int) -> Rows:
    """Add label noise and outliers, in place. A larger share touches a superset of the same rows."""
    if not (spec.label_noise or spec.outliers):
        return rows
    rng = np.random.default_rng([spec.seed, _CORRUPTION_STREAM, part])
    flipped, outlying = (
        rng.permutation(len(rows)) < round((share or 0) * len(rows)) for share in (spec.label_noise, spec.outliers)
    )
    target = np.array(rows.target)
    if task == "regression":
        size = _OUTLIER_SIZE * np.hypot(1, spec.generator_settings["noise"])
        errors = size * rng.uniform(1, 2, len(rows)) * rng.choice([-1, 1], len(rows))
        target[outlying] += errors[outlying]
    else:
        target[flipped | outlying] *= -1
        X = rows.numbers
        if isinstance(X, np.ndarray):
            X[outlying] *= _OUTLIER_SIZE
        else:
            X.data[np.repeat(outlying, np.diff(X.indptr))] *= _OUTLIER_SIZE
    return replace(rows, target=target)
