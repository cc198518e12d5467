"""The rows as a linear map from weights to scores. The intercept is one more column, of ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.kernels.pointers import at
from optbench.kernels.rows import as_rows
from optbench.optimum.budget import MATRIX_SPEED, Budget


@kernel
def _add_sparse_gram(rows: Any, curvatures: Any, gram: Any) -> None:
    """Add the upper triangle of Σ cᵢxᵢxᵢᵀ."""
    x, columns, starts = at(rows.values, 0), at(rows.columns, 0), at(rows.starts, 0)
    for i in range(len(curvatures)):
        if curvatures[i] != 0:
            for p in range(starts[i], starts[i + 1]):
                line, amount = at(gram, columns[p] * gram.shape[1]), curvatures[i] * x[p]
                for q in range(p, starts[i + 1]):
                    line[columns[q]] += amount * x[q]
                line[rows.width] += amount


@dataclass(frozen=True, eq=False)
class Design:
    X: Any
    budget: Budget

    @property
    def dense(self) -> bool:
        return isinstance(self.X, np.ndarray)

    @property
    def size(self) -> int:
        """The stored numbers, with the intercept's."""
        return int(self.X.size + self.X.shape[0])

    @cached_property
    def _transposed(self) -> Any:
        return self.X.T

    def scores(self, weights: np.ndarray) -> np.ndarray:
        self.budget.spend(self.size * len(weights), on_rows=True)
        return np.asarray(self.X @ weights[:, :-1].T + weights[:, -1])

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """Σ slopesᵢ·xᵢ, shaped like weights."""
        self.budget.spend(self.size * slopes.shape[1], on_rows=True)
        return np.hstack([(self._transposed @ slopes).T, slopes.sum(axis=0)[:, None]])

    def diagonal(self, curvatures: np.ndarray) -> np.ndarray:
        """Σ cᵢ·xᵢ², shaped like weights."""
        self.budget.spend(self.size * curvatures.shape[1], on_rows=True)
        if self.dense:
            squares = sum(curvatures[block].T @ self.X[block] ** 2 for block in self.blocks())
        else:
            squared = type(self.X)((self.X.data**2, self.X.indices, self.X.indptr), shape=self.X.shape)
            squares = (squared.T @ curvatures).T
        return np.hstack([squares, curvatures.sum(axis=0)[:, None]])

    def gram_cost(self) -> float:
        rows, width = self.X.shape
        if self.dense:
            return float(self.size * (1 + width / 2 / MATRIX_SPEED))
        return float(rows + np.square(np.diff(self.X.indptr), dtype=float).sum() / 2)

    def gram(self, curvatures: np.ndarray) -> np.ndarray:
        """Σ cᵢ·xᵢxᵢᵀ, for c ≥ 0."""
        width = self.X.shape[1] + 1
        gram, share = np.zeros((width, width)), np.count_nonzero(curvatures) / max(len(curvatures), 1)
        if not self.dense:
            self.budget.spend(self.gram_cost() * share, on_rows=True)
            _add_sparse_gram(as_rows(self.X, True), np.ascontiguousarray(curvatures), gram)
            gram[-1, -1] = curvatures.sum()
            return gram + np.triu(gram, 1).T
        for block in self.blocks(least=1024):
            roots, rows = np.sqrt(curvatures[block]), self.X[block]
            self.budget.spend(self.gram_cost() * share * len(roots) / max(len(curvatures), 1), on_rows=True)
            if share < 0.7:
                roots, rows = roots[roots > 0], rows[roots > 0]
            scaled = np.empty((len(roots), width))
            np.multiply(rows, roots[:, None], out=scaled[:, :-1])
            scaled[:, -1] = roots
            gram += scaled.T @ scaled
        return gram

    def blocks(self, least: int = 1) -> list[slice]:
        """Runs of rows whose temporaries stay in cache."""
        rows, width = self.X.shape
        step = max(least, (1 << 16) // (width + 1))
        return [slice(start, start + step) for start in range(0, max(rows, 1), step)]

    def with_rows(self, rows: np.ndarray) -> "Design":
        self.budget.spend(self.size * len(rows) / self.X.shape[0], on_rows=True)
        return replace(self, X=self.X[rows])

    def with_columns(self, columns: np.ndarray) -> "Design":
        """`columns` are sorted features; the intercept always stays."""
        if len(columns) == self.X.shape[1]:
            return self
        if not len(columns):
            return replace(self, X=np.empty((self.X.shape[0], 0)))
        self.budget.spend(self.size, on_rows=True)
        return replace(self, X=self.X.take(columns, axis=1) if self.dense else self.X[:, columns])
