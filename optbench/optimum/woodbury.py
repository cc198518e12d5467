"""With far fewer rows than features, the Hessian is l2·I plus a low rank, and is best inverted through the rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg

from optbench.optimum.budget import MATRIX_SPEED
from optbench.optimum.design import Design


class RowSpace:
    def __init__(self, design: Design, l2: float, intercept: bool) -> None:
        self._design, self._l2, self._intercept = design, l2, intercept

    @cached_property
    def _products(self) -> np.ndarray:
        X = self._design.X
        self._design.budget.spend(self._design.size * X.shape[0] / MATRIX_SPEED, on_rows=True)
        return np.asarray(X @ X.T if self._design.dense else (X @ X.T).toarray()) + self._intercept

    @staticmethod
    def cost(curvatures: np.ndarray) -> float:
        return np.count_nonzero(curvatures) ** 3 / 6 / MATRIX_SPEED

    def inverse(self, curvatures: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Woodbury's identity. It penalises the intercept too, which one more conjugate gradient step undoes."""
        bent = np.flatnonzero(curvatures)
        roots = np.sqrt(curvatures.ravel()[bent])
        self._design.budget.spend(self.cost(curvatures))
        inner = self._products[bent][:, bent] * roots * roots[:, None]
        inner[np.diag_indices_from(inner)] += self._l2 + 1e-13 * np.diag(inner)
        factor = linalg.cho_factor(inner.T, lower=True, overwrite_a=True, check_finite=False)

        def apply(vector: np.ndarray) -> np.ndarray:
            amounts = np.zeros_like(curvatures)
            scores = self._design.scores(vector[None])[bent, 0]
            amounts[bent, 0] = roots * linalg.cho_solve(factor, roots * scores, check_finite=False)
            return (vector - self._design.gradient(amounts)[0]) / self._l2

        return apply
