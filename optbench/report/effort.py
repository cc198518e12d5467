"""What it took an entry to do well: passes, seconds, and the right rate."""

import math
from dataclasses import dataclass

import numpy as np

from optbench.report.pooling import Entry, Pool

TARGETS = {"1e-2": 1e-2, "1e-4": 1e-4, "1e-6": 1e-6}  # relative gaps
NEAR_GAP = 2.0  # a rate did nearly as well if its gap is within this factor,
NEAR_LOSS = 0.01  # or, where validation is the goal, if its loss is within this share,
NEAR_ERROR = 0.01  # or, where accuracy is, if that is within this much


@dataclass(frozen=True)
class Arrival:
    """The mean cost of reaching a relative gap. NaN unless every seed did: a mean of the lucky ones would flatter."""

    passes: float
    seconds: float
    seeds: int  # that reached it


def arrivals(entry: Entry, pooled: Pool) -> dict[str, Arrival]:
    """By the name of the target. A run arrives at the first stored point of its curve that is near enough."""
    if not pooled.has_gaps:
        return dict.fromkeys(TARGETS, Arrival(math.nan, math.nan, 0))
    curves = entry.source.curves
    levels = pooled.optimum.value + np.maximum(np.array(list(TARGETS.values())) * pooled.span, pooled.floor)
    firsts = np.full((len(entry.is_sound), len(levels)), -1)
    for first, run in zip(firsts, entry.cells("run")[entry.is_sound], strict=False):
        if len(rows := curves.rows(run)):
            near = curves.numbers("objective", rows) <= levels[:, None]
            first[:] = np.where(near.any(axis=1), rows[near.argmax(axis=1)], -1)

    def arrival(rows: np.ndarray) -> Arrival:
        if (seeds := int(np.count_nonzero(rows >= 0))) < len(rows):
            return Arrival(math.nan, math.nan, seeds)
        passes, seconds = (float(curves.numbers(name, rows).mean()) for name in ("passes", "seconds"))
        return Arrival(passes, seconds, seeds)

    return dict(zip(TARGETS, map(arrival, firsts.T), strict=True))


def good_rates(entry: Entry, pooled: Pool) -> tuple[float, float]:
    """The unbroken range of tried rates, around the chosen one, that did nearly as well. NaN if none were tried."""
    trials = entry.source.trials
    rows = trials.rows(entry.key)
    rows = rows[trials.column("stage")[rows] != "final"]  # only one seed has tried every rate
    chosen = rows[trials.column("chosen")[rows].astype(bool)]
    rates = trials.numbers("lr", rows)
    if not len(chosen) or not rates.min() < rates.max():
        return math.nan, math.nan

    rate, score = (float(trials.column(name)[chosen[0]]) for name in ("lr", "score"))
    if math.isnan(score):
        return math.nan, math.nan
    if pooled.problem.goal == "objective":
        limit = pooled.optimum.value + max(NEAR_GAP * (score - pooled.optimum.value), pooled.floor)
    else:
        limit = score + (NEAR_LOSS * abs(score) if pooled.has_gaps else NEAR_ERROR)
    alike = trials.column("settings")[rows] == trials.column("settings")[chosen[0]]
    good = trials.numbers("score", rows) <= max(limit, score)
    bad = rates[alike & ~good]
    unbroken = (rates > bad[bad < rate].max(initial=-np.inf)) & (rates < bad[bad > rate].min(initial=np.inf))
    near = rates[alike & good & unbroken]
    return float(near.min(initial=rate)), float(near.max(initial=rate))
