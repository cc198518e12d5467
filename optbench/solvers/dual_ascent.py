"""SDCA, in its proximal form for l1 and bounds.

An intercept with no penalty ties the dual variables together: they must sum to zero, so none could move alone.
The method of multipliers frees them. Within a pass the intercept has a penalty for leaving a centre, and after
the pass the centre moves toward it; at the limit that penalty is zero, and so is the sum.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from optbench.kernels.rows import allocate, as_matrices
from optbench.optimizers.optimizer import Progress, Task
from optbench.optimum.pieces import Pieces
from optbench.optimum.row_norms import squared_norms
from optbench.problem.compiled import CURVATURE, SLOPE
from optbench.problem.objective import Objective
from optbench.solvers import dual_loop as field
from optbench.solvers.dual_loop import dual_epoch
from optbench.training.sampling import Sampler

_RELATIVE_GAP = 1e-12
_ROUNDING = 16 * float(np.finfo(float).eps)
_CENTRE_STEP = 0.5  # one pass solves its problem only roughly, so a whole step can oscillate


def _intercept_freedom(objective: Objective, norms: np.ndarray) -> float:
    """The inverse of the intercept's penalty. More of it moves the centre faster, and shortens every dual step.

    It is a part of what the features have, plus enough to outweigh the loss's curvature when l2 is strong.
    """
    targets = objective.train.targets
    zeros = np.zeros(targets.shape)
    steepness = np.square(objective.loss.slopes(zeros, targets)).sum()
    flatness = objective.loss.values(zeros, targets).sum() / steepness if steepness else 1.0
    return float(objective.train.shares @ norms / (4 * objective.l2) + np.sqrt(len(targets)) * flatness)


def _initial_records(objective: Objective, reaches: np.ndarray) -> np.ndarray:
    loss, targets = objective.loss, objective.train.targets
    records = np.zeros((*targets.shape, field.FIELDS))
    records[..., field.REACH] = reaches[:, None]
    if loss.declared.kinks:
        pieces = Pieces.of(loss, targets)
        records[..., field.FIRST_KINK], records[..., field.LAST_KINK] = pieces.left, pieces.right
        records[..., field.LEFT_SLOPE], records[..., field.RIGHT_SLOPE] = pieces.low, pieces.high
    else:
        zeros = np.zeros(targets.shape)
        records[..., field.TARGET] = targets
        records[..., field.POINT_SLOPE] = loss.slopes(zeros, targets)
        records[..., field.POINT_CURVATURE] = loss.curvatures(zeros, targets)
    return records


class _DualAscent:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._rows = objective, objective.rows._replace(bias=0.0)
        n, outputs = objective.train.targets.shape
        norms = squared_norms(self._rows)
        self._freedom = _intercept_freedom(objective, norms) if objective.intercept else 0.0
        self._records = _initial_records(objective, objective.train.shares * (norms / objective.l2 + self._freedom))
        self._target_size = float(np.abs(objective.train.targets).mean())

        proximal = bool(objective.l1 or objective.bounded)
        penalty = tuple(map(float, (objective.l1 / objective.l2, objective.low, objective.high)))
        self._method = (bool(objective.loss.declared.kinks), proximal, penalty, 1 / objective.l2 / n, self._freedom / n)
        self._unshrunk = allocate(self._rows, 1, outputs)[0]
        self._vectors = allocate(self._rows, 1, outputs)[0] if proximal else self._unshrunk
        as_matrices(self._rows, self._vectors)[:] = objective.initial()
        self._intercepts, self._centres = np.zeros((2, outputs))

    def run_epoch(self, order: np.ndarray, stop: np.ndarray) -> float:
        """Returns an estimate of the duality gap, which costs nothing."""
        shift = _CENTRE_STEP * (self._intercepts - self._centres)
        self._centres += shift
        self._intercepts += shift

        loss = self._objective.loss
        marks = np.zeros((2, 0 if self._vectors is self._unshrunk else self._vectors.size), np.uint32)
        gap = dual_epoch(
            (self._rows, self._objective.kernel_data[1], self._records),
            (loss.address(SLOPE), loss.address(CURVATURE), loss.constants),
            (self._unshrunk, self._vectors, self._intercepts, np.empty(2 * len(shift)), *marks),
            self._method,
            order,
            stop,
        )
        return float(gap) + (
            self._imbalance((self._centres - self._intercepts) / self._freedom) if self._freedom else 0
        )

    @property
    def weights(self) -> np.ndarray:
        weights = as_matrices(self._rows, self._vectors).copy()
        weights[:, -1] = self._intercepts
        return weights

    def measure_gap(self) -> tuple[float, float]:
        """The duality gap, and how small it must be. It costs a pass.

        The weights minimise the penalties plus the tangents, so the gap is the losses' height above those tangents.
        """
        objective, records, weights = self._objective, self._records, self.weights
        loss, train, duals = objective.loss, objective.train, records[..., field.DUAL]
        if loss.declared.kinks:
            points = np.where(duals > 0, records[..., field.LAST_KINK], records[..., field.FIRST_KINK])
        else:
            points = records[..., field.POINT]
        # A row yet to be visited has a slope of zero, and no loss lies below zero.
        heights = np.where(duals == 0, 0.0, loss.values(points, train.targets))
        scores, shares, coef = train.scores(weights), train.shares, weights[:, :-1]
        losses = loss.values(scores, train.targets)
        gap = (shares @ (losses - heights - duals * (scores - points))).sum()
        gap += self._imbalance(shares @ duals) if objective.intercept else 0.0

        value = (shares @ losses).sum() + objective.l2 / 2 * np.square(coef).sum() + objective.l1 * np.abs(coef).sum()
        rounding = _ROUNDING * (shares @ (losses + np.abs(duals) * (np.abs(scores) + self._target_size))).sum()
        return float(gap), float(_RELATIVE_GAP * max(objective.start - value, 0.0) + rounding)

    def _imbalance(self, mean_duals: np.ndarray) -> float:
        """What duals that do not sum to zero may hide, were the intercept wrong by its own size plus a target's."""
        return float(np.abs(mean_duals) @ (np.abs(self._intercepts) + self._target_size))


def run_sdca(task: Task) -> Iterator[Progress]:
    objective = task.objective
    ascent, passes = _DualAscent(objective), count(1)
    sampler = Sampler(len(objective.train), task.training.sampling, task.seed)
    worth_measuring = _RELATIVE_GAP * objective.start
    while True:
        with np.errstate(all="ignore"):
            estimate = ascent.run_epoch(sampler.draw(1), task.stop)
        yield Progress(next(passes), weights := ascent.weights)
        if estimate <= worth_measuring:
            gap, allowed = ascent.measure_gap()
            yield Progress(next(passes), weights, gap <= allowed)
            worth_measuring = max(estimate / 2, _ROUNDING * objective.start)
