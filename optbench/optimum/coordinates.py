"""The penalty as it falls on each coordinate of the flattened weights."""

from dataclasses import dataclass, fields

import numpy as np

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
        width = objective.shape[1] - 1
        return cls(*(np.tile(np.append(np.full(width, weight), intercept), outputs) for weight, intercept in pairs))

    def __getitem__(self, places: np.ndarray) -> "Coordinates":
        return Coordinates(*(getattr(self, field.name)[places] for field in fields(self)))

    @property
    def movable(self) -> np.ndarray:
        return self.low < self.high

    @property
    def smooth(self) -> bool:
        return not self.l1.any() and not (self.movable & (np.isfinite(self.low) | np.isfinite(self.high))).any()

    def value(self, weights: np.ndarray) -> float:
        return float(self.l2 @ weights**2 / 2 + self.l1 @ np.abs(weights))

    def shrink(self, weights: np.ndarray, step: np.ndarray | float) -> np.ndarray:
        """The proximal map of l1 and the bounds."""
        threshold = step * self.l1
        return np.clip(weights - np.clip(weights, -threshold, threshold), self.low, self.high)

    def steepest(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The shortest subgradient, given the gradient of the smooth part: zero at the optimum."""
        pull = np.where(weights == 0, -np.clip(gradient, -self.l1, self.l1), np.sign(weights) * self.l1) + gradient
        return np.where(((weights <= self.low) & (pull > 0)) | ((weights >= self.high) & (pull < 0)), 0, pull)
