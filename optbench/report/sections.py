"""Deal many entries into sections that can still be read."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optbench.report.charts import Panel, Section
from optbench.report.pooling import Pool

MOST_SERIES = 10  # in a panel


def sections(title: str, panels: Sequence[Panel], subtitle: str = "") -> list[Section]:
    """Every panel has a series per entry. All the sections keep the same axes."""
    count = len(panels[0].series)
    parts = np.array_split(np.arange(count), math.ceil(count / MOST_SERIES))
    return [
        Section(
            f"{title} ({number}/{len(parts)})" if len(parts) > 1 else title,
            [replace(panel, series=[panel.series[i] for i in part]) for panel in panels],
            subtitle,
        )
        for number, part in enumerate(parts, 1)
    ]


def title_of(pooled: Pool) -> str:
    """A figure travels alone, so it names its dataset even where the problem's label need not."""
    dataset = pooled.problem.dataset
    return pooled.title if dataset in pooled.title else f"{dataset}, {pooled.title}"
