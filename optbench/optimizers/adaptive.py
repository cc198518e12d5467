"""Rules that scale each coordinate's step by the size of its past gradients."""

from math import sqrt

from optbench.optimizers.optimizer import update_rule


@update_rule(state=["squares"], formula="s ← s + g²;  w ← w − lr·g/(√s + ε)", lr=1e-2, eps=1e-10)
def adagrad(w: float, g: float, squares: float, lr: float, eps: float) -> tuple[float, float]:
    """Duchi, Hazan and Singer (2011): coordinates with a history of large gradients take small steps."""
    squares += g * g
    return w - lr * g / (sqrt(squares) + eps), squares


@update_rule(
    state=["squares", "moves"],
    formula="s ← ρs + (1−ρ)g²;  Δ = g·√((u + ε)/(s + ε));  u ← ρu + (1−ρ)Δ²;  w ← w − lr·Δ",
    lr=1.0,
    rho=0.9,
    eps=1e-6,
)
def adadelta(
    w: float, g: float, squares: float, moves: float, lr: float, rho: float, eps: float
) -> tuple[float, float, float]:
    """Zeiler (2012): past steps set the size of the next, so that it has the units of a weight."""
    squares = rho * squares + (1 - rho) * g * g
    move = sqrt((moves + eps) / (squares + eps)) * g
    return w - lr * move, squares, rho * moves + (1 - rho) * move * move


@update_rule(state=["squares"], formula="s ← ρs + (1−ρ)g²;  w ← w − lr·g/(√s + ε)", lr=1e-2, rho=0.99, eps=1e-8)
def rmsprop(w: float, g: float, squares: float, lr: float, rho: float, eps: float) -> tuple[float, float]:
    """Tieleman and Hinton (2012): AdaGrad that forgets, so that its steps do not die out."""
    squares = rho * squares + (1 - rho) * g * g
    return w - lr * g / (sqrt(squares) + eps), squares


@update_rule(
    state=["mean", "squares"],
    formula="m ← β₁m + (1−β₁)g;  s ← β₂s + (1−β₂)g²;  w ← w − lr·m̂/(√ŝ + ε)",
    lr=1e-3,
    beta1=0.9,
    beta2=0.999,
    eps=1e-8,
)
def adam(
    w: float,
    g: float,
    mean: float,
    squares: float,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    t: float,
) -> tuple[float, float, float]:
    """Kingma and Ba (2015): RMSProp with momentum, both corrected for their start at zero."""
    mean = beta1 * mean + (1 - beta1) * g
    squares = beta2 * squares + (1 - beta2) * g * g
    return w - lr / (1 - beta1**t) * mean / (sqrt(squares / (1 - beta2**t)) + eps), mean, squares
