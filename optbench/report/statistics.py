"""Means over seeds, how far they can be trusted, and which of them differ. docs/protocol.md gives the reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95
ALPHA = 1 - CONFIDENCE

Noise = tuple[np.ndarray, np.ndarray]  # the variance of a mean, and its degrees of freedom


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its interval. What cannot be known is NaN."""

    mean: float = math.nan
    margin: float = math.nan


def aligned(seeds: Sequence[np.ndarray], values: Sequence[np.ndarray]) -> np.ndarray:
    """Samples shaped (entries, seeds), with NaN where an entry lacks a seed."""
    columns, places = np.unique(np.concatenate(seeds), return_inverse=True)
    samples = np.full((len(seeds), max(len(columns), 1)), np.nan)
    samples[np.repeat(np.arange(len(seeds)), list(map(len, seeds))), places] = np.concatenate(values)
    return np.where(np.isfinite(samples), samples, np.nan)


@np.errstate(all="ignore")
def estimates(samples: np.ndarray, effects: np.ndarray | None = None) -> list[Estimate]:
    """Each entry's mean with a t interval, which `effects` widen by the noise of the held-out rows."""
    means, noise = _seed_noise(samples)
    variance, freedom = noise if effects is None else _sum(noise, _row_noise(effects))
    margins = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance)
    return list(map(Estimate, means.tolist(), margins.tolist()))


@np.errstate(all="ignore")
def differences(
    samples: np.ndarray, first: np.ndarray, second: np.ndarray, effects: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of entries, first − second and its two-sided p-value; NaN with fewer than two seeds.

    The t-test is paired where one entry has all of the other's seeds, and Welch's elsewhere.
    """
    present = ~np.isnan(samples)
    counts = present.sum(axis=1)
    nested = (present[first] & present[second]).sum(axis=1) == np.minimum(counts[first], counts[second])
    paired, paired_noise = _seed_noise(samples[first] - samples[second])
    means, (variances, freedoms) = _seed_noise(samples)
    apart = _sum((variances[first], freedoms[first]), (variances[second], freedoms[second]))
    difference = np.where(nested, paired, means[first] - means[second])
    variance, freedom = np.where(nested, paired_noise, apart)
    if effects is not None:
        variance, freedom = _sum((variance, freedom), _pair_noise(effects, first, second))
    p = 2 * stdtr(freedom, -np.abs(difference) / np.sqrt(variance))
    return difference, np.where((difference == 0) & (variance == 0), 1.0, p)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A NaN is a test that was not made."""
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:tests]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)), 1)
    return adjusted


def _seed_noise(samples: np.ndarray) -> tuple[np.ndarray, Noise]:
    counts = np.count_nonzero(~np.isnan(samples), axis=1)
    # Measured from one sample, equal samples have a spread of exactly 0 rather than of rounding noise.
    origins = np.fmin.reduce(samples, axis=1)
    offsets = samples - origins[:, None]
    shifts = np.nansum(offsets, axis=1) / counts
    freedom = np.where(counts > 1, counts - 1, np.nan)
    return origins + shifts, (np.nansum((offsets - shifts[:, None]) ** 2, axis=1) / freedom / counts, freedom)


def _row_noise(effects: np.ndarray) -> Noise:
    """The bootstrap's variance in the limit of endless resamples, which for a sum of effects is known exactly.

    When a few rows carry it all, the variance is itself unsure: the fourth moment then lowers the degrees of freedom.
    """
    groups, squares = effects.shape[1], effects**2
    total = squares.sum(axis=1)
    unevenness = ((squares / total[:, None] - 1 / groups) ** 2).sum(axis=1)
    return total * groups / max(groups - 1, 1), np.fmin(2 / unevenness, max(groups - 1, 1))


def _pair_noise(effects: np.ndarray, first: np.ndarray, second: np.ndarray) -> Noise:
    """A block of pairs at a time: a thousand entries make half a million."""
    blocks = [slice(start, start + 512) for start in range(0, max(len(first), 1), 512)]
    variances, freedoms = zip(*(_row_noise(effects[first[b]] - effects[second[b]]) for b in blocks), strict=True)
    return np.concatenate(variances), np.concatenate(freedoms)


def _sum(one: Noise, other: Noise) -> Noise:
    """Independent noises together, with Satterthwaite's degrees of freedom."""
    variance = one[0] + other[0]
    freedom = 1 / ((one[0] / variance) ** 2 / one[1] + (other[0] / variance) ** 2 / other[1])
    return variance, np.where(variance == 0, one[1], freedom)
