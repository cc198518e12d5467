"""What entries can be ranked by, and their ranks."""

import math
from collections.abc import Sequence

from optbench.report.pooling import Entry
from optbench.report.statistics import estimate

_SCORE_SIGNS = {"accuracy": -1, "auc": -1, "f1": -1, "rmse": 1, "mae": 1, "r2": -1}

# Times its sign, every metric is better when lower. Time is no metric: it differs from run to run.
METRIC_SIGNS = {"objective": 1, "gap": 1, "validation_loss": 1} | {
    f"{part}_{score}": sign for part in ("validation", "test", "train") for score, sign in _SCORE_SIGNS.items()
}
METRIC_OF_GOAL = {"objective": "objective", "validation": "validation_loss"}


def ranks(entries: Sequence[Entry], metric: str, start: float) -> list[int | None]:
    """For each entry, 1 + the number of better ones; None if it has no value to be ranked by.

    The share of seeds lost counts first, then whether a run ended above `start`, then the mean.
    """
    keys = []
    for entry in entries:
        sound = entry.sound
        mean = estimate(sound[metric].to_numpy(float)).mean
        lost = 1 - len(sound) / len(entry.runs)
        keys.append(None if math.isnan(mean) else (lost, entry.above(start) > 0, METRIC_SIGNS[metric] * mean))
    return [None if key is None else 1 + sum(other < key for other in keys if other) for key in keys]
