"""Rules that find their own step from the whole weight vector. Their `lr` is tuned only on request."""

from __future__ import annotations

from math import sqrt
from typing import TYPE_CHECKING

from optbench.catalog import positive
from optbench.optimizers.optimizer import vector_rule

if TYPE_CHECKING:
    from numpy import ndarray


def _dot(a: ndarray, b: ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def _add(target: ndarray, amount: float, source: ndarray) -> None:
    for j in range(len(target)):
        target[j] += amount * source[j]


@vector_rule(formula="w ← w − min(lr, loss/‖g‖²)·g", tuned=False, lr=1.0)
def polyak(w: ndarray, g: ndarray, lr: float, loss: float) -> None:
    """Loizou et al. (2021), after Polyak (1969): the step that would bring the batch's loss to zero, capped."""
    squared = _dot(g, g)
    _add(w, -(lr if loss >= lr * squared else loss / squared), g)


@vector_rule(
    state=["start"],
    totals=["reach", "squares"],
    formula="w ← w − lr·max‖w − w₀‖/√(Σ‖g‖² + ε)·g",
    tuned=False,
    lr=1.0,
    first_step=positive(1e-6),
    eps=1e-8,
)
def dog(
    w: ndarray, g: ndarray, start: ndarray, reach: float, squares: float, lr: float, first_step: float, eps: float,
    t: float,
) -> tuple[float, float]:  # fmt: skip
    """Ivgi, Hinder and Carmon (2023): distance travelled, over gradients met."""
    if t == 1:
        _add(start, 1.0, w)
        reach = first_step * (1 + sqrt(_dot(w, w)))
    distance = 0.0
    for j in range(len(w)):
        distance += (w[j] - start[j]) ** 2
    reach, squares = max(reach, sqrt(distance)), squares + _dot(g, g)
    _add(w, -lr * reach / sqrt(squares + eps), g)
    return reach, squares


@vector_rule(
    state=["start", "mean", "squares", "trail"],
    totals=["distance", "progress"],
    formula="Adam at the rate lr·d, where d is a growing lower bound on the distance to the optimum",
    tuned=False,
    lr=1.0,
    beta1=0.9,
    beta2=0.999,
    first_step=positive(1e-6),
    eps=1e-8,
)
def prodigy(
    w: ndarray, g: ndarray, start: ndarray, mean: ndarray, squares: ndarray, trail: ndarray, distance: float,
    progress: float, lr: float, beta1: float, beta2: float, first_step: float, eps: float, t: float,
) -> tuple[float, float]:  # fmt: skip
    """Mishchenko and Defazio (2024): Adam that estimates its own rate."""
    if t == 1:
        _add(start, 1.0, w)
        distance = first_step
    rate, beta3, weight = lr * distance, sqrt(beta2), lr * distance**2 / first_step
    gain = length = 0.0
    for j in range(len(w)):
        mean[j] = beta1 * mean[j] + (1 - beta1) * distance * g[j]
        squares[j] = beta2 * squares[j] + (1 - beta2) * (distance * g[j]) ** 2
        trail[j] = beta3 * trail[j] + weight * g[j]
        gain += g[j] * (start[j] - w[j])
        length += abs(trail[j])
    progress = beta3 * progress + weight * gain
    distance = max(distance, progress / length) if length else distance
    for j in range(len(w)):
        w[j] -= rate * mean[j] / (sqrt(squares[j]) + distance * eps)
    return distance, progress
