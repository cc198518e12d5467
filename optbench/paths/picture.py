"""A scene laid out on a figure, which can show the runs as they were at any time."""

import textwrap
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from optbench.paths.backdrops import Keys, draw_contours, draw_data
from optbench.paths.scene import Scene
from optbench.paths.tracing import Traveller, Walk
from optbench.report.axes import tick_label
from optbench.report.fonts import Fonts
from optbench.report.panel_drawing import GREY, line_style
from optbench.report.text import one_line

MOST_IN_A_PANEL = 6
PANEL, LINE = (5.6, 4.7), 0.17  # in inches: a panel with its labels and legend, and a line of notes
_LETTERS = 76  # across a panel, in the notes' size
_OFF_VIEW = 1e4  # in widths of the view: a renderer cannot dash a line that is much longer


@dataclass(frozen=True)
class _Track:
    walk: Walk
    places: np.ndarray  # of the walk's points, on its panel
    path: Line2D
    head: Line2D
    fit: Line2D | None


class Picture:
    def __init__(self, scene: Scene, fonts: Fonts) -> None:
        self._scene, self._fonts = scene, fonts
        self._tracks: list[_Track] = []
        self.marks: list[Line2D] = []  # drawn over the paths
        travellers = scene.traced.travellers
        groups = np.array_split(np.arange(len(travellers)), -(-len(travellers) // MOST_IN_A_PANEL) or 1)
        each = 2 if scene.fits else 1
        columns = min(each * len(groups), 2 if each * len(groups) <= 6 else 4)
        rows = -(-each * len(groups) // columns)

        title = self._wrapped(scene.traced.label, int(0.72 * _LETTERS * columns))
        notes = self._wrapped(" ".join(scene.notes()), _LETTERS * columns)
        heading = 0.15 + 1.35 * LINE * len(title)
        height = rows * PANEL[1] + (above := heading + LINE * len(notes))
        self.figure = Figure(figsize=(columns * PANEL[0], height + LINE))
        self.canvas = FigureCanvasAgg(self.figure)
        self.figure.set_layout_engine("constrained", rect=(0, LINE / height, 1, 1 - (above + 1.5 * LINE) / height))
        left = 0.15 / self.figure.get_figwidth()
        self.figure.text(left, 1 - 0.1 / height, "\n".join(title), size=12, va="top")
        self.figure.text(left, 1 - heading / height, "\n".join(notes), size=8.5, va="top", color=GREY)
        self.clock = self.figure.text(left, 0.08 / height, "", size=9)

        grid = self.figure.add_gridspec(rows, columns)
        for number, group in enumerate(groups):
            panels = [self.figure.add_subplot(grid[each * number + k]) for k in range(each)]
            self._draw_group([travellers[k] for k in group], *panels)
        # Settled once, and before the paths are in, so that every frame has the same layout.
        self.figure.get_layout_engine().execute(self.figure)  # type: ignore[union-attr]
        self.figure.set_layout_engine(None)
        self.show(np.inf)

    @property
    def moving(self) -> list[Line2D]:
        return [line for track in self._tracks for line in (track.path, track.head, track.fit) if line]

    def show(self, passes: float) -> None:
        """Between two recorded points, a run moves in a straight line."""
        for track in self._tracks:
            times, points = track.walk.passes, track.walk.points
            before, part = divmod(float(np.interp(min(passes, times[-1]), times, np.arange(len(times)))), 1)
            pair, mix = [int(before), min(int(before) + 1, len(times) - 1)], np.array([1 - part, part])
            head = mix @ track.places[pair] if part else track.places[pair[0]]
            track.path.set_data(np.vstack([track.places[: pair[0] + 1], head]).T)
            track.head.set_data(head[:, None])
            if track.fit and self._scene.fits:
                track.fit.set_data(self._scene.fits.line(mix @ points[pair]).T)

    def _draw_group(self, travellers: list[Traveller], axes: Axes, data: Axes | None = None) -> None:
        contours, keys = draw_contours(axes, self._scene, self._wording)
        self.marks += axes.lines
        powers = np.arange(np.ceil(min(contours.levels)), max(contours.levels) + 0.1)
        floor = tick_label(float(f"{self._scene.goal.floor:.4g}"))
        bar = self.figure.colorbar(contours, ax=axes, aspect=35, label=f"gap: the objective above {floor}")
        bar.set_ticks(powers.tolist(), labels=[tick_label(10**power, as_power=True) for power in powers])
        if data and self._scene.fits:
            self._legend(data, draw_data(data, self._scene.fits, self._wording), lift=1.06)
        self._legend(axes, [self._add_track(each, axes, data) for each in travellers] + keys)

    def _add_track(self, traveller: Traveller, axes: Axes, data: Axes | None) -> tuple[Line2D, str]:
        walk, plane, look = traveller.walk, self._scene.plane, line_style(traveller.style)
        places = plane.place(walk.points)
        reach = np.abs(places - places[0]).max(axis=1, keepdims=True) / (_OFF_VIEW * np.ptp(plane.limits))
        places = places[0] + (places - places[0]) / np.maximum(reach, 1)
        inside = ((plane.limits[:, 0] <= places) & (places <= plane.limits[:, 1])).all(axis=1)
        if not (seen := inside.all()) and walk.diverged:  # its later swings would only streak across the view
            places[inside.argmin() + 1 :] = np.nan
        if len(plane.labels) == 1:
            places[:, 1] = walk.passes
        faint: dict[str, Any] = {"linewidth": 1.3, "alpha": 0.9} if seen else {"linewidth": 0.8, "alpha": 0.55}
        path = Line2D([], [], markevery=max(len(places) // 8, 1), zorder=3 if seen else 2, **look, **faint)
        head = Line2D([], [], color=look["color"], marker=look["marker"] or "o", ms=6.5, mec="white", zorder=4)
        fit = Line2D([], [], markevery=20, **look) if data and not walk.diverged else None
        for panel, line in ((axes, path), (axes, head), (data, fit)):
            if panel and line:
                panel.add_line(line)
        self._tracks.append(_Track(walk, places, path, head, fit))
        remark = " (diverged)" if walk.diverged else "" if seen else " (leaves the view)"
        return Line2D([], [], linewidth=2, **look), self._wording(traveller.label + remark)

    def _legend(self, axes: Axes, keys: Keys, lift: float = 1.0) -> None:
        """Above the panel, in as many columns as fit."""
        if keys:
            handles, labels = zip(*keys, strict=True)
            widths = [6 + max(map(_width, label.split("\n"))) for label in labels]  # 6 for the sample
            look: dict[str, Any] = {"frameon": False, "fontsize": 9, "columnspacing": 1, "borderpad": 0}
            counts = range(1, len(labels) + 1)
            columns = max((n for n in counts if sum(map(max, np.array_split(widths, n))) <= 54), default=1)
            axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(-0.02, lift), ncols=columns, **look)

    def _wording(self, text: str) -> str:
        return "\n".join(self._wrapped(text, 46, max_lines=3, placeholder="…"))

    def _wrapped(self, text: str, letters: int, **options: Any) -> list[str]:
        text = self._fonts.drawable(one_line(text))
        return textwrap.wrap(text, letters * len(text) // _width(text), **options) if text else []


def _width(text: str) -> int:
    """In Latin letters: a Chinese character takes two."""
    return sum(1 + (east_asian_width(sign) in "WF") for sign in text)
