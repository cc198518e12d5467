"""The rows as a linear map from weights to scores. The intercept is one more column, of ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from optbench.kernels.rows import DenseRows, Rows, SparseRows, as_rows, frozen
from optbench.optimum.budget import CALL, MATRIX_SPEED, Budget
from optbench.optimum.narrow_gram import NARROWEST_FOR_BLAS, narrow_gram
from optbench.optimum.passes import SPARE, add_sparse_gram, add_squares, pick_columns, scores_and_gradient
from optbench.optimum.row_norms import squared_norms
from optbench.problem.compiled import SLOPE, CompiledLoss


def _is_even(curvatures: np.ndarray) -> bool:
    return bool(curvatures.size and curvatures.flat[0] == curvatures.flat[-1] != 0 and np.ptp(curvatures) == 0)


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

    @cached_property
    def rows(self) -> Rows:
        return as_rows(self.X, True)

    @cached_property
    def row_norms(self) -> np.ndarray:
        """Squared, as a column."""
        self.budget.spend(self.size, on_rows=True)
        return squared_norms(self.rows)[:, None]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        self.budget.spend(self.size * len(weights), on_rows=True)
        scores = np.asarray(self.X @ weights[:, :-1].T)
        scores += weights[:, -1]
        return scores

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """Σ slopesᵢ·xᵢ, shaped like weights."""
        self.budget.spend(self.size * slopes.shape[1], on_rows=True)
        return np.concatenate([self._transposed @ slopes, slopes.sum(axis=0)[None]]).T

    def evaluate(
        self, weights: np.ndarray, loss: CompiledLoss, targets: np.ndarray, shares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores, slopes and gradient of a model with one output, from one reading of dense rows."""
        self.budget.spend(2 * self.size, on_rows=True)
        (scores, slopes), gradient = np.zeros((2, len(shares) + SPARE, 1)), np.zeros(len(weights))
        data, function = (frozen(targets), frozen(shares)), (loss.address(SLOPE), loss.constants)
        scores_and_gradient(self.rows, data, function, weights, (scores, slopes, gradient))
        gradient[-1] = slopes.sum()
        return scores[:-SPARE], slopes[:-SPARE], gradient

    def diagonal(self, curvatures: np.ndarray) -> np.ndarray:
        """Σ cᵢ·xᵢ², shaped like weights."""
        if "_even_gram" in vars(self) and _is_even(curvatures):
            return np.asarray(curvatures[0][:, None] * np.diag(self._even_gram))
        self.budget.spend(self.size * curvatures.shape[1], on_rows=True)
        if self.dense and self.size < CALL:  # not worth compiling for
            return np.hstack([curvatures.T @ self.X**2, curvatures.sum(axis=0)[:, None]])
        rows, sums = self.rows, np.zeros((curvatures.shape[1], self.X.shape[1] + 1))
        columns, starts = (rows.columns, rows.starts) if isinstance(rows, SparseRows) else (None, None)
        for own, out in zip(curvatures.T, sums, strict=True):
            add_squares(rows.values, columns, starts, frozen(own), out)
        return sums

    @cached_property
    def gram_cost(self) -> float:
        rows, width = self.X.shape
        if self.dense:
            return float(self.size * (1 + width / 2 / MATRIX_SPEED))
        return float(rows + np.square(np.diff(self.X.indptr), dtype=float).sum() / 2)

    def gram(self, curvatures: np.ndarray) -> np.ndarray:
        """Σ cᵢ·xᵢxᵢᵀ, for c ≥ 0."""
        if _is_even(curvatures):
            return np.asarray(curvatures[0] * self._even_gram)
        return self._weighted_gram(curvatures)

    def gram_and_gradient(self, curvatures: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`gram`, and the `gradient` of the slopes cᵢ·residualsᵢ: for narrow dense rows, from one reading."""
        if not isinstance(self.rows, DenseRows) or self.rows.width >= NARROWEST_FOR_BLAS:
            return self.gram(curvatures), self.gradient((curvatures * residuals)[:, None])[0]
        self.budget.spend(self.gram_cost, on_rows=True)
        return narrow_gram(self.rows, curvatures, residuals)

    @cached_property
    def _even_gram(self) -> np.ndarray:
        """The squared loss asks for it at every step."""
        rows, width = self.X.shape
        if not self.dense or self._worth_compiling_for:
            return self._weighted_gram(np.ones(rows))
        gram = np.zeros((width + 1, width + 1))
        for block in self.blocks(least=1024):
            part = self.X[block]
            self.budget.spend(self.gram_cost * len(part) / rows, on_rows=True)
            gram[:-1, :-1] += part.T @ part
            gram[-1, :-1] += np.ones(len(part)) @ part
        gram[:-1, -1], gram[-1, -1] = gram[-1, :-1], rows
        return gram

    def _weighted_gram(self, curvatures: np.ndarray) -> np.ndarray:
        width = self.X.shape[1] + 1
        gram, share = np.zeros((width, width)), np.count_nonzero(curvatures) / max(len(curvatures), 1)
        if not self.dense:
            self.budget.spend(self.gram_cost * share, on_rows=True)
            add_sparse_gram(self.rows, np.ascontiguousarray(curvatures), gram)
            gram[-1, -1] = curvatures.sum()
            return gram + gram.T - np.diag(np.diag(gram))
        if self._worth_compiling_for and share >= 0.7:
            return self.gram_and_gradient(curvatures, curvatures)[0]
        for block in self.blocks(least=1024):
            roots, rows = np.sqrt(curvatures[block]), self.X[block]
            self.budget.spend(self.gram_cost * share * len(roots) / max(len(curvatures), 1), on_rows=True)
            if share < 0.7:
                roots, rows = roots[roots > 0], rows[roots > 0]
            scaled = np.empty((len(roots), width))
            np.multiply(rows, roots[:, None], out=scaled[:, :-1])
            scaled[:, -1] = roots
            gram += scaled.T @ scaled
        return gram

    @property
    def _worth_compiling_for(self) -> bool:
        return bool(self.size > CALL and self.X.shape[1] < NARROWEST_FOR_BLAS)

    def blocks(self, least: int = 1) -> list[slice]:
        """Runs of rows whose temporaries stay in cache."""
        rows, width = self.X.shape
        step = max(least, (1 << 16) // (width + 1))
        return [slice(start, start + step) for start in range(0, max(rows, 1), step)]

    def with_rows(self, rows: np.ndarray) -> "Design":
        self.budget.spend(self.size * len(rows) / self.X.shape[0], on_rows=True)
        return replace(self, X=self.X[rows])

    def with_more_rows(self, rows: np.ndarray) -> "Design":
        if self.dense:
            return replace(self, X=np.vstack([self.X, rows]))
        from scipy import sparse

        return replace(self, X=sparse.vstack([self.X, type(self.X)(rows)], format="csr"))

    def with_columns(self, columns: np.ndarray) -> "Design":
        """`columns` are sorted features; the intercept always stays."""
        if len(columns) == self.X.shape[1]:
            return self
        if not len(columns):
            return replace(self, X=np.empty((self.X.shape[0], 0)))
        self.budget.spend(self.size, on_rows=True)
        if self.dense:
            return replace(self, X=self.X.take(columns, axis=1))
        places = np.full(self.X.shape[1], -1, np.int32)
        places[columns] = np.arange(len(columns))
        room = self.X.size + 1  # memory that is never written costs nothing
        values, indices, starts = np.empty(room), np.empty(room, np.int32), np.zeros_like(self.X.indptr)
        pick_columns(self.rows, places, values, indices, starts)
        for part in values, indices:
            part.resize(starts[-1], refcheck=False)
        return replace(self, X=type(self.X)((values, indices, starts), shape=(self.X.shape[0], len(columns))))
