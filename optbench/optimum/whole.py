"""A Hessian that is held as a matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from optbench.optimum.budget import MATRIX_SPEED, Budget


@dataclass(frozen=True, eq=False)
class WholeHessian:
    matrix: np.ndarray
    budget: Budget
    whole = True

    @property
    def diagonal(self) -> np.ndarray:
        return self.matrix.diagonal()

    def times(self, vector: np.ndarray) -> np.ndarray:
        self.budget.spend(self.matrix.size)
        return np.asarray(self.matrix @ vector)

    def solve(self, right: np.ndarray, free: np.ndarray, tolerance: float = 0.0) -> np.ndarray:
        """x with (Hx)[free] = right[free] and zeros elsewhere, by a Cholesky factor."""
        solution = np.zeros_like(right)
        matrix = self.matrix if free.all() else self.matrix[free][:, free]
        # Rounding can leave a singular matrix just indefinite.
        for lift in (0, 1e-14, 1e-11, 1e-8, 1e-4, 1) if len(matrix) else ():
            self.budget.spend(len(matrix) ** 3 / 6 / MATRIX_SPEED + matrix.size)
            lifted = matrix + np.diag(lift * np.diag(matrix)) if lift else matrix
            factor, failed = lapack.dpotrf(lifted.T, lower=True, clean=False)
            if not failed:
                solution[free] = lapack.dpotrs(factor, right[free], lower=True)[0]
                break
        return solution
