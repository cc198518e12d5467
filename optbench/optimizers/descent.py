"""Steps along the gradient, with or without momentum."""

from math import sqrt

from optbench.optimizers.optimizer import update_rule


@update_rule(formula="w ← w − lr·g, on all rows", full_batch=True, plain=True, lr=1e-3)
def gd(w: float, g: float, lr: float) -> float:
    """Cauchy (1847): one exact gradient, and so one step, per pass."""
    return w - lr * g


@update_rule(formula="w ← w − lr/√t·g, on all rows", full_batch=True, lr=1e-3)
def subgradient(w: float, g: float, lr: float, t: float) -> float:
    """Shor (1985): shrinking steps converge even where the loss has a kink."""
    return w - lr / sqrt(t) * g


@update_rule(formula="w ← w − lr·g", plain=True, lr=1e-3)
def sgd(w: float, g: float, lr: float) -> float:
    """Robbins and Monro (1951): many cheap, noisy steps, each from one batch."""
    return w - lr * g


@update_rule(state=["velocity"], formula="v ← μv + g;  w ← w − lr·v", lr=1e-3, momentum=0.9)
def momentum(w: float, g: float, velocity: float, lr: float, momentum: float) -> tuple[float, float]:
    """Polyak (1964): a heavy ball gathers speed along a valley."""
    velocity = momentum * velocity + g
    return w - lr * velocity, velocity


@update_rule(state=["velocity"], formula="v ← μv + g;  w ← w − lr·(g + μv)", lr=1e-3, momentum=0.9)
def nesterov(w: float, g: float, velocity: float, lr: float, momentum: float) -> tuple[float, float]:
    """Nesterov (1983), in the form of Sutskever et al. (2013): momentum that looks one step ahead."""
    velocity = momentum * velocity + g
    return w - lr * (g + momentum * velocity), velocity
