"""A chart as the JSON that the page's script draws. Limits and ticks are decided here, as for the static figures."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optbench.report.axes import fitted_axis, ticks
from optbench.report.charts import Axis, Chart, Panel, Section, Series
from optbench.report.sections import MOST_SERIES

Json = dict[str, Any]

# For a dark page. The other colours show as they are.
ON_DARK = {"#000000": "#f2f2f2", "#0072b2": "#3b7df6", "#882255": "#f0e442", "#332288": "#a78bfa"}
_PART = re.compile(r" \(\d+/\d+\)$")
_DIGITS = 4  # across the span of an axis


def whole_sections(chart: Chart) -> list[Section]:
    """Paper needs many entries dealt into parts. Here the legend chooses among them, so the parts are joined again."""

    def kind(section: Section) -> tuple[str, list[tuple[Axis, Axis]]]:
        return _PART.sub("", section.title), [(panel.x, panel.y) for panel in section.panels]

    joined = []
    for (title, _), group in groupby(chart.sections, kind):
        parts = list(group)
        panels = [
            replace(alike[0], series=[series for panel in alike for series in panel.series])
            for alike in zip(*(part.panels for part in parts), strict=True)
        ]
        joined.append(Section(title if len(parts) > 1 else parts[0].title, panels, parts[0].subtitle))
    return joined


def section_data(section: Section, best_first: Sequence[str]) -> Json:
    """The legend follows `best_first`, the labels of the ranked entries, and opens with as many as can be read."""
    panels, other = list(section.panels), None
    if pair := next((pair for pair in pairwise(panels) if _differ_in_x(*pair)), None):
        other = pair[1]
        panels = [panel for panel in panels if panel is not other]

    looks = {series.label: series for panel in panels for series in panel.series}
    places = {label: place for place, label in enumerate(best_first)}
    # A series may add a note in brackets to its entry's label.
    labels = sorted(looks, key=lambda label: places.get(label, places.get(label.rpartition(" (")[0], len(places))))
    return {
        "legend": [_key(looks[label], place < MOST_SERIES) for place, label in enumerate(labels)],
        "panels": [_panel(panel, labels, other if pair and panel.x == pair[0].x else None) for panel in panels],
    }


def _differ_in_x(first: Panel, second: Panel) -> bool:
    """As the gap against passes and against seconds do. Such panels become one, with a choice."""
    if first.y != second.y or first.x == second.x or len(first.series) != len(second.series):
        return False
    return all(one.y is other.y for one, other in zip(first.series, second.series, strict=True))


def _key(series: Series, shown: bool) -> Json:
    style = series.style
    dark = ON_DARK.get(style.colour, style.colour)
    return asdict(style) | {"label": series.label, "dark": dark, "joined": series.joined, "shown": shown}


def _panel(panel: Panel, labels: list[str], other: Panel | None) -> Json:
    views = [panel, other] if other else [panel]
    along = [{series.label: series.x for series in view.series} for view in views[1:]]
    x_digits, y_digits = max(_digits(view.x) for view in views), _digits(panel.y)

    def described(series: Series) -> Json:
        band = (series.band.low, series.band.high) if series.band and series.joined else ()
        return {
            "key": labels.index(series.label),
            "x": [_rounded(x, x_digits) for x in (series.x, *(each[series.label] for each in along))],
            "y": _rounded(series.y, y_digits),
            "band": [_rounded(edge, y_digits) for edge in band],
            "dotted": series.dotted,
            "marked": [_rounded(point, max(x_digits, y_digits)) for point in series.marked],
            "crosses": _rounded(series.off_scale, x_digits),
        }

    return {
        "x": [_axis(view.x) for view in views],
        "y": [_axis(axis) for axis in (panel.y, _other_scale(panel)) if axis],
        "series": list(map(described, panel.series)),
        "guides": _rounded(panel.guides, x_digits),
        "levels": [asdict(level) for level in panel.levels if math.isfinite(level.y)],
        "points": [asdict(point) for point in panel.points if math.isfinite(point.x + point.y)],
        "crosses": panel.off_scale,
        "apart": panel.apart,
    }


def _other_scale(panel: Panel) -> Axis | None:
    """The y axis after the log switch. None if a logarithm would lose some of the values in view."""
    low, high = panel.y.limits
    values = np.concatenate([[], *(series.y for series in panel.series)])
    values = values[(low <= values) & (values <= high)]
    axis = fitted_axis(panel.y.label, [values], math.inf if panel.y.log else 1, panel.levels)
    return axis if axis.log != panel.y.log else None


def _axis(axis: Axis) -> Json:
    limits = [float(limit) for limit in axis.limits]
    return {"label": axis.label, "limits": limits, "log": axis.log, "ticks": list(ticks(axis).items())}


def _digits(axis: Axis) -> int:
    """A narrow view far from zero needs more significant digits."""
    low, high = axis.limits
    return _DIGITS + max(0, round(math.log10(max(abs(low), abs(high)) / (high - low))))


def _rounded(values: ArrayLike, digits: int) -> list[float | None]:
    form = f".{digits}g"
    return [float(format(each, form)) if abs(each) < 1e308 else None for each in np.asarray(values, float).tolist()]
