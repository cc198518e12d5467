"""The data's part of the objective as Newton's method sees it: a smooth function of the scores.

A term holds the current scores, so that a step is an increment and keeps its digits however small it is.
Slopes and curvatures come multiplied by each row's share of the mean.
"""

from typing import Protocol

import numpy as np

from optbench.problem.compiled import CompiledLoss


class Term(Protocol):
    scores: np.ndarray
    coupled: bool  # a row's Hessian is diag(c) − ccᵀ/Σc, not diag(c)

    def slopes(self, change: np.ndarray | float = 0.0) -> np.ndarray: ...

    def curvatures(self) -> np.ndarray: ...

    def move(self, change: np.ndarray) -> None: ...

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        """The loss lies above the lines with the current `slopes` and these values at a score of zero."""


class SmoothTerm:
    """A smooth loss. With `stretch` above 1 it is c·loss(r/c) of the residual r: the same, with a wider bend."""

    def __init__(
        self, loss: CompiledLoss, targets: np.ndarray, shares: np.ndarray, scores: np.ndarray, stretch: float = 1.0
    ) -> None:
        self.scores, self.coupled = scores, loss.declared.kind == "joint"
        self._loss, self._targets, self._shares, self._stretch = loss, targets / stretch, shares, stretch

    def slopes(self, change: np.ndarray | float = 0.0) -> np.ndarray:
        return self._shares * self._loss.slopes((self.scores + change) / self._stretch, self._targets)

    def curvatures(self) -> np.ndarray:
        return self._shares / self._stretch * self._loss.curvatures(self.scores / self._stretch, self._targets)

    def move(self, change: np.ndarray) -> None:
        self.scores = self.scores + change

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        return self._shares * self._loss.values(self.scores, self._targets) - slopes * self.scores


class KinkedTerm:
    """A piecewise linear loss, rounded off at its kinks about a multiplier for each row.

    This is the augmented Lagrangian (Rockafellar 1976). Minimise it, `recentre` the multipliers on the slopes
    found, and repeat: they converge to the dual solution, and the rounding-off then costs nothing.
    """

    coupled = False

    def __init__(self, loss: CompiledLoss, targets: np.ndarray, shares: np.ndarray, scores: np.ndarray) -> None:
        self._left, self._right = loss.kinks(targets)
        self._low, self._high = (loss.slopes(np.full_like(targets, far), targets) for far in (-1e300, 1e300))
        self._shares, self._flat = shares, bool(np.any(self._left != self._right))
        self.multipliers = np.zeros_like(targets)
        distance = float(np.median(np.abs(scores - self._left))) or float(np.abs(scores - self._left).max()) or 1.0
        self._place(scores, float(np.mean(self._high - self._low)) / distance / 2)

    def recentre(self, scores: np.ndarray, growth: float) -> None:
        self.multipliers = self._raw_slopes(0.0)
        self._place(scores, self.stiffness * growth)

    def _place(self, scores: np.ndarray, stiffness: float) -> None:
        self.scores, self.stiffness = scores, stiffness
        self._pull = self.multipliers + stiffness * (scores - self._left)
        self._width = stiffness * (self._right - self._left)

    def _raw_slopes(self, change: np.ndarray | float) -> np.ndarray:
        pull = self._pull + self.stiffness * change
        if self._flat:
            pull = np.minimum(pull, 0) + np.maximum(pull - self._width, 0)
        return np.minimum(np.maximum(pull, self._low, out=pull), self._high, out=pull)

    def slopes(self, change: np.ndarray | float = 0.0) -> np.ndarray:
        return self._shares * self._raw_slopes(change)

    def curvatures(self) -> np.ndarray:
        slopes = self._raw_slopes(0.0)
        bent = (self._low < slopes) & (slopes < self._high)
        return self._shares * self.stiffness * (bent & (slopes != 0) if self._flat else bent)

    def move(self, change: np.ndarray) -> None:
        self.scores, self._pull = self.scores + change, self._pull + self.stiffness * change

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        return -slopes * (np.where(slopes < 0, self._left, self._right) if self._flat else self._left)

    def unrest(self) -> float:
        """How far the multipliers are about to move, in the objective's units."""
        return float(np.sum(self._shares * (self._raw_slopes(0.0) - self.multipliers) ** 2) / self.stiffness)
