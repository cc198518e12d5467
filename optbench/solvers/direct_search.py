"""Exact line searches on the 0-1 loss, along random and coordinate directions in turn.

The loss depends only on the direction of the weights, so shrinking them makes l2 as small as one likes at no cost.
The search therefore counts mistakes alone, and reports weights of length 1, or so short that l2 adds only 10⁻⁹.
"""

from collections.abc import Iterator
from math import pi, sqrt, tan

import numpy as np

from optbench.optimizers.optimizer import Progress, Task
from optbench.problem.objective import Objective
from optbench.solvers.optimality import optimality

PENALTY = 1e-9
_NARROWEST = 1e-9  # in radians: breakpoints any closer are one, split by rounding
_TIE = 1e-12  # between two shares of the rows


def direct_steps(task: Task) -> Iterator[Progress]:
    objective, train, shares = task.objective, task.objective.train, task.objective.train.shares
    weights, signs = objective.initial(), np.ascontiguousarray(train.targets.T)
    margins, mistakes = np.zeros_like(signs), np.full(len(signs), shares.sum())
    length = min(1.0, sqrt(2 * PENALTY / objective.l2 / len(weights))) if objective.l2 else 1.0
    for passes, direction in enumerate(_directions(objective, np.random.default_rng(task.seed)), 1):
        changes = signs * (train.X @ direction[:-1] + direction[-1])
        for k in np.flatnonzero(mistakes):
            if task.stop[0]:
                return
            step = best_step(margins[k], changes[k], shares)
            new, new_margins = weights[k] + step * direction, margins[k] + step * changes[k]
            if (wrong := shares.dot(new_margins <= 0)) <= mistakes[k] + _TIE:
                scale = length / (sqrt(new[:-1].dot(new[:-1])) or length)
                weights[k], margins[k], mistakes[k] = scale * new, scale * new_margins, wrong
        yield Progress(passes, weights.copy(), converged=not mistakes.any())


def best_step(margins: np.ndarray, changes: np.ndarray, shares: np.ndarray) -> float:
    """The t that leaves the least share of margins + t·changes at or below zero.

    It is the middle of the widest best interval. Both are measured by the angle through which the margins turn,
    so that an endless interval has a middle too.
    """
    unit = sqrt(margins.dot(margins) / (changes.dot(changes) or 1.0)) or 1.0
    if not changes.all():
        moving = changes != 0
        margins, changes, shares = margins[moving], changes[moving], shares[moving]
    breakpoints = np.arctan(margins / (-unit * changes))
    order = breakpoints.argsort()
    edges = np.concatenate(([-pi / 2], breakpoints[order], [pi / 2]))
    widths, mended = edges[1:] - edges[:-1], np.zeros(len(order) + 1)
    np.copysign(shares, changes)[order].cumsum(out=mended[1:])
    mended[widths < _NARROWEST] = -np.inf
    widths[mended < mended.max() - _TIE] = 0.0
    best = (widths >= widths.max() - _NARROWEST / 2).argmax()
    return unit * tan(edges[best] + widths[best] / 2)


def _directions(objective: Objective, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Random ones are even in the standardised columns. The coordinates come in shuffled rounds."""
    moments = optimality(objective)
    usable = (moments.spreads > 1e-7 * np.sqrt(moments.mean_squares)) & moments.penalty.movable[: len(moments.means)]
    scales = usable / np.where(usable, moments.spreads, 1.0)
    while True:
        for j in rng.permutation(np.flatnonzero(usable)) if usable.any() else [0]:
            random, coordinate = scales * rng.standard_normal(len(scales)), np.zeros(len(scales))
            random[-1] -= random.dot(moments.means)
            coordinate[j] = scales[j]
            yield from (random, coordinate)
