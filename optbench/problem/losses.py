"""The built-in losses. Each returns (value, slope, curvature) in the score f; the slope at a kink is 0."""

from math import e, log, log1p
from typing import Any

from optbench.catalog import Parameter, non_negative
from optbench.kernels.elementary import exp, softplus
from optbench.problem.loss import loss

Derivatives = tuple[float, float, float]


def _sigmoid(scores: Any) -> Any:
    return 1 / (1 + e ** -scores.clip(-700, 700))


@loss(
    kind="margin",
    formula="1 if fy ≤ 0, else 0",
    convex=False,
    smooth=False,
    bounds_zero_one=True,
    trainable=False,
)
def zero_one(f: float, y: float) -> Derivatives:
    """Counts mistakes. It is flat wherever it has a slope, so a gradient says nothing."""
    return (1.0 if f * y <= 0 else 0.0), 0.0, 0.0


@loss(kind="margin", formula="max(0, 1 − fy)", smooth=False, bounds_zero_one=True, kinks=lambda y: (y, y))
def hinge(f: float, y: float) -> Derivatives:
    """The support vector machine's loss: the tightest convex upper bound of 0-1."""
    shortfall = 1 - f * y
    return (shortfall, -y, 0.0) if shortfall > 0 else (0.0, 0.0, 0.0)


@loss(kind="margin", formula="log₂(1 + e^(−fy))", bounds_zero_one=True, logarithmic=True, probability=_sigmoid)
def logistic(f: float, y: float) -> Derivatives:
    """Logistic regression's loss. Only in base 2 does it bound 0-1."""
    value, slope, curvature = softplus(-f * y)
    return value, -y * slope, curvature


@loss(
    kind="margin",
    formula="−log₂((1 + fy)/2), f = tanh(score)",
    bounds_zero_one=True,
    logarithmic=True,
    squashed=True,
    probability=lambda score: _sigmoid(2 * score),
)
def cross_entropy(f: float, y: float) -> Derivatives:
    """The logistic loss at twice the margin."""
    # Computed as the formula is written, tanh rounds to −1 and the logarithm overflows.
    value, slope, curvature = softplus(-2 * f * y)
    return value, -2 * y * slope, 4 * curvature


@loss(kind="margin", formula="e^(−fy)", bounds_zero_one=True, probability=lambda score: _sigmoid(2 * score))
def exponential(f: float, y: float) -> Derivatives:
    """AdaBoost's loss: one badly wrong row can outweigh all the others."""
    value = exp(-f * y)
    return value, -y * value, value


@loss(kind="residual", formula="r²", bounds_zero_one=True)
def squared(f: float, y: float) -> Derivatives:
    """Least squares: fits the mean, and follows outliers."""
    r = f - y
    return r * r, 2 * r, 2.0


@loss(kind="residual", formula="|r|", smooth=False, bounds_zero_one=True, kinks=lambda y: (y, y))
def absolute(f: float, y: float) -> Derivatives:
    """Fits the median, and resists outliers."""
    r = f - y
    return abs(r), (1.0 if r > 0 else -1.0 if r < 0 else 0.0), 0.0


@loss(kind="residual", formula="r² if |r| ≤ δ, else 2δ|r| − δ²", bounds_zero_one=True, delta=1.0)
def huber(f: float, y: float, delta: float) -> Derivatives:
    """Squared near zero and absolute far from it: smooth and robust."""
    r = f - y
    clipped = min(max(r, -delta), delta)
    return clipped * (2 * r - clipped), 2 * clipped, (2.0 if abs(r) <= delta else 0.0)


@loss(kind="margin", formula="max(0, 1 − fy)²", bounds_zero_one=True)
def squared_hinge(f: float, y: float) -> Derivatives:
    """The L2 support vector machine's loss: the hinge without its kink."""
    shortfall = max(1 - f * y, 0.0)
    return shortfall * shortfall, -2 * y * shortfall, (2.0 if shortfall > 0 else 0.0)


