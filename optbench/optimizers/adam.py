"""Adam and its descendants. A hat marks a running mean that is corrected for its start at zero."""

from math import sqrt
from typing import Any

from optbench.catalog import non_negative
from optbench.optimizers.optimizer import update_rule

_BETAS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
_TORCH = {**_BETAS, "weight_decay": 0.0}
_MOMENTS = ["mean", "squares"]
New = tuple[float, ...]


def _blend(old: float, new: float, beta: float) -> float:
    return beta * old + (1 - beta) * new


def _corrected(mean: float, squares: float, beta1: float, beta2: float, eps: float, t: float) -> Any:
    """m̂/(√ŝ + ε), arranged so that each weight costs one root and one division."""
    root = sqrt(1 - beta2**t)
    return root / (1 - beta1**t) * mean / (sqrt(squares) + eps * root)


@update_rule(
    state=_MOMENTS, formula="m ← β₁m + (1−β₁)g;  s ← β₂s + (1−β₂)g²;  w ← w − lr·m̂/(√ŝ + ε)", lr=1e-3, **_TORCH
)
def adam(
    w: float, g: float, mean: float, squares: float, lr: float, beta1: float, beta2: float, eps: float, t: float
) -> New:
    """Kingma and Ba (2015): RMSProp with momentum, both corrected for their start at zero."""
    mean, squares = _blend(mean, g, beta1), _blend(squares, g * g, beta2)
    return w - lr * _corrected(mean, squares, beta1, beta2, eps, t), mean, squares


@update_rule(state=_MOMENTS, formula="w ← (1 − lr·λ)w, then Adam", lr=1e-3, **_BETAS, weight_decay=1e-2)
def adamw(
    w: float, g: float, mean: float, squares: float, lr: float, beta1: float, beta2: float, eps: float, t: float,
    weight_decay: float, penalised: float,
) -> Any:  # fmt: skip
    """Loshchilov and Hutter (2019): the decay escapes Adam's scaling, so it is not an l2 penalty."""
    return adam(w * (1 - lr * weight_decay * penalised), g, mean, squares, lr, beta1, beta2, eps, t)


@update_rule(state=[*_MOMENTS, "peak"], formula="Adam, with the greatest s so far in place of s", lr=1e-3, **_TORCH)
def amsgrad(
    w: float, g: float, mean: float, squares: float, peak: float, lr: float, beta1: float, beta2: float, eps: float,
    t: float,
) -> New:  # fmt: skip
    """Reddi, Kale and Kumar (2018): a rare large gradient is never forgotten, which repairs Adam's proof."""
    mean, squares = _blend(mean, g, beta1), _blend(squares, g * g, beta2)
    peak = max(peak, squares)
    return w - lr * _corrected(mean, peak, beta1, beta2, eps, t), mean, squares, peak


@update_rule(state=["mean", "peak"], formula="u ← max(β₂u, |g| + ε);  w ← w − lr·m̂/u", lr=2e-3, **_TORCH)
def adamax(
    w: float, g: float, mean: float, peak: float, lr: float, beta1: float, beta2: float, eps: float, t: float
) -> New:
    """Kingma and Ba (2015): Adam under the maximum norm."""
    mean, peak = _blend(mean, g, beta1), max(beta2 * peak, abs(g) + eps)
    return w - lr / (1 - beta1**t) * mean / peak, mean, peak


@update_rule(
    state=_MOMENTS,
    totals=["product"],
    formula="Adam, with m̂ looking one step ahead, and β₁ warming up",
    lr=2e-3,
    momentum_decay=non_negative(4e-3),
    **_TORCH,
)
def nadam(
    w: float, g: float, mean: float, squares: float, product: float, lr: float, beta1: float, beta2: float,
    eps: float, momentum_decay: float, t: float,
) -> New:  # fmt: skip
    """Dozat (2016): Adam with Nesterov's momentum."""
    now, ahead = beta1 * (1 - 0.96 ** (t * momentum_decay) / 2), beta1 * (1 - 0.96 ** ((t + 1) * momentum_decay) / 2)
    product = now if t == 1 else product * now
    mean, squares = _blend(mean, g, beta1), _blend(squares, g * g, beta2)
    direction = (1 - now) / (1 - product) * g + ahead / (1 - product * ahead) * mean
    return w - lr * _corrected(direction, squares, 0.0, beta2, eps, t), mean, squares, product


@update_rule(state=_MOMENTS, formula="w ← w − lr·r·m̂/√ŝ, where r grows to 1; at first w ← w − lr·m̂", lr=1e-3, **_TORCH)
def radam(
    w: float, g: float, mean: float, squares: float, lr: float, beta1: float, beta2: float, eps: float, t: float
) -> New:
    """Liu et al. (2020): Adam that distrusts s while it rests on few gradients, in place of a warm-up."""
    mean, squares = _blend(mean, g, beta1), _blend(squares, g * g, beta2)
    limit = 2 / (1 - beta2) - 1
    length = limit - 2 * t * beta2**t / (1 - beta2**t)
    trust = sqrt(abs((length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)) * (1 - beta2**t))
    scale = trust / (sqrt(squares) + eps) if length > 5 else 1.0
    return w - lr / (1 - beta1**t) * mean * scale, mean, squares


@update_rule(
    state=_MOMENTS, sparse="touched", formula="Adam, on the features that are non-zero in the batch", lr=1e-3, **_BETAS
)
def sparse_adam(
    w: float, g: float, mean: float, squares: float, lr: float, beta1: float, beta2: float, eps: float, t: float
) -> Any:
    """torch's SparseAdam: absent features keep their weights and their state, so a step costs its non-zeros."""
    return adam(w, g, mean, squares, lr, beta1, beta2, eps / sqrt(1 - beta2**t), t)


@update_rule(state=_MOMENTS, formula="Adam, with s ← β₂s + (1−β₂)(g − m)² + ε", lr=1e-3, **_BETAS | {"eps": 1e-16})
def adabelief(
    w: float, g: float, mean: float, squares: float, lr: float, beta1: float, beta2: float, eps: float, t: float
) -> New:
    """Zhuang et al. (2020): long steps where the gradient is as expected, short ones where it surprises."""
    mean = _blend(mean, g, beta1)
    squares = _blend(squares, (g - mean) ** 2, beta2) + eps
    return w - lr * _corrected(mean, squares, beta1, beta2, eps, t), mean, squares


@update_rule(
    state=["fast", "average", "squares"],
    totals=["top_rate", "mass"],
    reports="average",
    formula="z ← z − lr·g/(√ŝ + ε);  x ← the mean of z;  g is taken at β₁x + (1−β₁)z;  the model is x",
    lr=2.5e-3,
    **_BETAS,
)
def schedule_free(
    w: float, g: float, fast: float, average: float, squares: float, top_rate: float, mass: float, lr: float,
    beta1: float, beta2: float, eps: float, t: float, low: float, high: float,
) -> New:  # fmt: skip
    """Defazio et al. (2024): averaging does the work of a decaying rate, with no need to know the budget."""
    squares = _blend(squares, g * g, beta2)
    fast = min(max((w if t == 1 else fast) - lr * _corrected(g, squares, 0.0, beta2, eps, t), low), high)
    top_rate = max(top_rate, lr)
    mass += top_rate**2
    average += top_rate**2 / mass * (fast - average)
    return _blend(average, fast, beta1), fast, average, squares, top_rate, mass
