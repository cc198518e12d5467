"""What entries can be ranked by, and their ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from optbench.report.pooling import Entry, Pool
from optbench.report.statistics import ALPHA, Estimate, aligned, differences, estimates, holm

_SCORE_SIGNS = {"accuracy": -1, "auc": -1, "f1": -1, "rmse": 1, "mae": 1, "r2": -1}

# Times its sign, every metric is better when lower. Time is no metric: it differs from run to run.
METRIC_SIGNS = {"objective": 1, "gap": 1, "validation_loss": 1} | {
    f"{part}_{score}": sign for part in ("validation", "test", "train") for score, sign in _SCORE_SIGNS.items()
}
METRIC_OF_GOAL = {"objective": "objective", "validation": "validation_loss"}
METRIC_OF_TASK = {"classification": "validation_auc", "regression": "validation_rmse"}
OF_OBJECTIVE = ("objective", "gap")


def is_held_out(metric: str) -> bool:
    return metric.startswith(("validation_", "test_"))


@dataclass(frozen=True)
class Evidence:
    """What is known of one metric for some entries, a row for each."""

    samples: np.ndarray  # by seed
    effects: np.ndarray | None = None  # by group of held-out rows
    sign: int = 1
    tested: np.ndarray | None = None  # the samples on the scale of the test, if that is another
    resolution: float = 0.0  # means that are closer are equal
    certain: np.ndarray | None = None  # at [i, j], whether i beats j with no need of a test

    @property
    def estimates(self) -> list[Estimate]:
        return estimates(self.samples, self.effects)

    @cached_property
    def costs(self) -> np.ndarray:
        """The means, signed so that lower is better."""
        return self.sign * np.array([each.mean for each in estimates(self.samples)])

    @cached_property
    def beats(self) -> np.ndarray:
        """At [i, j], whether entry i is significantly better than entry j, with Holm's correction over all pairs."""
        return self._tested(*np.triu_indices(len(self.costs), 1))

    @property
    def beats_with_first(self) -> np.ndarray:
        """The same, testing only the pairs that hold the first entry."""
        others = np.arange(1, len(self.costs))
        return self._tested(0 * others, others)

    def _tested(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        costs = self.costs
        difference, p = differences(self.samples if self.tested is None else self.tested, first, second, self.effects)
        lead = costs[second] - costs[first]
        # The test must agree with the means, so that nothing ever beats the best mean.
        agreed = np.sign(lead) == -np.sign(self.sign * difference)
        clear = (holm(p) < ALPHA) & agreed & (np.abs(lead) > np.maximum(self.resolution, 1e-14 * np.abs(costs[first])))
        beats = np.zeros((len(costs), len(costs)), bool)
        beats[first, second], beats[second, first] = clear & (lead > 0), clear & (lead < 0)
        return beats if self.certain is None else beats | self.certain


def evidence(entries: Sequence[Entry], metric: str) -> Evidence:
    samples = aligned([each.values("seed") for each in entries], [each.values(metric) for each in entries])
    effects = stacked_effects(entries, metric, samples) if is_held_out(metric) else None
    return Evidence(samples, effects, METRIC_SIGNS.get(metric, 1))


def stacked_effects(entries: Sequence[Entry], score: str, samples: np.ndarray) -> np.ndarray | None:
    """None unless every entry that has samples has effects too, for the same groups of rows."""
    scored = np.flatnonzero(~np.isnan(samples).all(axis=1)).tolist()
    found = [effects for i in scored if (effects := entries[i].effects(score)) is not None]
    if len(found) < len(scored) or len(set(map(len, found))) != 1:
        return None
    stacked = np.zeros((len(entries), len(found[0])))
    stacked[scored] = found
    return stacked


def evidence_for_rank(pooled: Pool, metric: str) -> Evidence:
    if metric not in OF_OBJECTIVE:
        return evidence(pooled.entries, metric)
    objectives = evidence(pooled.entries, "objective").samples
    gaps = np.maximum(objectives - pooled.optimum.value, pooled.floor)
    # The best value seen has a gap of 0 by definition, and its logarithm would pose as a huge lead.
    tested = gaps if pooled.optimum.status == "best_seen" else np.log(gaps)
    # No gap is below 0. So an entry that is at the optimum whatever the seed beats any that stays away from it.
    least, most = np.fmin.reduce(objectives, axis=1), np.fmax.reduce(objectives, axis=1)
    repeated = (np.count_nonzero(~np.isnan(objectives), axis=1) > 1) & (pooled.optimum.status != "best_seen")
    always_there = repeated & (least == most) & (most - pooled.optimum.value <= pooled.floor)
    certain = np.outer(always_there, repeated & (least - pooled.optimum.value > 10 * pooled.floor))
    return Evidence(objectives, tested=tested, resolution=pooled.floor, certain=certain)


def places(found: Evidence, tiers: Sequence[float] | None = None) -> list[tuple[int, int | None]]:
    """Each entry's index and rank, the best mean first: 1 + the number of better entries, or None without a value.

    An entry of a lower tier is better, whatever the test says.
    """
    costs = found.costs
    tier = np.zeros(len(costs)) if tiers is None else np.array(tiers)
    valued = ~np.isnan(costs)
    better = np.where(tier[:, None] == tier, found.beats, tier[:, None] < tier)
    ranks = 1 + better[valued].sum(axis=0)
    return [(int(i), int(ranks[i]) if valued[i] else None) for i in np.lexsort((costs, tier, ~valued))]


def tier(entry: Entry, start: float) -> float:
    """0 without troubles. The share of seeds lost counts first, then whether a run ended above `start`."""
    return float(1 - entry.is_sound.mean() + 1e-9 * (entry.above(start) > 0))
