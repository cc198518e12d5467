"""Steps along the gradient, with or without momentum."""

from optbench.catalog import non_negative
from optbench.optimizers.needs import GRADIENT, L2
from optbench.optimizers.optimizer import update_rule


@update_rule(formula="w ← w − lr·g, on all rows", batch="full", plain=True, lr=1e-3, weight_decay=0.0)
def gd(w: float, g: float, lr: float) -> float:
    """Cauchy (1847): one exact gradient, and so one step, per pass."""
    return w - lr * g


@update_rule(formula="w ← w − lr/√t·g, on all rows", batch="full", plain=True, lr=1e-3)
def subgradient(w: float, g: float, lr: float, t: float) -> float:
    """Shor (1985): shrinking steps converge even where the loss has a kink."""
    return w - lr / t**0.5 * g


@update_rule(formula="w ← w − lr·g", plain=True, lr=1e-3, weight_decay=0.0)
def sgd(w: float, g: float, lr: float) -> float:
    """Robbins and Monro (1951): many cheap, noisy steps, each from one batch."""
    return w - lr * g


@update_rule(state=["velocity"], formula="v ← μv + g;  w ← w − lr·v", lr=1e-3, momentum=0.9, weight_decay=0.0)
def momentum(w: float, g: float, velocity: float, lr: float, momentum: float) -> tuple[float, float]:
    """Polyak (1964): a heavy ball gathers speed along a valley."""
    velocity = momentum * velocity + g
    return w - lr * velocity, velocity


@update_rule(state=["velocity"], formula="v ← μv + g;  w ← w − lr·(g + μv)", lr=1e-3, momentum=0.9, weight_decay=0.0)
def nesterov(w: float, g: float, velocity: float, lr: float, momentum: float) -> tuple[float, float]:
    """Nesterov (1983), in the form of Sutskever et al. (2013): momentum that looks one step ahead."""
    velocity = momentum * velocity + g
    return w - lr * (g + momentum * velocity), velocity


@update_rule(
    state=["velocity"], formula="v ← μv + g;  w ← (1 − lr·λ)w − lr·v", lr=1e-3, momentum=0.9, weight_decay=1e-2
)
def sgdw(
    w: float, g: float, velocity: float, lr: float, momentum: float, weight_decay: float, penalised: float
) -> tuple[float, float]:
    """Loshchilov and Hutter (2019): momentum, with a decay of the weights that bypasses it."""
    velocity = momentum * velocity + g
    return w - lr * (velocity + weight_decay * penalised * w), velocity


@update_rule(
    state=["average"],
    totals=["eta"],
    reports="average",
    decays=["lambd", "weight_decay"],
    formula="η = lr/(1 + λ·lr·t)^α;  w ← (1 − λη)w − η·g;  the model is the mean of w after step t₀",
    lr=1e-2,
    lambd=non_negative(1e-4),
    alpha=non_negative(0.75),
    t0=non_negative(1e6),
    weight_decay=0.0,
)
def asgd(
    w: float, g: float, average: float, eta: float, lr: float, lambd: float, alpha: float, t0: float, t: float,
    low: float, high: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Polyak and Juditsky (1992), with torch's decaying step: late iterates are averaged."""
    eta = lr if t == 1 else eta
    w = min(max(w * (1 - lambd * eta) - eta * g, low), high)
    return w, average + (w - average) / max(1.0, t - 1 - t0), lr / (1 + lambd * lr * t) ** alpha


@update_rule(formula="w ← w − lr/(l2·t)·g", plain=True, tuned=False, needs=[GRADIENT, L2], lr=1.0)
def pegasos(w: float, g: float, lr: float, l2: float, t: float) -> float:
    """Shalev-Shwartz, Singer and Srebro (2007): SGD at the rate that strong convexity prescribes."""
    return w - lr / (l2 * t) * g
