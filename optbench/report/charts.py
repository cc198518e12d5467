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
    joined: bool = True  # if not, nothing is known between the points, and each is a dot
    dotted: bool = False  # its points are few, and each gets a small dot
    marked: tuple[tuple[float, float], ...] = ()  # the (x, y) of points to stress
    off_scale: tuple[float, ...] = ()  # each x that has no y, shown as a cross above the panel


@dataclass(frozen=True)
class Level:
    """A labelled horizontal line."""

    label: str
    y: float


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
    limits: tuple[float, float]  # the view to open with; series may run beyond it
    log: bool = False
    whole: bool = False  # it counts something, so its ticks are whole numbers


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    series: list[Series]
    guides: tuple[float, ...] = ()  # where to draw vertical lines
    points: list[Point] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    off_scale: str = ""  # what the crosses mean
    apart: bool = False  # its lines often coincide, so each is drawn a hair off its place


@dataclass(frozen=True)
class Section:
    """Panels, two abreast, which share a title and a legend."""

    title: str
    panels: list[Panel]
    subtitle: str = ""


@dataclass(frozen=True)
class Chart:
    name: str  # the file's stem
    sections: list[Section]

    def texts(self) -> Iterator[str]:
        for section in self.sections:
            yield from (section.title, section.subtitle)
            for panel in section.panels:
                yield from (part.label for part in (panel.x, panel.y))
                yield from (series.label for series in panel.series)
                yield from (part.label for part in panel.points)
                yield from (level.label for level in panel.levels)
                yield panel.off_scale
