"""The function that optimizers minimise: mean loss + (l2/2)·‖w‖² + l1·‖w‖₁, with w within bounds.

Weights are shaped (outputs, features + 1). The last column is the intercept, which is never penalised and stays
zero in a model without one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from optbench.kernels.rows import Rows, as_rows, frozen
from optbench.problem.compiled import CompiledLoss
from optbench.problem.narrowing import without_unused_features

_BLOCK = 1 << 15  # scores evaluated at a time: they stay in cache, and memory does not grow with the rows


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows, with targets shaped (rows, outputs): ±1 for a classifier. Row weights have a mean of 1."""

    X: Any  # an array, or CSR
    targets: np.ndarray
    row_weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def shares(self) -> np.ndarray:
        """Each row's part in a mean."""
        return (np.ones(len(self)) if self.row_weights is None else self.row_weights) / len(self)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(self.X @ weights[:, :-1].T + weights[:, -1])

    def mean_losses(self, loss: CompiledLoss, stack: np.ndarray) -> np.ndarray:
        """The mean loss of each in a stack of weights, in one pass over the rows."""
        count, outputs, _ = stack.shape
        columns = stack.reshape(count * outputs, -1)
        coef, intercept = np.ascontiguousarray(columns[:, :-1].T), columns[:, -1]
        totals = np.zeros(count * outputs)
        for block in self.blocks(count * outputs):
            scores = self.X[block] @ coef
            scores += intercept
            values = loss.values(scores.reshape(-1, count, outputs), self.targets[block, None, :])
            shares = np.ones(len(scores)) if self.row_weights is None else self.row_weights[block]
            totals += shares @ values.reshape(scores.shape)
        return totals.reshape(count, outputs).sum(axis=1) / len(self)

    def blocks(self, columns: int) -> Iterator[slice]:
        size = max(_BLOCK // columns, 256 if isinstance(self.X, np.ndarray) else 4096)
        return (slice(start, start + size) for start in range(0, len(self), size))


@dataclass(frozen=True, eq=False)
class Objective:
    train: Sample
    loss: CompiledLoss
    l2: float = 0.0
    intercept: bool = True
    l1: float = 0.0
    low: float = -np.inf
    high: float = np.inf

    @property
    def bounded(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    def initial(self) -> np.ndarray:
        """Where every run begins: at zero, or as near to it as the bounds allow."""
        weights = np.zeros(self.shape)
        weights[:, :-1] = np.clip(0.0, self.low, self.high)
        return weights

    @property
    def shape(self) -> tuple[int, int]:
        """Of the weights."""
        return self.train.targets.shape[1], self.train.X.shape[1] + 1

    @cached_property
    def rows(self) -> Rows:
        return as_rows(self.train.X, self.intercept)

    @cached_property
    def kernel_data(self) -> tuple[np.ndarray, np.ndarray]:
        """The targets and the row weights, which are empty if all are 1, as kernels take them."""
        row_weights = self.train.row_weights
        return frozen(self.train.targets), frozen(np.empty(0) if row_weights is None else row_weights)

    @property
    def narrowed(self) -> tuple["Objective", Callable[[np.ndarray], np.ndarray]]:
        """The same problem, perhaps without unused features, and what turns its weights into ours."""
        return self._narrower or (self, np.asarray)

    @cached_property
    def _narrower(self) -> tuple["Objective", Callable[[np.ndarray], np.ndarray]] | None:
        found = without_unused_features(self.train.X) if self.low <= 0 <= self.high else None
        return (replace(self, train=replace(self.train, X=found.X)), found.widen) if found else None

    @cached_property
    def column_counts(self) -> np.ndarray:
        """The rows in which each feature is not zero."""
        X = self.train.X
        if isinstance(X, np.ndarray):
            return np.sum([np.count_nonzero(X[block], axis=0) for block in self.train.blocks(X.shape[1])], axis=0)
        return np.bincount(X.indices, minlength=X.shape[1])

    @cached_property
    def start(self) -> float:
        return self.value(self.initial())

    def values(self, stack: np.ndarray) -> np.ndarray:
        """The objective of each in a stack of weights; NaN where a weight is not finite."""
        with np.errstate(all="ignore"):
            coef = stack[:, :, :-1]
            values = self.train.mean_losses(self.loss, stack) + self.l2 / 2 * np.einsum("sij,sij->s", coef, coef)
            if self.l1:
                values += self.l1 * np.abs(coef).sum(axis=(1, 2))
        return np.where(np.isfinite(stack).all(axis=(1, 2)), values, np.nan)

    def value(self, weights: np.ndarray) -> float:
        return float(self.values(weights[None])[0])

    def describe(self) -> str:
        changed = [
            f"{name} {'e' if name == 'base' and value == np.e else format(value, 'g')}"
            for name, value in self.loss.parameters.items()
            if value != self.loss.declared.defaults[name]
        ]
        text = f"mean {self.loss.declared.name} loss" + (f" ({', '.join(changed)})" if changed else "")
        text += f" + ({self.l2:.4g}/2)·‖w‖²" if self.l2 else ""
        text += f" + {self.l1:.4g}·‖w‖₁" if self.l1 else ""
        return text + (f", with w in [{self.low:g}, {self.high:g}]" if self.bounded else "")
