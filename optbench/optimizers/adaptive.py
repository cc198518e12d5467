"""Rules that scale each coordinate's step by the size of its past gradients."""

from math import sqrt

from optbench.catalog import positive
from optbench.optimizers.optimizer import update_rule


@update_rule(
    state=["squares"],
    formula="s ← s + g²;  w ← w − lr·g/(√s + ε)",
    sparse="exact",
    lr=1e-2,
    eps=1e-10,
    weight_decay=0.0,
)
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
    weight_decay=0.0,
)
def adadelta(
    w: float, g: float, squares: float, moves: float, lr: float, rho: float, eps: float
) -> tuple[float, float, float]:
    """Zeiler (2012): past steps set the size of the next, so that it has the units of a weight."""
    squares = rho * squares + (1 - rho) * g * g
    move = sqrt((moves + eps) / (squares + eps)) * g
    return w - lr * move, squares, rho * moves + (1 - rho) * move * move


@update_rule(
    state=["squares"], formula="s ← ρs + (1−ρ)g²;  w ← w − lr·g/(√s + ε)", lr=1e-2, rho=0.99, eps=1e-8, weight_decay=0.0
)
def rmsprop(w: float, g: float, squares: float, lr: float, rho: float, eps: float) -> tuple[float, float]:
    """Tieleman and Hinton (2012): AdaGrad that forgets, so that its steps do not die out."""
    squares = rho * squares + (1 - rho) * g * g
    return w - lr * g / (sqrt(squares) + eps), squares


@update_rule(
    state=["pull", "squares", "stiffness", "exposure"],
    proximal=True,
    sparse="touched",
    formula="w ← the minimum of Σg·w, the penalties so far, and a pull towards past weights that grows as (β + √s)/lr",
    lr=1e-2,
    beta=positive(1.0),
)
def ftrl(
    w: float, g: float, pull: float, squares: float, stiffness: float, exposure: float, lr: float, beta: float,
    l1: float, l2: float, penalised: float,
) -> tuple[float, ...]:  # fmt: skip
    """McMahan et al. (2013): AdaGrad's steps, with exact zeros under l1."""
    squares, exposure, before = squares + g * g, exposure + penalised, stiffness
    stiffness = (beta + sqrt(squares)) / lr
    pull += (stiffness - before) * w - g
    shrunk = pull - min(max(pull, -l1 * exposure), l1 * exposure)
    return shrunk / (stiffness + l2 * exposure), pull, squares, stiffness, exposure
