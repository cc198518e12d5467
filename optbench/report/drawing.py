"""Draw a chart with matplotlib.

Two things that dominate its time are avoided: automatic layout, which draws everything twice, and mathtext.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from rich.cells import chop_cells

from optbench.report.charts import Chart, Panel, Row
from optbench.report.fonts import INSTALL_ADVICE, Fonts, fonts_for
from optbench.report.styles import MARKERS
from optbench.report.text import one_line

DPI = 200
# In inches: a panel's plotting area, and the room around it for ticks, labels and titles.
WIDTH, HEIGHT = 3.7, 2.8
LEFT, BELOW, ABOVE, MARGIN = 0.95, 0.55, 0.55, 0.12

_MARKER_CODES = dict(zip(MARKERS, "os^DvPX*", strict=True))
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a user's "$" is a dollar
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # spares the search for a place
    "font.size": 9,
    "grid.color": "#dddddd",
    "grid.linestyle": "--",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "savefig.bbox": "standard",
    "svg.hashsalt": "optbench",
}


def save_charts(charts: Sequence[Chart], folder: Path, format: str = "png") -> tuple[list[Path], list[str]]:
    """Write a file per chart. Returns the files, and any message for the user."""
    fonts = fonts_for(one_line(text) for chart in charts for text in chart.texts())
    # Journals ask for TrueType (42), but only Type 3 can embed the outlines that CJK fonts use.
    settings: Any = _SETTINGS | {
        "font.family": fonts.families,
        "pdf.fonttype": 3 if fonts.families[1:] else 42,
    }
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if format == "png" else {}
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{chart.name}.{format}" for chart in charts]
    with matplotlib.rc_context(settings):
        for chart, path in zip(charts, paths, strict=True):
            draw(chart, fonts).savefig(path, dpi=DPI, **options)
    if not fonts.missing:
        return paths, []
    sample = "".join(sorted(fonts.missing)[:8])
    return paths, [f'No font was found for "{sample}", so the figures show code points. {INSTALL_ADVICE}']


def draw(chart: Chart, fonts: Fonts) -> Figure:
    def shown(text: str, columns: int = 1000) -> str:
        return "\n".join(chop_cells(fonts.drawable(one_line(text)), columns))

    figure = Figure(dpi=DPI)
    FigureCanvasAgg(figure)
    row_height = ABOVE + HEIGHT + BELOW
    figure.set_size_inches(1, row_height * len(chart.rows))
    placed: list[tuple[Axes, float, float]] = []
    right = 0.0
    for number, row in enumerate(reversed(chart.rows)):
        all_axes = [figure.add_axes((0, 0, 1, 1)) for _ in row.panels]
        lines = [_draw_panel(axes, panel, shown) for axes, panel in zip(all_axes, row.panels, strict=True)]
        placed += [(a, LEFT + i * (LEFT + WIDTH), number * row_height + BELOW) for i, a in enumerate(all_axes)]
        legend = _add_legend(all_axes[-1], lines[0], [shown(s.label, 36) for s in row.panels[0].series])
        # The page grows to hold the legend and the titles, so they neither cover data nor get cut off.
        right = max(
            right,
            len(all_axes) * (LEFT + WIDTH) + _inches_wide(legend) + MARGIN,
            *(LEFT + _inches_wide(text) for text in _add_titles(all_axes[0], row, shown)),
        )
    figure.set_figwidth(right + MARGIN)
    width, height = figure.get_size_inches()
    for axes, left, bottom in placed:
        axes.set_position((left / width, bottom / height, WIDTH / width, HEIGHT / height))
    return figure


def _draw_panel(axes: Axes, panel: Panel, shown: Callable[[str], str]) -> list[Line2D]:
    lines = []
    for number, series in enumerate(panel.series):
        style = series.style
        if series.band:
            axes.fill_between(series.x, series.band.low, series.band.high, fc=style.colour, alpha=0.14, lw=0)
        spacing = max(1, len(series.x) // 8)
        lines += axes.plot(
            series.x,
            series.y,
            color=style.colour,
            linestyle=(0, style.dashes) if style.dashes else "-",
            marker=_MARKER_CODES[style.marker] if style.marker else "",
            markevery=(number % spacing, spacing),  # staggered, so that equal curves both show
        )
    for x in panel.guides:
        axes.axvline(x, color="#555555", linestyle="--", linewidth=0.8, zorder=1)
    for point in panel.points:
        axes.plot(point.x, point.y, "o", color="black")
        axes.annotate(
            shown(point.label),
            (point.x, point.y),
            xytext=(-4 if point.left else 4, 5 if point.above else -5),
            textcoords="offset points",
            ha="right" if point.left else "left",
            va="bottom" if point.above else "top",
        )
    for name, axis, drawn in (("x", panel.x, axes.xaxis), ("y", panel.y, axes.yaxis)):
        axes.set(**{f"{name}scale": "log" if axis.log else "linear", f"{name}label": shown(axis.label)})
        if axis.limits:
            axes.set(**{f"{name}lim": axis.limits})
        if axis.log:
            drawn.set_major_locator(_log_locator(*drawn.get_view_interval()))
            drawn.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_label(value)))
            drawn.set_minor_locator(ticker.NullLocator())
        else:
            drawn.set_major_locator(ticker.MaxNLocator(8, steps=[1, 2, 5, 10], integer=axis.whole))
    return lines


def _log_locator(low: float, high: float) -> ticker.Locator:
    """Round numbers, and enough of them even where the axis spans only a decade."""
    decades = math.log10(high / low)
    return ticker.LogLocator(subs=(1, 2, 3, 5) if decades < 1.5 else (1, 3) if decades < 3.5 else (1,))


def tick_label(value: float) -> str:
    if value <= 0 or 1e-3 <= value < 1e5:
        return f"{value:.7g}"
    mantissa, exponent = f"{value:.6e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


def _add_legend(axes: Axes, lines: Sequence[Line2D], labels: Sequence[str]) -> Legend:
    # A leading space, since matplotlib hides a label that starts with an underscore.
    spaced = [f" {label}" for label in labels]
    return axes.legend(lines, spaced, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.4)


def _add_titles(axes: Axes, row: Row, shown: Callable[[str], str]) -> list[Text]:
    def above(text: str, points: float, **style: Any) -> Text:
        return axes.annotate(shown(text), (0, 1), (0, points), "axes fraction", "offset points", **style)

    return [
        above(row.title, 22 if row.subtitle else 12, size=11),
        above(row.subtitle, 9, size=8, c="#555555"),
    ]


def _inches_wide(artist: Legend | Text) -> float:
    return artist.get_window_extent().width / DPI
