"""Test numerically what training and the certified optimum take on trust from a loss."""

from collections.abc import Callable

import numpy as np

from optbench.plugins.blame import explained, fault, place
from optbench.problem.compiled import CompiledLoss

_TARGETS = {"margin": (-1.0, 1.0), "residual": (-1.0, 1.0, 0.0, 2.7)}
# Irregular, so that none falls on a kink.
_SIZES = np.geomspace(1.234e-3, 29.87, 400)
_SCORES = np.concatenate([-_SIZES[::-1], _SIZES])
_STEP = 1e-6

Curve = Callable[[np.ndarray, float], np.ndarray]


def check_claims(loss: CompiledLoss) -> None:
    with np.errstate(all="ignore"):
        for y in _TARGETS[loss.declared.kind]:
            _check_at(loss, _SCORES + (y if loss.declared.kind == "residual" else 0), y)


def _check_at(loss: CompiledLoss, f: np.ndarray, y: float) -> None:
    def refuse(wrong: np.ndarray, problem: str, *shown: np.ndarray) -> None:
        if wrong.any():
            at = np.where(wrong, abs(abs(f) - 0.5), np.inf).argmin()  # an example that is easy to work by hand
            message = problem.format(*(f"{each[at] / loss.factor:.6g}" for each in shown))
            raise fault(loss.declared, f"at f = {f[at]:.6g}, y = {y:g} {message}")

    values, slopes = loss.values(f, y), loss.slopes(f, y)
    refuse(np.isnan(values + slopes), "has value {} and slope {}. Both must be numbers at every score.", values, slopes)
    refuse(values < -1e-12 * loss.factor, "is {}. A loss may not be negative: add a constant to it.", values)
    if loss.declared.trainable:
        wrong, expected = _disagreement(loss.values, slopes, f, y, loss.factor)
        refuse(wrong, "returns the slope {}, but its values give {}. Return the derivative in f.", slopes, expected)
    if loss.declared.convex:
        # Each tangent must pass below the next value, and the one before; a jump breaks this too.
        rise, run = np.diff(values), np.diff(f)
        slack = 1e-9 * (values[1:] + values[:-1] + loss.factor)
        bent = (slopes[:-1] * run > rise + slack) | (slopes[1:] * run < rise - slack)
        refuse(np.append(bent, False), "is not convex. Declare it with convex=False.")
    curvatures = loss.curvatures(f, y)
    wrong, expected = _disagreement(loss.slopes, curvatures, f, y, loss.factor)
    # A curvature that is itself taken by differences may straddle a kink.
    wrong &= wrong.sum() > 2
    refuse(wrong, "returns the curvature {}, but its slopes give {}. Mend it, or leave it out.", curvatures, expected)
    if loss.declared.kinks:
        with explained(place(loss.declared)):
            left, right = loss.kinks(np.full_like(f, y))
        lines = slopes[0] * np.minimum(f - left, 0) + slopes[-1] * np.maximum(f - right, 0)
        refuse(~np.isclose(values, lines), "is not zero between its kinks and linear outside. Leave out `kinks`.")


def _disagreement(
    curve: Curve, derivatives: np.ndarray, f: np.ndarray, y: float, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where `derivatives` lie outside the differences to the left and right, which at a kink are far apart."""
    here = curve(f, y)
    left, right = (here - curve(f - _STEP, y)) / _STEP, (curve(f + _STEP, y) - here) / _STEP
    central = (left + right) / 2
    slack = abs(right - left) + 1e-5 * abs(central) + 1e-7 * (abs(here) + unit)
    return np.isfinite(central) & ~(abs(derivatives - central) <= slack), central
