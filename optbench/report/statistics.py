"""Means over seeds, and how far they can be trusted."""

import math
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its interval. What cannot be known is NaN."""

    mean: float = math.nan
    margin: float = math.nan


def estimate(samples: np.ndarray) -> Estimate:
    """The mean of the finite samples with Student's t interval. One sample gives no interval."""
    from scipy.special import stdtrit

    samples = samples[np.isfinite(samples)]
    n = len(samples)
    if n < 2:
        return Estimate(float(samples[0])) if n else Estimate()
    # Measured from one sample, equal samples have a spread of exactly 0 rather than of rounding noise.
    offsets = samples - samples[0]
    margin = stdtrit(n - 1, (1 + CONFIDENCE) / 2) * offsets.std(ddof=1) / math.sqrt(n)
    return Estimate(float(samples[0] + offsets.mean()), float(margin))
