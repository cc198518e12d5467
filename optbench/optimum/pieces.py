"""A piecewise linear loss, written out for each row: it falls, is zero between two kinks, and rises."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from optbench.problem.compiled import CompiledLoss


@dataclass(frozen=True, eq=False)
class Pieces:
    left: np.ndarray  # the kinks, which are one array where they coincide
    right: np.ndarray
    low: np.ndarray  # the slopes beyond them
    high: np.ndarray

    @classmethod
    def of(cls, loss: CompiledLoss, targets: np.ndarray) -> "Pieces":
        left, right = loss.kinks(targets)
        return cls(left, right, *(loss.slopes(np.full_like(targets, far), targets) for far in (-1e300, 1e300)))

    @cached_property
    def flat(self) -> bool:
        return bool(np.any(self.left != self.right))

    def values(self, scores: np.ndarray) -> np.ndarray:
        values = np.maximum(self.low * (scores - self.left), self.high * (scores - self.right))
        return np.maximum(values, 0) if self.flat else values

    def distances(self, scores: np.ndarray) -> np.ndarray:
        """To the nearer kink."""
        distances = np.abs(scores - self.left)
        return np.minimum(distances, np.abs(scores - self.right)) if self.flat else distances

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self.low * (scores < self.left) + self.high * (scores > self.right))

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        return -slopes * (np.where(slopes < 0, self.left, self.right) if self.flat else self.left)
