"""Powers of numeric columns.

They are taken of the standardised column: those of a year or of 1e200 would be all alike, or overflow.
"""

from dataclasses import replace

import numpy as np

from optbench.data.rows import Matrix, sparse_rows
from optbench.data.scaling import Scaling


def with_powers(Z: Matrix, degree: int) -> Matrix:
    """Each column, followed by its powers up to `degree`."""
    exponents = np.arange(1, degree + 1)
    if isinstance(Z, np.ndarray):
        return (Z[:, :, None] ** exponents).reshape(len(Z), -1)
    columns = Z.indices[:, None] * degree + np.arange(degree, dtype=np.int32)
    values = Z.data[:, None] ** exponents
    return sparse_rows(values.ravel(), columns.ravel(), Z.indptr * degree, Z.shape[1] * degree)


def fit_power_scaling(
    Z: Matrix, degree: int, weights: np.ndarray | None, *, standardize: bool, intercept: bool
) -> Scaling:
    scaling = Scaling.fit(with_powers(Z, degree), weights, standardize=standardize, intercept=intercept)
    if not (standardize and intercept and isinstance(Z, np.ndarray)):
        return scaling
    # On d distinct values, powers from the d-th up add nothing, and scaling them may magnify mere rounding.
    distinct = np.array([len(np.unique(column)) for column in Z.T])
    return replace(scaling, factor=scaling.factor * (np.arange(1, degree + 1) < distinct[:, None]).ravel())


def expand_powers(coef: np.ndarray, scaling: Scaling, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """From weights on powers of scaled columns to weights on the file's powers, and the intercept's gain."""
    of_scaled = coef.reshape(len(coef), len(scaling.factor), degree)
    slope, offset = scaling.factor[:, None], -(scaling.centre * scaling.factor + scaling.remainder * scaling.factor)
    expanded = np.zeros((*of_scaled.shape[:2], degree + 1))
    for power in range(degree, 0, -1):  # Horner's rule, on polynomials in x
        expanded[..., 0] += of_scaled[..., power - 1]
        raised = expanded[..., :-1] * slope
        expanded *= offset[:, None]
        expanded[..., 1:] += raised
    return expanded[..., 1:].reshape(coef.shape), expanded[..., 0].sum(axis=1)
