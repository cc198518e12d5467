"""The range of an axis, and its ticks."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from optbench.report.charts import Axis, Level

MOST_TICKS = 6
MOST_CHARACTERS = 30  # in all the labels of an axis, so that they do not touch
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def fitted_axis(label: str, values: Iterable[ArrayLike], log_from: float = 4, levels: Sequence[Level] = ()) -> Axis:
    """An axis that shows all the values: logarithmic if they are positive and span the factor `log_from`."""
    shown = np.concatenate([[level.y for level in levels], *map(np.ravel, values)])
    shown = shown[np.isfinite(shown)]
    if not shown.size:
        return Axis(label, (0, 1))
    low, high = float(shown.min()), float(shown.max())
    below = 2.5 if levels else 1  # room for a level's label
    if 0 < log_from * low <= high:
        room = max(high**0.04 / low**0.04, 1.05)
        return Axis(label, (low / room**below, high * room), log=True)
    room = max(0.04 * (high - low), 1e-4 * abs(high)) or 1.0
    return Axis(label, (low - below * room, high + room))


def share(axis: Axis, values: ArrayLike) -> np.ndarray:
    """Where values lie along the axis, from 0 to 1. NaN for those that a log axis cannot show."""
    along, (low, high) = np.asarray(values, float), axis.limits
    if axis.log:
        along, low, high = np.log(np.where(along > 0, along, np.nan)), math.log(low), math.log(high)
    return (along - low) / (high - low)


def ticks(axis: Axis) -> dict[float, str]:
    """A few round numbers within the limits, and their labels."""
    low, high = axis.limits
    if axis.log and high > 4 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        choices = [[m * 10.0**p for p in powers for m in leading] for leading in ((1, 2, 5), (1, 3))]
        choices += [[10.0**p for p in powers if p % stride == 0] for stride in range(1, len(powers) + 1)]
    else:
        unit = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
        steps = [max(m * unit, 1) if axis.whole else m * unit for m in (1, 2, 5, 10, 20)]
        choices = [[n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)] for step in steps]
    inside = ([value for value in choice if low <= value <= high] for choice in choices)
    best = _labelled(next(values for values in inside if len(values) <= MOST_TICKS + 1), axis.log)
    while len("".join(best.values())) > MOST_CHARACTERS and len(best) > 3:
        best = dict(list(best.items())[::2])
    return best


def _labelled(values: Sequence[float], log: bool) -> dict[float, str]:
    as_powers = log and not all(1e-3 <= value < 1e5 for value in values)
    return {value: tick_label(value, as_powers) for value in values}


def tick_label(value: float, as_power: bool = False) -> str:
    if value <= 0 or (1e-5 <= value < 1e5 and not as_power):
        return f"{value:.7g}".replace("-", "−")
    mantissa, exponent = f"{value:.6e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"
