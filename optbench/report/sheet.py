"""A matplotlib figure to draw on in inches, from its top left corner.

Lines and text go straight onto the figure: matplotlib's axes, ticks and legends take longer than all the rest.
"""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from optbench.report.fonts import Fonts
from optbench.report.text import one_line

DPI = 160


class Sheet:
    def __init__(self, fonts: Fonts) -> None:
        self.figure = Figure(figsize=(1, 1), dpi=DPI)
        FigureCanvasAgg(self.figure)
        self._fonts = fonts
        self._flip = Affine2D().scale(1, -1)
        self._inches = self._flip + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, words: str, **style: Any) -> Text:
        text = Text(x, y, self._fonts.drawable(one_line(words)), transform=self._inches, **style)
        self.figure.add_artist(text)
        return text

    def line(self, x: ArrayLike, y: ArrayLike, within: Bbox | None = None, **style: Any) -> None:
        line = Line2D(x, y, transform=self._inches, **style)
        self.figure.add_artist(line)
        if within:
            line.set_clip_box(TransformedBbox(within, self._inches))

    def area(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, within: Bbox, **style: Any) -> None:
        outline = np.column_stack([np.r_[x, x[::-1]], np.r_[low, high[::-1]]])
        area = Polygon(outline[np.isfinite(outline).all(axis=1)], transform=self._inches, linewidth=0, **style)
        self.figure.add_artist(area)
        area.set_clip_box(TransformedBbox(within, self._inches))

    def width_of(self, text: Text) -> float:
        return text.get_window_extent().width / DPI

    def cut(self, width: float, height: float) -> Figure:
        """The finished figure."""
        self._flip.translate(0, height)
        self.figure.set_size_inches(width, height)
        return self.figure
