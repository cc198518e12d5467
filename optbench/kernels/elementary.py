"""Elementary functions for losses. In a kernel, `vector_math` swaps in versions that vectorise."""

import math


def exp(x: float) -> float:
    return math.exp(x)


def log1p_unit(x: float) -> float:
    """log(1 + x) for x in [0, 1]."""
    return math.log1p(x)


def softplus(x: float) -> tuple[float, float, float]:
    """log(1 + e^x) and its first two derivatives, with no overflow and accurate in both tails."""
    small = exp(-abs(x))
    inverse = 1 / (1 + small)
    slope = (1.0 if x > 0 else small) * inverse
    return max(x, 0.0) + log1p_unit(small), slope, small * inverse * inverse
