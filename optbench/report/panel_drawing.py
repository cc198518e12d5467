"""Draw one panel of a chart. Lengths are in inches, and y runs down the sheet."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from optbench.report.axes import share, ticks
from optbench.report.charts import Panel, Series, Style
from optbench.report.sheet import Sheet
from optbench.report.styles import MARKERS

LANE = 0.075  # the height of one series' crosses
HAIR = 0.022  # between lines that are drawn apart
GREY = "#444444"
_MARKER_CODES = dict(zip(MARKERS, "s^DvPX*o", strict=True))


@dataclass(frozen=True)
class Frame:
    """A panel's plotting area."""

    panel: Panel
    box: Bbox

    def x(self, values: ArrayLike) -> Any:
        return self.box.x0 + self.box.width * share(self.panel.x, values)

    def y(self, values: ArrayLike) -> Any:
        return self.box.y1 - self.box.height * share(self.panel.y, values)


def line_style(style: Style, joined: bool = True) -> dict[str, Any]:
    marker = _MARKER_CODES[style.marker] if style.marker else ""
    if not joined:
        return {"color": style.colour, "linestyle": "", "marker": marker or "D", "markersize": 6}
    return {"color": style.colour, "linestyle": (0, style.dashes) if style.dashes else "-", "marker": marker}


def draw_panel(sheet: Sheet, panel: Panel, box: Bbox) -> None:
    crossed = [series for series in panel.series if series.off_scale]
    strip = LANE * (len(crossed) + 1) if crossed else 0
    frame = Frame(panel, Bbox.from_extents(box.x0, box.y0 + strip, box.x1, box.y1))
    _draw_axes(sheet, frame)
    for lane, series in enumerate(crossed):
        heights = np.full(len(series.off_scale), box.y0 + lane * LANE)
        sheet.line(frame.x(series.off_scale), heights, color=series.style.colour, ls="", marker="x", mew=1.3)
    if crossed:
        sheet.text(box.x0 - 0.06, box.y0 + strip / 2 - LANE, panel.off_scale, ha="right", va="center", size=9)
    for number, series in enumerate(panel.series):
        _draw_series(sheet, frame, series, number)
    _draw_notes(sheet, frame)


def _draw_axes(sheet: Sheet, frame: Frame) -> None:
    left, top, right, bottom = frame.box.extents
    grid: list[tuple[float, float]] = []
    lift = (np.nan, np.nan)  # the pen, so that the whole grid is one line
    for value, label in ticks(frame.panel.x).items():
        x = float(frame.x(value))
        grid += [(x, top), (x, bottom + 0.04), lift]
        sheet.text(x, bottom + 0.18, label, ha="center", size=9)
    widest = 0.0
    for value, label in ticks(frame.panel.y).items():
        y = float(frame.y(value))
        grid += [(left - 0.04, y), (right, y), lift]
        widest = max(widest, sheet.width_of(sheet.text(left - 0.06, y + 0.045, label, ha="right", size=9)))
    sheet.line([x for x, _ in grid], [y for _, y in grid], color="#e2e2e2", linewidth=0.6, zorder=0)
    sheet.line([left, left, right], [top, bottom, bottom], color=GREY, linewidth=0.8)
    sheet.text((left + right) / 2, bottom + 0.38, frame.panel.x.label, ha="center")
    beside = max(left - widest - 0.12, 0.2)
    sheet.text(beside, (top + bottom) / 2, frame.panel.y.label, rotation=90, ha="right", va="center")


def _draw_series(sheet: Sheet, frame: Frame, series: Series, number: int) -> None:
    x, colour = frame.x(series.x), series.style.colour
    within = frame.box
    if not series.joined:  # a dot is shown whole or not at all
        inside = (x <= within.x1) & (frame.y(series.y) <= within.y1)
        x, within = np.where(inside, x, np.nan), within.padded(0.06)
    if series.band and series.joined:
        sheet.area(x, frame.y(series.band.low), frame.y(series.band.high), within, facecolor=colour, alpha=0.13)
    spacing = max(1, len(x) // 8) if series.joined else 1
    staggered = (number % spacing, spacing)  # so that equal curves both show
    y = frame.y(series.y) + (HAIR * (number - (len(frame.panel.series) - 1) / 2) if frame.panel.apart else 0)
    sheet.line(x, y, within, markevery=staggered, **line_style(series.style, series.joined))
    if series.dotted:
        sheet.line(x, y, within, color=colour, linestyle="", marker="o", markersize=2.5)
    for at, height in series.marked:
        dot = {"marker": "o", "markersize": 8, "markeredgecolor": "white", "zorder": 2.5}
        sheet.line([frame.x(at)], [frame.y(height)], frame.box.padded(0.06), color=colour, **dot)


def _draw_notes(sheet: Sheet, frame: Frame) -> None:
    left, top, right, bottom = frame.box.extents
    dashed: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1.5}
    for x in frame.x(frame.panel.guides):
        sheet.line([x, x], [top, bottom], **dashed)
    for level in frame.panel.levels:
        y = float(frame.y(level.y))
        sheet.line([left, right], [y, y], **dashed)
        sheet.text(left + 0.05, y + 0.135, level.label, size=8.5, color=GREY)  # below, where no curve goes
    for point in frame.panel.points:
        x, y = float(frame.x(point.x)), float(frame.y(point.y))
        sheet.line([x], [y], marker="o", color="black")
        x, y = x + (-0.06 if point.left else 0.06), y + (-0.08 if point.above else 0.18)
        sheet.text(x, y, point.label, ha="right" if point.left else "left")
