"""Fill in and standardise numeric columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from optbench.data.blocks import in_threads, row_blocks, slices
from optbench.data.moments import column_moments
from optbench.data.rows import Matrix


@dataclass(frozen=True, eq=False)
class Scaling:
    """A cell x becomes (x − centre − remainder) · factor, and a missing one stands for `fill`."""

    fill: np.ndarray
    centre: np.ndarray
    remainder: np.ndarray  # the digits of the centre that one float cannot hold
    factor: np.ndarray

    @classmethod
    def fit(cls, X: Matrix, weights: np.ndarray | None = None, *, standardize: bool, intercept: bool) -> Scaling:
        """Without an intercept nothing is centred, so that the model still passes through the origin."""
        mean, remainder, deviation = column_moments(X, weights)
        zeros = np.zeros(len(mean))
        if not standardize:
            return cls(mean, zeros, zeros, np.ones(len(mean)))
        # A constant column repeats the intercept and becomes 0. With no intercept, it stands in for one.
        scale = deviation if intercept else np.where(deviation > 0, deviation, np.abs(mean))
        factor = np.divide(1, scale, out=zeros.copy(), where=scale >= np.finfo(float).tiny)
        centred = intercept and isinstance(X, np.ndarray)
        return cls(mean, mean, remainder, factor) if centred else cls(mean, zeros, zeros, factor)

    @property
    def centred(self) -> bool:
        return bool(self.centre.any() or self.remainder.any())

    def apply(self, X: Matrix) -> Matrix:
        """Overwrites `X`."""
        centred, scaled = self.centred, (self.factor != 1).any()
        filled = (self.fill - self.centre) * self.factor
        if not isinstance(X, np.ndarray):
            if centred:
                return self.apply(X.toarray())
            for block in slices(len(X.data)):
                values, columns = X.data[block], X.indices[block]
                if scaled:
                    values *= self.factor[columns]
                gaps = np.flatnonzero(np.isnan(values))
                values[gaps] = filled[columns[gaps]]
            X.eliminate_zeros()
            return X

        def scale(cells: np.ndarray) -> None:
            if centred:
                cells -= self.centre
                cells -= self.remainder
            if scaled:
                cells *= self.factor
            if (gaps := np.isnan(cells)).any():
                np.copyto(cells, filled, where=gaps)

        in_threads(scale, (X[block] for block in row_blocks(X)))
        return X

    def undo(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same weights for unscaled columns, and what the intercept gains. A row for each output."""
        coef = coef * self.factor
        return coef, -(coef @ self.centre + coef @ self.remainder)
