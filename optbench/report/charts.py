"""What a chart shows, with no word on how it is drawn. All text is plain text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: tuple[float, ...] = ()  # lengths of ink and gap in turn, in line widths; none for a solid line
    marker: str | None = None  # one of styles.MARKERS


@dataclass(frozen=True)
class Band:
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Series:
    label: str
    x: np.ndarray
    y: np.ndarray
    style: Style
    band: Band | None = None


@dataclass(frozen=True)
class Point:
    """A marked point, with its label at one corner."""

    label: str
    x: float
    y: float
    above: bool = True
    left: bool = True


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None  # the view to open with; series may run beyond it
    log: bool = False
    whole: bool = False  # it counts something, so its ticks are whole numbers


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    series: list[Series]
    guides: tuple[float, ...] = ()  # where to draw vertical lines
    points: list[Point] = field(default_factory=list)


@dataclass(frozen=True)
class Row:
    """Panels side by side, which share a title and a legend."""

    title: str
    panels: list[Panel]
    subtitle: str = ""


@dataclass(frozen=True)
class Chart:
    name: str  # the file's stem
    rows: list[Row]

    def texts(self) -> Iterator[str]:
        for row in self.rows:
            yield from (row.title, row.subtitle)
            for panel in row.panels:
                yield from (part.label for part in (panel.x, panel.y))
                yield from (series.label for series in panel.series)
                yield from (point.label for point in panel.points)
