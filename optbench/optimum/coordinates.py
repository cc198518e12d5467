"""The penalty as it falls on each coordinate of the flattened weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.problem.objective import Objective


@dataclass(frozen=True)
class Coordinates:
    l2: np.ndarray
    l1: np.ndarray
    low: np.ndarray  # a coordinate that may not move has low = high
    high: np.ndarray

    @classmethod
    def of(cls, objective: Objective, outputs: int) -> "Coordinates":
        reach = np.inf if objective.intercept else 0.0
        pairs = (objective.l2, 0.0), (objective.l1, 0.0), (objective.low, -reach), (objective.high, reach)
        table = np.empty((4, outputs, objective.shape[1]))
        table[..., :-1], table[..., -1:] = np.array(pairs).T[..., None, None]
        return cls(*table.reshape(4, -1))

    def __getitem__(self, places: np.ndarray | slice) -> "Coordinates":
        return Coordinates(self.l2[places], self.l1[places], self.low[places], self.high[places])

    @cached_property
    def movable(self) -> np.ndarray:
        return self.low < self.high

    @cached_property
    def smooth(self) -> bool:
        return not self._parts[1] and not (self.movable & (np.isfinite(self.low) | np.isfinite(self.high))).any()

    @cached_property
    def origin(self) -> np.ndarray:
        """The weights nearest to zero."""
        return np.asarray(np.minimum(np.maximum(self.low, 0.0), self.high))

    @cached_property
    def least(self) -> float:
        return self.value(self.origin)

    @cached_property
    def _parts(self) -> tuple[bool, bool]:
        return bool(self.l2.any()), bool(self.l1.any())

    def value(self, weights: np.ndarray) -> float:
        has_l2, has_l1 = self._parts
        return float((has_l2 and self.l2 @ weights**2 / 2) + (has_l1 and self.l1 @ np.abs(weights)))

    def shrink(self, weights: np.ndarray, step: np.ndarray | float) -> np.ndarray:
        """The proximal map of l1 and the bounds."""
        threshold = step * self.l1
        return np.clip(weights - np.clip(weights, -threshold, threshold), self.low, self.high)

    def steepest(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The shortest subgradient, given the gradient of the smooth part: zero at the optimum."""
        if self.smooth:
            return np.where(self.movable, gradient, 0.0)
        steepest = np.empty(len(weights))
        _steepest(weights, gradient, (self.l1, self.low, self.high), steepest)
        return steepest


@kernel
def _steepest(weights: Any, gradient: Any, penalty: Any, out: Any) -> None:
    l1, low, high = penalty
    for j in range(len(out)):
        w, g = weights[j], gradient[j]
        pull = g + (l1[j] if w > 0 else -l1[j] if w < 0 else -min(max(g, -l1[j]), l1[j]))
        out[j] = 0.0 if (w <= low[j] and pull > 0) or (w >= high[j] and pull < 0) else pull
