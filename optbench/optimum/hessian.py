"""Newton's linear system, solved by conjugate gradients or, once that proves dearer, by a Cholesky factor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from optbench.optimum.budget import MATRIX_SPEED, Budget
from optbench.optimum.design import Design
from optbench.optimum.whole import WholeHessian
from optbench.optimum.woodbury import RowSpace

WIDEST = 4096  # unknowns in a Hessian that is held whole: 128 MB


@dataclass
class Preference:
    """What one solve has learned for the next."""

    row_space: RowSpace | None  # where it applies, it is factorised in place of the Hessian
    factorise: bool = False


class Hessian:
    """Σ xᵢ·Cᵢ·xᵢᵀ + diag(ridge), on vectors that are flattened weights."""

    def __init__(
        self, design: Design, curvatures: np.ndarray, coupled: bool, ridge: np.ndarray, preference: Preference
    ) -> None:
        self._of_all_rows = curvatures
        if np.count_nonzero(is_bent := (curvatures != 0).any(axis=1)) < 0.3 * len(curvatures):
            bent = np.flatnonzero(is_bent)
            design, curvatures = design.with_rows(bent), curvatures[bent]
        self.design, self._curvatures, self._ridge, self._preference = design, curvatures, ridge, preference
        self._coupling = curvatures / np.sqrt(curvatures.sum(axis=1, keepdims=True) + 1e-300) if coupled else None

        outputs = len(ridge)
        cost = design.gram_cost * outputs * (outputs + 1) / 2 + ridge.size**3 / 6 / MATRIX_SPEED
        product = 2 * design.size * outputs + 50_000
        self._fits = ridge.size <= WIDEST and not preference.row_space
        if preference.row_space:
            cost = RowSpace.cost(curvatures)
        # Iterate until that has cost as much as a factor would: never more than twice the better choice.
        self._patience = int(cost / product) if self._fits or preference.row_space else 500
        self._factorise = self._patience <= 8 or (preference.factorise and bool(self._fits or preference.row_space))
        self.whole = self._fits and self._factorise

    @cached_property
    def matrix(self) -> np.ndarray:
        outputs, width = self._ridge.shape
        matrix = np.zeros((outputs, width, outputs, width))
        for k, m in combinations_with_replacement(range(outputs), 2):
            if k == m:
                matrix[k, :, k] = self.design.gram(self._own[:, k])
            elif self._coupling is not None:
                matrix[k, :, m] = matrix[m, :, k] = -self.design.gram(self._coupling[:, k] * self._coupling[:, m])
        flat = matrix.reshape(self._ridge.size, -1)
        flat.ravel()[:: len(flat) + 1] += self._ridge.ravel()
        return flat

    @property
    def budget(self) -> Budget:
        return self.design.budget

    @cached_property
    def _own(self) -> np.ndarray:
        return self._curvatures if self._coupling is None else np.maximum(self._curvatures - self._coupling**2, 0)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.diag(self.matrix) if self.whole else (self.design.diagonal(self._own) + self._ridge).ravel()

    def times(self, vector: np.ndarray) -> np.ndarray:
        if self.whole:
            return WholeHessian(self.matrix, self.budget).times(vector)
        weights = vector.reshape(self._ridge.shape)
        scores = self.design.scores(weights)
        bent = self._curvatures * scores
        if self._coupling is not None:
            bent -= self._coupling * np.einsum("ij,ij->i", self._coupling, scores)[:, None]
        return (self.design.gradient(bent) + self._ridge * weights).ravel()

    def solve(self, right: np.ndarray, free: np.ndarray, tolerance: float) -> np.ndarray:
        """x with (Hx)[free] = right[free] and zeros elsewhere."""
        row_space = self._preference.row_space
        if not self._factorise:
            solution, converged = self._iterate(right, free, lambda r: r / self.diagonal, tolerance, self._patience)
            if converged or not (self._fits or row_space):
                return solution
            self.whole, self._factorise, self._preference.factorise = self._fits, True, True
        if row_space:
            return self._iterate(right, free, row_space.inverse(self._of_all_rows), 1e-7, 10)[0]
        return WholeHessian(self.matrix, self.budget).solve(right, free)

    def _iterate(
        self,
        right: np.ndarray,
        free: np.ndarray,
        precondition: Callable[[np.ndarray], np.ndarray],
        tolerance: float,
        most: int,
    ) -> tuple[np.ndarray, bool]:
        """Conjugate gradients."""
        solution, residual = np.zeros_like(right), right * free
        direction = precondition(residual) * free
        size = residual @ direction
        enough = tolerance**2 * size
        for _ in range(most):
            if size <= enough:
                break
            image = self.times(direction)
            self.budget.spend(8 * len(direction))
            if not (bend := direction @ image) > 0:
                break
            solution += size / bend * direction
            residual = residual - size / bend * image * free
            scaled = precondition(residual) * free
            previous, size = size, residual @ scaled
            direction = scaled + size / previous * direction
        return solution, bool(size <= enough)
