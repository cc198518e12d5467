"""How objectives become gaps that a log axis can show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from optbench.report.axes import fitted_axis
from optbench.report.charts import Axis, Level
from optbench.report.pooling import Pool
from optbench.report.words import Words


@dataclass(frozen=True)
class GapScale:
    optimum: float
    status: str
    floor: float

    def gaps(self, objectives: np.ndarray) -> np.ndarray:
        return np.maximum(objectives - self.optimum, self.floor)

    def axis(self, gaps: Sequence[np.ndarray], words: Words) -> tuple[Axis, list[Level]]:
        """The floor is in view only if something reaches it."""
        reached = any(np.any(np.less_equal(each, self.floor * (1 + 1e-9))) for each in gaps)
        levels = [Level(words["floor"], self.floor)] if reached else []
        return fitted_axis(words[f"gap {self.status}"], gaps, log_from=1, levels=levels), levels


def gap_scale(pooled: Pool, objectives: Iterable[np.ndarray]) -> GapScale:
    optimum, floor = pooled.optimum, pooled.floor
    if optimum.status == "best_seen":
        # The best run's last gap is zero by definition, not by merit. It must not look like a plunge.
        gaps = np.concatenate([[], *map(np.ravel, objectives)]) - optimum.value
        if (measurable := gaps[gaps > floor]).size:
            floor = max(floor, float(measurable.min()) / 2)
    return GapScale(optimum.value, optimum.status, floor)
