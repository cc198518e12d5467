"""The built-in losses. Each returns (value, slope, curvature) in the score f; the slope at a kink is 0."""

from optbench.kernels.elementary import exp, softplus
from optbench.problem.loss import loss

Derivatives = tuple[float, float, float]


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


@loss(kind="margin", formula="log₂(1 + e^(−fy))", bounds_zero_one=True, logarithmic=True, probability_scale=1)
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
    probability_scale=2,
)
def cross_entropy(f: float, y: float) -> Derivatives:
    """The logistic loss at twice the margin."""
    # Computed as the formula is written, tanh rounds to −1 and the logarithm overflows.
    value, slope, curvature = softplus(-2 * f * y)
    return value, -2 * y * slope, 4 * curvature


@loss(kind="margin", formula="e^(−fy)", bounds_zero_one=True, probability_scale=2)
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
