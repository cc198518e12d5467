"""The data's part of the objective as Newton's method sees it: a smooth function of the scores.

A term holds the current scores, so that a step is an increment and keeps its digits however small it is.
Slopes and curvatures come multiplied by each row's share of the mean.
"""

from typing import Protocol

import numpy as np

from optbench.optimum.design import Design
from optbench.optimum.pieces import Pieces
from optbench.problem.compiled import CompiledLoss


class Term(Protocol):
    scores: np.ndarray
    coupled: bool  # a row's Hessian is diag(c) − ccᵀ/Σc, not diag(c)

    def slopes(self, change: np.ndarray | None = None) -> np.ndarray: ...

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
        self._loss, self._shares, self._stretch = loss, shares, stretch
        self._targets = targets if stretch == 1 else targets / stretch
        self._losses: np.ndarray | None = None

    @property
    def losses(self) -> np.ndarray:
        """Each row's part in the mean loss, unstretched."""
        if self._losses is None:
            self._losses = self._loss.values(self.scores, self._targets)
            self._losses *= self._shares
        return self._losses

    def slopes(self, change: np.ndarray | None = None) -> np.ndarray:
        return self._shares * self._loss.slopes(self._narrowed(change), self._targets)

    def jump(self, design: Design, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move to `weights`. Returns the slopes and the gradient there."""
        self.scores, slopes, gradient = design.evaluate(weights, self._loss, self._targets, self._shares)
        self._losses = None
        return slopes, gradient

    def curvatures(self) -> np.ndarray:
        return self._shares / self._stretch * self._loss.curvatures(self._narrowed(), self._targets)

    def _narrowed(self, change: np.ndarray | None = None) -> np.ndarray:
        scores = self.scores if change is None else self.scores + change
        return scores if self._stretch == 1 else scores / self._stretch

    def move(self, change: np.ndarray) -> None:
        self.scores, self._losses = self.scores + change, None

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        return self.losses - slopes * self.scores


class KinkedTerm:
    """A piecewise linear loss, rounded off at its kinks about a multiplier for each row.

    This is the augmented Lagrangian (Rockafellar 1976). Minimise it, `recentre` the multipliers on the slopes
    found, and repeat: they converge to the dual solution, and the rounding-off then costs nothing.
    """

    coupled = False

    def __init__(
        self, pieces: Pieces, shares: np.ndarray, scores: np.ndarray, multipliers: np.ndarray, stiffness: float
    ) -> None:
        self._pieces, self._shares, self.multipliers = pieces, shares, multipliers
        self._place(scores, stiffness)

    def recentre(self, scores: np.ndarray, growth: float) -> None:
        self.multipliers = self._current
        self._place(scores, self.stiffness * growth)

    def _place(self, scores: np.ndarray, stiffness: float) -> None:
        self.scores, self.stiffness = scores, stiffness
        self._pull = self.multipliers + stiffness * (scores - self._pieces.left)
        self._width = stiffness * (self._pieces.right - self._pieces.left) if self._pieces.flat else 0.0
        self._current = self._raw_slopes(self._pull)

    def _raw_slopes(self, pull: np.ndarray) -> np.ndarray:
        if self._pieces.flat:
            pull = np.minimum(pull, 0) + np.maximum(pull - self._width, 0)
        slopes = np.maximum(pull, self._pieces.low)
        return np.minimum(slopes, self._pieces.high, out=slopes)

    def slopes(self, change: np.ndarray | None = None) -> np.ndarray:
        raw = self._current if change is None else self._raw_slopes(self._pull + self.stiffness * change)
        return self._shares * raw

    def curvatures(self) -> np.ndarray:
        bent = (self._pieces.low < self._current) & (self._current < self._pieces.high)
        return self._shares * self.stiffness * (bent & (self._current != 0) if self._pieces.flat else bent)

    def move(self, change: np.ndarray) -> None:
        self.scores, self._pull = self.scores + change, self._pull + self.stiffness * change
        self._current = self._raw_slopes(self._pull)

    def tangent_at_zero(self, slopes: np.ndarray) -> np.ndarray:
        return self._pieces.tangent_at_zero(slopes)

    def unrest(self) -> float:
        """How far the multipliers are about to move, in the objective's units."""
        return float(np.vdot(self._shares, (self._current - self.multipliers) ** 2) / self.stiffness)
