"""Lay a chart out on a page, and save it."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from optbench.report.charts import Chart, Section, Series
from optbench.report.fonts import INSTALL_ADVICE, Fonts, fonts_for
from optbench.report.painter import Pictures
from optbench.report.panel_drawing import GREY, draw_panel, line_style
from optbench.report.sheet import DPI, Sheet
from optbench.report.text import one_line

# In inches: the plotting area of a panel in a pair and of one alone, and the room around it.
PAIRED, ALONE = (3.25, 2.3), (5.6, 3.3)
LEFT, BELOW, MARGIN = 0.85, 0.6, 0.2
LINE, SAMPLE = 0.2, 0.36  # the height of a line of text, and the length of a legend's sample

_SETTINGS: dict[Any, Any] = {
    "text.hinting": "none",
    "font.size": 10,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "savefig.bbox": "standard",
    "svg.hashsalt": "optbench",
}


def save_charts(charts: Sequence[Chart], folder: Path, format: str = "png") -> tuple[list[Path], list[str]]:
    """Write a file per chart. Returns the files, and any message for the user."""
    pictures, messages = render_charts(charts, format)
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        (folder / name).write_bytes(picture)
    return [folder / name for name in pictures], messages


def render_charts(charts: Sequence[Chart], format: str = "png") -> Pictures:
    fonts = fonts_for(one_line(text) for chart in charts for text in chart.texts())
    settings: Any = _SETTINGS | fonts.settings
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if format == "png" else {}
    pictures = {}
    with matplotlib.rc_context(settings):
        for chart in charts:
            draw(chart, fonts).savefig(file := BytesIO(), format=format, dpi=DPI, **options)
            pictures[f"{chart.name}.{format}"] = file.getvalue()
    if not fonts.missing:
        return pictures, []
    sample = "".join(sorted(fonts.missing)[:8])
    return pictures, [f'No font was found for "{sample}", so the figures show code points. {INSTALL_ADVICE}']


def draw(chart: Chart, fonts: Fonts) -> Figure:
    """The page grows to hold the titles and legends, so they neither cover data nor get cut off."""
    sheet = Sheet(fonts)
    right = bottom = 0.0
    for section in chart.sections:
        reach, bottom = _draw_section(sheet, section, bottom)
        right = max(right, reach)
    return sheet.cut(right + MARGIN, bottom)


def _draw_section(sheet: Sheet, section: Section, top: float) -> tuple[float, float]:
    """Returns how far it reaches to the right, and down."""
    columns = min(len(section.panels), 2)
    width, height = PAIRED if columns > 1 else ALONE
    right = columns * (LEFT + width)
    top += 0.3
    titles = [sheet.text(LEFT, top, section.title, size=12)]
    if section.subtitle:
        top += LINE
        titles.append(sheet.text(LEFT, top, section.subtitle, size=8.5, color=GREY))
    reach, top = _draw_legend(sheet, section.panels[0].series, top + 0.06, right)
    top += 0.18
    for number, panel in enumerate(section.panels):
        row, column = divmod(number, columns)
        box = Bbox.from_bounds(LEFT + column * (LEFT + width), top + row * (height + BELOW), width, height)
        draw_panel(sheet, panel, box)
    return max(right, reach, *(LEFT + sheet.width_of(text) for text in titles)), box.y1 + BELOW - 0.08


def _draw_legend(sheet: Sheet, series: Sequence[Series], top: float, right: float) -> tuple[float, float]:
    """Entries flow like words, and wrap at `right`."""
    x, y, reach = LEFT, top + LINE, 0.0
    for each in series:
        label = sheet.text(0, 0, each.label)
        width = SAMPLE + 0.07 + sheet.width_of(label)
        if x > LEFT and x + width > right:
            x, y = LEFT, y + LINE
        label.set_position((x + SAMPLE + 0.07, y))
        look = line_style(each.style, each.joined)
        sheet.line([x, x + SAMPLE / 2, x + SAMPLE], [y - 0.045] * 3, markevery=[1], linewidth=2, **look)
        reach = max(reach, x + width)
        x += width + 0.2
    return reach, y
