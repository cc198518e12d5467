"""The performance profile of Dolan and Moré (2002): how often each entry is within a factor of the quickest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from optbench.report.effort import TARGETS, Arrival


@dataclass(frozen=True)
class Steps:
    """From `ratios[i]` up to the next, the entry has solved `shares[i]` of the problems. The first ratio is 1."""

    ratios: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True)
class Profile:
    curves: dict[str, Steps]  # by entry label; all end at the same ratio
    methods: dict[str, str]  # by entry label
    target: str  # the relative gap that counts as solved
    problems: int

    def share(self, label: str, ratio: float) -> float:
        """Of the problems, those that the entry solved within this factor of the quickest."""
        steps = self.curves.get(label)
        return float(steps.shares[steps.ratios <= ratio][-1]) if steps else np.nan

    @property
    def sentence(self) -> str:
        return (
            f"The ratio is an entry's passes to a relative gap of {self.target}, "
            "over the fewest that any entry needed on that problem."
        )


def profile(problems: Sequence[Mapping[str, Mapping[str, Arrival]]], methods: dict[str, str]) -> Profile | None:
    """From each problem's arrivals by entry label, at the tightest target that is reached at least half of the time."""
    if len(problems) < 2 or len(methods) < 2:
        return None
    for target in reversed(TARGETS):
        passes = np.array(
            [[each[label][target].passes if label in each else np.nan for label in methods] for each in problems]
        )
        if 2 * np.isfinite(passes).sum() >= sum(map(len, problems)):
            break
    if not np.isfinite(passes).any():
        return None
    passes = np.maximum(passes, 1)  # curves are not measured more finely than a pass
    ratios = passes / np.fmin.reduce(passes, axis=1, keepdims=True)
    curves = {}
    for label, own in zip(methods, ratios.T, strict=True):
        steps = np.unique([1, *own[np.isfinite(own)], np.nanmax(ratios)])
        curves[label] = Steps(steps, np.searchsorted(np.sort(own), steps, "right") / len(own))
    return Profile(curves, methods, target, len(problems))
