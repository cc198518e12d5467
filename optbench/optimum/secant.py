"""A start for many dense rows: BFGS from a rough Hessian, so that each step reads the rows just once."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from optbench.optimum.constrained import minimise_model
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.newton import Iterate
from optbench.optimum.terms import SmoothTerm
from optbench.optimum.whole import WholeHessian

_TRIAL = 3  # steps in which the descent must fall tenfold, or Newton's method is the better buy


def secant_iterates(
    design: Design,
    term: SmoothTerm,
    penalty: Coordinates,
    matrix: np.ndarray,
    weights: np.ndarray,
    others: np.ndarray | float = 0.0,
) -> Iterator[Iterate]:
    """Whole steps, while they converge fast. They need not go downhill. Each descent is that of the step ahead.

    `matrix` is improved in place. `others` is the gradient of a linear term that is added to the objective.
    """
    hessian, descents = WholeHessian(matrix, design.budget), [np.inf] * _TRIAL
    step = previous = np.zeros_like(weights)
    while True:
        slopes, gradient = term.jump(design, weights)
        gradient += others
        total = gradient + penalty.l2 * weights
        rise, image = total - previous, hessian.times(step)
        if (bend := step @ rise) > 1e-3 * (expected := step @ image) > 0:
            if len(descents) == _TRIAL + 1:  # the first step shows the scale of the whole
                matrix *= bend / expected
                image, expected = image * (bend / expected), bend
            design.budget.spend(2 * matrix.size)
            blas.dger(1 / bend, rise, rise, a=matrix.T, overwrite_a=True)
            blas.dger(-1 / expected, image, image, a=matrix.T, overwrite_a=True)
        target = minimise_model(hessian, weights, total, penalty, 1e-2)
        step, previous = target - weights, total
        descents.append(float(-step @ total - penalty.l1 @ (np.abs(target) - np.abs(weights))))
        yield Iterate(weights, slopes, gradient, descents[-1])
        if not 0 < descents[-1] < descents[-1 - _TRIAL] / 10:
            return
        weights = target
