"""The objective over a plane. Scores are linear in the weights, so three products with the rows serve every point."""

from dataclasses import dataclass

import numpy as np

from optbench.paths.plane import Plane
from optbench.problem.objective import Objective

COARSEST, FINEST = 49, 201  # points along a side of the grid
LOSS_BUDGET = 120_000_000  # evaluations of the loss: about a second
_BLOCK = 1 << 15  # numbers worked on at a time, so that they stay in cache


@dataclass(frozen=True)
class Surface:
    x: np.ndarray
    y: np.ndarray
    values: np.ndarray  # (y, x)
    rows: int  # how many of the training rows were used


def survey(objective: Objective, plane: Plane, centre: np.ndarray, budget: int = LOSS_BUDGET) -> Surface:
    """The grid is finest at `centre`, a place on the plane, where the contours crowd."""
    train, outputs = objective.train, objective.shape[0]
    side = int(np.clip(np.sqrt(budget / train.targets.size), COARSEST, FINEST))
    x, y = (_crowded(limits, at, side) for limits, at in zip(plane.limits, centre, strict=True))
    if len(plane.labels) == 1:
        x, y = _crowded(plane.limits[0], centre[0], 8 * side), np.zeros(1)
    # Each grid point is a mix of three sets of weights: those at the centre, and the two directions.
    basis = np.vstack([plane.origin + centre @ plane.directions, plane.directions]).reshape(3, *objective.shape)
    across, up = np.meshgrid(x - centre[0], y - centre[1])
    mixes = np.column_stack([np.ones(across.size), across.ravel(), up.ravel()])
    scores = np.array([train.scores(weights) for weights in basis])

    rows = min(len(train), max(budget // (len(mixes) * outputs), 100))
    chosen = np.sort(np.random.default_rng(0).choice(len(train), rows, replace=False))
    shares = np.zeros(len(train))
    shares[chosen] = train.shares[chosen] * len(train) / rows
    with np.errstate(all="ignore"):
        values = _mean_losses(objective, mixes, scores[:, chosen], train.targets[chosen], shares[chosen])
        if rows < len(train):
            values += mixes @ _tangent(objective, scores, train.shares - shares)
        values += _penalties(objective, mixes, basis[:, :, :-1].reshape(3, -1))
    return Surface(x, y, values.reshape(across.shape), rows)


def outside_bounds(objective: Objective, plane: Plane, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each (y, x), whether any weight breaks its bounds. At one height, those that do not form an interval."""
    origin, across, up = (each.reshape(objective.shape)[:, :-1].ravel() for each in (plane.origin, *plane.directions))
    moves, outside = across != 0, np.ones((len(y), len(x)), bool)
    for row, height in enumerate(y):
        room = np.array([[objective.low], [objective.high]]) - (origin + height * up)
        if (room[0, ~moves] <= 0).all() and (room[1, ~moves] >= 0).all():
            ends = room[:, moves] / across[moves]
            outside[row] = (x < ends.min(axis=0).max(initial=-np.inf)) | (x > ends.max(axis=0).min(initial=np.inf))
    return outside


def _crowded(limits: np.ndarray, centre: float, count: int) -> np.ndarray:
    scale = np.ptp(limits) / 12
    low, high = np.arcsinh((limits - centre) / scale)
    return np.asarray(centre + scale * np.sinh(np.linspace(low, high, count)))


def _mean_losses(
    objective: Objective, mixes: np.ndarray, scores: np.ndarray, targets: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    flat, shares = scores.reshape(3, -1), np.repeat(shares, targets.shape[1])
    return np.concatenate(
        [
            objective.loss.values((some @ flat).reshape(-1, *targets.shape), targets).reshape(len(some), -1) @ shares
            for some in _blocks(mixes, targets.size)
        ]
    )


def _tangent(objective: Objective, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The value and two slopes at the centre. Adding what a sample misses of them keeps its minimum in place."""
    loss, targets = objective.loss, objective.train.targets
    terms = [loss.values(scores[0], targets), *(loss.slopes(scores[0], targets) * scores[1:])]
    return np.array([shares @ term.sum(axis=1) for term in terms])


def _penalties(objective: Objective, mixes: np.ndarray, coef: np.ndarray) -> np.ndarray:
    penalties = objective.l2 / 2 * np.einsum("pi,ij,pj->p", mixes, coef @ coef.T, mixes)
    if objective.l1:
        used = coef[:, coef.any(axis=0)]
        sums = [np.abs(some @ used).sum(axis=1) for some in _blocks(mixes, used.shape[1])]
        penalties += objective.l1 * np.concatenate(sums)
    return np.asarray(penalties)


def _blocks(mixes: np.ndarray, width: int) -> list[np.ndarray]:
    size = max(1, _BLOCK // max(width, 1))
    return [mixes[start : start + size] for start in range(0, len(mixes), size)]
