"""The plane of weights on which paths are drawn, and the part of it that is in view."""

from dataclasses import dataclass
from statistics import median_low

import numpy as np

from optbench.paths.tracing import Traced

REACH = 2.2  # a point further from the start than this many typical journeys is left out of view
_FITTED_POINTS = 600  # of all the paths together, from which the main directions are found


@dataclass(frozen=True)
class Goal:
    """The optimum, or the best that is known in its place."""

    name: str
    point: np.ndarray
    floor: float  # the objective from which gaps are measured
    note: str = ""


@dataclass(frozen=True)
class Plane:
    origin: np.ndarray
    directions: np.ndarray  # two rows, orthonormal; the second is zero if there is one parameter
    labels: tuple[str, ...]  # one for each direction that exists
    limits: np.ndarray  # a row of low and high for each direction
    share: float | None = None  # of the paths' squared distance from the origin, if this is a projection

    def place(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ self.directions.T - self.origin @ self.directions.T)


def find_goal(traced: Traced) -> Goal:
    optimum, objective = traced.optimum, traced.posed.objective
    if optimum and optimum.status == "certified":
        return Goal("optimum", optimum.weights.ravel(), optimum.value)
    known = [(each.walk.objective, each.walk.points[-1]) for each in traced.travellers]
    known.append((objective.start, objective.initial().ravel()))
    if optimum and optimum.status == "best_seen":
        known.append((optimum.value, optimum.weights.ravel()))
    value, point = min(known, key=lambda pair: pair[0])
    if optimum and optimum.status == "unattained":
        return Goal("best end", point, optimum.value, "No optimum exists: the objective falls as the weights grow.")
    return Goal("best point found", point, value, "No optimum was certified.")


def find_plane(traced: Traced, goal: Goal) -> Plane:
    objective = traced.posed.objective
    free = np.ones(objective.shape, bool)
    free[:, -1] = objective.intercept
    start, shown = objective.initial().ravel(), _points_in_view(traced, goal)
    if free.sum() <= 2:
        origin, directions, share = np.zeros(free.size), np.zeros((2, free.size)), None
        directions[np.arange(free.sum()), np.flatnonzero(free)] = 1
        labels = tuple(_parameter_name(traced, output, column) for output, column in np.argwhere(free))
    else:
        origin, labels = goal.point, ("first main direction", "second main direction")
        directions, share = _main_directions([start[None], *shown], origin, free.ravel())
    placed = np.vstack([points @ directions.T for points in (start, goal.point, *shown)]) - directions @ origin
    low, high = placed.min(axis=0), placed.max(axis=0)
    half = np.maximum(0.6 * (high - low), 0.2 * (high - low).max() or 1.0)
    return Plane(origin, directions, labels, (low + high)[:, None] / 2 + np.outer(half, [-1, 1]), share)


def _points_in_view(traced: Traced, goal: Goal) -> list[np.ndarray]:
    """Of each run that did not diverge, the points that are not far off."""
    objective = traced.posed.objective
    start = objective.initial().ravel()
    walks = [each.walk for each in traced.travellers if not each.walk.diverged]
    distances = [np.linalg.norm(walk.points - start, axis=1) for walk in walks]
    furthest = [each.max() for walk, each in zip(walks, distances, strict=True) if walk.objective <= objective.start]
    journey = max(float(np.linalg.norm(goal.point - start)), median_low(furthest or [0])) or np.inf
    return [walk.points[each <= REACH * journey] for walk, each in zip(walks, distances, strict=True)]


def _main_directions(paths: list[np.ndarray], origin: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, float]:
    """Principal directions about `origin`, and the share that they hold. The first path is the start alone."""
    count = max(_FITTED_POINTS // len(paths), 4)
    offsets = np.vstack([_spread_along(points, count) for points in paths])
    offsets -= origin
    # The points are few and may be very wide, so the small Gram matrix stands in for a full SVD.
    spreads, mixes = np.linalg.eigh(offsets @ offsets.T)
    found = [mixes[:, k] @ offsets for k in np.argsort(-spreads)[:2] if spreads[k] > 1e-12 * spreads[-1]]
    directions = [each / np.linalg.norm(each) for each in found]
    while len(directions) < 2:  # paths on one line leave a free choice: take the weight that they use least
        spare = np.zeros(len(origin))
        spare[np.where(free, sum(np.abs(each) for each in directions), np.inf).argmin()] = 1
        spare -= sum((each @ spare) * each for each in directions)
        directions.append(spare / np.linalg.norm(spare))
    signs = np.where(np.array(directions) @ offsets[0] > 0, -1, 1)  # the start goes to the lower left
    share = float(spreads[-2:].sum() / spreads.sum()) if spreads[-1] > 0 else 1.0
    return signs[:, None] * np.array(directions), share


def _spread_along(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the points, evenly spaced by their order."""
    return np.asarray(points[np.linspace(0, len(points) - 1, min(count, len(points))).round().astype(int)])


def _parameter_name(traced: Traced, output: int, column: int) -> str:
    dataset = traced.posed.dataset
    features = dataset.preparation.features
    name = f"weight of {features[column]}" if column < len(features) else "intercept"
    return name + (f" for {dataset.classes[output]}" if traced.posed.objective.shape[0] > 1 else "")
