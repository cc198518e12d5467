"""A line of a figure that a config asks for, before it has values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optbench.report.charts import Series, Style
from optbench.report.pooling import Entry, Pool

Member = tuple[Pool, Entry]


@dataclass(frozen=True)
class Line:
    label: str
    style: Style
    members: list[Member]  # one over time; in a sweep, one or more for each value

    @property
    def legend(self) -> str:
        mishaps = dict.fromkeys(mishap for _, entry in self.members for mishap in entry.mishaps)
        return f"{self.label} ({', '.join(mishaps)})" if mishaps else self.label


def extent(series: Sequence[Series]) -> list[np.ndarray]:
    """The values that a view must hold to show these whole."""
    return [y for each in series for y in ((each.band.low, each.band.high) if each.band else (each.y,))]
