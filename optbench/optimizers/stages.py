"""What the engine can do before and after a rule's step. Each is written, and compiled, like a rule."""

from __future__ import annotations

from collections.abc import Callable
from math import sqrt
from typing import TYPE_CHECKING, Any

from optbench.optimizers.optimizer import Rule

if TYPE_CHECKING:
    from numpy import ndarray


def _stage(**options: Any) -> Callable[[Callable[..., Any]], Rule]:
    return lambda function: Rule(function=function, parameters={}, proximal=True, **options)


@_stage()
def add_penalties(w: float, g: float, l1: float, l2: float, penalised: float) -> float:
    """Returns the new gradient."""
    return g + penalised * (l2 * w + (l1 if w > 0 else -l1 if w < 0 else 0.0))


@_stage(whole=True)
def clip_gradient(g: ndarray, clip: float) -> None:
    """As torch's `clip_grad_norm_`."""
    squared = 0.0
    for j in range(len(g)):
        squared += g[j] * g[j]
    factor = min(1.0, clip / (sqrt(squared) + 1e-6))
    for j in range(len(g)):
        g[j] *= factor


@_stage()
def project(w: float, low: float, high: float) -> float:
    return low if w < low else high if w > high else w


@_stage(state=["average"])
def keep_average(w: float, average: float, t: float, unaveraged: float) -> tuple[float, float]:
    """The mean of the iterates after the first `unaveraged`; until then, the iterate itself."""
    return w, average + (w - average) / max(1.0, t - unaveraged)
