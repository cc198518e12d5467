"""Rules that go by the gradient's sign."""

from math import e

from optbench.catalog import Parameter, positive
from optbench.optimizers.optimizer import update_rule


def _sign(x: float) -> float:
    return 1.0 if x > 0 else -1.0 if x < 0 else 0.0


@update_rule(state=["mean"], formula="m ← β₁m + (1−β₁)g;  w ← w − lr·e^(sign g·sign m)·g", lr=1e-3, beta1=0.9)
def powersign(w: float, g: float, mean: float, lr: float, beta1: float) -> tuple[float, float]:
    """Bello et al. (2017), found by search: go faster where the gradient agrees with its past."""
    mean = beta1 * mean + (1 - beta1) * g
    agreement = _sign(g) * _sign(mean)
    return w - lr * (e if agreement > 0 else 1 / e if agreement < 0 else 1.0) * g, mean


@update_rule(state=["mean"], formula="m ← β₁m + (1−β₁)g;  w ← w − lr·(1 + sign g·sign m)·g", lr=1e-3, beta1=0.9)
def addsign(w: float, g: float, mean: float, lr: float, beta1: float) -> tuple[float, float]:
    """Bello et al. (2017), found by search: stand still where the gradient contradicts its past."""
    mean = beta1 * mean + (1 - beta1) * g
    return w - lr * (1 + _sign(g) * _sign(mean)) * g, mean


@update_rule(
    state=["mean"],
    formula="w ← (1 − lr·λ)w − lr·sign(β₁m + (1−β₁)g);  m ← β₂m + (1−β₂)g",
    lr=1e-4,
    beta1=0.9,
    beta2=0.99,
    weight_decay=0.0,
)
def lion(
    w: float, g: float, mean: float, lr: float, beta1: float, beta2: float, weight_decay: float, penalised: float
) -> tuple[float, float]:
    """Chen et al. (2023), found by search: every weight moves by the same amount."""
    direction = _sign(beta1 * mean + (1 - beta1) * g) + weight_decay * penalised * w
    return w - lr * direction, beta2 * mean + (1 - beta2) * g


@update_rule(
    state=["previous", "size"],
    formula="Δ starts at lr, grows while g keeps its sign and shrinks when it flips;  w ← w − Δ·sign g",
    lr=1e-2,
    shrink=Parameter(0.5, 0, 1),
    grow=Parameter(1.2, 1),
    min_step=positive(1e-6),
    max_step=positive(50.0),
)
def rprop(
    w: float, g: float, previous: float, size: float, lr: float, shrink: float, grow: float, min_step: float,
    max_step: float, t: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Riedmiller and Braun (1993): each weight finds its own step. Meant for full batches; it ignores schedules."""
    agreement = g * previous
    size = (lr if t == 1 else size) * (grow if agreement > 0 else shrink if agreement < 0 else 1.0)
    size = min(max(size, min_step), max_step)
    g = 0.0 if agreement < 0 else g
    return w - size * _sign(g), g, size
