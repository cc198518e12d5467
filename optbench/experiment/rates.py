"""The search for a learning rate: a log-spaced grid, extended while its edge wins, then refined."""

import math
from collections.abc import Mapping

import numpy as np

GRID = 8
_STEP = 4  # rates added at a time, in one shared pass
_FINE = 1.6  # refining stops once the winner's neighbours are within this factor
_ROUNDING = 1e-13


def best_rate(scores: Mapping[float, float]) -> float:
    """Of rates that tie up to rounding, the middle one is furthest from trouble. If all diverged, the least."""
    least = min(scores.values())
    tied = sorted(rate for rate, score in scores.items() if score <= least + _ROUNDING * abs(least))
    return tied[(len(tied) - 1) // 2] if math.isfinite(least) else tied[0]


def next_rates(scores: Mapping[float, float], default: float, budget: int) -> tuple[str, list[float]]:
    """The next stage and its rates, given the scores so far (infinite for a diverged run); none when done."""
    if not scores:
        # Defaults come from deep learning, and linear models mostly want more.
        size = min(GRID, max(budget // 2, min(budget, 3)))
        return "grid", _round(default * np.logspace(-1, 2.5, size) if size > 1 else np.array([default]))

    tried, best, left = sorted(scores), best_rate(scores), budget - len(scores)
    if best in (tried[0], tried[-1]):
        # The further the answer has proved to be, the longer the stride.
        decades = 0.5 if len(tried) <= GRID and math.isfinite(scores[best]) else 1.0
        strides = np.arange(1, min(_STEP, left) + 1) * (-decades if best == tried[0] else decades)
        return "extend", _round(best * 10.0**strides)

    place = tried.index(best)
    sides = [np.geomspace(best, other, 4)[1:3] for other in (tried[place - 1], tried[place + 1])]
    nearest_first = [side[k] for k in (0, 1) for side in sides if abs(math.log(side[0] / best)) * 3 > math.log(_FINE)]
    return "refine", [rate for rate in _round(np.array(nearest_first)) if rate not in scores][:left]


def _round(rates: np.ndarray) -> list[float]:
    """To two digits, so that the rate that a table shows is the very rate that ran."""
    return list(dict.fromkeys(float(f"{rate:.1e}") for rate in rates))
