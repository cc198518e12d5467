"""What an optimizer may need of a problem. A pair that lacks it is reported as unsupported, and not run."""

from collections.abc import Callable
from dataclasses import dataclass

from optbench.problem.loss import Loss

NEWTON_WIDTH = 4096


@dataclass(frozen=True)
class Traits:
    loss: Loss
    l2: float
    l1: float
    bounded: bool
    outputs: int
    features: int


@dataclass(frozen=True)
class Need:
    what: str  # follows "needs"
    met: Callable[[Traits], bool]


GRADIENT = Need("a loss with a useful gradient", lambda problem: problem.loss.trainable)
CONVEX = Need("a convex loss", lambda problem: problem.loss.convex)
SMOOTH = Need("a smooth loss", lambda problem: problem.loss.smooth)
ZERO_ONE = Need("the zero_one loss", lambda problem: problem.loss.name == "zero_one")
L2 = Need("l2 above 0", lambda problem: problem.l2 > 0)
NO_PROXIMAL_STEP = Need(
    "a model without l1 or bounds, having no proximal step", lambda problem: not (problem.l1 or problem.bounded)
)
NARROW = Need(
    f"at most {NEWTON_WIDTH:,} weights, to hold its Hessian",
    lambda problem: (problem.features + 1) * (problem.outputs if problem.loss.kind == "joint" else 1) <= NEWTON_WIDTH,
)