@loss(
    kind="margin",
    formula="max(0, 1 − fy)² if fy ≥ −1, else −4fy",
    bounds_zero_one=True,
    probability=lambda score: (1 + score.clip(-1, 1)) / 2,
)
def modified_huber(f: float, y: float) -> Any:
    """Zhang (2004): the squared hinge, but linear on gross mistakes."""
    return huber(f, y, 2.0) if f * y < 1 else (0.0, 0.0, 0.0)


@loss(kind="margin", formula="max(0, −fy)", smooth=False, degenerate=True, kinks=lambda y: (0 * y, 0 * y))
def perceptron(f: float, y: float) -> Derivatives:
    """Rosenblatt (1958): only mistakes move the weights. A score of zero counts as one, or nothing would start."""
    return (abs(f), -y, 0.0) if f * y <= 0 else (0.0, 0.0, 0.0)


@loss(kind="joint", formula="−log₂(e^(f_y)/Σe^(f_k))", bounds_zero_one=True, logarithmic=True, probability=_sigmoid)
def softmax(scores: Any, targets: Any, out: Any, order: int) -> None:
    """Multinomial logistic regression: a score for each class, and probabilities that sum to 1.

    Fills `out` with each row's value, at its own class; or its slopes; or the probabilities p, which give its
    Hessian diag(p) − ppᵀ.
    """
    rows, classes = scores.shape
    for i in range(rows):
        top = scores[i, 0]
        for k in range(1, classes):
            top = max(top, scores[i, k])
        for k in range(classes):
            out[i, k] = scores[i, k] - top
    flat = out.reshape(-1)
    for j in range(len(flat)):
        flat[j] = exp(flat[j])
    for i in range(rows):
        own, others, top = 0, 0.0, scores[i, 0]
        for k in range(classes):
            own, others = (k, others) if targets[i, k] > 0 else (own, others + out[i, k])
        total = others + out[i, own]
        # Working from the other classes' share keeps the digits of a row that is nearly right.
        if order == 0:
            for k in range(classes):
                top, out[i, k] = max(top, scores[i, k]), 0.0
            out[i, own] = log1p(others) if scores[i, own] == top else top - scores[i, own] + log(total)
        else:
            out[i, own] = -others if order == 1 else out[i, own]
            for k in range(classes):
                out[i, k] /= total


@loss(
    kind="residual",
    formula="τ|r| if r < 0, else (1 − τ)|r|",
    smooth=False,
    kinks=lambda y, tau: (y, y),
    tau=Parameter(0.5, 0, 1),
)
def quantile(f: float, y: float, tau: float) -> Derivatives:
    """Koenker and Bassett (1978): fits the quantile τ of the target."""
    r = f - y
    slope = 1 - tau if r > 0 else -tau if r < 0 else 0.0
    return slope * r, slope, 0.0


@loss(
    kind="residual",
    formula="max(0, |r| − ε)",
    smooth=False,
    kinks=lambda y, epsilon: (y - epsilon, y + epsilon),
    epsilon=non_negative(0.1),
)
def epsilon_insensitive(f: float, y: float, epsilon: float) -> Derivatives:
    """Support vector regression's loss: small residuals cost nothing."""
    r = f - y
    return (abs(r) - epsilon, (1.0 if r > 0 else -1.0), 0.0) if abs(r) > epsilon else (0.0, 0.0, 0.0)


@loss(kind="residual", formula="ln cosh r", base=Parameter(e, 1))
def log_cosh(f: float, y: float) -> Derivatives:
    """Like Huber's loss, but smooth in every derivative."""
    r = f - y
    value, slope, curvature = softplus(2 * r)
    # Near zero the closed form cancels to noise, and Taylor's series takes over.
    series = r * r * (1 / 2 - r * r * (1 / 12 - r * r * (1 / 45 - r * r * 17 / 2520)))
    return (series if abs(r) < 0.02 else value - r - log(2.0)), 2 * slope - 1, 4 * curvature
